"""Port scans and host sweeps."""

from functools import partial

from export.lab import servers
from export.lab.attacks.setting import attacker_and_victim, surround
from export.lab.dice import Dice
from export.lab.host import INTERFACE, Host
from export.lab.listeners import TCP_PORTS, open_port, udp_sink
from export.lab.network import ROUTER_MAC
from export.lab.sandbox import new_folder
from export.lab.scene import Attack, Scenario, Scene

NMAP_FLAGS = {"syn": "-sS", "connect": "-sT", "fin": "-sF", "null": "-sN", "xmas": "-sX", "ack": "-sA", "udp": "-sU"}
FIREWALLS = {"firewalled": "drop", "rejecting": "reject with icmpx admin-prohibited"}
LONGEST_S = 30
LONGEST_SLOW_S = 130


def _nmap(attacker: Host, *options: object) -> list[object]:
    return ["nmap", "-n", *(["-6"] if attacker.version == 6 else []), *options]


def _masscan(attacker: Host, rate: float, ports: str, *targets: object) -> list[object]:
    link = ["-e", INTERFACE, "--adapter-ip", attacker.address, "--router-mac", ROUTER_MAC]
    return ["masscan", *link, "--wait", 1, "--rate", round(rate), "-p", ports, *targets]


def _pace(dice: Dice, probes: int) -> list[object]:
    """As fast as nmap likes, or a fixed rate that still ends in time."""
    if dice.chance("full_speed", 0.45):
        return [dice.pick("timing", ("-T3", "-T4", "-T5"))]
    rate = dice.number("probes_per_s", max(2, probes / 20), 3000)
    return ["--min-rate", f"{rate:.1f}", "--max-rate", f"{rate:.1f}", "--max-retries", dice.random.randrange(2)]


def _ports(dice: Dice, count: int) -> list[object]:
    order = dice.pick("port_order", ("top", "top", "shuffled", "ascending", "scattered"))
    if order == "top":
        return ["--top-ports", count]
    if order == "scattered":
        return ["-p", ",".join(map(str, dice.random.sample(range(1, 65536), count)))]
    return ["-p", f"1-{count}", *(["-r"] if order == "ascending" else [])]


def _prepare_target(scene: Scene, dice: Dice, attacker: Host, victim: Host) -> list[object]:
    """Opens a few ports and may raise a firewall. Returns nmap's options for finding the host."""
    state = dice.pick("target", ("open", "open", "closed", "firewalled", "firewalled", "rejecting"))
    free = [port for port in TCP_PORTS if port not in victim.ports]
    opened = [] if state == "closed" else dice.random.sample(free, min(len(free), dice.random.randint(1, 6)))
    for port in opened:
        open_port(scene, victim, port)
    if state not in FIREWALLS:
        return ["-Pn"] if dice.random.random() < 0.5 else []
    allowed = [f"tcp dport {port} accept" for port in opened]
    victim.filter("input", *(f"IP saddr {attacker.address} {rule}" for rule in [*allowed, FIREWALLS[state]]))
    return ["-Pn"]


