cimport cython
from libc.stdint cimport int64_t, uint64_t

from sensor.flows.behaviour cimport Behaviour
from sensor.flows.connection cimport Connection
from sensor.flows.rows cimport Rows
from sensor.flows.table cimport Table
from sensor.flows.windows cimport Windows

cdef int FEW_HOSTS, MANY_HOSTS, UNANSWERED, TCP, UNUSED, WASTE_BATCH, HELD, CLOSED, QUIET, OPEN, LAST_OPEN, FIRST_REVIEW_PACKETS, MAX_REVIEW_STRIDE
cdef int64_t SECOND, TCP_TIMEOUT, TIMEOUT, LINGER, HOLD

@cython.final
cdef class Connections:
    cdef readonly Table table
    cdef readonly Windows windows
    cdef readonly Behaviour behaviour
    cdef readonly int64_t opened
    cdef Rows rows
    cdef object on_rows
    cdef list records
    cdef bint final_only
    cdef int64_t now, skew, next_due
    cdef const int64_t[::1] delays

    cdef Connection get(self, int slot)
    cdef int open(self, uint64_t key) except -1
    @cython.locals(has_stalled=bint)
    cdef void follow(self, Connection connection, int slot)
    cdef int retire(self, Connection connection, int slot) except -1
    cdef bint has_timed_out(self, Connection connection) noexcept
    cdef int run_timers(self, int64_t until) except -1
    cdef int admit(self, Connection connection, int slot) except -1
    cdef int review(self, Connection connection, int slot) except -1
    cdef int evict(self) except -1
    @cython.locals(has_news=bint)
    cdef int finish(self, Connection connection, int slot) except -1
    @cython.locals(slot=int)
    cdef int finish_all(self) except -1
    cdef int settle(self, Connection connection) except -1
    cdef int score(self, Connection connection, int slot) except -1
    cdef inline int schedule(self, Connection connection, int slot, int stage) except -1
    cdef int deliver(self) except -1
