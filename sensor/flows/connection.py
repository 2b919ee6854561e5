"""One connection: what its two ends have sent, and the state that follows from it.

A TCP connection runs from its first packet to its close. For UDP and other protocols it is both directions between two
ends, until they fall silent. Each ICMP message is a connection of its own, as in KDD.

The ends have two pairs of names. The *source* sent the first packet that we saw, to the *target*; behaviour is counted
against it, and alerts name it. The *client*, KDD's originator, opened the connection, to the *server*. They differ
only where the start was missed: the sender of a stray SYN-ACK is its source, but its server.
"""

from sensor.clock import SECOND
from sensor.flows.packet import Packet
from sensor.flows.terms import (
    ACK,
    BARE_SYN,
    FILLER,
    FIN,
    HALF_OPEN,
    ICMP,
    NO_ERROR,
    OTH,
    REFUSED,
    REJ,
    RESET_ERROR,
    RST,
    RSTO,
    RSTOS0,
    RSTR,
    S0,
    S1,
    S2,
    S3,
    SERVED,
    SF,
    SH,
    SOURCE,
    SYN,
    SYN_ACK,
    SYN_ERROR,
    TARGET,
    TCP,
    TLS,
    UNANSWERED,
    UNKNOWN,
    UNUSED,
    URG,
)

#: A longer leap in sequence numbers is taken for garbage, not for data that the capture missed.
MAX_GAP_BYTES = 1 << 22
#: A client that waits this long between two pieces of one request is trickling it.
PAUSE = SECOND // 2
ATTEMPT_TIMEOUT = 5 * SECOND
#: A client whose window fills after more than this is only slower than its server.
STALLED_REPLY_BYTES = 200_000


