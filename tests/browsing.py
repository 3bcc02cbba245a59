"""Chromium, watched for complaints and for requests to other hosts."""

import shutil
from contextlib import contextmanager

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import sync_playwright

LOOKS = {
    "wide-light": {"viewport": {"width": 1280, "height": 800}, "color_scheme": "light"},
    "narrow-dark": {"viewport": {"width": 320, "height": 640}, "color_scheme": "dark"},
}


@contextmanager
def chromium():
    if not (path := shutil.which("chromium")):
        pytest.skip("needs chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@contextmanager
def watched(browser, *addresses, **options):
    """A page that must ask only `addresses`, run no stray script and break no policy."""
    page, faults = browser.new_page(**options), []
    page.set_default_timeout(15_000)
    page.on("pageerror", faults.append)
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    page.on("console", lambda line: "Policy" in line.text and faults.append(line.text))
    page.on("request", lambda sent: sent.url.startswith(addresses) or faults.append(sent.url))
    yield page
    page.context.close()
    assert not faults


def assert_accessible(page):
    """It fits the screen, and axe-core finds nothing at all."""
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), page.url
    # To preload, axe would fetch the style sheets itself.
    found = Axe().run(page, options={"preload": False, "resultTypes": ["violations"]})
    assert not found.violations_count, f"{page.url}\n{found.generate_report()}"
