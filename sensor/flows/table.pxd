cimport cython
from libc.stdint cimport int32_t, int64_t, uint64_t

from sensor.flows.hashing cimport IntMap

cdef struct Link:
    uint64_t key
    int64_t due
    int32_t before, after, queue, findable

cdef int NO_SLOT, SEEN_ONCE, SEEN_AGAIN
cdef int64_t NEVER

@cython.final
cdef class Table:
    cdef readonly int capacity, size
    cdef public int64_t evictions
    cdef IntMap index
    cdef Link[::1] links
    cdef int32_t[::1] lengths
    cdef int queues, unused, free

    cpdef bint is_full(self) noexcept
    cpdef int find(self, uint64_t key) except -2
    cpdef int claim(self, uint64_t key, int queue, int64_t due) except -1
    cpdef int move(self, int slot, int queue, int64_t due) except -1
    cpdef int hide(self, int slot) except -1
    cpdef int release(self, int slot) except -1
    cpdef int first(self, int queue) except -2
    cpdef int queue_of(self, int slot) except -1
    cpdef int length(self, int queue) except -1
    cpdef int64_t due(self, int slot) except? -1
    @cython.locals(soonest=int, due=int64_t)
    cpdef int soonest(self) except -2
    cdef inline int append(self, int slot, int queue, int64_t due) except -1
    cdef inline int unlink(self, int slot) except -1

@cython.final
cdef class Cache:
    cdef readonly Table table
    cdef readonly bint is_new
    cdef int64_t lifetime

    cpdef int use(self, uint64_t key, int64_t now, bint again) except -1
    cpdef int expire(self, int64_t now) except -1
