"""KDD's service names, and which ports suggest a server."""

import numpy as np
from numpy.typing import NDArray

from sensor.flows.terms import ICMP, PROTOCOLS, TCP, UDP

FTP_DATA_PORT = 20
PORTS = 1 << 16

# fmt: off
TCP_NAMES = {
    7: "echo", 9: "discard", 11: "systat", 13: "daytime", 15: "netstat", 20: "ftp_data", 21: "ftp", 22: "ssh",
    23: "telnet", 25: "smtp", 37: "time", 42: "name", 43: "whois", 53: "domain", 57: "mtp", 70: "gopher",
    71: "remote_job", 77: "rje", 79: "finger", 80: "http", 84: "ctf", 87: "link", 95: "supdup", 101: "hostnames",
    102: "iso_tsap", 105: "csnet_ns", 109: "pop_2", 110: "pop_3", 111: "sunrpc", 113: "auth", 117: "uucp_path",
    119: "nntp", 137: "netbios_ns", 138: "netbios_dgm", 139: "netbios_ssn", 143: "imap4", 150: "sql_net",
    175: "vmnet", 179: "bgp", 210: "Z39_50", 389: "ldap", 433: "nnsp", 443: "http_443", 512: "exec", 513: "login",
    514: "shell", 515: "printer", 520: "efs", 530: "courier", 540: "uucp", 543: "klogin", 544: "kshell",
    2784: "http_2784", 5190: "aol", 6000: "X11", 6667: "IRC", 8001: "http_8001",
}
UDP_NAMES = {53: "domain_u", 69: "tftp_u", 123: "ntp_u"}
#: Ports that nearly always belong to the server, even when the other end's port is lower.
SERVER_PORTS = (
    21, 22, 23, 25, 53, 67, 80, 88, 110, 111, 123, 143, 161, 389, 443, 445, 465, 500, 587, 636, 853, 993, 995, 1194,
    1433, 1521, 1883, 1900, 2049, 3128, 3306, 3389, 3478, 5060, 5222, 5432, 5672, 5900, 6379, 6443, 8000, 8080, 8443,
    9092, 9200, 11211, 27017,
)
# fmt: on

#: The kinds of ICMP message, which stand in for ports.
ICMP_NAMES = ("oth_i", "eco_i", "ecr_i", "urp_i", "urh_i", "red_i", "tim_i")
OTHER_ICMP, ECHO, ECHO_REPLY, PORT_UNREACHABLE, HOST_UNREACHABLE, REDIRECT, TIME_EXCEEDED = range(len(ICMP_NAMES))

SERVICES = ("other", "private", *TCP_NAMES.values(), *UDP_NAMES.values(), *ICMP_NAMES)

EPHEMERAL, REGISTERED, PRIVILEGED, WELL_KNOWN = range(4)


def service_codes() -> NDArray[np.uint8]:
    """Each service's index in SERVICES, at `protocol * PORTS + port`."""
    codes = np.zeros((len(PROTOCOLS), PORTS), np.uint8)
    codes[[TCP, UDP], :1024] = SERVICES.index("private")
    for protocol, names in ((TCP, TCP_NAMES), (UDP, UDP_NAMES), (ICMP, dict(enumerate(ICMP_NAMES)))):
        codes[protocol, list(names)] = [SERVICES.index(name) for name in names.values()]
    return codes.ravel()


def port_ranks() -> NDArray[np.uint8]:
    """How strongly each port suggests a server."""
    ranks = np.full(PORTS, EPHEMERAL, np.uint8)
    ranks[:32768] = REGISTERED
    ranks[:1024] = PRIVILEGED
    ranks[list(SERVER_PORTS)] = WELL_KNOWN
    return ranks
