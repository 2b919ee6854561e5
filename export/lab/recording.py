"""Plays a scene, records the monitored host's interface, and checks that the capture holds what it claims."""

import asyncio
import re
import signal
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from ipaddress import ip_address
from operator import attrgetter
from random import Random
from typing import TypeVar

from export.lab import pcap
from export.lab.errors import LabError
from export.lab.host import INTERFACE, START_TIMEOUT_S, Host
from export.lab.pcap import Frame
from export.lab.sandbox import FOLDER
from export.lab.scene import Attack, Forgery, Scene

T = TypeVar("T")

CAPTURE = FOLDER / "capture.pcap"
MOST_DROPPED = 0.01
LEAST_NORMAL_PACKETS = 10
# libpcap hands over a partly filled buffer only after a second, and tcpdump does not ask for it when it stops.
FLUSH_S = 1.3


async def play(scene: Scene, alongside: Awaitable[T]) -> T:
    """Runs the scene's loads until `alongside` ends, and checks that they worked."""
    for line in scene.network.delay_lines:
        line.start()
    loads, main = asyncio.create_task(scene.loads.run()), asyncio.ensure_future(alongside)
    await asyncio.wait([loads, main], return_when=asyncio.FIRST_COMPLETED)
    if loads.done():
        loads.result()
    loads.cancel()
    result = await main
    scene.loads.check()
    return result


async def record(scene: Scene, random: Random) -> list[Frame]:
    frames = []
    if scene.seconds:
        await (play(scene, _join_late(scene, random)) if scene.head_start_s else _watch_from_start(scene, random))
        frames = list(pcap.decode(CAPTURE.read_bytes()))
        check_traffic(frames, scene.attack)
    if isinstance(scene.attack, Forgery):
        start_us = frames[0].time_us + int(_lead_s(scene, random) * 1e6) if frames else time.time_ns() // 1000
        frames += [Frame(start_us + time_us, size, data) for time_us, size, data in scene.attack.frames]
    # Two cores can stamp and queue their packets in different orders.
    return sorted(frames, key=attrgetter("time_us"))


def check_traffic(frames: list[Frame], attack: Attack | Forgery | None) -> None:
    if isinstance(attack, Attack):
        attacker = ip_address(attack.attacker).packed
        pairs = {(attacker, ip_address(victim).packed) for victim in attack.victims}
        seen = sum(frame.addresses in pairs for frame in frames)
        if seen < attack.least_packets:
            raise LabError(f"the capture holds {seen} attack packets, and should hold {attack.least_packets} or more")
    elif len(frames) < LEAST_NORMAL_PACKETS:
        raise LabError(f"the capture holds only {len(frames)} packets")


def check_drops(report: str) -> None:
    """Reads what tcpdump prints when it stops."""
    counts = {word: int(number) for number, word in re.findall(r"(\d+) packets? (captured|dropped by kernel)", report)}
    if len(counts) < 2:
        raise LabError(f"tcpdump failed: {' '.join(report.split())}")
    if counts["dropped by kernel"] > MOST_DROPPED * counts["captured"]:
        raise LabError(f"tcpdump dropped {counts['dropped by kernel']} packets and kept {counts['captured']}")


async def _watch_from_start(scene: Scene, random: Random) -> None:
    async with _tcpdump(scene.monitored) as stop:
        await play(scene, _act(scene, random, stop))


async def _join_late(scene: Scene, random: Random) -> None:
    await asyncio.sleep(scene.head_start_s)
    async with _tcpdump(scene.monitored) as stop:
        await _act(scene, random, stop)


async def _act(scene: Scene, random: Random, stop: Callable[[], None]) -> None:
    """Stops the capture while the loads still run, so that it does not end with all their connections closing."""
    end = time.monotonic() + scene.seconds
    if isinstance(scene.attack, Attack):
        await asyncio.sleep(_lead_s(scene, random))
        await scene.attack.run()
    await asyncio.sleep(max(1, end - time.monotonic()) + FLUSH_S)
    stop()


def _lead_s(scene: Scene, random: Random) -> float:
    return scene.seconds * random.uniform(0.1, 0.45)


@asynccontextmanager
async def _tcpdump(host: Host) -> AsyncIterator[Callable[[], None]]:
    log = FOLDER / "tcpdump.log"
    command = ["tcpdump", "-i", INTERFACE, "-n", "-s", pcap.SNAP_BYTES, "-B", 49152, "-Z", "root", "-w", CAPTURE]
    with log.open("wb") as output:
        process = host.start(command, output)
    deadline = time.monotonic() + START_TIMEOUT_S
    while "listening on" not in log.read_text():
        if process.poll() is not None or time.monotonic() > deadline:
            raise LabError(f"tcpdump did not start: {' '.join(log.read_text().split())}")
        await asyncio.sleep(0.03)

    def stop() -> None:
        process.send_signal(signal.SIGTERM)
        process.wait()

    yield stop
    check_drops(log.read_text())
