import shutil

import pytest
from playwright.sync_api import sync_playwright

CHROMIUM = shutil.which("chromium")


@pytest.mark.skipif(not CHROMIUM, reason="needs chromium on PATH")
def test_searching_and_paging_on_a_phone_without_javascript(address):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM)
        page = browser.new_page(java_script_enabled=False, viewport={"width": 320, "height": 640})
        complaints, requests = [], []
        page.on("console", lambda message: complaints.append(message.text))
        page.on("request", lambda request: requests.append(request.url))

        page.goto(address)
        page.get_by_role("searchbox").fill("meadow & sheep")
        with page.expect_navigation():
            page.keyboard.press("Enter")
        titles = page.locator(".hits h2").all_inner_texts()
        while (onward := page.get_by_role("link", name="Next")).count():
            with page.expect_navigation():
                onward.click()
            titles += page.locator(".hits h2").all_inner_texts()

        assert sorted(titles) == sorted(f"Meadow {n}" for n in range(25))
        assert page.get_by_role("searchbox").input_value() == "meadow & sheep"
        assert page.evaluate("document.documentElement.scrollWidth") == 320
        assert all(url.startswith(address) for url in requests)
        assert not complaints
        browser.close()
