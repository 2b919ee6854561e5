"""Distance, in user space, since many kernels lack netem."""

import asyncio
import fcntl
import os
import struct
import zlib

from export.lab.host import Host

# linux/if_tun.h
TUNSETIFF = 0x400454CA
IFF_TUN = 0x0001
IFF_NO_PI = 0x1000
BATCH_PACKETS = 256


class DelayLine:
    """A tun device on the router that gives each packet back later.

    Only packets from the distant host pass through, and wait for the whole round trip. The monitored host cannot tell
    that from a delay in each direction, and it halves the work. With `varied`, each source has its own round trip, up
    to the one given.
    """

    def __init__(self, router: Host, device: str, round_trip_s: float, varied: bool) -> None:
        self._round_trip_s = round_trip_s
        self._varied = varied
        self._source = slice(8, 24) if router.version == 6 else slice(12, 16)
        with router.entered():
            self._tun = os.open("/dev/net/tun", os.O_RDWR | os.O_NONBLOCK)
            fcntl.ioctl(self._tun, TUNSETIFF, struct.pack("16sH22x", device.encode(), IFF_TUN | IFF_NO_PI))

    def start(self) -> None:
        asyncio.get_running_loop().add_reader(self._tun, self._hold)

    def _hold(self) -> None:
        loop = asyncio.get_running_loop()
        for _ in range(BATCH_PACKETS):
            try:
                packet = os.read(self._tun, 2048)
            except BlockingIOError:
                return
            share = 0.2 + 0.8 * zlib.crc32(packet[self._source]) / 2**32 if self._varied else 1
            loop.call_later(self._round_trip_s * share, os.write, self._tun, packet)
