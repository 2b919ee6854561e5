cimport cython
from libc.stdint cimport int64_t

from sensor.capture.block cimport Block

cdef int64_t SECOND
cdef int LINK_ETHERNET, LINK_RAW, ARPHRD_ETHER, ARPHRD_LOOPBACK
cdef int BLOCK_STATUS, BLOCK_PACKETS, BLOCK_FIRST, NEXT, TIME, CAPTURED, LENGTH, MAC_HEADER, NETWORK_HEADER, HARDWARE_TYPE

@cython.final
cdef class Ring:
    cdef object memory
    cdef Block block
    cdef Py_ssize_t at
    cdef int interface

    @cython.locals(at=Py_ssize_t, link=int, start=int64_t)
    cpdef Block take(self)
    cdef int64_t time(self, Py_ssize_t at) except -1
