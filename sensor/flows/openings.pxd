cimport cython
from libc.stdint cimport uint8_t

from sensor.flows.packet cimport Packet

cdef int FIN, SYN, RST, ACK, IP_ICMP, TCP, UDP, ICMP, OTHER, SOURCE, TARGET, PORTS, FTP_DATA_PORT, WELL_KNOWN
cdef int FULL_SYN, BARE_SYN, ODD_FLAGS, LONE_ACK, DATA, DATAGRAM, FILLER, QUERY, SYN_ACK, RESET, NOTICE
cdef int OTHER_ICMP, ECHO, ECHO_REPLY, PORT_UNREACHABLE, HOST_UNREACHABLE, REDIRECT, TIME_EXCEEDED
cdef int FILLER_BYTES, FIRST_TRACEROUTE_PORT, LAST_TRACEROUTE_PORT, UNREACHABLE, ON_THE_WAY, ANSWER, REQUEST, UNRELATED

@cython.final
cdef class Openings:
    cdef const uint8_t[::1] ranks

    cdef int opening(self, Packet packet) except -1
    cdef bint is_filler(self, Packet packet) except -1
    cdef int client(self, Packet packet, int opening) except -1
    cdef int service(self, Packet packet, int side) noexcept
    cdef int tried_service(self, Packet packet) noexcept
    cdef int kdd_service(self, Packet packet, int client) noexcept
    cdef int icmp_role(self, Packet packet) noexcept
    cdef int icmp_kind(self, Packet packet) noexcept
