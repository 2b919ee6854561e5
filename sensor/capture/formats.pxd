cimport cython
from libc.stdint cimport int64_t, uint64_t

from sensor.capture.block cimport Block

cdef int64_t SECOND, MAX_RECORD_BYTES, MAX_SECONDS, SECTION, INTERFACE, OLD_PACKET, SIMPLE_PACKET, ENHANCED_PACKET

@cython.final
cdef class Interface:
    cdef int link
    cdef int64_t snap_length, offset_s
    cdef uint64_t ticks_per_s

    @cython.locals(seconds=int64_t, fraction=int64_t)
    cdef int64_t time(self, uint64_t ticks) noexcept

cdef class Format:
    cdef Block block
    cdef readonly set links
    cdef public Py_ssize_t at

    cpdef int split(self, Py_ssize_t end) except -1
    cdef Py_ssize_t record(self, Py_ssize_t at, Py_ssize_t available) except -1

cdef class Pcap(Format):
    cdef int link
    cdef Py_ssize_t header_bytes
    cdef int64_t ticks_per_microsecond

    cdef Py_ssize_t record(self, Py_ssize_t at, Py_ssize_t available) except -1

cdef class Pcapng(Format):
    cdef list interfaces
    cdef int64_t time

    cdef Py_ssize_t record(self, Py_ssize_t at, Py_ssize_t available) except -1
    @cython.locals(ticks=uint64_t)
    cdef int packet(self, Py_ssize_t at, Py_ssize_t size, int64_t number) except -1
    cdef int simple_packet(self, Py_ssize_t at, Py_ssize_t size) except -1
    cdef Interface interface(self, int64_t number)

cpdef Format recognise(Block block)
