"""A batch of feature rows, and how a connection becomes one. The catalogue says what each feature means."""

from typing import Any

import cython
import numpy as np

from sensor.clock import SECOND
from sensor.flows.behaviour import Behaviour
from sensor.flows.catalogue import FEATURES
from sensor.flows.connection import Connection
from sensor.flows.services import service_codes
from sensor.flows.terms import FIELD_BITS, RESET_ERROR, S0, S1, SOURCE, SYN_ERROR, TARGET, UNANSWERED

BATCH_ROWS = 1024
SIZE, DISTINCT = 0, 3  # the fields of a census beside its errors

ROW = np.dtype([(name, "f4") for name in FEATURES])
#: Who and when. `time` is the moment of scoring by the tracker's clock, which is `skew` ahead of the packets' own;
#: `start` and `last` are by the packets' clock. Addresses are two halves of an IPv6 one.
FACTS = np.dtype(
    [(name, "i8") for name in ("time", "skew", "start", "last", "serial")]
    + [(name, "u8") for name in ("source_high", "source_low", "target_high", "target_low")]
    + [(name, "i8") for name in ("source_packets", "target_packets", "source_bytes", "target_bytes")]
    + [("slot", "i4"), ("failed_logins", "i4"), ("source_port", "u2"), ("target_port", "u2"), ("interface", "u2")]
    + [("ip_protocol", "u1"), ("protocol", "u1")],
    align=True,
)

Row = Any  # a record of type ROW; compiled, a pointer to the struct Features


class Rows:
    """The first `size` rows of `features`, a matrix, and of `facts` are in use."""

    def __init__(self, remembered_slots: int) -> None:
        self.features = self.values = np.zeros((BATCH_ROWS, len(FEATURES)), np.float32)
        self.rows = self.features.view(ROW).ravel().view(np.recarray)
        self.facts = self.about = np.zeros(BATCH_ROWS, FACTS).view(np.recarray)
        self.latest = np.zeros(remembered_slots, ROW).view(np.recarray)
        self.service_codes = service_codes()
        self.size = 0

    def is_full(self) -> bool:
        return self.size == len(self.rows)

    def clear(self) -> None:
        self.size = 0

    def add(self, connection: Connection, slot: int, behaviour: Behaviour, now: int, skew: int) -> None:
        fill_behaviour(cython.address(self.rows[self.size]), connection, behaviour, now)
        self.append(connection, slot, now, skew)

    def remember(self, connection: Connection, slot: int, behaviour: Behaviour, now: int) -> None:
        """Keeps the tallies of a scoring for the connection's final row, since they will have faded by then."""
        fill_behaviour(cython.address(self.latest[slot]), connection, behaviour, now)

    def add_final(self, connection: Connection, slot: int, now: int, skew: int) -> None:
        self.rows[self.size] = self.latest[slot]
        self.append(connection, slot, now, skew)

    def append(self, connection: Connection, slot: int, now: int, skew: int) -> None:
        row, facts = cython.address(self.rows[self.size]), cython.address(self.about[self.size])
        self.fill_own(row, connection)
        fill_windows(row, connection)
        facts.time, facts.skew = now, skew
        facts.start, facts.last = connection.start - connection.skew, connection.last - connection.skew
        facts.slot, facts.serial = slot, connection.serial
        facts.source_high, facts.source_low = connection.source_high, connection.source_low
        facts.target_high, facts.target_low = connection.target_high, connection.target_low
        facts.source_port, facts.target_port = connection.source_port, connection.target_port
        facts.source_packets, facts.target_packets = connection.packets[SOURCE], connection.packets[TARGET]
        facts.source_bytes, facts.target_bytes = connection.payload_bytes[SOURCE], connection.payload_bytes[TARGET]
        facts.ip_protocol, facts.protocol = connection.ip_protocol, connection.protocol
        facts.failed_logins = connection.settled_failures()
        facts.interface = connection.interface
        self.size += 1

    def fill_own(self, row: Row, connection: Connection) -> None:
        flag = connection.flag()
        row.duration = 0 if flag in (S0, S1) else (connection.last - connection.start) // SECOND
        row.protocol_type = connection.protocol
        row.service = self.service_codes[connection.service]
        row.flag = flag
        row.src_bytes = connection.payload_bytes[connection.client]
        row.dst_bytes = connection.payload_bytes[1 - connection.client]
        row.land = connection.is_land
        row.wrong_fragment = connection.bad_fragments
        row.urgent = connection.urgent
        row.opening = connection.opening
        row.outcome = connection.outcome
        row.to_group = connection.to_group
        row.from_server = connection.client == TARGET
        row.packet_bytes = connection.payload_bytes[SOURCE] // connection.packets[SOURCE]
        row.unanswered_packets = connection.silence
        row.trickles = connection.trickles


