"""What a scenario furnishes, and what a scenario is."""

from collections.abc import Callable
from dataclasses import dataclass

from export.lab.dice import Dice
from export.lab.host import Host
from export.lab.loads import Action, Loads
from export.lab.network import Network
from export.lab.pcap import Frame


@dataclass(frozen=True)
class Attack:
    """Sent by a test host from its own address. The capture must show at least `least_packets` of it."""

    attacker: str
    victims: list[str]
    run: Action
    least_packets: int


@dataclass(frozen=True)
class Forgery:
    """Never sent: its frames, timed from zero, are merged into the file."""

    frames: list[Frame]


class Scene:
    def __init__(self, dice: Dice) -> None:
        self.network = Network(dice)
        self.monitored = self.network.monitored
        self.loads = Loads(dice.child("loads").random)
        self.attack: Attack | Forgery | None = None
        # How long the loads run before the capture starts, and the least that it then lasts.
        self.head_start_s = 0.0
        self.seconds = 0.0

    def neighbour(self, count: int = 1) -> Host:
        """A host with `count` addresses on the monitored host's site."""
        return self.network.add_host(self.network.plan.local(count))

    def distant(self, dice: Dice, addresses: list[str], least_ms: float = 8, most_ms: float = 600) -> Host:
        round_trip_ms = dice.number("round_trip_ms", least_ms, most_ms)
        loss = dice.number("loss", 0.002, 0.03) if dice.chance("lossy", 0.4) else 0
        return self.network.add_host(addresses, round_trip_ms, loss)

    def strangers(self, dice: Dice, count: int = 1, least_ms: float = 8, most_ms: float = 600) -> Host:
        """A distant host with `count` addresses in scattered subnets."""
        return self.distant(dice, self.network.plan.scattered(count), least_ms, most_ms)

    def peer(self, dice: Dice, count: int = 1, most_ms: float = 300) -> Host:
        """A neighbour, or less often strangers."""
        return self.strangers(dice, count, most_ms=most_ms) if dice.chance("distant", 0.3) else self.neighbour(count)

    def client_and_server(self, dice: Dice, count: int = 1, most_ms: float = 300) -> tuple[Host, Host]:
        """The monitored host in one role, and a peer with `count` addresses in the other."""
        peer = self.peer(dice, count, most_ms)
        return (peer, self.monitored) if dice.chance("inbound", 0.5) else (self.monitored, peer)


Furnish = Callable[[Scene, Dice], None]


@dataclass(frozen=True)
class Scenario:
    name: str
    label: str
    technique: str
    takes: int
    furnish: Furnish
    # Recorded first, so that a run does not end waiting for it.
    lengthy: bool = False
