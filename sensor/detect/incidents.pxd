cimport cython
from libc.stdint cimport int8_t, int64_t, uint64_t

from sensor.detect.incident cimport Incident
from sensor.flows.hashing cimport Hasher
from sensor.flows.rows cimport Facts, Features, Rows
from sensor.flows.table cimport Table

cdef int NO_SLOT, HARMLESS, DOS, ATTACK, TCP, UDP, NEW, WEAK, GATHERING, ACTIVE
cdef int SIDE_EFFECT_FLOWS
cdef int64_t NEVER, SECOND, QUIET, GATHER, FIRST_UPDATE, MAX_UPDATE_INTERVAL

@cython.final
cdef class Incidents:
    cdef readonly Table table
    cdef public double needed_evidence
    cdef readonly int64_t next_due
    cdef Hasher hasher, public_hasher
    cdef list records
    cdef object on_report
    cdef int64_t[::1] counted

    cpdef int add_rows(self, Rows rows, const float[::1] scores, const int8_t[::1] classes) except -1
    cdef int add(self, Features features, Facts facts, float score, int kind) except -1
    cdef int open(self, uint64_t key, int64_t now) except -1
    cdef int progress(self, Incident incident, int slot, Features features, Facts facts) except -1
    cpdef int advance(self, int64_t now) except -1
    cdef int announce(self, int slot, int64_t now) except -1
    @cython.locals(kind=int, has_same_ends=bint)
    cdef bint is_side_effect(self, Incident incident) except -1
    cdef int close(self, int slot, int64_t now) except -1
    cdef uint64_t key(self, Facts facts, int kind, bint by_target) noexcept
    cdef inline Incident get(self, int slot)
    cdef inline int schedule(self, int slot, int queue, int64_t due) except -1
