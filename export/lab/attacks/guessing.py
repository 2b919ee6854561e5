"""Password guessing with hydra, against an account that exists only in the sandbox."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from string import ascii_lowercase, digits

from export.lab import servers
from export.lab.attacks.setting import attacker_and_victim, surround
from export.lab.dice import Dice
from export.lab.errors import LabError
from export.lab.host import Host, Service
from export.lab.sandbox import PASSWORD, USER, new_folder
from export.lab.scene import Attack, Scenario, Scene

LEAST_ATTEMPTS = 15
LEAST_REFUSALS = 10
LONGEST_S = 35
LONGEST_SLOW_S = 120
HYDRA_GAVE_UP = 255


@dataclass(frozen=True)
class Door:
    start: Callable[[Host, Dice], Service]
    module: tuple[str, ...]
    # What the server logs for a wrong password.
    refusal: str
    most_attempts: int
    takes: int


DOORS = {
    "ssh": Door(partial(servers.sshd, tries=(1, 2, 3, 6, 6, 10)), ("ssh",), "Failed password", 400, 9),
    "ftp": Door(servers.vsftpd, ("ftp",), "FAIL LOGIN", 500, 6),
    "http": Door(servers.nginx, ("http-get", "/private"), "password mismatch", 1500, 6),
    "http-form": Door(servers.nginx, ("http-post-form", "/login:user=^USER^&pass=^PASS^:failed"), "POST", 1500, 2),
}


def guessing(scene: Scene, dice: Dice, door: Door) -> None:
    attacker, victim = attacker_and_victim(scene, dice, most_ms=300)
    slow = dice.chance("slow", 0.25)
    surround(scene, dice, intensity=0.4 if slow else 0.6)
    service = door.start(victim, dice)
    tasks = 1 if slow else dice.pick("tasks", (1, 2, 4, 4, 8, 16, 16))
    pace = ["-c", dice.count("pause_s", 1, 3)] if slow else []
    if "ssh" in door.module:
        # When sshd hangs up, hydra sits out its whole timeout: by default 32 s. It must outlast PAM's delay.
        pace += ["-w", dice.pick("timeout_s", (3, 32) if tasks >= 16 else (3,))]
    attempts = dice.count("attempts", LEAST_ATTEMPTS, 30 if slow else door.most_attempts)
    guesses = ["".join(dice.random.choices(ascii_lowercase + digits, k=4 + index % 9)) for index in range(attempts)]
    words = new_folder("hydra") / "words"
    words.write_text("\n".join(guesses + [PASSWORD] * dice.chance("succeeds", 0.25)) + "\n")
    command = ["hydra", "-I", f"-{attacker.version}", "-l", USER, "-P", words, "-t", tasks, *pace, "-s", service.port]

    async def run() -> None:
        longest_s = LONGEST_SLOW_S if tasks <= 2 else LONGEST_S
        # hydra reports failure when a server hangs up on some of its tasks, so the server's log is the judge.
        said = await attacker.run([*command, victim.address, *door.module], (0, HYDRA_GAVE_UP), longest_s)
        if (refusals := service.log.read_text().count(door.refusal)) < LEAST_REFUSALS:
            raise LabError(f"the server refused only {refusals} passwords; hydra: {said}")

    scene.attack = Attack(attacker.address, [victim.address], run, least_packets=2 * LEAST_REFUSALS)


SCENARIOS = [
    Scenario(f"guess-{name}", "r2l", f"{name}-guessing", door.takes, partial(guessing, door=door))
    for name, door in DOORS.items()
]
