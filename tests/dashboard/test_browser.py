import time

import pytest
from selenium.webdriver.common.by import By

from sensor.dashboard.app import REFRESH_S
from tests.dashboard.browser import prefer, resize, start_chromium
from tests.dashboard.serving import free_address, serving
from tests.history.examples import alert, state, write
from tests.rig.waiting import wait_for

LONG_ADDRESS = "2001:db8:aaaa:bbbb:cccc:dddd:eeee:ffff"


@pytest.fixture(scope="module")
def browser(need, tmp_path_factory):
    need("chromium", "chromedriver")
    with start_chromium(tmp_path_factory.mktemp("profile")) as driver:
        yield driver


def dashboard_for(path):
    return serving("dashboard", "--config", "/dev/null", "--history", path, "--address", free_address())


@pytest.fixture(scope="module")
def busy_url(tmp_path_factory):
    alerts = [alert(source=LONG_ADDRESS, severity=99), alert(source="203.0.113.9", kind="r2l", incident="second")]
    path = write(tmp_path_factory.mktemp("busy") / "history.db", alerts, sensor=state(mode="recording"))
    with dashboard_for(path) as (_, url):
        yield url


@pytest.fixture
def busy(browser, busy_url):
    resize(browser, 1280)
    browser.get(busy_url)
    return browser


def text(browser, selector):
    """In one step, since a refresh can replace the element at any moment."""
    script = "const it = document.querySelector(arguments[0]); return it?.checkVisibility() ? it.innerText : ''"
    return browser.execute_script(script, selector)


def test_it_loads_only_its_own_files_and_breaks_no_policy(busy, busy_url):
    loaded = busy.execute_script("return performance.getEntriesByType('resource').map((each) => each.name)")
    assert len(loaded) >= 3
    assert all(name.startswith(busy_url) for name in loaded)
    assert busy.get_log("browser") == []


def test_choosing_an_incident_shows_it_and_back_returns(busy):
    busy.find_element(By.PARTIAL_LINK_TEXT, "203.0.113.9").click()
    wait_for(lambda: "203.0.113.9" in text(busy, "#detail h1"))
    assert busy.current_url.endswith("?incident=second")
    busy.back()
    wait_for(lambda: LONG_ADDRESS in text(busy, "#detail h1"))


def test_the_rule_is_copied_to_the_clipboard(busy):
    busy.execute_cdp_cmd("Browser.grantPermissions", {"permissions": ["clipboardReadWrite", "clipboardSanitizedWrite"]})
    busy.find_element(By.ID, "copy").click()
    copied = wait_for(lambda: busy.execute_script("return navigator.clipboard.readText()"))
    assert copied == text(busy, "#rule")
    assert copied.startswith(f"  - source: {LONG_ADDRESS}\n")


@pytest.mark.parametrize("width", [320, 700, 1000])
def test_nothing_sticks_out_of_a_narrow_window(busy, width):
    resize(busy, width)
    edges = "[...document.querySelectorAll('main *, header *')].map((each) => each.getBoundingClientRect().right)"
    assert busy.execute_script(f"return Math.max(...{edges})") <= width


def test_it_follows_the_colour_scheme(busy):
    def brightness(scheme):
        prefer(busy, scheme)
        return int(busy.execute_script("return getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0]"))

    assert brightness("dark") < 50 < 200 < brightness("light")


def test_it_follows_the_sensor_and_its_own_server_by_itself(browser, tmp_path):
    assert REFRESH_S <= 10
    path = tmp_path / "history.db"
    with dashboard_for(path) as (_, url):
        browser.get(url)
        assert text(browser, "#status") == "Waiting for the sensor"
        write(path, [alert(time.time())], sensor=state(time.time(), mode="recording"))
        wait_for(lambda: "203.0.113.7" in text(browser, "#detail h1"))
        write(path, [alert(time.time(), "203.0.113.99", severity=99)], sensor=state(time.time() - 60))
        wait_for(lambda: text(browser, "#status") == "Sensor not reporting")
        assert "203.0.113.99" in text(browser, "#incidents")
        assert "203.0.113.7" in text(browser, "#detail h1")
    wait_for(lambda: "out of date" in text(browser, "#offline"))
    browser.get("about:blank")
    browser.get_log("browser")  # the failed fetch is expected
