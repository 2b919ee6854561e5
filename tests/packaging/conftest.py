"""To save time, WHEELS can name a folder from `make wheels`, and CONTAINER_ROOT a bootstrapped Debian."""

import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from tests.rig.container import Container, bootstrap
from tests.rig.fixtures import CLIENT, LINK, NETWORK, client  # noqa: F401
from tests.rig.sensor import ROOT


@pytest.fixture(scope="package")
def debian(need, tmp_path_factory):
    """Call it for the folder of a minimal Debian, which is made while the package is built."""
    need("debootstrap", "systemd-nspawn", "nsenter", "pgrep", root=True)
    if root := os.environ.get("CONTAINER_ROOT"):
        yield lambda: root
        return
    with ThreadPoolExecutor() as pool:
        yield pool.submit(bootstrap, tmp_path_factory.mktemp("debian") / "root").result


@pytest.fixture(scope="package")
def built(need, tmp_path_factory):
    """A folder with the wheels, the package, and the same package under a later version."""
    need("dh", "dpkg-buildpackage", "pkg-config", "cc")
    folder = tmp_path_factory.mktemp("built")
    if wheels := os.environ.get("WHEELS"):
        subprocess.run(["cp", "-R", wheels, folder / "wheels"], check=True)
    else:
        subprocess.run([ROOT / "packaging/build-wheels", folder / "wheels"], check=True)
    subprocess.run([ROOT / "packaging/build-deb", folder], env=os.environ | {"WHEELS": folder / "wheels"}, check=True)
    later = """
        mv flowhawk_*.deb flowhawk.deb
        dpkg-deb --raw-extract flowhawk.deb later
        sed -i 's/^Version: .*/&+1/' later/DEBIAN/control
        dpkg-deb -Znone --build later later.deb
        rm -r later
    """
    subprocess.run(["sh", "-ec", later], cwd=folder, check=True)
    return folder


@pytest.fixture
def machine(debian, built, client, tmp_path):  # noqa: F811
    """A freshly booted server, with the client on its default route."""
    subprocess.run(["cp", "-a", debian(), tmp_path / "root"], check=True)
    with closing(Container(tmp_path / "root", {"/srv/built": built, "/srv/source": ROOT})) as container:
        container.wait_for_boot()
        container.host.link(client, LINK, NETWORK)
        container.host.ip(f"route add default via {CLIENT}")
        yield container
    subprocess.run(["rm", "-r", "--one-file-system", tmp_path / "root"], check=True)
