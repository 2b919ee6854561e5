import pytest
from pytest import approx

from tests.traffic import Talk, flows, merged, pick

WITH_PASSWORD = b"GET / HTTP/1.1\r\nHost: a\r\nauthorization: Basic YTpi\r\n\r\n"
UNAUTHORIZED = b"HTTP/1.1 401 Unauthorized\r\n\r\n"


def after_ten(converse):
    talks = [converse(Talk(number / 20, 40000 + number, 4321).tell("ShA")).tell("FfA") for number in range(10)]
    return pick(flows(merged(*talks))[-1], "failed_logins failed_login_rate")


@pytest.mark.parametrize(
    "reply",
    [
        b"530 Login incorrect.\r\n",
        b"535 5.7.8 Bad credentials\r\n",
        b"-ERR [AUTH] Authentication failed.\r\n",
        b"a001 NO [AUTHENTICATIONFAILED] No\r\n",
        b"-WRONGPASS invalid username-password pair\r\n",
        b"E\0\0\0\x64SFATAL\0VFATAL\0C28P01\0",
        b"\x48\0\0\2\xff\x15\x04#28000Access denied",
        b"\r\nLogin incorrect\r\n",
    ],
)
def test_a_cleartext_refusal_is_a_failed_login_on_any_port(reply):
    assert after_ten(lambda talk: talk.tell("D").tell("d", reply)) == approx((10, 1), rel=0.01)


def test_bytes_in_the_middle_of_a_download_are_no_refusal():
    assert after_ten(lambda talk: talk.tell("Dd").tell("d", b"530 miles to go")) == (0, 0)


def test_a_401_is_a_failure_only_if_the_request_offered_a_password():
    assert after_ten(lambda talk: talk.tell("D", WITH_PASSWORD).tell("d", UNAUTHORIZED)) == approx((10, 1), rel=0.01)
    assert after_ten(lambda talk: talk.tell("D", b"GET / HTTP/1.1\r\n\r\n").tell("d", UNAUTHORIZED)) == (0, 0)


@pytest.mark.parametrize(("request_", "failures"), [(b"POST /login HTTP/1.1\r\n\r\n", 10), (WITH_PASSWORD, 0)])
def test_a_403_is_a_failure_only_as_the_answer_to_a_form(request_, failures):
    assert after_ten(lambda talk: talk.tell("D", request_).tell("d", b"HTTP/1.1 403 No\r\n"))[0] == approx(
        failures, rel=0.01
    )


def test_successes_lower_the_share_of_failures():
    def converse(talk):
        return talk.tell("D").tell("d", b"530 No\r\n").tell("D").tell("d", b"230 Welcome\r\n")

    assert after_ten(converse) == approx((10, 0.5), rel=0.01)


@pytest.mark.parametrize(
    ("replies", "failures"),
    [
        ([44, 52, 52, 52], 20),
        ([44, *[52] * 9], 30),
        ([44, 52, 52, 52, 28, 600, 52], 0),
        ([64, 80, 80], 10),
        ([64, 48, 80, 80], 0),
        ([], 0),
    ],
    ids=["two wrong", "many keys", "right at last", "another cipher", "right at once", "key scan"],
)
def test_ssh_logins_are_judged_by_the_sizes_of_replies(replies, failures):
    def converse(talk):
        talk.tell("dD", b"SSH-2.0-any\r\n").tell("Dd", bytes(900)).tell("D", b"\0\0\0\x0c\x0a\x15" + bytes(10))
        for size in replies:
            talk.tell("D", bytes(68)).tell("d", bytes(size))
        return talk

    assert after_ten(converse)[0] == approx(failures, rel=0.01)


@pytest.mark.parametrize(
    ("request_", "failures"), [(WITH_PASSWORD, 10), (b"GET / HTTP/1.1\r\nCookie: " + bytes(900), 0)]
)
def test_a_cut_request_counts_as_a_login_only_if_it_is_short(request_, failures):
    talks = [Talk(number / 20, 40000 + number).tell("ShAD", request_).tell("d", UNAUTHORIZED) for number in range(10)]
    assert flows(merged(*talks), snap=74)[-1]["failed_logins"] == approx(failures, rel=0.02)


@pytest.mark.parametrize("opening", [b"SSH-x\r\n", b"NOOP\r\n"])
def test_nothing_that_the_client_says_first_stops_the_count(opening):
    def converse(talk):
        for _ in range(12):
            talk.tell("D", opening).tell("d", b"500 What?\r\n")
        return talk.tell("D").tell("d", b"530 No\r\n")

    assert after_ten(converse)[0] == approx(10, rel=0.01)