def fill_windows(row: Row, connection: Connection) -> None:
    host, service = connection.near_host, connection.near_service
    row.count, row.srv_count = field(host, SIZE), field(service, SIZE)
    row.serror_rate, row.srv_serror_rate = error_rate(host, SYN_ERROR), error_rate(service, SYN_ERROR)
    row.rerror_rate, row.srv_rerror_rate = error_rate(host, RESET_ERROR), error_rate(service, RESET_ERROR)
    row.same_srv_rate = share(connection.near_both, field(host, SIZE))
    row.diff_srv_rate, row.srv_diff_host_rate = variety(host), variety(service)

    host, service = connection.host_all, connection.host_service
    row.dst_host_count, row.dst_host_srv_count = field(host, SIZE), field(service, SIZE)
    row.dst_host_same_srv_rate = share(field(service, SIZE), field(host, SIZE))
    row.dst_host_diff_srv_rate, row.dst_host_srv_diff_host_rate = variety(host), variety(service)
    row.dst_host_same_src_port_rate = share(connection.host_port, field(host, SIZE))
    row.dst_host_serror_rate, row.dst_host_srv_serror_rate = error_rate(host, SYN_ERROR), error_rate(service, SYN_ERROR)
    row.dst_host_rerror_rate = error_rate(host, RESET_ERROR)
    row.dst_host_srv_rerror_rate = error_rate(service, RESET_ERROR)


def fill_behaviour(row: Row, connection: Connection, behaviour: Behaviour, now: int) -> None:
    row.overdue = connection.outcome == UNANSWERED and now - connection.start >= SECOND
    visit, pair, sweep, target = behaviour.visit, behaviour.pair, behaviour.sweep, behaviour.target
    row.ports_tried, row.ports_unused, row.ports_dead = pair.tried, pair.unused, pair.dead
    row.hosts_tried, row.hosts_unused, row.hosts_dead = sweep.tried, sweep.unused, sweep.dead
    row.hosts_adjacent = sweep.adjacent
    row.visits = visit.attempts
    row.served_rate = min(1, visit.served / visit.attempts) if visit.attempts > 0 else 0
    row.failed_logins = visit.failed_logins
    row.failed_login_rate = visit.failed_logins / max(1, visit.failed_logins + visit.accepted_logins)
    row.open_connections, row.stalled_connections = visit.open, visit.stalled
    row.source_waste = pair.waste
    row.target_connections, row.target_sources = target.connections, target.sources
    row.target_waste, row.target_waste_bytes = target.waste, target.waste_bytes
    row.target_dead, row.target_stalled = target.dead, target.stalled


def field(census: int, index: int) -> int:
    return (census >> index * FIELD_BITS) & ((1 << FIELD_BITS) - 1)


def share(part: int, whole: int) -> float:
    """To two decimals, as in the data. Adding and taking away 2**52 rounds a double to a whole number."""
    return (100.0 * part / whole + 2.0**52 - 2.0**52) * 0.01


def error_rate(census: int, error: int) -> float:
    return share(field(census, error), field(census, SIZE))


def variety(census: int) -> float:
    distinct = field(census, DISTINCT)
    return share(distinct, field(census, SIZE)) if distinct > 1 else 0
