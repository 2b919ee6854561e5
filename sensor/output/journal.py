"""The systemd journal: an alert in words, with each of its fields as a journal field.

This speaks the journal's native protocol itself. systemd-python holds the interpreter's lock while it sends, so with
it a stalled journald would stall capture.
"""

import socket
import struct

from sensor.output.ecs import Alert
from sensor.output.fields import flatten
from sensor.output.syslog import LEVELS, connect_datagrams

SOCKET = "/run/systemd/journal/socket"
#: Marks every alert, for `journalctl MESSAGE_ID=...`.
MESSAGE_ID = "6c1f0b8e52a94d7f9e3b47d1a08c5f26"


class JournalSink:
    def __init__(self) -> None:
        self._socket: socket.socket | None = None

    def check(self) -> None:
        if self._socket is None:
            self._socket = connect_datagrams(socket.AF_UNIX, SOCKET)

    def send(self, alert: Alert) -> None:
        assert self._socket is not None
        fields = {name.lstrip("@").replace(".", "_").upper(): value for name, value in flatten(alert).items()} | {
            "MESSAGE": f"{alert['message']}: {alert['event']['reason']}",
            "MESSAGE_ID": MESSAGE_ID,
            "PRIORITY": str(LEVELS[alert["event"]["severity"]]),
            "SYSLOG_IDENTIFIER": "flowhawk",
        }
        self._socket.send(b"".join(_field(name, value.encode()) for name, value in fields.items()))

    def close(self) -> None:
        if self._socket:
            self._socket.close()
        self._socket = None


def _field(name: str, value: bytes) -> bytes:
    """The form that gives the value's length, so that no value can begin another field."""
    return b"%b\n%b%b\n" % (name.encode(), struct.pack("<Q", len(value)), value)