def _launch(
    scene: Scene, attacker: Host, victims: list[str], command: list[object], probes: int, longest_s: float = LONGEST_S
) -> None:
    # fping reports silent hosts in its status.
    accept = (0, 1) if command[0] == "fping" else (0,)
    run = partial(attacker.run, command, accept, longest_s)
    scene.attack = Attack(attacker.address, victims, run, least_packets=min(probes, 20) * 3 // 4)


def port_scan(scene: Scene, dice: Dice, kind: str) -> None:
    attacker, victim = attacker_and_victim(scene, dice)
    surround(scene, dice)
    count = dice.count("ports", 20, 5000)
    options = [*_prepare_target(scene, dice, attacker, victim), *_ports(dice, count), *_pace(dice, count)]
    _launch(scene, attacker, [victim.address], _nmap(attacker, NMAP_FLAGS[kind], *options, victim.address), count)


def slow_scan(scene: Scene, dice: Dice) -> None:
    attacker, victim = attacker_and_victim(scene, dice)
    surround(scene, dice, intensity=0.4)
    gap_s = dice.pick("gap_s", (0.4, 0.7, 1, 1.5, 2, 3, 4, 5))
    count = max(20, int(dice.random.uniform(40, 100) / gap_s))
    flag = NMAP_FLAGS[dice.pick("kind", ("syn", "syn", "syn", "connect", "connect", "udp", "fin", "ack"))]
    _prepare_target(scene, dice, attacker, victim)
    options = [flag, "-Pn", "--scan-delay", f"{gap_s * 1000:.0f}ms", "--max-retries", 0, *_ports(dice, count)]
    _launch(scene, attacker, [victim.address], _nmap(attacker, *options, victim.address), count, LONGEST_SLOW_S)


def fingerprint(scene: Scene, dice: Dice, flag: str) -> None:
    """An OS or version scan of real servers, with the port scan that comes before it."""
    attacker, victim = attacker_and_victim(scene, dice, most_ms=200)
    surround(scene, dice)
    real = [servers.nginx(victim, dice), servers.sshd(victim, dice), servers.redis(victim, dice)]
    count = dice.count("ports", 20, 1000)
    ports = {*(service.port for service in real), *TCP_PORTS}
    ports |= set(dice.random.sample(range(1, 10000), max(0, count - len(ports))))
    options = [flag, "-T4", *_prepare_target(scene, dice, attacker, victim), "-p", ",".join(map(str, sorted(ports)))]
    _launch(scene, attacker, [victim.address], _nmap(attacker, *options, victim.address), count)


def masscan(scene: Scene, dice: Dice) -> None:
    attacker, victim = attacker_and_victim(scene, dice, most_ms=200)
    surround(scene, dice)
    _prepare_target(scene, dice, attacker, victim)
    count = dice.count("ports", 50, 5000)
    rate = dice.number("probes_per_s", count / 8, 50_000)
    # As a bare argument, masscan takes an address that starts with a letter for an option.
    _launch(scene, attacker, [victim.address], _masscan(attacker, rate, f"1-{count}", "--range", victim.address), count)


def _swept_hosts(scene: Scene, dice: Dice) -> tuple[Host, Host, list[str]]:
    """The attacker, the holder of the swept addresses, and those. Inbound, the monitored host holds them all."""
    distant = dice.chance("distant", 0.3)
    addresses = scene.network.plan.block(dice.count("hosts", 20, 250), distant)
    if dice.chance("inbound", 0.2):
        scene.network.add_monitored_addresses(addresses)
        attacker, holder = scene.strangers(dice) if distant else scene.neighbour(), scene.monitored
    else:
        attacker = scene.monitored
        holder = scene.distant(dice, addresses) if distant else scene.network.add_host(addresses)
    silent_share = dice.pick("silent_share", (0, 0.2, 0.5, 0.8, 0.9, 0.97))
    holder.silence(dice.random.sample(addresses, int(len(addresses) * silent_share)))
    return attacker, holder, addresses


def sweep(scene: Scene, dice: Dice, protocol: str) -> None:
    surround(scene, dice)
    attacker, holder, addresses = _swept_hosts(scene, dice)
    targets = new_folder("sweep") / "targets"
    targets.write_text("\n".join(addresses) + "\n")
    tools = {"icmp": ("nmap", "fping", "discovery"), "tcp": ("syn", "connect", "syn", "masscan"), "udp": ("udp",)}
    tool = dice.pick("tool", tools[protocol])
    usual = (22, 23, 80, 443, 445, 3389, 6379) if protocol == "tcp" else (53, 123, 137, 161, 1900)
    ports = [] if protocol == "icmp" else dice.random.sample(usual, dice.pick("ports", (1, 1, 1, 2, 3)))
    if ports and ports[0] not in holder.ports and dice.chance("open", 0.5):
        (open_port if protocol == "tcp" else udp_sink)(scene, holder, ports[0])
    port_list = ",".join(map(str, ports))
    if tool == "fping":
        gap_ms = dice.count("gap_ms", 1, 80)
        command = ["fping", "-q", "-i", gap_ms, "-r", dice.random.randrange(3), "-f", targets]
    elif tool == "masscan":
        command = _masscan(attacker, dice.number("probes_per_s", 50, 5000), port_list, "-iL", targets)
    else:
        probe = [NMAP_FLAGS[tool], "-Pn", "-p", port_list] if ports else ["-sn", *(["-PE"] if tool == "nmap" else [])]
        command = _nmap(attacker, *probe, *_pace(dice, len(addresses) * max(1, len(ports))), "-iL", targets)
    _launch(scene, attacker, addresses, command, len(addresses))


PORT_SCAN_TAKES = {"syn": 7, "connect": 6, "fin": 3, "null": 3, "xmas": 3, "ack": 3, "udp": 5}
SCENARIOS = [
    *(
        Scenario(f"scan-{kind}", "probe", f"{kind}-scan", takes, partial(port_scan, kind=kind))
        for kind, takes in PORT_SCAN_TAKES.items()
    ),
    Scenario("scan-os", "probe", "os-scan", 3, partial(fingerprint, flag="-O")),
    Scenario("scan-version", "probe", "version-scan", 3, partial(fingerprint, flag="-sV")),
    Scenario("scan-masscan", "probe", "syn-scan", 3, masscan),
    Scenario("scan-slow", "probe", "slow-scan", 8, slow_scan, lengthy=True),
    *(
        Scenario(f"sweep-{protocol}", "probe", f"{protocol}-sweep", takes, partial(sweep, protocol=protocol))
        for protocol, takes in {"icmp": 6, "tcp": 6, "udp": 4}.items()
    ),
]
