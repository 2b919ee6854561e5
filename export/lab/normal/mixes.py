"""The normal scenarios: each pattern in the foreground, and mixtures of them."""

from collections.abc import Sequence
from functools import partial

from export.lab.dice import Dice
from export.lab.normal import checks, datagrams, logins, stores, web
from export.lab.scene import Furnish, Scenario, Scene

# Each with its number of takes.
PATTERNS: dict[str, tuple[Furnish, int]] = {
    "public-site": (web.public_site, 4),
    "distant-clients": (web.distant_clients, 3),
    "api-calls": (web.api_calls, 4),
    "reverse-proxy": (web.reverse_proxy, 3),
    "crawler": (web.crawler, 3),
    "browser": (web.browser, 2),
    "package-updates": (web.package_updates, 2),
    "quic": (web.quic, 2),
    "redis-calls": (stores.redis_calls, 3),
    "redis-stream": (stores.redis_stream, 2),
    "postgres": (stores.postgres_clients, 2),
    "idle-pool": (stores.idle_pool, 4),
    "websockets": (stores.websockets, 4),
    "long-polls": (stores.long_polls, 2),
    "ssh-automation": (logins.ssh_automation, 4),
    "ssh-many-keys": (logins.ssh_many_keys, 3),
    "backup": (logins.backup, 2),
    "ftp-mirror": (logins.ftp_mirror, 3),
    "ftp-polling": (logins.ftp_polling, 2),
    "http-challenges": (logins.http_challenges, 3),
    "mistyped-passwords": (logins.mistyped_passwords, 2),
    "health-checks": (checks.health_checks, 3),
    "monitoring": (checks.monitoring, 4),
    "being-monitored": (checks.being_monitored, 3),
    "ping-monitoring": (checks.ping_monitoring, 2),
    "retry-tcp-refused": (partial(checks.dead_service, protocol="tcp", dropped=False), 3),
    "retry-tcp-dropped": (partial(checks.dead_service, protocol="tcp", dropped=True), 3),
    "retry-udp-refused": (partial(checks.dead_service, protocol="udp", dropped=False), 2),
    "retry-udp-dropped": (partial(checks.dead_service, protocol="udp", dropped=True), 2),
    "traceroute": (checks.traceroute, 3),
    "dns-server": (datagrams.dns_server, 3),
    "dns-client": (datagrams.dns_client, 2),
    "resolver": (datagrams.resolver, 3),
    "telemetry": (datagrams.telemetry, 2),
    "telemetry-closed": (partial(datagrams.telemetry, closed=True), 2),
    "telemetry-sockets": (partial(datagrams.telemetry, new_sockets=True), 3),
    "media": (datagrams.media, 3),
    "fragmented-udp": (datagrams.fragmented_udp, 2),
    "large-pings": (datagrams.large_pings, 2),
}
# PostgreSQL takes a second of CPU to set up, which is too much for a backdrop.
BACKDROPS = [name for name in PATTERNS if name != "postgres"]
BUSY = ("public-site", "api-calls", "reverse-proxy", "redis-calls", "dns-server", "redis-stream")
LASTING = ("idle-pool", "websockets", "long-polls", "backup", "media")
# Those that a sensor's windows of minutes could mistake for slow attacks.
PERSISTENT = ("monitoring", "ssh-automation", "crawler", "being-monitored", "http-challenges", "resolver")
ENOUGH_ACTIONS = 8000


def add_patterns(scene: Scene, dice: Dice, names: Sequence[str], intensity: float) -> None:
    for name in names:
        PATTERNS[name][0](scene, dice.background(name, intensity))
    dice.note("with", "+".join(names))


def add_backdrop(scene: Scene, dice: Dice, intensity: float) -> None:
    """One to three patterns, of which the first is a busy one half of the time."""
    names = [dice.random.choice(BUSY if dice.random.random() < 0.5 else BACKDROPS)]
    names += dice.random.sample([name for name in BACKDROPS if name not in names], dice.random.randrange(3))
    add_patterns(scene, dice, names, intensity)
    _maybe_start_late(scene, dice)


def _maybe_start_late(scene: Scene, dice: Dice) -> None:
    if dice.chance("late_start", 0.3):
        scene.head_start_s = dice.random.uniform(1, 4)


def _foreground(scene: Scene, dice: Dice, name: str) -> None:
    PATTERNS[name][0](scene, dice)
    # Fast loads show all that they have to show in ten seconds.
    scene.seconds = min(dice.number("seconds", 14, 40), max(10, ENOUGH_ACTIONS / max(1, scene.loads.total_rate)))
    # A quiet pattern has nothing left to show once its connections are up.
    if scene.loads.total_rate > 2:
        _maybe_start_late(scene, dice)


def _late_start(scene: Scene, dice: Dice) -> None:
    add_patterns(scene, dice, dice.random.sample(BUSY, 2) + dice.random.sample(LASTING, 3), 0.8)
    scene.head_start_s = 8
    scene.seconds = dice.number("seconds", 12, 25)


def _long_mix(scene: Scene, dice: Dice) -> None:
    names = [PERSISTENT[(2 * dice.take + step) % len(PERSISTENT)] for step in range(2)]
    names += dice.random.sample(LASTING[:3], 1)
    names += dice.random.sample([name for name in BACKDROPS if name not in names], 2)
    add_patterns(scene, dice, names, 0.4)
    scene.seconds = dice.number("seconds", 220, 250)


SCENARIOS = [
    *(Scenario(name, "normal", name, takes, partial(_foreground, name=name)) for name, (_, takes) in PATTERNS.items()),
    Scenario("late-start", "normal", "late-start", 3, _late_start),
    Scenario("long-mix", "normal", "long-mix", 3, _long_mix, lengthy=True),
]
