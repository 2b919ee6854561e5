"""Import these into a conftest.py. The server is watched; the client is at the other end of its default route."""

import json
import shutil
from contextlib import closing

import pytest

from sensor.config import Config
from tests.rig.hosts import Host
from tests.rig.prometheus import Prometheus
from tests.rig.rsyslog import Rsyslog, make_keys
from tests.rig.sensor import ROOT, Sensor

__all__ = ["client", "keys", "launch", "own_model", "prometheus", "rsyslog", "server", "start_sensor"]

LINK, NETWORK = "wire0", "192.0.2"
SERVER, CLIENT = f"{NETWORK}.10", f"{NETWORK}.7"


@pytest.fixture
def client(need):
    need("ip", "ss", "sysctl", "nmap", root=True)
    with closing(Host()) as host:
        yield host


@pytest.fixture
def server(client):
    with closing(Host()) as host:
        host.link(client, LINK, NETWORK)
        host.ip(f"route add default via {CLIENT}")
        yield host


@pytest.fixture
def launch(server, tmp_path):
    """Starts a sensor on the server. Keywords are settings, apart from those that `options` holds."""
    return lambda *flags, options=None, **settings: Sensor(
        server, tmp_path, *flags, settings=settings, **(options or {})
    )


@pytest.fixture
def start_sensor(launch):
    """Like `launch`, and waits until the sensor is at work."""

    def start(*flags, **settings):
        sensor = launch(*flags, **settings)
        sensor.wait_for(sensor.scrape)
        return sensor

    return start


@pytest.fixture(scope="session")
def keys(need, tmp_path_factory):
    need("openssl")
    folder = tmp_path_factory.mktemp("keys")
    make_keys(folder, [CLIENT])
    return folder


@pytest.fixture
def rsyslog(need, client, server, keys, tmp_path_factory):
    """It runs on the client, so its traffic crosses the watched link."""
    need("rsyslogd")
    return Rsyslog(client, CLIENT, tmp_path_factory.mktemp("rsyslog"), keys)


@pytest.fixture
def prometheus(need, server, tmp_path):
    need("prometheus")
    return Prometheus(server, tmp_path)


@pytest.fixture
def own_model(tmp_path):
    """The folder of a copy of the default model, named `own`."""
    folder = shutil.copytree(ROOT / "sensor/models" / Config().model, tmp_path / "own")
    description = folder / "model.json"
    description.write_text(json.dumps(json.loads(description.read_text()) | {"name": "own"}))
    return folder
