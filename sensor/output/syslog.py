"""Syslog over a local socket, UDP (RFC 5426), TCP (RFC 6587) or TLS (RFC 5425)."""

import fcntl
import os
import select
import socket
import ssl
import struct
import termios
import time
from contextlib import suppress

from sensor.config import Syslog
from sensor.output.cef import to_cef
from sensor.output.ecs import Alert, to_json
from sensor.output.tls import tls_context

FACILITIES = {"user": 1, "daemon": 3, "auth": 4, "authpriv": 10} | {f"local{n}": 16 + n for n in range(8)}
#: Notice, warning, error and critical. None is `emerg`, which syslog daemons write to every terminal.
LEVELS = {21: 5, 47: 4, 73: 3, 99: 2}
TIMEOUT_S = 10.0
#: A closed UDP port, and a TLS 1.3 server that rejects our certificate, say so only after we have finished speaking.
UDP_REFUSAL_S, TLS_REFUSAL_S = 0.02, 0.3
RECEIPT_POLL_S = 0.002


class SyslogSink:
    def __init__(self, settings: Syslog) -> None:
        self.settings = settings
        self._context = tls_context(settings) if settings.scheme == "tls" else None
        self._socket: socket.socket | None = None
        #: The addresses and port that the receiver's name last stood for.
        self.peers: frozenset[tuple[str, int]] = frozenset()

    def check(self) -> None:
        # The first write after a peer has closed would succeed, and be lost.
        if self._socket and self._socket.type == socket.SOCK_STREAM:
            try:
                _expect_silence(self._socket, 0)
            except OSError:
                self.close()
        elif self.settings.scheme == "unix":  # only connecting shows whether its reader is still there
            self.close()
        if self._socket is None:
            self._socket = self._connect()
            if self._context:
                _expect_silence(self._socket, TLS_REFUSAL_S)

    def send(self, alert: Alert) -> None:
        assert self._socket is not None
        self._socket.sendall(self._frame(alert))
        if self.settings.scheme == "udp":
            _expect_silence(self._socket, UDP_REFUSAL_S)
        elif self._socket.type == socket.SOCK_STREAM:
            _await_receipt(self._socket)

    def close(self) -> None:
        connection, self._socket = self._socket, None
        if isinstance(connection, ssl.SSLSocket):
            with suppress(OSError, ValueError):
                connection.settimeout(TLS_REFUSAL_S)
                connection.unwrap()
        if connection:
            connection.close()

    def _frame(self, alert: Alert) -> bytes:
        settings = self.settings
        priority = FACILITIES[settings.facility] * 8 + LEVELS[alert["event"]["severity"]]
        body = to_cef(alert) if settings.format == "cef" else ("@cee:" if settings.cee else "") + to_json(alert)
        if settings.scheme == "unix":  # journald would lose the tag of an RFC 5424 message
            return f"<{priority}>{time.strftime('%b %e %H:%M:%S')} flowhawk[{os.getpid()}]: {body}".encode()
        host = "".join(letter for letter in alert["host"]["name"] if "!" <= letter <= "~") or "-"
        message = f"<{priority}>1 {alert['@timestamp']} {host} flowhawk {os.getpid()} alert - {body}".encode()
        if settings.scheme == "udp":
            return message
        return message + b"\n" if settings.framing == "newline" else b"%d %b" % (len(message), message)

    def _connect(self) -> socket.socket:
        scheme = self.settings.scheme
        if scheme == "unix":
            return connect_datagrams(socket.AF_UNIX, self.settings.url.removeprefix("unix://"))
        host, port = self.settings.address()
        candidates = socket.getaddrinfo(host, port, type=socket.SOCK_DGRAM)
        self.peers = frozenset((str(address[0]), port) for *_, address in candidates)
        if scheme == "udp":
            # IPv4 first: a datagram cannot fall back, and receivers that listen on one family choose that one.
            family, *_, address = min(candidates)
            return connect_datagrams(family, address)
        connection = socket.create_connection((host, port), TIMEOUT_S)
        # Notice a receiver that vanishes without a word within a minute, not hours.
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_KEEPIDLE, 30)
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_KEEPINTVL, 10)
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_KEEPCNT, 3)
        return self._context.wrap_socket(connection, server_hostname=host) if self._context else connection


def connect_datagrams(family: int, address: str | tuple[object, ...]) -> socket.socket:
    connection = socket.socket(family, socket.SOCK_DGRAM)
    try:
        connection.settimeout(TIMEOUT_S)
        connection.connect(address)
    except OSError:
        connection.close()
        raise
    return connection


def _expect_silence(connection: socket.socket, wait_s: float) -> None:
    """A syslog receiver never speaks, so whatever comes from it within the time is an error or a goodbye."""
    poller = select.poll()
    poller.register(connection, select.POLLIN)
    if poller.poll(wait_s * 1000):
        connection.settimeout(wait_s)
        try:
            if not connection.recv(4096):
                raise ConnectionResetError("the receiver closed the connection")
        except (TimeoutError, ssl.SSLWantReadError):
            pass  # it was a TLS session ticket
        finally:
            connection.settimeout(TIMEOUT_S)


def _await_receipt(connection: socket.socket) -> None:
    """Waits for TCP's acknowledgement. Until then the alert is only in our kernel, and dies with the connection."""
    deadline = time.monotonic() + TIMEOUT_S
    while struct.unpack("i", fcntl.ioctl(connection, termios.TIOCOUTQ, bytes(4)))[0]:
        if time.monotonic() > deadline:
            raise TimeoutError("the receiver takes no more")
        _expect_silence(connection, RECEIPT_POLL_S)
