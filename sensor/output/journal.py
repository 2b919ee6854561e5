"""The systemd journal: an alert in words, with each of its fields as a journal field."""

import socket

from sensor.output.ecs import Alert
from sensor.output.fields import flatten
from sensor.output.syslog import LEVELS
from sensor.service import import_systemd

SOCKET = "/run/systemd/journal/socket"
#: Marks every alert, for `journalctl MESSAGE_ID=...`.
MESSAGE_ID = "6c1f0b8e52a94d7f9e3b47d1a08c5f26"


class JournalSink:
    def __init__(self) -> None:
        self._journal = import_systemd("journal", "`journal`")

    def check(self) -> None:
        # libsystemd reports success where there is no journal.
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as probe:
            probe.connect(SOCKET)

    def send(self, alert: Alert) -> None:
        fields = {name.lstrip("@").replace(".", "_").upper(): value for name, value in flatten(alert).items()} | {
            "MESSAGE": f"{alert['message']}: {alert['event']['reason']}",
            "MESSAGE_ID": MESSAGE_ID,
            "PRIORITY": str(LEVELS[alert["event"]["severity"]]),
            "SYSLOG_IDENTIFIER": "flowhawk",
        }
        self._journal.sendv(*(f"{name}={value}" for name, value in fields.items()))

    def close(self) -> None:
        pass
