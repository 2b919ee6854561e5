cimport cython
from cpython.list cimport PyList_GET_ITEM
from cpython.object cimport Py_TYPE
from libc.stdint cimport int32_t, int64_t, uint64_t

cdef extern from *:
    void prefetch "__builtin_prefetch"(const void *address) noexcept

cdef struct Link:
    uint64_t key
    int64_t due
    int32_t before, after, queue, findable

cdef int NO_SLOT, SEEN_ONCE, SEEN_AGAIN, CACHE_LINE_BYTES
cdef int64_t NEVER

@cython.final
cdef class Table:
    cdef readonly int capacity, size
    cdef public int64_t evictions
    cdef uint64_t[::1] cells
    cdef uint64_t multiplier, mask
    cdef Link[::1] links
    cdef int32_t[::1] lengths
    cdef int queues, unused, free, shift

    cpdef bint is_full(self) noexcept
    @cython.locals(slot=int64_t, at=uint64_t)
    cpdef int find(self, uint64_t key) except -2
    cdef int expect(self, uint64_t key) except -1
    cdef int expect_next(self, int slot, list records) except -1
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
    cdef inline uint64_t tag(self, uint64_t key) noexcept
    @cython.locals(at=uint64_t)
    cdef inline int64_t locate(self, uint64_t tag, uint64_t cell) except -1
    @cython.locals(at=uint64_t)
    cdef inline int close_gap(self, uint64_t gap) except -1

@cython.final
cdef class IntMap:
    cdef Table table
    cdef int64_t[::1] values

    @cython.locals(value=int64_t)
    cpdef int64_t get(self, uint64_t key) except -1
    @cython.locals(value=int64_t)
    cpdef int64_t add(self, uint64_t key, int64_t amount) except -1

@cython.final
cdef class Cache:
    cdef readonly Table table
    cdef readonly bint is_new
    cdef int64_t lifetime

    cpdef int use(self, uint64_t key, int64_t now, bint again) except -1
    cdef int expect_eviction(self, list records) except -1
    cpdef int expire(self, int64_t now) except -1
