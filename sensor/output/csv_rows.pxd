cimport cython
from libc.stdint cimport int64_t, uint8_t, uint64_t

from sensor.flows.rows cimport Facts, Rows

cdef int64_t SECOND
cdef int SRC_BYTES, DST_BYTES, FROM_SERVER, COMMA, NEWLINE, POINT, ZERO

@cython.final
cdef class CsvWriter:
    cdef object stream
    cdef list levels
    cdef uint8_t[::1] text
    cdef Py_ssize_t size

    @cython.locals(words=list, flipped=bint, column=int)
    cpdef int write(self, Rows rows) except -1
    cdef int ends(self, Facts facts, bint flipped) except -1
    @cython.locals(shift=int)
    cdef int end(self, uint64_t high, uint64_t low, int port) except -1
    @cython.locals(hundredths=int64_t)
    cdef inline int number(self, double value) except -1
    @cython.locals(digits=int, index=int)
    cdef int integer(self, int64_t value, int width) except -1
    @cython.locals(byte=uint8_t)
    cdef inline int word(self, bytes word) except -1
    cdef inline int put(self, uint8_t byte) except -1
