"""The programs that the lab runs, and the Debian packages that hold them."""

import os
import shutil
from collections.abc import Iterable
from pathlib import Path

from export.lab.errors import LabError

PACKAGES = {
    "curl": "curl",
    "dnsperf": "dnsperf",
    "ethtool": "ethtool",
    "fping": "fping",
    "gtlsclient": "ngtcp2-client",
    "gtlsserver": "ngtcp2-server",
    "hping3": "hping3",
    "hydra": "hydra",
    "initdb": "postgresql",
    "ip": "iproute2",
    "masscan": "masscan",
    "mount": "mount",
    "nft": "nftables",
    "nginx": "nginx-light",
    "nmap": "nmap",
    "openssl": "openssl",
    "pgbench": "postgresql",
    "ping": "iputils-ping",
    "postgres": "postgresql",
    "redis-server": "redis-server",
    "rsync": "rsync",
    "setpriv": "util-linux",
    "slowhttptest": "slowhttptest",
    "ssh": "openssh-client",
    "ssh-keygen": "openssh-client",
    "sshd": "openssh-server",
    "tcpdump": "tcpdump",
    "traceroute": "traceroute",
    "unbound": "unbound",
    "unshare": "util-linux",
    "vsftpd": "vsftpd",
}


def search_path() -> str:
    """PATH, with the places where Debian keeps servers."""
    postgresql = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    return os.pathsep.join([*map(str, postgresql), os.environ.get("PATH", os.defpath), "/usr/sbin", "/sbin"])


def check_machine(programs: Iterable[str] = PACKAGES) -> None:
    """Raises one error that names all that is lacking."""
    problems = []
    if os.geteuid() != 0:
        problems.append("the lab needs root, to make network namespaces")
    path = search_path()
    if missing := [program for program in programs if not shutil.which(program, path=path)]:
        packages = " ".join(sorted({PACKAGES[program] for program in missing}))
        problems.append(f"cannot find {', '.join(missing)}: run `apt-get install {packages}`")
    if problems:
        raise LabError("; ".join(problems))
