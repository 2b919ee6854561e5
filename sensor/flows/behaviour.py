"""What each source has been doing, and what each target has been getting: the features that KDD's windows cannot see.

Tallies are kept at four scopes, so that a busy host's traffic never dilutes a quiet scanner's:

    visit    one source, one target, one service
    pair     one source, one target: its visits are the ports tried
    sweep    one source, one service: its visits are the hosts tried
    target   one target

Counts fade instead of leaving a window, which takes no memory of single events. A slow count loses 63% in five minutes
and a fast one in a second, so under a steady rate they hold that long's worth. To count distinct values, a visit holds
its own weight (1 when last tried, then fading) and passes each change of it up to its pair and its sweep.
"""

import numpy as np

from sensor.clock import SECOND
from sensor.flows.connection import Connection
from sensor.flows.hashing import Hasher
from sensor.flows.table import Cache
from sensor.flows.terms import HALF_OPEN, HTTP, ICMP, NO_SLOT, REPLY, SERVED, SYN_ACK, TCP, UNUSED, WASTE_BATCH

FAST, SLOW, LIFETIME = SECOND, 300 * SECOND, 900 * SECOND
#: An open connection is counted at least this often.
STILL_SENDING = 70 * SECOND
#: Fast counts fade in ticks of 16 ms, and slow ones in beats of about a second.
TICK_BITS, BEAT_BITS = 14, 20
FAST_FADE = np.exp(-np.arange(1024) * (1 << TICK_BITS) / FAST).astype(np.float32)
SLOW_FADE = np.exp(-np.arange(1024) * (1 << BEAT_BITS) / SLOW).astype(np.float32)


def fast_fade(then: int, now: int) -> float:
    ticks = (now >> TICK_BITS) - (then >> TICK_BITS)
    return FAST_FADE[ticks] if ticks < len(FAST_FADE) else 0


def slow_fade(then: int, now: int) -> float:
    beats = (now >> BEAT_BITS) - (then >> BEAT_BITS)
    return SLOW_FADE[beats] if beats < len(SLOW_FADE) else 0


class Tally:
    def clear(self, now: int) -> None:
        self.time = now
        # Slow counts. `tried`, `unused`, `dead` and `adjacent` count visits, but a target's `dead` counts connections.
        self.attempts = self.served = self.tried = self.unused = self.dead = self.adjacent = 0.0
        self.failed_logins = self.accepted_logins = 0.0
        # Fast counts. A pair's `sources` is its own weight among the target's.
        self.connections = self.waste = self.waste_bytes = self.sources = 0.0
        self.open = self.stalled = 0  # these two do not fade
        self.network = 0  # of the address that a sweep tried last

    def age(self, now: int) -> None:
        if now >> TICK_BITS != self.time >> TICK_BITS:
            fade = fast_fade(self.time, now)
            self.connections *= fade
            self.waste *= fade
            self.waste_bytes *= fade
            self.sources *= fade
            fade = slow_fade(self.time, now)
            self.attempts *= fade
            self.served *= fade
            self.tried *= fade
            self.unused *= fade
            self.dead *= fade
            self.adjacent *= fade
            self.failed_logins *= fade
            self.accepted_logins *= fade
            self.time = now

    def add_distinct(self, tried: float, unused: float, dead: float) -> None:
        # A tally that was evicted and made again can be asked to give back what it never had.
        self.tried = max(0, self.tried + tried)
        self.unused = max(0, self.unused + unused)
        self.dead = max(0, self.dead + dead)


class Tallies:
    """The tallies of one scope."""

    def __init__(self, capacity: int) -> None:
        self.cache = Cache(capacity, LIFETIME)
        self.tallies: list[Tally] = []

    def get(self, key: int, now: int, again: bool) -> Tally:
        slot = self.cache.use(key, now, again)
        if slot == len(self.tallies):
            self.tallies.append(Tally())
        tally = self.tallies[slot]
        if self.cache.is_new:
            tally.clear(now)
            self.cache.expect_eviction(self.tallies)
        else:
            tally.age(now)
        return tally


