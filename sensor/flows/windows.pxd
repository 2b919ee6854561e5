cimport cython
from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t

from sensor.flows.connection cimport Connection
from sensor.flows.table cimport Cache, IntMap

cdef struct Recent:
    uint64_t host
    int64_t second
    uint32_t serial
    int32_t service, weight

cdef int ICMP, SOURCE, NO_SLOT, TIME_RECORDS, HOST_RECORDS, FIELD_BITS, ICMP_PORT
cdef int64_t SECOND, ONE_DISTINCT, FIELD_MASK

@cython.final
cdef class TimeWindow:
    cdef Recent[::1] ring
    cdef IntMap counts
    cdef int oldest, size

    cdef int enter(self, Connection connection) except -1
    cdef int count(self, uint64_t host, int service, int64_t weight, int change) except -1
    @cython.locals(serial=uint32_t)
    cdef int amend(self, Connection connection, int64_t shift) except -1

@cython.final
cdef class HostWindow:
    cdef uint32_t[255] serials
    cdef int32_t[255] services, ports, weights
    cdef int next, size
    cdef int64_t total

    cdef void clear(self) noexcept
    @cython.locals(is_full=bint, is_same=bint, is_last=bint, is_first=bint)
    cdef void enter(self, Connection connection) noexcept
    @cython.locals(census=int32_t)
    cdef inline int32_t census(self, int32_t service) noexcept
    @cython.locals(count=int32_t)
    cdef inline int32_t count_port(self, int32_t port) noexcept
    @cython.locals(serial=uint32_t)
    cdef int amend(self, Connection connection, int64_t shift) except -1

@cython.final
cdef class Windows:
    cdef TimeWindow recent
    cdef readonly Cache hosts
    cdef list by_host

    @cython.locals(window=HostWindow)
    cdef int enter(self, Connection connection, int64_t now) except -1
    @cython.locals(window=HostWindow)
    cdef void amend(self, Connection connection)

cdef int64_t weight_of(int error) noexcept
cdef uint64_t server_of(Connection connection) noexcept
