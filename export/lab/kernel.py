"""The namespace system calls, which `os` lacks before Python 3.12."""

import ctypes
import os

# linux/sched.h
CLONE_NEWNS = 0x00020000
CLONE_NEWNET = 0x40000000

_libc = ctypes.CDLL(None, use_errno=True)


def unshare(flags: int) -> None:
    _check(_libc.unshare(flags))


def enter_network(descriptor: int) -> None:
    _check(_libc.setns(descriptor, CLONE_NEWNET))


def current_network() -> int:
    """A descriptor that keeps this thread's network namespace alive."""
    return os.open("/proc/thread-self/ns/net", os.O_RDONLY)


def _check(result: int) -> None:
    if result != 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
