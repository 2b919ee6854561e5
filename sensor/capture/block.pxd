cimport cython
from libc.stdint cimport int64_t, uint8_t, uint16_t, uint32_t

cdef struct Frame:
    int64_t time
    uint32_t offset, captured, length
    uint16_t link, interface

cdef int64_t LAST_TIME
cdef uint32_t MAX_WIRE_BYTES

@cython.final
cdef class Block:
    cdef public const uint8_t[::1] data
    cdef public bint big_endian
    cdef Frame[::1] frames
    cdef readonly Py_ssize_t size
    cdef readonly int64_t wire_bytes, last_time

    cpdef void clear(self) noexcept
    cpdef bint is_full(self) noexcept
    cpdef int add(self, int64_t time, Py_ssize_t offset, uint32_t captured, uint32_t length, int link, int interface) except -1
    cdef int64_t u16(self, Py_ssize_t at) except -1
    cdef int64_t u32(self, Py_ssize_t at) except -1
