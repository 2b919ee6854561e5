cimport cython
from libc.stdint cimport int64_t, uint8_t, uint32_t, uint64_t

cdef int IP_ICMP, IP_TCP, IP_UDP, IP_ICMPV6, TCP, UDP, ICMP, OTHER
cdef int LINK_NULL, LINK_ETHERNET, LINK_PPP, LINK_RAW, LINK_COOKED, LINK_COOKED2
cdef int DECODED, FRAGMENT, NOT_IP, MALFORMED, TRUNCATED, MAX_HEADERS, LONGEST_QUOTED_BYTES
cdef int TYPE_IPV4, TYPE_IPV6, TYPE_VLAN, TYPE_QINQ, TYPE_OLD_QINQ, TYPE_MPLS, TYPE_MPLS_MULTICAST, TYPE_PPPOE, MAX_8023
cdef int HOP_BY_HOP, ROUTING, FRAGMENT_HEADER, AUTHENTICATION, DESTINATION_OPTIONS
cdef uint64_t IPV4_MAPPED

@cython.final
cdef class Packet:
    cdef const uint8_t[::1] data
    cdef Py_ssize_t end, wire_end, payload_at
    cdef uint64_t source_high, source_low, target_high, target_low, source_id, target_id, key
    cdef int ip_protocol, protocol, source_port, target_port, tcp_flags, window, pieces, bad_fragments
    cdef uint32_t seq, ack, fragment_id
    cdef int64_t payload_bytes, fragment_offset
    cdef bint to_group, has_options, more_fragments

    cdef int decode(self, int link, Py_ssize_t at, Py_ssize_t captured, Py_ssize_t length) except -1
    cdef int decode_quote(self, Packet error) except -1
    cdef int decode_transport(self, Py_ssize_t at, int64_t length) except -1
    cdef bint is_ipv4(self) noexcept
    cdef Py_ssize_t captured_payload(self) noexcept
    cdef int ethernet(self, Py_ssize_t at) except -1
    cdef int cooked(self, int kind, int packet_type, Py_ssize_t at) except -1
    cdef int network(self, int kind, Py_ssize_t at) except -1
    cdef int mpls(self, Py_ssize_t at) except -1
    cdef int ppp(self, Py_ssize_t at) except -1
    cdef int ip(self, Py_ssize_t at) except -1
    cdef int ipv4(self, Py_ssize_t at) except -1
    cdef int ipv6(self, Py_ssize_t at) except -1
    cdef int ipv6_headers(self, Py_ssize_t at, Py_ssize_t stop) except -1
    cdef int fragment(self, Py_ssize_t at, int64_t length) except -1
    cdef int tcp(self, Py_ssize_t at, int64_t length) except -1
    cdef int udp(self, Py_ssize_t at, int64_t length) except -1
    cdef int icmp(self, Py_ssize_t at, int64_t length) except -1
    cdef inline int lacks(self, Py_ssize_t needed) noexcept
    cdef inline int u8(self, Py_ssize_t at) except -1
    cdef inline int u16(self, Py_ssize_t at) except -1
    @cython.locals(high=int64_t)
    cdef inline int64_t u32(self, Py_ssize_t at) except -1
    @cython.locals(high=uint64_t)
    cdef inline uint64_t u64(self, Py_ssize_t at) except? 0

cdef bint is_ipv4(uint64_t high, uint64_t low) noexcept
