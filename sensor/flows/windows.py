"""KDD's two windows over recent connections, as running counts.

A *census* packs four counts about a set of connections into one number, FIELD_BITS each, from the low end: how many
there are, how many have SYN errors, how many have reset errors, and how many distinct values they hold. So adding a
connection to a set is one addition. Connections enter in the order of their first packets, and each keeps the censuses
of that moment, itself included.
"""

import numpy as np

from sensor.clock import NEVER, SECOND
from sensor.flows.connection import Connection
from sensor.flows.table import Cache, IntMap
from sensor.flows.terms import FIELD_BITS, ICMP, NO_SLOT, SOURCE

TIME_RECORDS, HOST_RECORDS = 511, 255
FIELD_MASK = (1 << FIELD_BITS) - 1
ONE_DISTINCT = 1 << 3 * FIELD_BITS
#: All ICMP messages count as coming from this one port.
ICMP_PORT = 1 << 16

RECENT = np.dtype([("host", "u8"), ("second", "i8"), ("serial", "u4"), ("service", "i4"), ("weight", "i4")], align=True)


def weight_of(error: int) -> int:
    """The census of one connection."""
    return 1 | 1 << error * FIELD_BITS


def server_of(connection: Connection) -> int:
    return connection.target_id if connection.client == SOURCE else connection.source_id


class TimeWindow:
    """The connections of the current whole second and the two before."""

    def __init__(self) -> None:
        self.ring = np.zeros(TIME_RECORDS, RECENT).view(np.recarray)
        self.counts = IntMap(3 * TIME_RECORDS)  # by host, by service, and by both
        self.oldest = self.size = 0

    def enter(self, connection: Connection) -> None:
        second = connection.start // SECOND
        while self.size == TIME_RECORDS or (self.size and self.ring[self.oldest].second < second - 2):
            record = self.ring[self.oldest]
            self.count(record.host, record.service, -record.weight, -1)
            self.ring[self.oldest].weight = 0
            self.oldest = self.oldest + 1 if self.oldest + 1 < TIME_RECORDS else 0
            self.size -= 1
        position = self.oldest + self.size
        position -= TIME_RECORDS if position >= TIME_RECORDS else 0
        self.size += 1
        record = self.ring[position]
        record.host, record.service = server_of(connection), connection.service
        record.second, record.serial = second, connection.serial
        record.weight = weight_of(connection.window_error)
        self.ring[position] = record
        connection.time_position = position
        self.count(record.host, record.service, record.weight, 1)
        connection.near_host = self.counts.get(record.host)
        connection.near_service = self.counts.get(record.service)
        connection.near_both = self.counts.get(record.host + 1 + record.service)

    def count(self, host: int, service: int, weight: int, change: int) -> None:
        """`change` is 1 for a connection that enters, -1 for one that leaves and 0 for one that is amended."""
        together = self.counts.add(host + 1 + service, change) if change else -1
        if together == max(change, 0):  # the first or the last of this service on this host
            weight += change * ONE_DISTINCT
        self.counts.add(host, weight)
        self.counts.add(service, weight)

    def amend(self, connection: Connection, shift: int) -> None:
        record = self.ring[connection.time_position]
        serial = connection.serial
        if record.serial == serial and record.weight:
            self.ring[connection.time_position].weight += shift
            self.count(record.host, record.service, shift, 0)


class HostWindow:
    """The last connections to one host, however old.

    There are many of these, so they keep no counts: a pass over so few records is as quick, in a fifth of the memory.
    """

    # Arrays of HOST_RECORDS each.
    serials: list[int]
    services: list[int]
    ports: list[int]
    weights: list[int]

    def clear(self) -> None:
        self.next = self.size = self.total = 0

    def enter(self, connection: Connection) -> None:
        at, service = self.next, connection.service
        is_full = self.size == HOST_RECORDS
        is_same = is_full and self.services[at] == service  # as that of the record which makes room
        if is_full:
            is_last = not is_same and self.census(self.services[at]) == self.weights[at]
            self.total -= self.weights[at] + is_last * ONE_DISTINCT
        else:
            self.size += 1
        self.next = at + 1 if at + 1 < HOST_RECORDS else 0
        port = connection.source_port if connection.client == SOURCE else connection.target_port
        self.serials[at], self.services[at] = connection.serial, service
        self.ports[at] = ICMP_PORT if connection.protocol == ICMP else port
        self.weights[at] = weight_of(connection.window_error)
        connection.host_position = at
        connection.host_port = self.count_port(self.ports[at])
        connection.host_service = self.census(service)
        is_first = not is_same and connection.host_service & FIELD_MASK == 1
        self.total += self.weights[at] + is_first * ONE_DISTINCT
        connection.host_all = self.total

    def census(self, service: int) -> int:
        census = 0
        for at in range(self.size):
            census += self.weights[at] & -(self.services[at] == service)  # without a branch, so several go at once
        return census

    def count_port(self, port: int) -> int:
        count = 0
        for at in range(self.size):
            count += self.ports[at] == port
        return count

    def amend(self, connection: Connection, shift: int) -> None:
        at, serial = connection.host_position, connection.serial
        if at < self.size and self.serials[at] == serial:
            self.weights[at] += shift
            self.total += shift


class Windows:
    def __init__(self, hosts: int) -> None:
        self.recent = TimeWindow()
        self.hosts = Cache(hosts, NEVER // 2)
        self.by_host: list[HostWindow] = []

    def enter(self, connection: Connection, now: int) -> None:
        connection.window_error = connection.error()
        self.recent.enter(connection)
        slot = self.hosts.use(server_of(connection), now, True)
        if slot == len(self.by_host):
            self.by_host.append(HostWindow())
        window = self.by_host[slot]
        if self.hosts.is_new:
            window.clear()
        window.enter(connection)

    def amend(self, connection: Connection) -> None:
        """Brings the connection's error up to date, in the windows that still hold it and in its own censuses."""
        error = connection.error()
        if error == connection.window_error:
            return
        shift = weight_of(error) - weight_of(connection.window_error)
        connection.window_error = error
        connection.near_host += shift
        connection.near_service += shift
        connection.host_all += shift
        connection.host_service += shift
        self.recent.amend(connection, shift)
        slot = self.hosts.table.find(server_of(connection))
        if slot != NO_SLOT:
            window = self.by_host[slot]
            window.amend(connection, shift)
