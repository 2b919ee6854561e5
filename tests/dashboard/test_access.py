import pytest

from sensor.dashboard.access import MAX_FAILURES, PERIOD_S, Gate
from sensor.dashboard.app import create_app

PASSWORD = "corrèct horse"


@pytest.fixture
def visitor(tmp_path):
    return lambda gate: create_app(tmp_path / "history.db", gate).test_client()


@pytest.mark.parametrize("host", ["localhost", "LOCALHOST.:80", "127.0.0.1:10947", "[::1]:10947", "ids.example.net"])
def test_our_own_names_are_served(visitor, host):
    assert visitor(Gate(["IDS.example.net"])).get("/", headers={"Host": host}).status_code == 200


@pytest.mark.parametrize(
    "host", ["evil.example", "localhost.evil.example", "127.0.0.1.evil.example", "a@localhost", "192.0.2.10", ""]
)
@pytest.mark.parametrize("page", ["/", "/static/page.css"])
def test_any_other_host_header_is_refused(visitor, host, page):
    answer = visitor(Gate()).get(page, environ_overrides={"HTTP_HOST": host})
    assert answer.status_code == 400
    assert "dashboard.hosts" in answer.text


def test_beyond_loopback_any_address_will_do_but_not_any_name(visitor):
    client = visitor(Gate([], False, PASSWORD))
    answers = [client.get("/", headers={"Host": host}, auth=("", PASSWORD)) for host in ("192.0.2.10", "evil.example")]
    assert [answer.status_code for answer in answers] == [200, 400]


@pytest.mark.parametrize("page", ["/", "/static/page.css", "/absent"])
def test_every_page_needs_the_password(visitor, page):
    client = visitor(Gate(password=PASSWORD))
    for credentials in ({}, {"auth": ("admin", "")}, {"auth": (PASSWORD, "x")}, {"headers": {"Authorization": "A b"}}):
        answer = client.get(page, **credentials)
        assert answer.status_code == 401
        assert answer.headers["WWW-Authenticate"].startswith("Basic")
    with client.get(page, auth=("anyone", PASSWORD)) as answer:
        assert answer.status_code != 401


def test_a_guesser_is_shut_out_for_a_while_and_others_are_not(visitor):
    now = [0]
    client = visitor(Gate(password=PASSWORD, clock=lambda: now[0]))

    def status(password, address):
        return client.get("/", auth=("", password), environ_base={"REMOTE_ADDR": address}).status_code

    assert {status("guess", f"2001:db8::{number}") for number in range(MAX_FAILURES)} == {401}
    assert status(PASSWORD, "2001:db8::99") == 429
    assert status(PASSWORD, "192.0.2.7") == 200
    now[0] += PERIOD_S
    assert status(PASSWORD, "2001:db8::99") == 200


def test_every_answer_carries_the_strict_policy(visitor):
    client = visitor(Gate())
    for answer in (client.get("/"), client.get("/absent"), client.get("/", headers={"Host": "evil.example"})):
        policy = answer.headers["Content-Security-Policy"]
        assert policy.startswith("default-src 'none'")
        assert {source for part in policy.split("; ") for source in part.split()[1:]} == {"'none'", "'self'"}
