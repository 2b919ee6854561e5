"""Records one take inside a sandbox, and prints its row of the manifest as JSON."""

import asyncio
import gzip
import json
import sys
from pathlib import Path

from export.lab import pcap, sandbox
from export.lab.catalogue import SCENARIOS
from export.lab.dice import Dice
from export.lab.errors import LabError
from export.lab.recording import record
from export.lab.scene import Attack, Forgery, Scene
from export.lab.take import Take


def parties(scene: Scene) -> dict[str, str]:
    attackers: list[str] = []
    victims: list[str] = []
    if isinstance(scene.attack, Attack):
        attackers, victims = [scene.attack.attacker], scene.attack.victims
    elif isinstance(scene.attack, Forgery):
        victims = [scene.monitored.address]
    involved = {*attackers, *victims}
    bystanders = [address for address in scene.network.addresses if address not in involved] if involved else []
    return {"attacker_ips": " ".join(attackers), "victim_ips": " ".join(victims), "bystander_ips": " ".join(bystanders)}


def record_take(take: Take, destination: Path) -> dict[str, str]:
    scenario = SCENARIOS[take.scenario]
    dice = Dice(f"{take.seed}/{take.scenario}", take.index, take.count, take.pinned)
    # Opened first, since the sandbox's mounts may hide the folder.
    with destination.open("wb") as file:
        sandbox.seal()
        scene = Scene(dice)
        scenario.furnish(scene, dice)
        note = " ".join(f"{name}={value}" for name, value in dice.drawn.items())
        try:
            frames = asyncio.run(record(scene, dice.child("timing").random))
        except LabError as error:
            raise LabError(f"{error} [{note}]") from error
        file.write(gzip.compress(pcap.encode(frames), compresslevel=1))
    return {
        "path": take.path,
        "origin_repo": f"lab/{scenario.name}",
        "licence": "own",
        "label": scenario.label,
        "technique": scenario.technique,
        **parties(scene),
        "seconds": f"{(frames[-1].time_us - frames[0].time_us) / 1e6:.3f}",
        "note": note,
        "scored": "yes",
    }


if __name__ == "__main__":
    order = json.loads(sys.argv[1])
    try:
        print(json.dumps(record_take(Take(**order["take"]), Path(order["destination"]))))
    except LabError as failure:
        sys.exit(str(failure))
