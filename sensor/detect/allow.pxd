cimport cython
from libc.stdint cimport int8_t, int32_t, int64_t, uint64_t

from sensor.flows.hashing cimport Hasher
from sensor.flows.rows cimport Facts, Rows
from sensor.flows.table cimport IntMap

cdef struct Shape:
    uint64_t source_high, source_low, target_high, target_low
    int64_t by_port

cdef struct Entry:
    int64_t expiry
    int32_t rule, classes, first_port, last_port, next

cdef int HARMLESS, TCP, UDP, NO_PORT, NO_RULE

@cython.final
cdef class AllowList:
    cdef Hasher hasher
    cdef IntMap chains
    cdef Shape[::1] shapes
    cdef Entry[::1] entries
    cdef readonly object hits
    cdef int64_t[::1] hit_counts

    cpdef uint64_t key(
        self, int shape, uint64_t source_high, uint64_t source_low, uint64_t target_high, uint64_t target_low, int port
    ) except? 0
    cpdef int clear_allowed(self, Rows rows, int8_t[::1] classes) except -1
    @cython.locals(port=int)
    cdef int match(self, Facts facts, int kind) except -2
