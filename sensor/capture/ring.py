"""A TPACKET_V3 receive ring: memory shared with the kernel, in blocks that change hands (linux/if_packet.h)."""

import mmap
import socket
import struct
import sys

from sensor.capture.block import Block
from sensor.capture.links import ARPHRD_ETHER, ARPHRD_LOOPBACK, LINK_ETHERNET, LINK_RAW
from sensor.clock import SECOND

SOL_PACKET, PACKET_RX_RING, PACKET_VERSION, TPACKET_V3 = 263, 5, 10, 2
TP_STATUS_KERNEL, TP_STATUS_USER = 0, 1
#: Small blocks, because a slow link uses up one in each timeout: the 128 of a default ring outlast a pause of 3 s.
BLOCK_BYTES = 128 << 10
BLOCK_TIMEOUT_MS = 25
FRAME_BYTES = 2048  # unused in this version, but checked

# Offsets in struct tpacket_block_desc, then in struct tpacket3_hdr and the sockaddr_ll after it.
BLOCK_STATUS, BLOCK_PACKETS, BLOCK_FIRST = 8, 12, 16
NEXT, TIME, CAPTURED, LENGTH, MAC_HEADER, NETWORK_HEADER, HARDWARE_TYPE = 0, 4, 12, 16, 24, 26, 56


class Ring:
    def __init__(self, packet_socket: socket.socket, size_mb: int, interface: int) -> None:
        size = size_mb << 20
        request = (BLOCK_BYTES, size // BLOCK_BYTES, FRAME_BYTES, size // FRAME_BYTES, BLOCK_TIMEOUT_MS, 0, 0)
        packet_socket.setsockopt(SOL_PACKET, PACKET_VERSION, TPACKET_V3)
        packet_socket.setsockopt(SOL_PACKET, PACKET_RX_RING, struct.pack("7I", *request))
        self.memory = mmap.mmap(packet_socket.fileno(), size)
        self.block = Block(self.memory, sys.byteorder == "big")
        self.interface = interface
        self.at = 0

    def waiting_since(self) -> int | None:
        """When the next block's first packet arrived, or None while the kernel still has the block."""
        if not self.block.u32(self.at + BLOCK_STATUS) & TP_STATUS_USER:
            return None
        return self.time(self.at + self.block.u32(self.at + BLOCK_FIRST))

    def take(self) -> Block:
        """The block that is waiting. It is ours until `give_back`."""
        block = self.block
        block.clear()
        at = self.at + block.u32(self.at + BLOCK_FIRST)
        for _ in range(block.u32(self.at + BLOCK_PACKETS)):
            link, start = LINK_ETHERNET, block.u16(at + MAC_HEADER)
            if block.u16(at + HARDWARE_TYPE) not in (ARPHRD_ETHER, ARPHRD_LOOPBACK):
                # Whatever this link's header is, the kernel knows where it ends.
                link, start = LINK_RAW, block.u16(at + NETWORK_HEADER)
            skipped = start - block.u16(at + MAC_HEADER)
            captured, length = max(0, block.u32(at + CAPTURED) - skipped), max(0, block.u32(at + LENGTH) - skipped)
            block.add(self.time(at), at + start, captured, length, link, self.interface)
            at += block.u32(at + NEXT)
        return block

    def give_back(self) -> None:
        struct.pack_into("I", self.memory, self.at + BLOCK_STATUS, TP_STATUS_KERNEL)
        self.at = (self.at + BLOCK_BYTES) % len(self.memory)

    def time(self, at: int) -> int:
        return self.block.u32(at + TIME) * SECOND + self.block.u32(at + TIME + 4) // 1000

    def close(self) -> None:
        self.block.data = b""
        self.memory.close()