class Connection:
    """Instances are reused, so `begin` stands in for a constructor. Lists have one item a side."""

    # The tracker's fields.
    source_id: int  # fingerprints of the addresses
    target_id: int
    service: int  # protocol and server's port
    target_service: int  # protocol and target's port
    serial: int
    skew: int  # the tracker's clock less the packets' own timestamps
    interface: int
    stage: int
    review_packets: int

    # The windows' fields: where the connection stands in them, and what they held when it entered.
    window_error: int
    time_position: int
    host_position: int
    near_host: int
    near_service: int
    near_both: int
    host_all: int
    host_service: int
    host_port: int

    def begin(self, packet: Packet, opening: int, client: int, now: int) -> None:
        self.source_high, self.source_low = packet.source_high, packet.source_low
        self.target_high, self.target_low = packet.target_high, packet.target_low
        self.source_port, self.target_port = packet.source_port, packet.target_port
        self.protocol, self.ip_protocol = packet.protocol, packet.ip_protocol
        self.to_group = packet.to_group
        self.is_land = False
        self.opening = opening
        self.is_junk = opening == FILLER  # until the size changes; a server's complaint about junk is no exchange
        self.client = client
        self.start = self.last = self.spoke_at = now

        self.packets = [0, 0]
        self.payload_bytes = [0, 0]
        self.sent = [0, 0]  # TCP flags; ACK only from packets without SYN or RST
        self.next_seq = [0, 0]
        self.first_seq, self.last_ack = packet.seq, packet.ack
        self.outcome = UNANSWERED
        self.is_closed = packet.protocol == ICMP
        self.is_over = self.is_reset_by_server = self.client_waits = self.window_full = False
        self.urgent = self.bad_fragments = self.trickles = self.server_turns = self.scored_packets = 0
        self.silence = 0  # the source's packets since the target last responded
        self.waste_packets = self.waste_bytes = 0  # the part of them that is not yet in the tallies

        # The fields of the reader of first bytes.
        self.dialect = UNKNOWN
        self.login_stage = self.offer = self.ssh_replies = self.ssh_accept_bytes = 0
        self.failed_logins = self.accepted_logins = 0
        self.is_unfinished = False

        # What the tallies hold of this connection.
        self.counted_outcome = self.counted_failed = self.counted_accepted = 0
        self.counted_open = self.counted_stalled = False

    def side_of(self, packet: Packet) -> int:
        is_source = (
            packet.source_port == self.source_port
            and packet.source_low == self.source_low
            and packet.source_high == self.source_high
        )
        return SOURCE if is_source else TARGET

    def add(self, packet: Packet, side: int, now: int) -> bool:
        """Counts a packet from one side. True if it carries TCP data that was not seen before."""
        self.last = now
        self.bad_fragments += packet.bad_fragments
        if side == SOURCE:
            self.silence += packet.pieces
            self.waste_packets += packet.pieces
            self.waste_bytes += packet.payload_bytes
        has_new_data = False
        if self.protocol == TCP:
            has_new_data = self.add_segment(packet, side, now)
        else:
            self.payload_bytes[side] += packet.payload_bytes
            if side == TARGET:
                self.reach(UNUSED if self.is_junk else SERVED)
            elif self.is_junk:
                datagrams = self.packets[SOURCE] // packet.pieces + 1
                self.is_junk = self.payload_bytes[SOURCE] == datagrams * packet.payload_bytes
        self.packets[side] += packet.pieces
        return has_new_data

    def add_segment(self, packet: Packet, side: int, now: int) -> bool:
        flags = packet.tcp_flags
        self.urgent += flags & URG != 0
        fresh = 0 if flags & RST else self.follow_sequence(packet, side)
        self.follow_outcome(packet, side, fresh)
        self.follow_flags(flags, side)
        if fresh:
            self.follow_turns(side, now)
        if side == self.client:
            self.window_full = packet.window == 0
        return fresh > 0

    def follow_sequence(self, packet: Packet, side: int) -> int:
        """Counts the bytes by which the segment moves its side's sequence number on, and returns them."""
        start = packet.seq + (packet.tcp_flags & SYN != 0)
        stop = start + packet.payload_bytes
        gain = stop - self.next_seq[side]  # signed 32 bits, so that it survives a wrap
        if self.sent[side] & FIN:
            gain -= 1  # the FIN took a sequence number, but is no data
        if self.sent[side] & ~RST == 0 or not -MAX_GAP_BYTES < gain < MAX_GAP_BYTES:
            gain = packet.payload_bytes
        elif gain <= 0:
            return 0
        self.next_seq[side] = stop
        self.payload_bytes[side] += gain
        return gain

    def follow_flags(self, flags: int, side: int) -> None:
        if flags & RST:
            if not self.sent[SOURCE] & self.sent[TARGET] & FIN:  # after a full close, a reset only tidies up
                self.sent[side] |= RST
                self.is_reset_by_server |= side != self.client
            self.is_closed = True
        elif flags & SYN:
            if not flags & ACK and not self.sent[1 - side] & SYN and self.stage == 0:
                self.client = side  # packets from two interfaces can arrive out of order
            self.sent[side] |= flags & (SYN | FIN)
        else:
            self.sent[side] |= ACK | flags & FIN
            self.is_closed |= self.sent[SOURCE] & self.sent[TARGET] & FIN != 0

    def follow_outcome(self, packet: Packet, side: int, fresh: int) -> None:
        flags = packet.tcp_flags
        has_handshake = self.opening <= BARE_SYN or self.opening == SYN_ACK
        has_data = self.payload_bytes[SOURCE] + self.payload_bytes[TARGET] > 0
        level = UNUSED if has_handshake and not has_data else SERVED
        if side == TARGET:
            self.reach(REFUSED if flags & RST else HALF_OPEN if flags & SYN else level)
        elif flags & (SYN | RST | ACK) == ACK and self.packets[SOURCE] > 0:
            # Where only one direction is captured, steady progress shows that the target is there.
            acknowledged = packet.ack - self.last_ack
            follows_on = 0 < fresh <= packet.payload_bytes and packet.ack == self.last_ack
            ends_handshake = has_handshake and not self.sent[SOURCE] & ACK
            if self.outcome != REFUSED and (ends_handshake or follows_on or 0 < acknowledged < MAX_GAP_BYTES):
                self.reach(level)
            self.last_ack = packet.ack

    def follow_turns(self, side: int, now: int) -> None:
        if side == self.client:
            self.trickles += self.client_waits and now - self.spoke_at >= PAUSE
            self.spoke_at = now
        else:
            self.server_turns += self.client_waits
        self.client_waits = side == self.client

    def reach(self, outcome: int) -> None:
        """Notes a response from the target. An outcome never goes back."""
        self.outcome = max(self.outcome, outcome)
        if outcome == SERVED:
            self.silence = self.waste_packets = self.waste_bytes = 0

    def is_replaced_by(self, packet: Packet, side: int, now: int) -> bool:
        """Whether the packet opens a new connection between the same two ends."""
        if self.protocol != TCP:
            return self.protocol == ICMP
        if packet.tcp_flags & (SYN | ACK) != SYN:
            # Bro, which made the KDD data, gives up on a SYN that it has seen no answer to, whatever follows.
            is_unanswered = self.opening <= BARE_SYN and self.packets[TARGET] == 0 and self.sent[SOURCE] & ACK != 0
            return is_unanswered and now - self.start >= ATTEMPT_TIMEOUT
        if side == SOURCE:
            return packet.seq != self.first_seq or self.opening > BARE_SYN or self.outcome == REFUSED
        return self.is_closed

    def flag(self) -> int:
        """The state, in KDD's words."""
        if self.protocol != TCP:
            return SF
        client, server = self.sent[self.client], self.sent[1 - self.client]
        server_opened = server & (SYN | FIN) != 0
        client_opened = client & (SYN | FIN) != 0 or (client & ACK != 0 and server & SYN != 0)
        if self.is_reset_by_server:
            if client & SYN and not server & SYN and self.outcome <= REFUSED:
                return REJ
            return RSTR if client_opened else OTH
        if client & RST:
            return RSTO if server_opened else RSTOS0 if client & SYN else OTH
        if client & FIN:
            return SF if server & FIN else S2 if server_opened else OTH if server else SH
        if server & FIN:
            return S3 if client_opened else OTH
        if client_opened and server_opened:
            return S1
        return S0 if client & SYN and not server else OTH

    def error(self) -> int:
        """How the state counts in the error rates. KDD knew final states; one that is still in use is no error yet."""
        flag = self.flag()
        if flag in (REJ, RSTO, RSTR, RSTOS0):
            return RESET_ERROR
        if flag in (S0, SH) or (flag in (S1, S2, S3) and (self.is_over or self.outcome <= HALF_OPEN)):
            return SYN_ERROR
        return NO_ERROR

    def is_open(self) -> bool:
        is_closing = (self.sent[SOURCE] | self.sent[TARGET]) & FIN != 0
        return self.protocol == TCP and self.outcome >= UNUSED and not (is_closing or self.is_closed or self.is_over)

    def is_stalled(self) -> bool:
        """Whether the client holds up its first exchange, by never finishing the request or never reading the reply."""
        if self.opening > BARE_SYN:  # met midstream, so its first exchange is long over
            return False
        if self.window_full:
            return self.payload_bytes[1 - self.client] < STALLED_REPLY_BYTES and self.is_open()
        handshake_turns = 2 if self.dialect == TLS else 0
        return (self.trickles > 0 or self.is_unfinished) and self.server_turns <= handshake_turns and self.is_open()

    def settled_failures(self) -> int:
        """Failed logins. Those of SSH count at the end, since a client may offer wrong keys before the right one."""
        return self.failed_logins if self.ssh_accept_bytes == 0 or not self.is_open() else 0

    def total_packets(self) -> int:
        return self.packets[SOURCE] + self.packets[TARGET]
