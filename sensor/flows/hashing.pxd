cimport cython
from libc.stdint cimport uint64_t

cdef uint64_t GOLDEN, MIXER

@cython.final
cdef class Hasher:
    cdef uint64_t first_key, second_key, third_key

    cpdef uint64_t address(self, uint64_t high, uint64_t low) noexcept
    cpdef uint64_t join(self, uint64_t first, uint64_t second) noexcept

cdef uint64_t mix(uint64_t value) noexcept
