"""A minimal Debian with systemd as its first process. It has no compiler, no rsyslog and no route out."""

import os
import platform
import subprocess
from pathlib import Path

from tests.rig.hosts import Host
from tests.rig.waiting import wait_for

PACKAGES = "systemd,systemd-sysv,dbus,python3,libpcap0.8,make"
PATH = "/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
#: With a /run and a cgroup of its own, it leaves nothing on a host that runs no systemd.
BOOT = """
for group in $GROUPS_TO_JOIN; do echo $$ > "$group/cgroup.procs"; done
mount -t tmpfs tmpfs /run
exec systemd-nspawn --boot --private-network --register=no --keep-unit --link-journal=no --resolv-conf=off \
    --console=passive "$@"
"""


def bootstrap(root):
    """The host's own release, so that a package built on the host fits."""
    release = platform.freedesktop_os_release()["VERSION_CODENAME"]
    root.mkdir()
    root.chmod(0o755)  # whatever the umask, since it becomes /
    subprocess.run(["debootstrap", "--variant=minbase", f"--include={PACKAGES}", release, root], check=True)
    return root


class Container:
    def __init__(self, root, mounts):
        """`mounts` maps folders inside to the host's, which are read-only."""
        self.root, name = root, f"flowhawk-test-{os.getpid()}"
        top = Path("/sys/fs/cgroup")
        parents = [top] if (top / "cgroup.controllers").exists() else [top / "systemd", top / "unified"]
        self._groups = [parent / name for parent in parents if parent.exists()]
        for group in self._groups:
            group.mkdir()
        flags = [f"--directory={root}", f"--machine={name}"]
        flags += [f"--bind-ro={outside}:{inside}" for inside, outside in mounts.items()]
        self._nspawn = subprocess.Popen(
            ["unshare", "--mount", "sh", "-c", BOOT, "sh", *flags],
            env=os.environ | {"GROUPS_TO_JOIN": " ".join(map(str, self._groups))},
            stdin=subprocess.DEVNULL,
        )
        self.host = None

    def wait_for_boot(self):
        self._init = wait_for(self._find_init)
        wait_for(lambda: self.run("systemctl is-system-running", check=False).stdout.strip() in ("running", "degraded"))
        self.host = Host(f"/proc/{self._init}/ns/net")

    def run(self, script, check=True):
        command = ["nsenter", "--target", self._init, "--all", "env", "-i", f"PATH={PATH}", "sh", "-ec", script]
        result = subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL, timeout=600)
        assert result.returncode == 0 or not check, f"{script}\n{result.stdout}{result.stderr}{self.journal()}"
        return result

    def journal(self):
        return self.run("journalctl --unit='flowhawk*' --lines=40", check=False).stdout

    def show(self, unit, name):
        return self.run(f"systemctl show --value --property={name} {unit}").stdout.strip()

    def close(self):
        if self.host:
            self.host.close()
        self._nspawn.terminate()  # it asks systemd for an orderly shutdown
        self._nspawn.wait(120)
        for group in self._groups:
            for folder, _, _ in os.walk(group, topdown=False):
                Path(folder).rmdir()

    def _find_init(self):
        assert self._nspawn.poll() is None, "systemd-nspawn failed"
        return subprocess.getoutput(f"pgrep --parent {self._nspawn.pid} --exact systemd")
