"""Applies allow rules to flagged rows.

Rules are filed in a hash map under their networks and, if it is a single one, their port. A row costs one look-up for
each *shape*, a pair of prefix lengths, however many rules there are.
"""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any

import numpy as np
from cython.cimports.sensor.flows.packet import is_ipv4
from numpy.typing import NDArray

from sensor.detect.classes import ATTACK_CLASSES, HARMLESS
from sensor.detect.rules import AllowRule, Network
from sensor.flows.addresses import to_halves
from sensor.flows.hashing import Hasher
from sensor.flows.rows import Rows
from sensor.flows.table import IntMap
from sensor.flows.terms import TCP, UDP

NO_PORT = NO_RULE = -1
SHAPE = np.dtype(
    [(f"{end}_{half}", "u8") for end in ("source", "target") for half in ("high", "low")] + [("by_port", "i8")]
)
ENTRY = np.dtype(
    [("expiry", "i8")] + [(name, "i4") for name in ("rule", "classes", "first_port", "last_port", "next")], align=True
)


def mask(network: Network) -> tuple[int, int]:
    return divmod((1 << 128) - 1 - int(network.hostmask), 1 << 64)


def cases(rule: AllowRule) -> Iterator[tuple[Network, Network, tuple[int, int]]]:
    for source, target, ports in product(rule.sources(), rule.destinations(), rule.port_ranges() or [(NO_PORT, 65535)]):
        if source.version == target.version:
            yield source, target, ports


class AllowList:
    def __init__(self, rules: Sequence[AllowRule]) -> None:
        self.hasher = Hasher()
        self.hits = self.hit_counts = np.zeros(len(rules), np.int64)
        listed = [(number, *case) for number, rule in enumerate(rules) for case in cases(rule)]
        layouts = [(*mask(source), *mask(target), ports[0] == ports[1]) for _, source, target, ports in listed]
        shapes = {layout: index for index, layout in enumerate(dict.fromkeys(layouts))}
        self.shapes = np.array(list(shapes), SHAPE).view(np.recarray)
        self.chains = IntMap(len(listed))  # the number, from 1, of the entry that was filed last under each key
        entries: list[tuple[int, ...]] = []
        for (number, source, target, ports), layout in zip(listed, layouts, strict=True):
            source_high, source_low = to_halves(source.network_address)
            target_high, target_low = to_halves(target.network_address)
            key = self.key(shapes[layout], source_high, source_low, target_high, target_low, ports[0])
            classes = sum([1 << ATTACK_CLASSES.index(name) for name in set(rules[number].classes())])
            previous = self.chains.get(key)
            entries.append((rules[number].expiry(), number, classes, *ports, previous))
            self.chains.add(key, len(entries) - previous)
        self.entries = np.array(entries, ENTRY).view(np.recarray)

    def key(self, shape: int, source_high: int, source_low: int, target_high: int, target_low: int, port: int) -> int:
        masks = self.shapes[shape]
        source = self.hasher.address(source_high & masks.source_high, source_low & masks.source_low)
        target = self.hasher.address(target_high & masks.target_high, target_low & masks.target_low)
        ends = self.hasher.join(source, target) + is_ipv4(source_high, source_low)  # ::/0 does not hold IPv4
        return self.hasher.join(self.hasher.join(ends, port if masks.by_port else 0), shape)

    def clear_allowed(self, rows: Rows, classes: NDArray[np.int8]) -> None:
        """Makes each row that a rule allows HARMLESS, and counts the hit."""
        for index in range(rows.size if len(self.shapes) else 0):
            if classes[index] != HARMLESS:
                rule = self.match(rows.about[index], classes[index])
                if rule != NO_RULE:
                    self.hit_counts[rule] += 1
                    classes[index] = HARMLESS

    def match(self, facts: Any, kind: int) -> int:
        port = facts.target_port if facts.protocol in (TCP, UDP) else NO_PORT
        for shape in range(len(self.shapes)):
            number = self.chains.get(
                self.key(shape, facts.source_high, facts.source_low, facts.target_high, facts.target_low, port)
            )
            while number:
                entry = self.entries[number - 1]
                is_current = facts.time - facts.skew <= entry.expiry
                if is_current and entry.classes >> kind & 1 and entry.first_port <= port <= entry.last_port:
                    rule: int = entry.rule
                    return rule
                number = entry.next
        return NO_RULE
