"""The words that describe packets and connections. In a feature row, a word is its index in one of the tuples here.

This module is not compiled. A compiled one declares the constants that it imports as C numbers, in its .pxd file.
"""

# IP protocol numbers (IANA) and TCP header flags (RFC 9293).
IP_ICMP, IP_TCP, IP_UDP, IP_ICMPV6 = 1, 6, 17, 58
FIN, SYN, RST, ACK, URG = 0x01, 0x02, 0x04, 0x10, 0x20

#: The two sides of a connection.
SOURCE, TARGET = 0, 1

PROTOCOLS = ("tcp", "udp", "icmp", "other")
TCP, UDP, ICMP, OTHER = range(len(PROTOCOLS))

#: KDD's connection states, which are Bro's.
FLAGS = ("OTH", "SF", "S0", "S1", "S2", "S3", "SH", "REJ", "RSTO", "RSTR", "RSTOS0")
OTH, SF, S0, S1, S2, S3, SH, REJ, RSTO, RSTR, RSTOS0 = range(len(FLAGS))

#: How a state counts in KDD's error rates.
NO_ERROR, SYN_ERROR, RESET_ERROR = range(3)
#: The width of each count in a census (see windows.py).
FIELD_BITS = 10

#: What the first packet was.
OPENINGS = ("syn", "bare_syn", "odd_flags", "ack", "data", "datagram", "filler", "query")
FULL_SYN, BARE_SYN, ODD_FLAGS, LONE_ACK, DATA, DATAGRAM, FILLER, QUERY = range(len(OPENINGS))
#: What it was if it is an answer by nature, so that its sender is not trying anything.
ANSWERS = ("syn_ack", "reset", "notice")
SYN_ACK, RESET, NOTICE = range(len(OPENINGS), len(OPENINGS + ANSWERS))

#: How far a connection got. Up to HALF_OPEN it is dead; up to UNUSED it is fruitless.
OUTCOMES = ("unanswered", "refused", "half_open", "unused", "served", "reply")
UNANSWERED, REFUSED, HALF_OPEN, UNUSED, SERVED, REPLY = range(len(OUTCOMES))
#: What the client's first bytes were.
UNKNOWN, HTTP, TLS = range(3)

#: Unanswered packets inside one connection reach the tallies this many at a time.
WASTE_BATCH = 32

#: What came of decoding. A truncated frame may have been sound, but its headers were not all captured.
VERDICTS = ("decoded", "fragment", "not_ip", "malformed", "truncated")
DECODED, FRAGMENT, NOT_IP, MALFORMED, TRUNCATED = range(len(VERDICTS))

#: An IPv4 address is held as ::ffff:a.b.c.d (RFC 4291).
IPV4_MAPPED = 0xFFFF << 32

#: How an ICMP message relates to earlier packets. The first two quote the packet.
UNREACHABLE, ON_THE_WAY, ANSWER, REQUEST, UNRELATED = range(5)

#: What a table gives for a key that it does not hold.
NO_SLOT = -1
