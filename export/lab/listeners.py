"""Small servers inside the worker, for services whose traffic is simple."""

import asyncio
import socket
from collections.abc import Awaitable, Callable
from contextlib import suppress

from export.lab.clients import Connection
from export.lab.host import Host, Service
from export.lab.scene import Scene

TCP_PORTS = (21, 22, 25, 80, 110, 111, 139, 143, 389, 443, 445, 993, 3306, 3389, 5432, 5900, 6379, 8080, 9100)
BANNERS = {
    21: b"220 FTP server ready\r\n",
    22: b"SSH-2.0-OpenSSH_9.2p1 Debian-2\r\n",
    25: b"220 mail.lab.test ESMTP Postfix\r\n",
    110: b"+OK Dovecot ready.\r\n",
    143: b"* OK IMAP4rev1 ready\r\n",
    5900: b"RFB 003.008\n",
}


def tcp_server(scene: Scene, host: Host, port: int, talk: Callable[[Connection], Awaitable[None]]) -> Service:
    listener = _bound(host, socket.SOCK_STREAM, port)
    listener.listen(1024)

    async def handle(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with suppress(OSError, EOFError, asyncio.CancelledError):
            await talk(Connection(reader, writer))
        writer.close()

    async def serve() -> None:
        await asyncio.start_server(handle, sock=listener, backlog=1024)

    scene.loads.add(serve)
    return Service(host, host.address, port)


def open_port(scene: Scene, host: Host, port: int) -> Service:
    """Greets as the port's usual service does, and hangs up on whatever it is told."""

    async def talk(connection: Connection) -> None:
        connection.writer.write(BANNERS.get(port, b""))
        await connection.reader.read(4096)

    return tcp_server(scene, host, port, talk)


def udp_sink(scene: Scene, host: Host, port: int) -> Service:
    """Never answers. The kernel discards what overflows the socket, so nothing needs to read it."""
    sink = _bound(host, socket.SOCK_DGRAM, port)

    async def hold() -> None:
        with sink:
            await asyncio.Event().wait()

    scene.loads.add(hold)
    return Service(host, host.address, port)


def _bound(host: Host, kind: int, port: int) -> socket.socket:
    host.ports.add(port)
    bound = host.open_socket(kind)
    bound.bind((host.wildcard, port))
    return bound
