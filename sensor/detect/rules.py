"""An allow rule, as the configuration gives it."""

from datetime import UTC, date, datetime, time, timedelta
from functools import lru_cache
from ipaddress import IPv4Network, IPv6Network, ip_network
from typing import Annotated

import msgspec

from sensor.clock import NEVER, SECOND
from sensor.detect.classes import ATTACK_CLASSES, AttackClass

Network = IPv4Network | IPv6Network
Port = Annotated[int, msgspec.Meta(ge=0, le=65535)] | str
MAX_NETWORK_PAIRS = 100_000
EVERYWHERE = ["0.0.0.0/0", "::/0"]


@lru_cache(maxsize=256)  # checking one rule asks for the same few again and again
def _parse_network(text: str) -> Network:
    return ip_network(text.strip(), strict=False)


def parse_networks(key: str, texts: str | list[str]) -> list[Network]:
    try:
        return [_parse_network(text) for text in ([texts] if isinstance(texts, str) else texts)]
    except ValueError as error:
        raise ValueError(f"`{key}`: {error}") from error


class AllowRule(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Flagged connections that match all of its conditions raise no alert. Each condition is one value or a list."""

    source: str | list[str] | None = None
    destination: str | list[str] | None = None
    port: Port | list[Port] | None = None
    attack_class: AttackClass | list[AttackClass] | None = msgspec.field(default=None, name="class")
    comment: str = ""
    expires: str | None = None

    def __post_init__(self) -> None:
        conditions = (self.source, self.destination, self.port, self.attack_class)
        if all(condition is None for condition in conditions):
            raise ValueError("a rule needs a `source`, `destination`, `port` or `class`, or it would allow everything")
        if [] in conditions:
            raise ValueError("an empty list matches nothing; leave the key out to match anything")
        if len(self.sources()) * len(self.destinations()) > MAX_NETWORK_PAIRS:
            raise ValueError(f"its sources times its destinations exceed {MAX_NETWORK_PAIRS:,}")
        if not {each.version for each in self.sources()} & {each.version for each in self.destinations()}:
            raise ValueError("no connection has one IPv4 end and one IPv6 end")
        self.port_ranges()
        self.expiry()

    def sources(self) -> list[Network]:
        return parse_networks("source", EVERYWHERE if self.source is None else self.source)

    def destinations(self) -> list[Network]:
        return parse_networks("destination", EVERYWHERE if self.destination is None else self.destination)

    def port_ranges(self) -> list[tuple[int, int]]:
        """Empty if the rule names no port."""
        ranges = []
        for port in [] if self.port is None else self.port if isinstance(self.port, list) else [self.port]:
            ends = [end.strip() for end in str(port).split("-", 1)]
            if not all(end.isdecimal() for end in ends) or not int(ends[0]) <= int(ends[-1]) <= 65535:
                raise ValueError(f"`port`: {port!r} is neither a port nor a range such as 8000-8100")
            ranges.append((int(ends[0]), int(ends[-1])))
        return ranges

    def classes(self) -> list[AttackClass]:
        if self.attack_class is None:
            return list(ATTACK_CLASSES)
        return self.attack_class if isinstance(self.attack_class, list) else [self.attack_class]

    def expiry(self) -> int:
        """When the rule stops. A date lasts to its end, and a time without a zone is in UTC."""
        if self.expires is None:
            return NEVER
        try:
            if len(self.expires) <= len("2027-01-31"):
                moment = datetime.combine(date.fromisoformat(self.expires), time()) + timedelta(days=1, microseconds=-1)
            else:
                moment = datetime.fromisoformat(self.expires)
        except ValueError as error:
            raise ValueError(f"`expires`: {self.expires!r} is not like 2027-01-31 or 2027-01-31T18:00:00Z") from error
        return round(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() * SECOND)
