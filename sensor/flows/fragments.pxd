cimport cython
from libc.stdint cimport int64_t, uint8_t, uint64_t

from sensor.flows.hashing cimport Hasher
from sensor.flows.packet cimport Packet
from sensor.flows.table cimport Table

cdef int NO_SLOT, DECODED, OTHER, HEAD_BYTES, MAX_BYTES, IPV4_HEADER_BYTES
cdef int64_t PATIENCE

@cython.final
cdef class Datagram:
    cdef uint64_t source_high, source_low, target_high, target_low
    cdef int ip_protocol, pieces, bad, interface, head_units
    cdef int64_t received, total, reach, head_reach, last_start, last_stop
    cdef bint to_group

    cdef void begin(self, Packet fragment, int interface) noexcept
    @cython.locals(overlaps=bint, misaligned=bint, oversized=bint)
    cdef bint add(self, Packet fragment) noexcept
    cdef bint is_ready(self) noexcept
    cdef int64_t head_bytes(self) noexcept

@cython.final
cdef class Fragments:
    cdef readonly Table table
    cdef Packet packet
    cdef Hasher hasher
    cdef list datagrams
    cdef uint8_t[::1] heads
    cdef int interface
    cdef uint64_t last_piece

    cdef uint64_t key(self, Packet fragment) noexcept
    @cython.locals(datagram=Datagram, is_echo=bint)
    cdef int add(self, Packet fragment, uint64_t key, int interface, int64_t now) except -2
    @cython.locals(count=int64_t, index=int64_t)
    cdef int keep_head(self, int slot, Datagram datagram, Packet fragment) except -1
    @cython.locals(datagram=Datagram)
    cdef int take(self, int slot) except -1
