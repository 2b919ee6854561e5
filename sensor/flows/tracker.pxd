cimport cython
from libc.stdint cimport int64_t, uint64_t

from sensor.capture.block cimport Block
from sensor.flows.connection cimport Connection
from sensor.flows.connections cimport Connections
from sensor.flows.fragments cimport Fragments
from sensor.flows.hashing cimport Hasher
from sensor.flows.logins cimport Logins
from sensor.flows.openings cimport Openings
from sensor.flows.packet cimport Packet

cdef int DECODED, FRAGMENT, NO_SLOT, TCP, UDP, ICMP, SOURCE, REQUEST, ANSWER, UNREACHABLE, UNRELATED
cdef int REFUSED, UNUSED, REPLY
cdef int64_t SECOND, NEVER, MAX_DISORDER, MAX_LEAP

@cython.final
cdef class Tracker:
    cdef Hasher hasher
    cdef Connections connections
    cdef Fragments fragments
    cdef Openings openings
    cdef Logins logins
    cdef Packet packet, quote
    cdef int64_t[::1] verdicts
    cdef int64_t fragments_due, former_skew

    cpdef int feed(self, Block block) except -1
    cpdef int advance(self, int64_t time) except -1
    cdef bint is_former_clock(self, int64_t time) noexcept
    cdef int run_until(self, int64_t now) except -1
    cdef int add_fragment(self, int interface) except -1
    cdef int take_datagram(self, int slot) except -1
    cdef inline int identify(self, Packet packet) except -1
    @cython.locals(connection=Connection, side=int)
    cdef int track(self, Packet packet, int interface) except -1
    cdef int open(self, Packet packet, int interface) except -1
    cdef bint answers_something(self, Packet message) except -1
    @cython.locals(is_query=uint64_t)
    cdef inline uint64_t key(self, Packet packet, uint64_t source, uint64_t target) noexcept
