"""The words that describe a connection. In a feature row, a word is its index in one of the tuples here."""

# IP protocol numbers (IANA) and TCP header flags (RFC 9293).
IP_ICMP, IP_TCP, IP_UDP, IP_ICMPV6 = 1, 6, 17, 58
FIN, SYN, RST, ACK, URG = 0x01, 0x02, 0x04, 0x10, 0x20

PROTOCOLS = ("tcp", "udp", "icmp", "other")
TCP, UDP, ICMP, OTHER = range(len(PROTOCOLS))

#: KDD's connection states, which are Bro's.
FLAGS = ("OTH", "SF", "S0", "S1", "S2", "S3", "SH", "REJ", "RSTO", "RSTR", "RSTOS0")
OTH, SF, S0, S1, S2, S3, SH, REJ, RSTO, RSTR, RSTOS0 = range(len(FLAGS))

#: How a state counts in KDD's error rates.
NO_ERROR, SYN_ERROR, RESET_ERROR = range(3)

#: What the first packet was. Those from SYN_ACK on are answers by nature, so their sender is not trying anything.
OPENINGS = ("syn", "bare_syn", "odd_flags", "ack", "data", "datagram", "empty", "query", "syn_ack", "reset", "notice")
FULL_SYN, BARE_SYN, ODD_FLAGS, LONE_ACK, DATA, DATAGRAM, EMPTY, QUERY, SYN_ACK, RESET, NOTICE = range(len(OPENINGS))

#: How far a connection got. Up to HALF_OPEN it is dead; up to UNUSED it is fruitless.
OUTCOMES = ("unanswered", "refused", "half_open", "unused", "served", "reply")
UNANSWERED, REFUSED, HALF_OPEN, UNUSED, SERVED, REPLY = range(len(OUTCOMES))

#: Times inside the sensor are whole microseconds.
SECOND = 1_000_000
