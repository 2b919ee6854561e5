"""Test hosts. Each is a network namespace that lives as long as its descriptor, so nothing is left behind."""

import os
import socket
import subprocess
from contextlib import closing, contextmanager
from http.client import HTTPConnection

from export.lab import kernel
from tests.rig.waiting import wait_for


class Host:
    def __init__(self, namespace=None):
        """A new host, or the one whose namespace is at the path given."""
        self._home = kernel.current_network()
        self._processes = []
        if namespace:
            self._namespace = os.open(namespace, os.O_RDONLY)
            return
        kernel.unshare(kernel.CLONE_NEWNET)
        self._namespace = kernel.current_network()
        kernel.enter_network(self._home)
        # Without addresses of its own making, a link carries only what a test sends.
        self.run("sysctl", "-qw", "net.ipv6.conf.default.addr_gen_mode=1")
        self.ip("link set lo up")

    @contextmanager
    def entered(self):
        """Sockets and processes that are made inside belong to this host."""
        kernel.enter_network(self._namespace)
        try:
            yield
        finally:
            kernel.enter_network(self._home)

    def run(self, *command, check=True, **options):
        with self.entered():
            result = subprocess.run(command, capture_output=True, text=True, timeout=120, **options)
        assert result.returncode == 0 or not check, result.stdout + result.stderr
        return result

    def start(self, *command, **options):
        with self.entered():
            self._processes.append(subprocess.Popen(command, stdin=subprocess.DEVNULL, **options))
        return self._processes[-1]

    def ip(self, *commands):
        return self.run("ip", "-batch", "-", input="\n".join(commands)).stdout

    def socket(self, *kind):
        with self.entered():
            return socket.socket(*kind)

    def get(self, port, path, address="127.0.0.1"):
        """The body of a page, or None if nothing serves it."""
        with self.entered(), closing(HTTPConnection(address, port, timeout=20)) as connection:
            try:
                connection.request("GET", path)
                response = connection.getresponse()
            except ConnectionError:
                return None
            return response.read().decode() if response.status == 200 else None

    def link(self, other, name, network):
        """A veth pair, on which this host is `network`.10 and the other is `network`.7."""
        self.ip(f"link add {name} type veth peer name {name} netns /proc/{os.getpid()}/fd/{other._namespace}")
        for host, number in ((other, 7), (self, 10)):
            host.ip(f"address add {network}.{number}/24 dev {name}", f"link set {name} up")
        wait_for(lambda: all("state UP" in host.ip(f"link show {name}") for host in (self, other)))

    def scan(self, address, *flags):
        self.run("nmap", "-n", "-sS", "-Pn", "-p", "1-400", *flags, address)

    def send_datagrams(self, address, port, count):
        with self.socket(socket.AF_INET, socket.SOCK_DGRAM) as sender:
            for _ in range(count):
                sender.sendto(b"flowhawk", (address, port))

    def close(self):
        for process in self._processes:
            process.kill()
            process.wait()
        os.close(self._namespace)
        os.close(self._home)
