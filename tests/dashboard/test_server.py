import socket
from base64 import b64encode
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener

import pytest
from click.testing import CliRunner

from sensor.cli import main
from sensor.dashboard.server import Server
from sensor.dashboard.settings import DashboardSettings
from tests.dashboard.serving import free_address, serving


def refusal(*arguments):
    result = CliRunner().invoke(main, ["dashboard", "--config", "/dev/null", *arguments], catch_exceptions=False)
    assert result.exit_code == 1
    assert result.stderr.count("\n") == 1
    return result.stderr


@pytest.mark.parametrize("address", ["0.0.0.0:10947", "[::]:10947", "192.0.2.10:10947", "0:10947"])
def test_it_refuses_any_address_but_loopback_without_a_password(address, monkeypatch):
    monkeypatch.setattr(socket, "create_server", lambda *_, **__: pytest.fail("it listens"))
    assert "needs a password" in refusal("--address", address)


@pytest.mark.parametrize(
    ("content", "cause"), [(b"", "8 to"), (b"short\nsecond line", "8 to"), (b"\xff" * 9, "UTF-8"), (None, "No such")]
)
def test_a_bad_password_file_is_named(tmp_path, content, cause):
    path = tmp_path / "password"
    if content is not None:
        path.write_bytes(content)
    message = refusal("--address", free_address(), "--password-file", str(path))
    assert str(path) in message
    assert cause in message


def test_a_malformed_or_busy_address_gets_one_line():
    assert "not like host:port" in refusal("--address", "10947")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "already in use" in refusal("--address", f"127.0.0.1:{taken.getsockname()[1]}")


def test_the_demo_takes_another_port_if_its_own_is_busy():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        address = f"127.0.0.1:{taken.getsockname()[1]}"
        with Server(DashboardSettings(address), any_port_will_do=True) as server:
            assert server.url.startswith("http://127.0.0.1:")
            assert address not in server.url


def test_it_serves_by_its_configuration_and_stops_cleanly(tmp_path):
    (tmp_path / "password").write_bytes(b"\xef\xbb\xbfopen sesame\r\n")
    config = tmp_path / "flowhawk.yaml"
    config.write_text(f"history: {{path: h.db}}\ndashboard: {{address: '{free_address()}', password_file: password}}")
    opener = build_opener(ProxyHandler({}))
    with serving("dashboard", "--config", config) as (process, url):
        with pytest.raises(HTTPError, match="401"):
            opener.open(url)
        with opener.open(Request(url, headers={"Authorization": b"Basic " + b64encode(b":open sesame")})) as answer:
            assert f"Nothing is in {tmp_path}/h.db yet" in answer.read().decode()
        process.terminate()
        assert process.wait(60) == 0
        assert process.stdout.read() == ""
