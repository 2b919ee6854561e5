cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t

from sensor.flows.packet cimport Packet

cdef extern from "stdbool.h":
    ctypedef bint flag_t "bool"

cdef int FIN, SYN, RST, ACK, URG, TCP, ICMP, SOURCE, TARGET, NO_ERROR, SYN_ERROR, RESET_ERROR
cdef int OTH, SF, S0, S1, S2, S3, SH, REJ, RSTO, RSTR, RSTOS0, BARE_SYN, FILLER, SYN_ACK
cdef int UNANSWERED, REFUSED, HALF_OPEN, UNUSED, SERVED, UNKNOWN, TLS
cdef int64_t SECOND, MAX_GAP_BYTES, PAUSE, ATTEMPT_TIMEOUT, STALLED_REPLY_BYTES

@cython.final
cdef class Connection:
    cdef int64_t last, spoke_at
    cdef int64_t[2] packets, payload_bytes
    cdef uint32_t[2] next_seq
    cdef uint32_t last_ack, first_seq
    cdef int64_t review_packets, scored_packets, silence, waste_bytes
    cdef int32_t waste_packets
    cdef uint8_t[2] sent
    cdef uint8_t protocol, ip_protocol, client, opening, outcome, stage
    cdef flag_t is_closed, is_over, is_reset_by_server, client_waits, window_full, to_group, is_land, is_junk
    cdef uint16_t source_port, target_port, interface
    cdef int32_t urgent, bad_fragments, trickles, server_turns

    cdef uint8_t dialect, login_stage, offer
    cdef flag_t is_unfinished
    cdef int32_t ssh_replies, ssh_accept_bytes, failed_logins, accepted_logins

    cdef int64_t start, skew, serial
    cdef uint64_t source_id, target_id, source_high, source_low, target_high, target_low
    cdef int32_t service, target_service

    cdef uint8_t window_error, host_position
    cdef uint16_t time_position
    cdef int32_t near_both, host_service, host_port
    cdef int64_t near_host, near_service, host_all

    cdef uint8_t counted_outcome, counted_open, counted_stalled
    cdef int32_t counted_failed, counted_accepted

    cdef void begin(self, Packet packet, int opening, int client, int64_t now) noexcept
    cdef int side_of(self, Packet packet) noexcept
    cdef bint add(self, Packet packet, int side, int64_t now) noexcept
    cdef inline bint add_segment(self, Packet packet, int side, int64_t now) noexcept
    @cython.locals(start=uint32_t, stop=uint32_t, gain=int32_t)
    cdef inline int64_t follow_sequence(self, Packet packet, int side) noexcept
    cdef inline void follow_flags(self, int flags, int side) noexcept
    @cython.locals(acknowledged=uint32_t)
    cdef inline void follow_outcome(self, Packet packet, int side, int64_t fresh) noexcept
    cdef inline void follow_turns(self, int side, int64_t now) noexcept
    cdef void reach(self, int outcome) noexcept
    cdef bint is_replaced_by(self, Packet packet, int side, int64_t now) noexcept
    cdef int flag(self) noexcept
    cdef int error(self) noexcept
    cdef bint is_open(self) noexcept
    cdef bint is_stalled(self) noexcept
    cdef int settled_failures(self) noexcept
    cdef int64_t total_packets(self) noexcept
