"""Every feature, defined once: its name, unit, group, meaning, and wording in an alert.

The order here is the order of a feature row (the `Features` struct in rows.pxd) and of `flowhawk flows`.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from sensor.flows.services import SERVICES
from sensor.flows.terms import ANSWERS, FLAGS, OPENINGS, OUTCOMES, PROTOCOLS

Unit = Literal["word", "yes/no", "count", "share", "bytes", "seconds"]
#: Related features form one player in a Shapley explanation, so that no two reasons say the same thing.
Group = Literal["kind", "outcome", "size", "malformed", "load", "errors", "ports", "hosts", "logins", "stalls"]


@dataclass(frozen=True)
class Feature:
    name: str
    unit: Unit
    group: Group
    meaning: str
    #: A phrase for alerts, with `{}` where the value goes and `{s}` where a plural needs one.
    wording: str
    #: The values of a word, in the order of their codes.
    levels: tuple[str, ...] = ()
    #: Plain phrases for those values that are jargon.
    phrases: Mapping[str, str] | None = None
    #: False if a live sensor cannot reproduce what NSL-KDD holds under this name.
    faithful: bool = True


# fmt: off
FLAG_PHRASES = {
    "OTH": "seen only in part", "SF": "completed normally", "S0": "never answered", "S1": "opened but not closed",
    "S2": "closed only by the client", "S3": "closed only by the server", "SH": "closed without an answer",
    "REJ": "refused", "RSTO": "aborted by the client", "RSTR": "aborted by the server",
    "RSTOS0": "aborted without an answer",
}
OPENING_PHRASES = {
    "syn": "an ordinary connection request", "bare_syn": "a connection request without TCP options",
    "odd_flags": "a TCP packet with impossible flags", "ack": "an acknowledgement outside any known connection",
    "data": "data outside any known connection", "datagram": "a datagram", "filler": "a datagram without content",
    "query": "a ping or similar query", "syn_ack": "an answer to a request that was not seen",
    "reset": "a TCP reset", "notice": "an ICMP reply or error",
}
OUTCOME_PHRASES = {
    "unanswered": "got no answer", "refused": "was refused", "half_open": "was left half open",
    "unused": "was answered but carried no data", "served": "exchanged data", "reply": "answered an earlier packet",
}
SERVICE_PHRASES = {
    "other": "an uncommon high port", "private": "an uncommon low port", "domain_u": "DNS", "ntp_u": "NTP",
    "http_443": "https", "eco_i": "ping", "ecr_i": "ping reply", "urp_i": "port unreachable",
    "urh_i": "host unreachable", "red_i": "ICMP redirect", "tim_i": "time exceeded", "oth_i": "other ICMP",
}

KDD_FEATURES = (
    Feature("duration", "seconds", "size", "Whole seconds from first to last packet; 0 in states S0 and S1",
            "the connection lasted {}"),
    Feature("protocol_type", "word", "kind", "Transport protocol; ICMPv6 is `icmp`", "the protocol is {}", PROTOCOLS),
    Feature("service", "word", "kind", "KDD's name for the responder's port or the ICMP type", "the service is {}",
            SERVICES, SERVICE_PHRASES),
    Feature("flag", "word", "outcome", "TCP state; `SF` for other protocols", "the connection was {}",
            FLAGS, FLAG_PHRASES),
    Feature("src_bytes", "bytes", "size", "Payload from the originator, retransmissions counted once",
            "the client sent {}"),
    Feature("dst_bytes", "bytes", "size", "Payload from the responder, retransmissions counted once",
            "the server sent {}"),
    Feature("land", "yes/no", "malformed", "Both ends have the same address and port",
            "sent from the target's own address and port: {}"),
    Feature("wrong_fragment", "count", "malformed", "Fragments that overlap the one before, are misaligned or too long",
            "{} invalid IP fragment{s}", faithful=False),
    Feature("urgent", "count", "malformed", "TCP packets with the URG flag", "{} packet{s} marked urgent"),

    Feature("count", "count", "load", "Connections to this host in the time window",
            "{} connection{s} to this host in 2 s"),
    Feature("srv_count", "count", "load", "Connections to this service in the time window",
            "{} connection{s} to this port in 2 s"),
    Feature("serror_rate", "share", "errors", "Share of `count` with SYN errors",
            "{} of connections to this host in 2 s were left incomplete"),
    Feature("srv_serror_rate", "share", "errors", "Share of `srv_count` with SYN errors",
            "{} of connections to this port in 2 s were left incomplete"),
    Feature("rerror_rate", "share", "errors", "Share of `count` with reset errors",
            "{} of connections to this host in 2 s were refused or reset"),
    Feature("srv_rerror_rate", "share", "errors", "Share of `srv_count` with reset errors",
            "{} of connections to this port in 2 s were refused or reset"),
    Feature("same_srv_rate", "share", "ports", "Share of `count` with this service",
            "{} of connections to this host in 2 s used this port"),
    Feature("diff_srv_rate", "share", "ports", "Distinct services over `count`; 0 if there is one",
            "{} of connections to this host in 2 s went to a new port"),
    Feature("srv_diff_host_rate", "share", "hosts", "Distinct hosts over `srv_count`; 0 if there is one",
            "{} of connections to this port in 2 s went to a new host"),

    Feature("dst_host_count", "count", "load", "Connections in the host window",
            "{} recent connection{s} to this host"),
    Feature("dst_host_srv_count", "count", "load", "Those with this service",
            "{} recent connection{s} to this host used this port", faithful=False),
    Feature("dst_host_same_srv_rate", "share", "ports", "Share of `dst_host_count` with this service",
            "{} of recent connections to this host used this port"),
    Feature("dst_host_diff_srv_rate", "share", "ports", "Distinct services over `dst_host_count`; 0 if there is one",
            "{} of recent connections to this host went to a new port"),
    Feature("dst_host_same_src_port_rate", "share", "ports", "Share of `dst_host_count` with this source port",
            "{} of recent connections to this host came from one source port"),
    Feature("dst_host_srv_diff_host_rate", "share", "hosts", "Always 0: a host's window holds one host",
            "{} of recent connections to this port went to a new host", faithful=False),
    Feature("dst_host_serror_rate", "share", "errors", "Share of `dst_host_count` with SYN errors",
            "{} of recent connections to this host were left incomplete"),
    Feature("dst_host_srv_serror_rate", "share", "errors", "Share of `dst_host_srv_count` with SYN errors",
            "{} of recent connections to this port were left incomplete", faithful=False),
    Feature("dst_host_rerror_rate", "share", "errors", "Share of `dst_host_count` with reset errors",
            "{} of recent connections to this host were refused or reset"),
    Feature("dst_host_srv_rerror_rate", "share", "errors", "Share of `dst_host_srv_count` with reset errors",
            "{} of recent connections to this port were refused or reset", faithful=False),
)

OWN_FEATURES = (
    Feature("opening", "word", "kind", "What the first packet was", "it began with {}",
            OPENINGS + ANSWERS, OPENING_PHRASES),
    Feature("outcome", "word", "outcome", "How far the connection got", "the connection {}", OUTCOMES, OUTCOME_PHRASES),
    Feature("overdue", "yes/no", "outcome", "Still unanswered a second or more after its start",
            "still no answer after a second: {}"),
    Feature("to_group", "yes/no", "kind", "The target is a multicast or broadcast address",
            "sent to a multicast or broadcast address: {}"),
    Feature("from_server", "yes/no", "kind", "The first packet seen came from the responder",
            "the first packet came from a server's side: {}"),
    Feature("packet_bytes", "bytes", "size", "Mean payload of the source's packets", "packets carry {} each"),
    Feature("unanswered_packets", "count", "size", "The source's packets since the target last responded",
            "{} packet{s} in a row without an answer"),
    Feature("trickles", "count", "stalls", "Times that the client paused, then sent more, with no reply between",
            "the request came in {} slow piece{s}"),

    Feature("ports_tried", "count", "ports", "Distinct services that this source tried on this target (minutes)",
            "{} port{s} tried on this host"),
    Feature("ports_unused", "count", "ports", "Those where the latest attempt was fruitless",
            "{} port{s} tried on this host without exchanging data"),
    Feature("ports_dead", "count", "ports", "Those where the latest attempt was dead",
            "{} port{s} tried on this host were closed, silent or left half open"),
    Feature("hosts_tried", "count", "hosts", "Distinct targets on which this source tried this service (minutes)",
            "{} host{s} tried on this port"),
    Feature("hosts_unused", "count", "hosts", "Those where the latest attempt was fruitless",
            "{} host{s} tried on this port without exchanging data"),
    Feature("hosts_dead", "count", "hosts", "Those where the latest attempt was dead",
            "{} host{s} tried on this port were closed, silent or left half open"),
    Feature("hosts_adjacent", "count", "hosts", "Those in the same /16, or IPv6 /64, as the one tried before",
            "{} neighbouring addresses tried on this port"),
    Feature("visits", "count", "logins", "Connections from this source to this service on this target (minutes)",
            "{} connection{s} from this source to this service"),
    Feature("served_rate", "share", "outcome", "Share of `visits` that exchanged data",
            "{} of this source's connections to this service exchanged data"),
    Feature("failed_logins", "count", "logins", "Logins that this service refused this source (minutes)",
            "{} failed login{s}"),
    Feature("failed_login_rate", "share", "logins", "Their share of refused and accepted requests",
            "{} of logins failed"),
    Feature("open_connections", "count", "stalls", "This source's connections to this service, open for over a second",
            "{} connection{s} held open by this source"),
    Feature("stalled_connections", "count", "stalls", "Those with an unfinished request or an unread reply",
            "{} stalled connection{s} from this source"),
    Feature("source_waste", "count", "load", "Fruitless packets from this source to this target (second)",
            "{} fruitless packet{s} a second from this source"),

    Feature("target_connections", "count", "load", "New connections to this target (second)",
            "{} new connection{s} a second to this host"),
    Feature("target_waste", "count", "load", "Fruitless packets to this target (second)",
            "{} fruitless packet{s} a second to this host"),
    Feature("target_waste_bytes", "bytes", "load", "Their payload (second)", "{} a second sent to this host in vain"),
    Feature("target_sources", "count", "load", "Distinct sources of those packets (second)",
            "{} source{s} sending to this host in vain"),
    Feature("target_dead", "count", "errors", "Dead connections to this target (minutes)",
            "{} connection{s} to this host were refused, unanswered or left half open"),
    Feature("target_stalled", "count", "stalls", "Stalled cleartext HTTP connections to this target, from any source",
            "{} stalled web request{s} to this host"),
)
# fmt: on

FEATURES = {feature.name: feature for feature in KDD_FEATURES + OWN_FEATURES}
COLUMNS = {name: column for column, name in enumerate(FEATURES)}
