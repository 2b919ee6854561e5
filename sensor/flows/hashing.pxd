cimport cython
from libc.stdint cimport int64_t, uint64_t

cdef extern from *:
    void prefetch "__builtin_prefetch"(const void *address) noexcept

cdef uint64_t GOLDEN, MIXER

@cython.final
cdef class Hasher:
    cdef uint64_t first_key, second_key, third_key

    cpdef uint64_t address(self, uint64_t high, uint64_t low) noexcept
    cpdef uint64_t join(self, uint64_t first, uint64_t second) noexcept

@cython.final
cdef class IntMap:
    cdef uint64_t[::1] cells
    cdef uint64_t multiplier
    cdef Py_ssize_t mask, size
    cdef int shift

    cdef int resize(self, int bits) except -1
    cdef int expect(self, uint64_t key) except -1
    cpdef int64_t get(self, uint64_t key) except -1
    @cython.locals(before=int64_t, value=int64_t)
    cpdef int64_t add(self, uint64_t key, int64_t amount) except -1
    cdef inline Py_ssize_t home(self, uint64_t key) noexcept
    cdef inline Py_ssize_t locate(self, uint64_t key) except -1
    cdef int close_gap(self, Py_ssize_t gap) except -1

cdef uint64_t mix(uint64_t value) noexcept
