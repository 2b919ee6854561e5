"""Syslog over a local socket, UDP (RFC 5426), TCP (RFC 6587) or TLS (RFC 5425)."""

import os
import select
import socket
import ssl
import time
from contextlib import suppress

from sensor.config import Syslog
from sensor.errors import InputError
from sensor.output.ecs import Alert, to_json

FACILITIES = {"user": 1, "daemon": 3, "auth": 4, "authpriv": 10} | {f"local{n}": 16 + n for n in range(8)}
#: Notice, warning, error and critical. None is `emerg`, which syslog daemons write to every terminal.
LEVELS = {21: 5, 47: 4, 73: 3, 99: 2}
TIMEOUT_S = 10.0
#: A closed UDP port, and a TLS 1.3 server that rejects our certificate, say so only after we have finished speaking.
UDP_REFUSAL_S, TLS_REFUSAL_S = 0.02, 0.3


class SyslogSink:
    def __init__(self, settings: Syslog) -> None:
        self.settings = settings
        self._context = _tls_context(settings) if settings.scheme == "tls" else None
        self._socket: socket.socket | None = None

    def check(self) -> None:
        # The first write after a peer has closed would succeed, and be lost.
        if self._socket and self._socket.type == socket.SOCK_STREAM:
            try:
                _expect_silence(self._socket, 0)
            except OSError:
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
        body = ("@cee:" if settings.cee else "") + to_json(alert)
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
            return _connect_datagrams(socket.AF_UNIX, self.settings.url.removeprefix("unix://"))
        host, port = self.settings.address()
        if scheme == "udp":
            # IPv4 first: a datagram cannot fall back, and receivers that listen on one family choose that one.
            family, *_, address = min(socket.getaddrinfo(host, port, type=socket.SOCK_DGRAM))
            return _connect_datagrams(family, address)
        connection = socket.create_connection((host, port), TIMEOUT_S)
        # Notice a receiver that vanishes without a word within a minute, not hours.
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_KEEPIDLE, 30)
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_KEEPINTVL, 10)
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_KEEPCNT, 3)
        return self._context.wrap_socket(connection, server_hostname=host) if self._context else connection


def _connect_datagrams(family: int, address: str | tuple[object, ...]) -> socket.socket:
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
    if select.select([connection], [], [], wait_s)[0]:
        connection.settimeout(wait_s)
        try:
            if not connection.recv(4096):
                raise ConnectionResetError("the receiver closed the connection")
        except (TimeoutError, ssl.SSLWantReadError):
            pass  # it was a TLS session ticket
        finally:
            connection.settimeout(TIMEOUT_S)


def _tls_context(settings: Syslog) -> ssl.SSLContext:
    key = "ca_file"
    try:
        context = ssl.create_default_context(cafile=settings.ca_file)
        if settings.cert_file:
            key = "cert_file"
            context.load_cert_chain(settings.cert_file, settings.key_file, password="")
    except OSError as error:
        raise InputError(f"{settings.url}: `{key}` {getattr(settings, key)}: {error.strerror or error}") from error
    if not settings.verify:
        context.check_hostname = False
        context.verify_mode = ssl.CERT_NONE
    return context
