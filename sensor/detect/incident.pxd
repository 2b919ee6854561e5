cimport cython
from libc.stdint cimport int64_t, uint8_t, uint64_t

from sensor.flows.rows cimport Facts, Features

cdef int REGISTERS, MAX_RANK, UNUSED, PACKETS_PER_EVIDENCE
cdef int64_t SECOND
cdef double EVIDENCE_FADE

@cython.final
cdef class Distinct:
    cdef uint8_t[512] ranks
    cdef uint64_t only
    cdef bint has_several

    cdef void restart(self, uint64_t fingerprint) noexcept
    cdef int add(self, uint64_t fingerprint) except -1
    @cython.locals(at=int, shift=int, rank=int, before=int)
    cdef int mark(self, uint64_t fingerprint) except -1

@cython.final
cdef class Incident:
    cdef readonly int kind
    cdef readonly bint by_target
    cdef readonly int64_t first, last, flows, decided_at
    cdef int64_t resumed_at
    cdef public str id
    cdef int64_t time, next_update, update_interval
    cdef double evidence, votes, lead
    cdef uint64_t leader
    cdef readonly Distinct peers, ports
    cdef float score
    cdef readonly Features features
    cdef readonly Facts facts

    cdef int begin(self, int kind, bint by_target, Facts facts, uint64_t peer, uint64_t port) except -1
    cdef int add(self, Features features, Facts facts, float score, uint64_t peer, uint64_t port) except -1
    cdef void vote(self, uint64_t peer, double weight) noexcept

cdef double weight_of(Features features, Facts facts) noexcept
