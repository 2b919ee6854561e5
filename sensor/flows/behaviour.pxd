cimport cython
from libc.stdint cimport int64_t, uint64_t

from sensor.flows.connection cimport Connection
from sensor.flows.hashing cimport Hasher
from sensor.flows.table cimport Cache

cdef int HTTP, TCP, ICMP, SYN_ACK, HALF_OPEN, UNUSED, SERVED, REPLY, NO_SLOT, TICK_BITS, BEAT_BITS, WASTE_BATCH
cdef int64_t SECOND, STILL_SENDING
cdef const float[::1] FAST_FADE, SLOW_FADE

@cython.final
cdef class Tally:
    cdef int64_t time
    cdef uint64_t network
    cdef float attempts, served, tried, unused, dead, adjacent, failed_logins, accepted_logins
    cdef float connections, waste, waste_bytes, sources
    cdef int open, stalled

    cdef void clear(self, int64_t now) noexcept
    @cython.locals(fade=float)
    cdef inline int age(self, int64_t now) except -1
    cdef inline void add_distinct(self, float tried, float unused, float dead) noexcept

@cython.final
cdef class Tallies:
    cdef readonly Cache cache
    cdef list tallies

    @cython.locals(tally=Tally)
    cdef inline Tally get(self, uint64_t key, int64_t now, bint again)

@cython.final
cdef class Behaviour:
    cdef Hasher hasher
    cdef readonly Tallies pairs, sweeps, visits, targets
    cdef Tally pair, sweep, visit, target, blank
    cdef int64_t swept

    cdef void enter(self, Connection connection, int64_t now)
    cdef int expect(self, Connection connection) except -1
    cdef void update(self, Connection connection, int64_t now)
    cdef int expire(self, int64_t now) except -1
    cdef int select(self, Connection connection, int64_t now, bint again) except -1
    cdef inline uint64_t visit_key(self, uint64_t source, uint64_t target, int service) noexcept
    @cython.locals(visit=Tally)
    cdef bint is_mutual(self, Connection connection, int64_t now) except -1
    @cython.locals(tried=float, unused=float, dead=float)
    cdef void count_distinct(self, Connection connection) noexcept
    @cython.locals(network=uint64_t)
    cdef void count_neighbour(self, Connection connection) noexcept
    cdef int count_late_answer(self, Connection connection, int64_t now) except -1
    cdef void count_waste(self, Connection connection) noexcept
    @cython.locals(is_open=int, is_stalled=int)
    cdef void count_session(self, Connection connection, int64_t now) noexcept

cdef float fast_fade(int64_t then, int64_t now) except -1
cdef float slow_fade(int64_t then, int64_t now) except -1
