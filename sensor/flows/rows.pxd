cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t, uint64_t

from sensor.flows.behaviour cimport Behaviour
from sensor.flows.connection cimport Connection

# In the catalogue's order.
cdef struct Features:
    float duration, protocol_type, service, flag, src_bytes, dst_bytes, land, wrong_fragment, urgent
    float count, srv_count, serror_rate, srv_serror_rate, rerror_rate, srv_rerror_rate
    float same_srv_rate, diff_srv_rate, srv_diff_host_rate
    float dst_host_count, dst_host_srv_count, dst_host_same_srv_rate, dst_host_diff_srv_rate
    float dst_host_same_src_port_rate, dst_host_srv_diff_host_rate
    float dst_host_serror_rate, dst_host_srv_serror_rate, dst_host_rerror_rate, dst_host_srv_rerror_rate
    float opening, outcome, overdue, to_group, from_server, packet_bytes, unanswered_packets, trickles
    float ports_tried, ports_unused, ports_dead, hosts_tried, hosts_unused, hosts_dead, hosts_adjacent
    float visits, served_rate, failed_logins, failed_login_rate, open_connections, stalled_connections, source_waste
    float target_connections, target_waste, target_waste_bytes, target_sources, target_dead, target_stalled

cdef struct Facts:
    int64_t time, skew, start, last, serial
    uint64_t source_high, source_low, target_high, target_low
    int64_t source_packets, target_packets, source_bytes, target_bytes
    int32_t slot, failed_logins
    uint16_t source_port, target_port, interface
    uint8_t ip_protocol, protocol

cdef int SOURCE, TARGET, S0, S1, UNANSWERED, FIELD_BITS, SYN_ERROR, RESET_ERROR, SIZE, DISTINCT
cdef int64_t SECOND

@cython.final
cdef class Rows:
    cdef readonly object features, facts
    cdef readonly Py_ssize_t size
    cdef Features[::1] rows, latest
    cdef float[:, ::1] values
    cdef Facts[::1] about
    cdef const uint8_t[::1] service_codes

    cdef bint is_full(self) noexcept
    cpdef void clear(self) noexcept
    cdef int add(self, Connection connection, int slot, Behaviour behaviour, int64_t now, int64_t skew) except -1
    cdef int remember(self, Connection connection, int slot, Behaviour behaviour, int64_t now) except -1
    cdef int add_final(self, Connection connection, int slot, int64_t now, int64_t skew) except -1
    cdef inline int append(self, Connection connection, int slot, int64_t now, int64_t skew) except -1
    cdef inline int fill_own(self, Features *row, Connection connection) except -1

cdef void fill_windows(Features *row, Connection connection) noexcept
cdef void fill_behaviour(Features *row, Connection connection, Behaviour behaviour, int64_t now) noexcept
cdef int field(int64_t census, int index) noexcept
cdef float share(int part, int whole) noexcept
cdef float variety(int64_t census) noexcept
cdef float error_rate(int64_t census, int error) noexcept
