cimport cython
from libc.stdint cimport int64_t, uint8_t

from sensor.flows.connection cimport Connection
from sensor.flows.packet cimport Packet

cdef int HTTP, TLS, UNKNOWN, WATCHING, SSH_GREETED, SSH_KEYED, SSH_ASKED, SSH_AUTHENTICATING, DONE
cdef int NOTHING, PASSWORD, FORM, MAX_TOOL_REQUEST_BYTES, MAX_SSH_REPLIES, MAX_SSH_FAILURES, MAX_SSH_REFUSAL_BYTES, SSH_NEW_KEYS, ANY_BYTE

@cython.final
cdef class Prefixes:
    cdef const uint8_t[:, ::1] table

    cdef bint match(self, Packet packet, Py_ssize_t skip) except -1

@cython.final
cdef class Logins:
    cdef Prefixes refusals, challenges, forbidden, acceptances, ssh_greeting, credentials, forms
    cdef Prefixes requests, bodiless_requests, tls_hello, blank_line
    cdef uint8_t[::1] challenging_ports

    cdef int observe(self, Connection connection, Packet packet, bint from_client, bint answers) except -1
    cdef int read_first_request(self, Connection connection, Packet packet, bint continues) except -1
    cdef int read_reply(self, Connection connection, Packet packet) except -1
    cdef int read_offer(self, Packet packet) except -1
    cdef int follow_ssh(self, Connection connection, Packet packet, bint from_client, bint answers) except -1
    cdef void weigh_ssh_reply(self, Connection connection, int64_t size) noexcept
