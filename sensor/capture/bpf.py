"""The kernel's packet filter: it picks the packets that we want, and cuts them to the part that we read.

Run as a program, this compiles an expression. That happens in a child process, since scapy would add 26 MB.
"""

import ctypes
import json
import re
import socket
import struct
import subprocess
import sys
from functools import lru_cache

from sensor.errors import InputError

Program = list[tuple[int, int, int, int]]

#: A whole frame at the usual MTU. Larger ones are cut, but sizes come from the headers, so they stay right.
SNAP_BYTES = 1600
BPF_RETURN = 0x06
#: A word, half or byte at a fixed offset, the same at an indexed one, and the length of an IPv4 header.
BPF_PACKET_LOADS = (0x20, 0x28, 0x30, 0x40, 0x48, 0x50, 0xB1)
#: The kernel counts offsets from here up from the network header (linux/filter.h).
SKF_NET_OFF = -0x100000
SO_ATTACH_FILTER = 26
DLT_ETHERNET, DLT_RAW = 1, 12
#: Well inside the service's watchdog interval.
COMPILE_S = 15


def compile_filter(expression: str, has_ethernet: bool = True) -> Program:
    if not expression.strip():
        return [(BPF_RETURN, 0, 0, SNAP_BYTES)]
    if re.search(r"\bvlan\b", expression):
        raise InputError(f"filter: {expression!r}: the kernel hides VLAN tags from filters; watch the VLAN's interface")
    child = _run_compiler(expression, DLT_ETHERNET if has_ethernet else DLT_RAW)
    if child.returncode:
        cause = child.stderr.strip().rpartition("\n")[2] or f"its compiler ended with status {child.returncode}"
        raise InputError(f"filter: {expression!r}: {cause}")
    return [
        (code, if_true, if_false, _operand(code, value, has_ethernet))
        for code, if_true, if_false, value in json.loads(child.stdout)
    ]


def _operand(code: int, value: int, has_ethernet: bool) -> int:
    """A filter for any other link is compiled for bare IP, and then aimed past whatever header that link has."""
    if code in BPF_PACKET_LOADS and not has_ethernet and value < 1 << 31:  # a negative one asks the kernel
        return (value + SKF_NET_OFF) & 0xFFFFFFFF
    return min(value, SNAP_BYTES) if code == BPF_RETURN else value


@lru_cache(maxsize=4)  # failures too, or one that does not suit a link would be compiled again every second
def _run_compiler(expression: str, link: int) -> subprocess.CompletedProcess[str]:
    command = [sys.executable, "-P", "-m", __name__, str(link)]
    try:
        return subprocess.run(command, input=expression, capture_output=True, text=True, timeout=COMPILE_S)
    except subprocess.TimeoutExpired:
        return subprocess.CompletedProcess(command, 1, "", "compiling took too long; give addresses, not host names")


def attach_filter(packet_socket: socket.socket, program: Program) -> None:
    instructions = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in program))
    request = struct.pack("HP", len(program), ctypes.addressof(instructions))
    packet_socket.setsockopt(socket.SOL_SOCKET, SO_ATTACH_FILTER, request)


def _main() -> None:
    from scapy.arch.common import compile_filter as compile_with_libpcap
    from scapy.error import Scapy_Exception

    try:
        program = compile_with_libpcap(sys.stdin.read(), linktype=int(sys.argv[1]))
    except ImportError:
        sys.exit("compiling a filter needs libpcap; install it (Debian: libpcap0.8)")
    except Scapy_Exception:
        sys.exit("not valid tcpdump syntax for this link; see pcap-filter(7)")
    steps = program.bf_insns[: program.bf_len]
    json.dump([(step.code, step.jt, step.jf, step.k & 0xFFFFFFFF) for step in steps], sys.stdout)


if __name__ == "__main__":
    _main()
