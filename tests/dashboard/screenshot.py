"""Retakes docs/dashboard.png from the demo: python -m tests.dashboard.screenshot [WORDS OF AN INCIDENT]."""

import sys
from io import BytesIO
from tempfile import TemporaryDirectory

from PIL import Image
from selenium.webdriver.common.by import By

from tests.dashboard.browser import prefer, resize, start_chromium
from tests.dashboard.serving import free_address, serving
from tests.rig.sensor import ROOT

WIDTH, SCALE, COLOURS = 1280, 1.25, 200


def main(incident="Port scan"):
    demo = serving("demo", "--dashboard", "--address", free_address())
    with TemporaryDirectory() as profile, start_chromium(profile) as browser, demo as (_, url):
        prefer(browser, "light")
        resize(browser, WIDTH, 100, SCALE)
        browser.get(url)
        browser.get(browser.find_element(By.PARTIAL_LINK_TEXT, incident).get_attribute("href").partition("#")[0])
        resize(browser, WIDTH, browser.execute_script("return document.documentElement.scrollHeight"), SCALE)
        image = Image.open(BytesIO(browser.get_screenshot_as_png())).convert("RGB")
    small = image.quantize(COLOURS, Image.Quantize.MAXCOVERAGE, kmeans=3, dither=Image.Dither.NONE)
    small.save(ROOT / "docs/dashboard.png", optimize=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
