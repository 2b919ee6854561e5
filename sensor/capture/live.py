"""Captures from one interface, and picks it up again whenever it comes back."""

import fcntl
import logging
import socket
import struct
import time
from collections import deque
from contextlib import suppress
from dataclasses import dataclass

from sensor.capture.block import Block
from sensor.capture.bpf import attach_filter, compile_filter
from sensor.capture.interfaces import default_interface, interface_names
from sensor.capture.links import ARPHRD_ETHER, ARPHRD_LOOPBACK
from sensor.capture.ring import SOL_PACKET, Ring
from sensor.errors import InputError
from sensor.health import RECENT_S, InterfaceHealth

log = logging.getLogger(__name__)

ETH_P_ALL = 3
PACKET_ADD_MEMBERSHIP, PACKET_DROP_MEMBERSHIP, PACKET_STATISTICS, PACKET_IGNORE_OUTGOING = 1, 2, 6, 23
PACKET_MR_PROMISC = 1
SIOCGIFFLAGS, IFF_RUNNING = 0x8913, 0x40


@dataclass(frozen=True)
class CaptureSettings:
    #: None follows the default route.
    interface: str | None
    promiscuous: bool
    filter: str
    ring_mb: int


class Capture:
    def __init__(self, settings: CaptureSettings, number: int) -> None:
        """Opens the socket and its ring. `check` attaches them to the interface. Frames will carry `number`."""
        self.settings = settings
        self.number = number
        self.name = settings.interface or "default"
        self.is_up = False
        self.packets = self.bytes = self.dropped = self.last_packet_time = 0
        self.blind_s = 0.0
        self._problem: str | None = None  # what the log said last
        self._membership = b""
        self._recent = deque([(time.monotonic(), 0, 0)], RECENT_S)  # once a second: the time, packets and drops
        compile_filter(settings.filter)
        try:
            self.socket = socket.socket(socket.AF_PACKET, socket.SOCK_RAW, 0)  # protocol 0: no packets until bound
        except PermissionError as error:
            raise InputError(
                "capturing needs CAP_NET_RAW: run flowhawk with sudo or as its systemd service; "
                "`flowhawk demo` and `flowhawk replay` need no rights"
            ) from error
        self.ring = Ring(self.socket, settings.ring_mb, number)

    def check(self) -> None:
        """Collects the kernel's counts, and attaches to the interface if it has appeared or been replaced."""
        # Reading the counts resets them, and reading the error lets `poll` sleep again.
        self.dropped += struct.unpack("3I", self.socket.getsockopt(SOL_PACKET, PACKET_STATISTICS, 12))[1]
        self.socket.getsockopt(socket.SOL_SOCKET, socket.SO_ERROR)
        problem = self._attach()
        self.is_up = not problem
        if problem != self._problem:
            if problem:
                log.warning("%s; waiting for it", problem)
            else:
                why = "" if self.settings.interface else ", the interface of the default route"
                log.info("capturing on %s%s", self.name, why)
        self._problem = problem

    def keep_time(self, elapsed_s: float) -> None:
        self.blind_s += 0 if self.is_up else elapsed_s
        self._recent.append((time.monotonic(), self.packets, self.dropped))

    def health(self) -> InterfaceHealth:
        then, packets, dropped = self._recent[0]
        return InterfaceHealth(
            name=self.name,
            problem=self._problem or None,
            packets=self.packets,
            dropped=self.dropped,
            packets_per_second=round((self.packets - packets) / (time.monotonic() - then), 1),
            recently_dropped=self.dropped - dropped,
            blind_seconds=round(self.blind_s, 1),
        )

    def take(self) -> Block:
        """The ring's waiting block, counted."""
        block = self.ring.take()
        self.packets += block.size
        self.bytes += block.wire_bytes
        self.last_packet_time = block.last_time or self.last_packet_time
        return block

    def missing(self) -> str:
        """Says what to do if there is no such interface; empty if there is."""
        name, names = self.settings.interface or default_interface(), interface_names()
        if name in names:
            return ""
        problem = f"there is no interface {name}" if name else "there is no default route to choose an interface by"
        return f"{problem}: name one of {', '.join(names[:20])} with --interface or under `interfaces`"

    def close(self) -> None:
        self.ring.close()
        self.socket.close()

    def _attach(self) -> str:
        """Returns the reason why no packets can arrive, if there is one."""
        bound = self.socket.getsockname()[0]  # empty once the interface is deleted
        name = self.settings.interface or default_interface() or bound
        try:
            if not name or name != bound:
                if problem := self.missing():
                    return problem
                self._bind(name)
            request = fcntl.ioctl(self.socket, SIOCGIFFLAGS, struct.pack("40s", name.encode()))
        except (OSError, InputError) as error:
            return f"cannot capture on {name}: {error}"
        return "" if struct.unpack_from("H", request, 16)[0] & IFF_RUNNING else f"{name} is down"

    def _bind(self, name: str) -> None:
        with socket.socket(socket.AF_PACKET, socket.SOCK_RAW, 0) as probe:
            probe.bind((name, 0))
            hardware = probe.getsockname()[3]
        attach_filter(self.socket, compile_filter(self.settings.filter, hardware in (ARPHRD_ETHER, ARPHRD_LOOPBACK)))
        # Loopback shows each packet twice. Anywhere else this option would hide the host's own packets.
        self.socket.setsockopt(SOL_PACKET, PACKET_IGNORE_OUTGOING, hardware == ARPHRD_LOOPBACK)
        if self.settings.promiscuous:
            with suppress(OSError):  # there is none at first, and it goes with a deleted interface
                self.socket.setsockopt(SOL_PACKET, PACKET_DROP_MEMBERSHIP, self._membership)
            self._membership = struct.pack("iHH8s", socket.if_nametoindex(name), PACKET_MR_PROMISC, 0, b"")
            self.socket.setsockopt(SOL_PACKET, PACKET_ADD_MEMBERSHIP, self._membership)
        self.socket.bind((name, ETH_P_ALL))
        self.name = name
        self._problem = None
