"""Reads the first bytes of messages, on any port: for failed logins, and for web requests that are left unfinished.

A failed login shows in a cleartext reply's status, or in the sizes of SSH's encrypted messages.
Bytes are compared where they lie in the capture buffer. None is kept.
"""

import numpy as np

from sensor.flows.connection import Connection
from sensor.flows.packet import Packet
from sensor.flows.services import PORTS
from sensor.flows.terms import HTTP, TLS, UNKNOWN

ANY_BYTE = ord("?")
REFUSALS = (
    b"530 ",  # FTP (RFC 959)
    b"535 ",  # SMTP (RFC 4954)
    b"535-",
    b"-ERR [AUTH]",  # POP3 (RFC 3206)
    b"-ERR Auth",
    b"-WRONGPASS",  # Redis
    b"-ERR invalid password",
    b"E????SFATAL?VFATAL?C28",  # PostgreSQL, error class 28
    b"????\xff\x15\x04#28000",  # MySQL, error 1045
    b"Login incorrect",  # telnet
    b"\r\nLogin incorrect",
    *(b"?" * tag + b" NO [AUTH" for tag in range(1, 6)),  # IMAP (RFC 5530)
)
#: These are refusals only if the request held credentials; otherwise they ask for some.
CHALLENGES = (b"HTTP/1.? 401", b"HTTP/1.? 407", b"RTSP/1.0 401")
#: This is a refusal only as the answer to a form.
FORBIDDEN = (b"HTTP/1.? 403",)
ACCEPTANCES = (b"HTTP/1.? 2", b"HTTP/1.? 3", b"RTSP/1.0 2", b"230 ", b"230-", b"235 ")
CREDENTIALS = (b"?uthorization:", b"?roxy-?uthorization:")
FORMS = (b"POST ",)
BODILESS_REQUESTS = (b"GET /", b"GET http://", b"HEAD /")
REQUESTS = (*BODILESS_REQUESTS, b"POST /", b"POST http://", b"PUT /")
TLS_HELLO = (b"\x16\x03",)
BLANK_LINE = (b"\r\n\r\n", b"??\n\n")

WATCHING, SSH_GREETED, SSH_KEYED, SSH_ASKED, SSH_AUTHENTICATING, DONE = range(6)
#: What a request offered.
NOTHING, PASSWORD, FORM = range(3)
#: A request that the capture cut short is taken to hold a password, unless it is as long as a browser's with cookies.
MAX_TOOL_REQUEST_BYTES = 300
#: No server allows this many turns before a login, so a session that gets there is past it.
MAX_SSH_REPLIES = 40
MAX_SSH_REFUSAL_BYTES = 160
#: Each key that a client offers is refused too, so one person's failed session must not count for more than this.
MAX_SSH_FAILURES = 3
SSH_NEW_KEYS = 21  # RFC 4253: the last message in the clear


class Prefixes:
    """A set of byte strings that a payload may begin with, in which `?` matches any byte."""

    def __init__(self, prefixes: tuple[bytes, ...]) -> None:
        width = max(map(len, prefixes))
        rows = [bytes([len(prefix)]) + prefix.ljust(width) for prefix in prefixes]
        self.table = np.array([list(row) for row in rows], np.uint8)

    def match(self, packet: Packet, skip: int) -> bool:
        at, captured = packet.payload_at + skip, packet.captured_payload() - skip
        for row in range(self.table.shape[0]):
            length = self.table[row, 0]
            if length > captured:
                continue
            for index in range(length):
                expected = self.table[row, 1 + index]
                if expected != packet.data[at + index] and expected != ANY_BYTE:
                    break
            else:
                return True
        return False


