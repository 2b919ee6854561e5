"""One incident: the flagged connections that share a class and a party, summed up in a fixed amount of memory.

The party is the target for a denial of service, whose sources may be many or forged, and otherwise the source.
The addresses at the other end are its *peers*.
"""

from math import exp, log
from typing import Any

import numpy as np

from sensor.clock import SECOND
from sensor.flows.terms import UNUSED

#: Registers of four bits are enough for ten million distinct values.
REGISTERS, MAX_RANK = 1024, 15
#: Evidence loses 63% in a minute, so that stray flagged rows never add up to an incident.
EVIDENCE_FADE = exp(-1.0 / 60)
#: This many unanswered packets inside one connection weigh as much as one more connection.
PACKETS_PER_EVIDENCE = 200
#: A peer is named if its lead over all others is this share of the evidence, which means that it gave four fifths.
CLEAR_LEAD = 0.6


class Distinct:
    """Counts distinct fingerprints with HyperLogLog (Flajolet et al., 2007): one exactly, more to about 3%."""

    ranks: list[int]  # an array that holds two registers in each byte

    def restart(self, fingerprint: int) -> None:
        self.only = fingerprint
        self.has_several = False

    def add(self, fingerprint: int) -> None:
        if not self.has_several and fingerprint != self.only:
            self.has_several = True
            for at in range(REGISTERS // 2):
                self.ranks[at] = 0
            self.mark(self.only)
        if self.has_several:
            self.mark(fingerprint)

    def mark(self, fingerprint: int) -> None:
        at, shift = fingerprint >> 1 & (REGISTERS // 2 - 1), 4 * (fingerprint & 1)
        rank = 1
        while rank < MAX_RANK and not fingerprint >> (64 - rank) & 1:
            rank += 1
        before = self.ranks[at] >> shift & MAX_RANK
        self.ranks[at] += max(0, rank - before) << shift

    def count(self) -> int:
        if not self.has_several:
            return 1
        ranks = np.ravel(np.divmod([self.ranks[at] for at in range(REGISTERS // 2)], MAX_RANK + 1))
        estimate = float(0.7213 / (1 + 1.079 / REGISTERS) * REGISTERS**2 / np.exp2(-1.0 * ranks).sum())
        empty = float((ranks == 0).sum())
        return max(2, round(REGISTERS * log(REGISTERS / empty) if empty and estimate < 2.5 * REGISTERS else estimate))


def weight_of(features: Any, facts: Any) -> float:
    """How many witnesses a flagged row is: one connection can hold a whole flood, or many guesses."""
    packets: float = features.unanswered_packets if features.outcome <= UNUSED else 0
    guesses: int = facts.failed_logins
    return max(1, guesses) + packets // PACKETS_PER_EVIDENCE


class Incident:
    """Instances are reused, so `begin` stands in for a constructor."""

    # The example: the highest-scoring row since the last alert, or else that alert's. Python sees both as dicts.
    features: Any
    facts: Any

    # Set by the table of incidents.
    decided_at: int  # the last packet of the row that completed the evidence
    next_update: int
    update_interval: int

    def __init__(self) -> None:
        self.peers, self.ports = Distinct(), Distinct()

    def begin(self, kind: int, by_target: bool, facts: Any, peer: int, port: int) -> None:
        self.kind = kind
        self.by_target = by_target
        self.first, self.last, self.time = facts.start, facts.last, facts.time
        self.resumed_at = facts.time  # when the current run of flagged rows began
        self.flows = 0
        self.evidence = self.votes = self.lead = self.score = 0.0
        self.leader = peer
        self.id = ""  # given with its first alert
        self.peers.restart(peer)
        self.ports.restart(port)

    def add(self, features: Any, facts: Any, score: float, peer: int, port: int) -> None:
        seconds = facts.time // SECOND - self.time // SECOND
        if seconds:
            self.evidence *= EVIDENCE_FADE**seconds
        if facts.time - self.time > SECOND:
            self.resumed_at = facts.time
        self.time = facts.time
        self.first, self.last = min(self.first, facts.start), max(self.last, facts.last)
        weight = weight_of(features, facts)
        self.evidence += weight
        self.peers.add(peer)
        self.ports.add(port)
        leader = self.leader
        self.vote(peer, weight)
        # The example comes from the leading peer, so that an alert which names that peer shows its connection.
        if peer == self.leader and (score >= self.score or peer != leader):
            self.score, self.features, self.facts = score, features, facts

    def vote(self, peer: int, weight: float) -> None:
        """Boyer and Moore's majority vote."""
        self.votes += weight
        self.lead += weight if peer == self.leader else -weight
        if self.lead < 0:
            self.leader, self.lead = peer, -self.lead

    def has_main_peer(self) -> bool:
        return self.lead >= CLEAR_LEAD * self.votes
