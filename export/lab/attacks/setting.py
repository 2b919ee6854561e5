"""What every attack shares: its two ends, and the normal traffic around it."""

from export.lab.dice import Dice
from export.lab.host import Host, Service
from export.lab.normal.mixes import add_backdrop
from export.lab.normal.web import visitors
from export.lab.scene import Scene


def attacker_and_victim(scene: Scene, dice: Dice, most_ms: float = 600) -> tuple[Host, Host]:
    """The monitored host is one of them. The other is new, so that it has no part in any normal traffic.

    It is a neighbour if `most_ms` is zero, for traffic that is too fast for the delay line.
    """
    distant = most_ms and dice.chance("distant", 0.4)
    other = scene.strangers(dice, most_ms=most_ms) if distant else scene.neighbour()
    return (other, scene.monitored) if dice.chance("inbound", 0.65) else (scene.monitored, other)


def surround(scene: Scene, dice: Dice, intensity: float = 0.7) -> bool:
    """Puts most attacks inside normal traffic, and says whether it did."""
    accompanied = dice.chance("backdrop", 0.6)
    scene.seconds = dice.number("seconds", 10, 20) if accompanied else 2
    if accompanied:
        add_backdrop(scene, dice, intensity)
    return accompanied


def add_bystanders(scene: Scene, dice: Dice, site: Service) -> None:
    """Honest visitors of a service under attack, who may well be turned away."""
    if site.host is scene.monitored:
        dice = dice.child("bystanders")
        scene.loads.required = False
        visitors(scene, dice, site, scene.peer(dice, dice.count("count", 3, 60)), dice.number("visits_per_s", 1, 12))
        scene.loads.required = True