class Logins:
    def __init__(self) -> None:
        self.refusals = Prefixes(REFUSALS)
        self.challenges = Prefixes(CHALLENGES)
        self.forbidden = Prefixes(FORBIDDEN)
        self.acceptances = Prefixes(ACCEPTANCES)
        self.credentials = Prefixes(CREDENTIALS)
        self.forms = Prefixes(FORMS)
        self.requests, self.bodiless_requests = Prefixes(REQUESTS), Prefixes(BODILESS_REQUESTS)
        self.tls_hello, self.blank_line = Prefixes(TLS_HELLO), Prefixes(BLANK_LINE)
        self.ssh_greeting = Prefixes((b"SSH-",))
        # Requests after a connection's first are searched for credentials only on ports that have asked for some.
        self.challenging_ports = np.zeros(PORTS, np.uint8)

    def observe(self, connection: Connection, packet: Packet, from_client: bool, answers: bool) -> None:
        """Reads a segment with new data. `answers` says that the client had spoken last."""
        if connection.login_stage > WATCHING:
            if connection.login_stage < DONE:
                self.follow_ssh(connection, packet, from_client, answers)
        elif not from_client and connection.server_turns <= 1 and self.ssh_greeting.match(packet, 0):
            connection.login_stage = SSH_GREETED
        elif from_client:
            if connection.server_turns == 0:
                self.read_first_request(connection, packet, answers)
            is_first = connection.dialect == HTTP and connection.server_turns == 0
            if not answers and (is_first or self.challenging_ports[packet.target_port]):
                connection.offer = self.read_offer(packet)
        elif answers:
            self.read_reply(connection, packet)

    def read_first_request(self, connection: Connection, packet: Packet, continues: bool) -> None:
        if not continues:
            is_http = self.requests.match(packet, 0)
            connection.dialect = HTTP if is_http else TLS if self.tls_hello.match(packet, 0) else UNKNOWN
            connection.is_unfinished = self.bodiless_requests.match(packet, 0)
        size = packet.payload_bytes
        if connection.is_unfinished and size >= 4:  # where the end was not captured, we assume the best
            connection.is_unfinished = packet.captured_payload() == size and not self.blank_line.match(packet, size - 4)

    def read_reply(self, connection: Connection, packet: Packet) -> None:
        if connection.dialect == TLS:
            connection.login_stage = DONE
        elif self.acceptances.match(packet, 0):
            connection.accepted_logins += 1
        elif self.challenges.match(packet, 0):
            self.challenging_ports[packet.source_port] = True
            connection.failed_logins += connection.offer != NOTHING
        elif self.forbidden.match(packet, 0):
            self.challenging_ports[packet.source_port] = True
            connection.failed_logins += connection.offer == FORM
        elif self.refusals.match(packet, 0):
            connection.failed_logins += 1

    def read_offer(self, packet: Packet) -> int:
        captured = packet.captured_payload()
        if self.forms.match(packet, 0):
            return FORM
        for index in range(captured):
            if packet.data[packet.payload_at + index] == ord("\n") and self.credentials.match(packet, index + 1):
                return PASSWORD
        return PASSWORD if captured < packet.payload_bytes <= MAX_TOOL_REQUEST_BYTES else NOTHING

    def follow_ssh(self, connection: Connection, packet: Packet, from_client: bool, answers: bool) -> None:
        stage = connection.login_stage
        if not from_client:
            if stage >= SSH_ASKED and answers:
                self.weigh_ssh_reply(connection, packet.payload_bytes)
        elif stage == SSH_KEYED:
            connection.login_stage = SSH_ASKED
        elif stage == SSH_GREETED and packet.captured_payload() >= 6:
            length = packet.u32(packet.payload_at)
            if length < 256 and packet.u8(packet.payload_at + 5) == SSH_NEW_KEYS:
                connection.login_stage = SSH_ASKED if packet.payload_bytes > length + 4 else SSH_KEYED

    def weigh_ssh_reply(self, connection: Connection, size: int) -> None:
        """Judges an encrypted reply by its size (RFC 4252).

        The first accepts the client's request to log in. Success is a one-byte message, so under any cipher it is
        shorter than that first reply, and a refusal is not.
        """
        if connection.login_stage == SSH_ASKED:
            if size <= MAX_SSH_REFUSAL_BYTES:
                connection.ssh_accept_bytes = size
                connection.login_stage = SSH_AUTHENTICATING
        elif size < connection.ssh_accept_bytes or connection.ssh_replies >= MAX_SSH_REPLIES:
            connection.failed_logins = 0
            connection.accepted_logins = 1
            connection.login_stage = DONE
        elif size <= MAX_SSH_REFUSAL_BYTES:
            connection.ssh_replies += 1
            # Most clients begin by asking which methods there are, and the answer is a refusal too.
            connection.failed_logins = min(max(1, connection.ssh_replies - 1), MAX_SSH_FAILURES)
