"""A test host: a network namespace, with the sockets and programs inside it."""

import asyncio
import os
import socket
import subprocess
import tempfile
import time
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO

from export.lab import kernel
from export.lab.addresses import bracketed
from export.lab.dice import Dice
from export.lab.errors import LabError

INTERFACE = "eth0"
START_TIMEOUT_S = 30
Command = Sequence[object]


class Host:
    """Its first address is the source of its traffic, unless a client binds another."""

    def __init__(self, addresses: list[str], home: int, namespace: int | None = None) -> None:
        self.addresses = addresses
        self.address = addresses[0]
        self.version = 6 if ":" in self.address else 4
        self.ports: set[int] = set()
        self._home = home
        if namespace is None:
            kernel.unshare(kernel.CLONE_NEWNET)
            namespace = kernel.current_network()
            kernel.enter_network(home)
        self.namespace = namespace

    @property
    def wildcard(self) -> str:
        return "::" if self.version == 6 else "0.0.0.0"

    @contextmanager
    def entered(self) -> Iterator[None]:
        """Sockets and processes made in here belong to this host for life. Never await inside."""
        kernel.enter_network(self.namespace)
        try:
            yield
        finally:
            kernel.enter_network(self._home)

    def open_socket(self, kind: int, protocol: int = 0) -> socket.socket:
        with self.entered():
            family = socket.AF_INET6 if self.version == 6 else socket.AF_INET
            return socket.socket(family, kind | socket.SOCK_NONBLOCK, protocol)

    def claim_port(self, dice: Dice, *usual: int) -> int:
        """A free port for a service: one of its usual ones, or an odd one."""
        port = dice.random.choice(usual)
        if dice.chance("odd_port", 0.3):
            port = dice.random.randrange(1025, 32768)
        while port in self.ports:
            port = dice.random.randrange(1025, 32768)
        self.ports.add(port)
        return port

    def set_sysctls(self, settings: Mapping[str, object]) -> None:
        with self.entered():
            for name, value in settings.items():
                Path("/proc/sys/net", name).write_text(str(value))

    def configure(self, lines: Iterable[str]) -> None:
        """Runs `ip` commands."""
        self.call(["ip", f"-{self.version}", "-batch", "-"], "\n".join(lines) + "\n")

    def filter(self, hook: str, *rules: str) -> None:
        """Appends nftables rules, in which IP stands for this host's protocol."""
        chain = "\n".join([f"type filter hook {hook} priority 0;", *rules])
        chain = chain.replace("IP", "ip6" if self.version == 6 else "ip")
        self.call(["nft", "-f", "-"], f"table inet lab {{\nchain {hook} {{\n{chain}\n}}\n}}\n")

    def silence(self, addresses: Collection[str]) -> None:
        """Makes some of its addresses look dead."""
        if addresses:
            self.filter("input", f"IP daddr {{ {', '.join(addresses)} }} drop")

    def call(self, command: Command, text: str = "") -> None:
        """Runs a set-up command to its end."""
        with self.entered():
            result = subprocess.run(list(map(str, command)), input=text, capture_output=True, text=True)
        if result.returncode:
            raise _failure(command, result.returncode, result.stderr)

    def start(self, command: Command, output: IO[bytes]) -> subprocess.Popen[bytes]:
        with self.entered():
            return subprocess.Popen(list(map(str, command)), stdin=subprocess.DEVNULL, stdout=output, stderr=output)

    def serve(self, command: Command, folder: Path, port: int, protocol: str = "tcp") -> "Service":
        """Starts a server and waits until it listens. It ends with the sandbox."""
        log = folder / "log"
        with log.open("ab") as output:
            process = self.start(command, output)
        deadline = time.monotonic() + START_TIMEOUT_S
        while not self._listens(protocol, port):
            if process.poll() is not None or time.monotonic() > deadline:
                raise _failure(command, process.returncode, log.read_text(errors="replace"))
            time.sleep(0.03)
        return Service(self, self.address, port, log)

    async def run(self, command: Command, accept: Collection[int] = (0,), stop_after_s: float | None = None) -> str:
        """Runs a client to its end, and gives its last words. Still running at `stop_after_s` counts as success."""
        with tempfile.TemporaryFile() as output:
            process = self.start(command, output)
            try:
                await asyncio.wait_for(_exit_of(process), stop_after_s)
            except TimeoutError:
                return f"stopped after {stop_after_s} s"
            finally:
                process.terminate()
            output.seek(0)
            printed = output.read().decode(errors="replace")
        if process.returncode not in accept:
            raise _failure(command, process.returncode, printed)
        return _last_words(printed)

    def _listens(self, protocol: str, port: int) -> bool:
        with self.entered():
            table = Path(f"/proc/thread-self/net/{protocol}{'6' if self.version == 6 else ''}").read_text()
        return any(line.split()[1].endswith(f":{port:04X}") for line in table.splitlines())


@dataclass(frozen=True)
class Service:
    host: Host
    address: str
    port: int
    log: Path = Path(os.devnull)
    tls: bool = False

    def at(self, address: str) -> "Service":
        """The same service on another of its host's addresses."""
        return replace(self, address=address)

    def url(self, path: str, scheme: str = "http") -> str:
        return f"{scheme}{'s' * self.tls}://{bracketed(self.address)}:{self.port}{path}"


async def _exit_of(process: subprocess.Popen[bytes]) -> None:
    loop = asyncio.get_running_loop()
    ended = asyncio.Event()
    descriptor = os.pidfd_open(process.pid)
    loop.add_reader(descriptor, ended.set)
    try:
        await ended.wait()
        process.wait()
    finally:
        loop.remove_reader(descriptor)
        os.close(descriptor)


def _failure(command: Command, status: int | None, output: str) -> LabError:
    outcome = "did not start listening" if status is None else f"exited with {status}"
    return LabError(f"{command[0]} {outcome}: {_last_words(output)}")


def _last_words(output: str) -> str:
    return " ".join(output.split())[-300:]