class Behaviour:
    """After `enter` or `update`, `visit`, `pair`, `sweep` and `target` are that connection's tallies."""

    def __init__(self, capacity: int, hasher: Hasher) -> None:
        self.hasher = hasher
        self.visits, self.pairs, self.sweeps, self.targets = [Tallies(capacity) for _ in range(4)]
        self.blank = Tally()
        self.blank.clear(0)
        self.visit = self.pair = self.sweep = self.target = self.blank
        self.swept = 0

    def enter(self, connection: Connection, now: int) -> None:
        """Counts a new connection, once it has had a moment to be answered."""
        self.select(connection, now, True)
        if connection.outcome == REPLY:
            return
        if self.is_mutual(connection, now):
            connection.reach(SERVED)
        connection.counted_outcome = connection.outcome
        self.visit.attempts += 1
        self.visit.served += connection.outcome == SERVED
        self.target.connections += 1
        self.target.dead += connection.outcome <= HALF_OPEN
        if connection.opening < SYN_ACK:
            self.count_neighbour(connection)
            self.count_distinct(connection)
        if connection.outcome <= UNUSED:
            self.count_waste(connection)
        self.count_session(connection, now)

    def expect(self, connection: Connection) -> None:
        """Says which connection will enter next, so that its tallies can be fetched meanwhile."""
        source, target, service = connection.source_id, connection.target_id, connection.target_service
        self.visits.cache.table.expect(self.visit_key(source, target, service))
        self.pairs.cache.table.expect(self.visit_key(source, target, 0))
        self.sweeps.cache.table.expect(source + service)

    def update(self, connection: Connection, now: int) -> None:
        """Counts what has happened to a connection since it was last counted."""
        self.select(connection, now, False)
        if connection.outcome == REPLY:
            return
        if connection.waste_packets >= WASTE_BATCH:
            if self.is_mutual(connection, now):
                connection.reach(SERVED)
            else:
                self.count_waste(connection)
        if connection.outcome != connection.counted_outcome:
            self.count_late_answer(connection, now)
        self.count_session(connection, now)

    def expire(self, now: int) -> None:
        """Forgets idle tallies. It works in whole beats, so that calling it more often changes no result."""
        beat = now >> BEAT_BITS << BEAT_BITS
        if beat != self.swept:
            self.swept = beat
            self.visits.cache.expire(beat)
            self.pairs.cache.expire(beat)
            self.sweeps.cache.expire(beat)
            self.targets.cache.expire(beat)

    def select(self, connection: Connection, now: int, again: bool) -> None:
        if connection.outcome == REPLY:  # a host is not to blame for answering
            self.visit = self.pair = self.sweep = self.target = self.blank
        else:
            self.expire(now)
            source, target, service = connection.source_id, connection.target_id, connection.target_service
            self.visit = self.visits.get(self.visit_key(source, target, service), now, again)
            self.pair = self.pairs.get(self.visit_key(source, target, 0), now, again)
            self.sweep = self.sweeps.get(source + service, now, again)
            self.target = self.targets.get(target, now, again)

    def visit_key(self, source: int, target: int, service: int) -> int:
        return self.hasher.join(source, target) + service

    def is_mutual(self, connection: Connection, now: int) -> bool:
        """Whether the target sends to the source's same port too, as the two ends of a VXLAN tunnel do."""
        if connection.protocol in (TCP, ICMP) or connection.source_id == connection.target_id:
            return False
        key = self.visit_key(connection.target_id, connection.source_id, connection.target_service)
        slot = self.visits.cache.table.find(key)
        if slot == NO_SLOT:
            return False
        visit = self.visits.tallies[slot]
        return now - visit.time < STILL_SENDING

    def count_distinct(self, connection: Connection) -> None:
        tried = 1 - self.visit.tried
        unused = (connection.outcome <= UNUSED) - self.visit.unused
        dead = (connection.outcome <= HALF_OPEN) - self.visit.dead
        self.visit.add_distinct(tried, unused, dead)
        self.pair.add_distinct(tried, unused, dead)
        self.sweep.add_distinct(tried, unused, dead)

    def count_neighbour(self, connection: Connection) -> None:
        sweep = self.sweep
        network = connection.target_high or connection.target_low >> 16  # an IPv6 /64, or an IPv4 /16
        if network == sweep.network:
            sweep.adjacent += 1 - self.visit.tried
        sweep.network = network

    def count_late_answer(self, connection: Connection, now: int) -> None:
        """Takes back what a connection was charged with while its answer was on the way."""
        if connection.counted_outcome <= HALF_OPEN < connection.outcome:
            self.target.dead = max(0, self.target.dead - slow_fade(connection.start, now))
        if connection.outcome == SERVED:
            self.visit.served += slow_fade(connection.start, now)
            self.pair.waste = max(0, self.pair.waste - fast_fade(connection.start, now))
            self.target.waste = max(0, self.target.waste - fast_fade(connection.start, now))
        if connection.opening < SYN_ACK:
            self.count_distinct(connection)
        connection.counted_outcome = connection.outcome

    def count_waste(self, connection: Connection) -> None:
        self.pair.waste += connection.waste_packets
        self.target.waste += connection.waste_packets
        self.target.waste_bytes += connection.waste_bytes
        self.target.sources += 1 - self.pair.sources
        self.pair.sources = 1
        connection.waste_packets = connection.waste_bytes = 0

    def count_session(self, connection: Connection, now: int) -> None:
        visit, target = self.visit, self.target
        failures = connection.settled_failures()
        visit.failed_logins = max(0, visit.failed_logins + failures - connection.counted_failed)
        visit.accepted_logins += connection.accepted_logins - connection.counted_accepted
        connection.counted_failed, connection.counted_accepted = failures, connection.accepted_logins

        is_open = now - connection.start >= SECOND and connection.is_open()
        is_stalled = connection.is_stalled()
        visit.open = max(0, visit.open + is_open - connection.counted_open)
        visit.stalled = max(0, visit.stalled + is_stalled - connection.counted_stalled)
        if connection.dialect == HTTP:  # a log collector's streams are never answered either
            target.stalled = max(0, target.stalled + is_stalled - connection.counted_stalled)
        connection.counted_open, connection.counted_stalled = is_open, is_stalled
