"""Alerts and states to fill a history with."""

import hashlib
from contextlib import closing
from itertools import count

import msgspec

from sensor.clock import SECOND, to_text
from sensor.history.reader import Filter, open_history
from sensor.history.records import Condition, Counts, Interface, Model, Output, SensorState
from sensor.history.store import Store
from sensor.operating.sample import sample_alert
from sensor.output.wording import PHASE_WORDS, RULE_NAMES

#: 2027-01-15T08:00:00Z
NOW = 1_800_000_000
REASONS = (
    "100% of connections to this host in 2 s were refused or reset (usual: 0%); "
    "100 connections to this host in 2 s (usual: 2); the server sent 0 bytes (usual: 380 bytes)"
)
WELL = Condition([], [Interface("ens3", None, 120_000, 0)], [Output("syslog at unix:///dev/log", None, 4, 0, 0)])

_numbers = count()


def alert(time_s=NOW, source="203.0.113.7", target="192.0.2.10", port=22, severity=21, kind="probe", **ours):
    """Further keywords are fields of its `flowhawk` object."""
    made = sample_alert("web1")
    identity = hashlib.sha256(str(next(_numbers)).encode()).hexdigest()
    del made["flowhawk"]["test"]
    made["flowhawk"] |= {"class": kind, "incident": identity[-8:], "ports": 1, "model": "live-0123abcd"} | ours
    made["@timestamp"] = to_text(int(time_s * SECOND))
    parties = f"{source or 'many addresses'} to {target or 'many hosts'}"
    made["message"] = f"{RULE_NAMES[kind]} from {parties}{PHASE_WORDS[made['flowhawk']['phase']]}"
    made["rule"] = {"id": kind, "name": RULE_NAMES[kind]}
    made["event"] |= {"id": identity[:16], "severity": severity, "reason": REASONS}
    made["event"] |= {"start": to_text(int((time_s - 30) * SECOND)), "end": made["@timestamp"]}
    for side, fields in (("source", {"ip": source}), ("destination", {"ip": target, "port": port})):
        made[side] = {key: value for key, value in (made[side] | fields).items() if value is not None}
    return made


def state(time_s=NOW, **changes):
    model = Model("live-0123abcd", 0.5, {"count": 0.3, "failed_logins": 0.7})
    usual = SensorState(
        mode="running",
        time_s=time_s,
        started_s=time_s - 3600,
        host="web1",
        version="0.1.0",
        model=model,
        condition=WELL,
    )
    return msgspec.structs.replace(usual, **changes)


def write(path, alerts=(), samples=None, sensor=None, max_mb=64):
    with closing(Store(path, max_mb)) as store:
        for each in alerts:
            store.add_alert(each)
        store.add_samples(samples or {NOW - 5: Counts(5, 500, 0, 40, 10)}, sensor or state())
    return path


def stored_ids(path):
    with open_history(path) as history:
        return [stored.entry.event.id for stored in history.fetch(history.matching(Filter()))]


def ids(alerts):
    return [each["event"]["id"] for each in alerts]
