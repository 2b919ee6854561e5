"""The namespaces around a worker: no route out, accounts of its own, and no process that outlives it."""

import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

from export.lab import kernel
from export.lab.errors import LabError
from export.lab.programs import search_path

FOLDER = Path("/run/lab")
USER = "deploy"
USER_ID = 4200
PASSWORD = "lab-only-password"
# MD5-crypt, because hundreds of guesses against a modern hash would cost more than the rest of a scenario.
PASSWORD_HASH = "$1$flowhawk$nCnSz3RbrpF4yRHMwwcuV/"
SYSTEM_USERS = {"nobody": 65534, "sshd": 4201, "ftp": 4202, "tcpdump": 4203}


def launch(module: str, argument: str) -> subprocess.Popen[str]:
    """Runs a module as process 1 of new namespaces. They all end with it, or with the thread that calls this."""
    command = ["setpriv", "--pdeathsig", "KILL"]
    command += ["unshare", "--net", "--ipc", "--pid", "--fork", "--kill-child", "--mount-proc"]
    # A bare environment, so that no proxy setting or SSH agent of the user's reaches the clients.
    environment = {"PATH": search_path(), "PYTHONPATH": str(Path(__file__).parents[2]), "HOME": str(FOLDER)}
    return subprocess.Popen(
        [*command, sys.executable, "-P", "-m", module, argument],
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def failure(errors: str) -> LabError:
    """The error of a launched module, from its standard error."""
    return LabError(errors.strip().rpartition("\n")[2] or "the worker was killed")


def seal() -> None:
    """Called first by a launched module: hides the machine's accounts, logs and sockets behind private mounts."""
    if os.getpid() != 1 or len(Path("/proc/net/route").read_text().splitlines()) > 1:
        raise LabError("a lab worker runs only in the sandbox that `flowhawk-train lab` makes")
    _leave_a_reaper()
    kernel.unshare(kernel.CLONE_NEWNS)
    _mount("--make-rprivate", "/")
    for folder in ("/run", "/var/log", "/etc/pam.d"):
        _mount("-t", "tmpfs", "-o", "mode=755", "lab", folder)
    os.umask(0o022)
    for home in (FOLDER, FOLDER / USER, Path("/run/sshd")):
        home.mkdir()
    os.chown(FOLDER / USER, USER_ID, USER_ID)
    os.chdir(FOLDER)
    tempfile.tempdir = str(FOLDER)
    _replace_accounts()
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most_files, 16384), most_files))


def new_folder(kind: str) -> Path:
    """Readable by every account, since servers give up root."""
    folder = Path(tempfile.mkdtemp(prefix=f"{kind}-"))
    folder.chmod(0o755)
    return folder


def _leave_a_reaper() -> None:
    """Returns in a child. Process 1 stays to collect the orphans of sshd and vsftpd, and exits as the child does."""
    worker = os.fork()
    while worker:
        ended, status = os.wait()
        if ended == worker:
            os._exit(status != 0)


def _replace_accounts() -> None:
    users = {"root": 0, USER: USER_ID, **SYSTEM_USERS}
    tables = {
        "passwd": [f"{name}:x:{number}:{number}::{FOLDER / name}:/bin/sh" for name, number in users.items()],
        "group": [f"{name}:x:{number}:" for name, number in {**users, "nogroup": 65534}.items()],
        "shadow": [f"{name}:{PASSWORD_HASH if name == USER else '*'}:19000::::::" for name in users],
    }
    for table, lines in tables.items():
        (FOLDER / table).write_text("\n".join(lines) + "\n")
        _mount("--bind", str(FOLDER / table), f"/etc/{table}")


def _mount(*arguments: str) -> None:
    subprocess.run(["mount", "--no-mtab", *arguments], check=True)
