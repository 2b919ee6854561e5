"""Clients inside the worker. Unlike Debian's, they keep to a given rate and speak from hundreds of addresses."""

import asyncio
import re
import socket
import ssl
import struct
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from functools import cache

from export.lab.errors import LabError
from export.lab.host import Host, Service

IP_BIND_ADDRESS_NO_PORT = 24  # linux/in.h
REPLY_TIMEOUT_S = 30
CONTENT_LENGTH = re.compile(rb"content-length: (\d+)", re.IGNORECASE)


@dataclass(frozen=True)
class Connection:
    reader: asyncio.StreamReader
    writer: asyncio.StreamWriter

    async def ask(self, request: bytes, until: bytes = b"\r\n") -> bytes:
        self.writer.write(request)
        async with asyncio.timeout(REPLY_TIMEOUT_S):
            return await self.reader.readuntil(until)

    async def http(self, path: str, headers: str = "", body: bytes = b"", expect: int = 200) -> None:
        length = f"Content-Length: {len(body)}\r\n" if body else ""
        request = f"{'POST' if body else 'GET'} {path} HTTP/1.1\r\nHost: lab.test\r\n{headers}{length}\r\n"
        head = await self.ask(request.encode() + body, b"\r\n\r\n")
        if announced := CONTENT_LENGTH.search(head):
            await self.reader.readexactly(int(announced[1]))
        if int(head[9:12]) != expect:
            raise LabError(f"{path} gave HTTP {int(head[9:12])}, not {expect}")


@asynccontextmanager
async def connect(
    client: Host, service: Service, source: str | None = None, timeout_s: float = 10, reset: bool = False
) -> AsyncIterator[Connection]:
    """A TCP connection, which ends with an RST instead of a FIN if `reset` is set."""
    stream = client.open_socket(socket.SOCK_STREAM)
    try:
        if source:
            stream.setsockopt(socket.IPPROTO_IP, IP_BIND_ADDRESS_NO_PORT, 1)
            stream.bind((source, 0))
        if reset:
            stream.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        async with asyncio.timeout(timeout_s):
            await asyncio.get_running_loop().sock_connect(stream, (service.address, service.port))
    except BaseException:
        stream.close()
        raise
    context, name = (_tls_context(), "lab.test") if service.tls else (None, None)
    reader, writer = await asyncio.open_connection(sock=stream, ssl=context, server_hostname=name)
    try:
        yield Connection(reader, writer)
    finally:
        writer.close()


def datagram_socket(client: Host, source: str | None = None) -> socket.socket:
    sender = client.open_socket(socket.SOCK_DGRAM)
    sender.bind((source or client.address, 0))
    return sender


async def ask_datagram(
    client: Host, service: Service, request: bytes, source: str | None = None, timeout_s: float = 3
) -> bytes:
    """One request and its reply, on a socket of their own."""
    with datagram_socket(client, source) as asker:
        asker.connect((service.address, service.port))
        asker.send(request)
        async with asyncio.timeout(timeout_s):
            return await asyncio.get_running_loop().sock_recv(asker, 4096)


def dns_query(name: str, ident: int, record_type: int = 1) -> bytes:
    """RFC 1035, section 4.1."""
    labels = b"".join(bytes([len(label)]) + label.encode() for label in name.split("."))
    return struct.pack("!HHH6x", ident, 0x0100, 1) + labels + struct.pack("!xHH", record_type, 1)


@cache
def _tls_context() -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname = False
    context.verify_mode = ssl.CERT_NONE
    return context
