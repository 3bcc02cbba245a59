import json
from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from tests.browsing import LOOKS, assert_accessible, chromium, watched
from tests.mockweb import MockWeb, Reply
from tests.programs import MARKUP, document, publish


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


def follow(page, link):
    with page.expect_navigation():
        link.click()


def test_searching_filtering_paging_and_voting_on_a_phone_without_javascript(
    browser, address, data
):
    with watched(browser, address, java_script_enabled=False, **LOOKS["narrow-dark"]) as page:
        page.goto(address)
        page.get_by_role("searchbox").fill("meadow & sheep")
        with page.expect_navigation():
            page.keyboard.press("Enter")
        follow(page, page.get_by_role("link", name="club.test 25"))
        expect(page.get_by_role("link", name="shop.test 1")).to_be_attached()
        titles = page.locator(".hits h2").all_inner_texts()
        while (onward := page.get_by_role("link", name="Next")).count():
            follow(page, onward)
            titles += page.locator(".hits h2").all_inner_texts()
        assert sorted(titles) == sorted(f"Meadow {n}" for n in range(25))
        assert page.get_by_role("searchbox").input_value() == "meadow & sheep"

        url = page.locator("#hit-22 h2 a").get_attribute("href")
        follow(page, page.locator("#hit-22").get_by_role("button", name="No"))
        expect(page.locator("#hit-22")).to_contain_text("Thank you")
        assert "site=club.test" in page.url
        stored = (data / "feedback/votes.jsonl").read_text().splitlines()[-1]
        assert json.loads(stored) == {"query": "meadow & sheep", "url": url, "helpful": False}
        assert not page.context.cookies()

        follow(page, page.locator("#hit-22").get_by_role("link", name="Similar"))
        expect(page.get_by_role("heading")).to_have_text("No similar pages")  # it has no links


def test_completions_results_and_votes_by_keyboard_alone(browser, address, data):
    with watched(browser, address) as page:
        page.goto(address)
        box, press = page.get_by_role("combobox"), page.keyboard.press
        expect(box).to_be_focused()
        page.keyboard.type("shee")
        expect(page.get_by_role("option")).to_have_text(["sheep"])
        assert_accessible(page)
        press("ArrowDown")
        expect(box).to_have_value("sheep")
        press("Escape")
        expect(box).to_have_value("shee")
        press("Backspace")
        expect(page.get_by_role("option")).to_have_count(1)
        press("ArrowUp")
        with page.expect_navigation():
            press("Enter")

        titles = page.locator(".hits h2 a")
        for key, number in (("ArrowDown", 0), ("j", 1), ("j", 2), ("k", 1)):
            press(key)
            expect(titles.nth(number)).to_be_focused()
        page.locator("#hit-2").get_by_role("button", name="Yes").press("Enter")
        expect(page.locator("#hit-2 .vote")).to_have_text("Thank you")
        vote = {"query": "sheep", "url": titles.nth(1).get_attribute("href"), "helpful": True}
        assert json.loads((data / "feedback/votes.jsonl").read_text().splitlines()[-1]) == vote
        press("/")
        expect(box).to_be_focused()
        expect(box).to_have_value("sheep")

        page.keyboard.type("marku")
        expect(page.get_by_role("option").filter(has_text="<script>")).to_have_count(1)


@pytest.mark.parametrize("look", LOOKS)
def test_every_page_is_accessible(browser, address, look):
    with watched(browser, address, **LOOKS[look]) as page:
        for path in (
            *("", "?q=sheep+downhil&site=club.test", "?q=zebra", "nowhere", "console"),
            *(f"?q=markup+{quote(MARKUP)}", "cached?url=club.test/gliding&q=wind"),
        ):
            page.goto(address + path)
            assert_accessible(page)


def test_one_script_tag_embeds_a_box_in_a_page_with_a_strict_policy(browser, address, embedder):
    embedder.routes["/"] = Reply(
        "<!doctype html><html lang=en><title>Host</title><main><h1>Host</h1>"
        f'<script src="{address}embed.js" defer></script></main>',
        headers={
            "Content-Security-Policy": f"default-src 'none'; script-src {address}; "
            f"connect-src {address}; require-trusted-types-for 'script'"
        },
    )
    with watched(browser, address, embedder.url()) as page:
        page.goto(embedder.url())
        box, first = page.get_by_role("combobox"), page.get_by_role("option").first
        box.fill("downh")
        expect(first).to_have_attribute("href", "http://club.test/gliding#take-off")
        expect(first.locator("mark")).to_have_text("downhill")
        assert_accessible(page)
        box.fill("markup")
        expect(first.locator("b")).to_have_text(f"Markup {MARKUP}")
        box.fill("imported")
        expect(first).to_contain_text("Imported")
        assert first.get_attribute("href").startswith(f"{address}cached?")
        with page.expect_navigation():
            box.press("Enter")
        assert page.url == f"{address}?q=imported"


def test_a_signed_in_owner_shows_the_token_to_no_other_port(browser, firkin_program, tmp_path):
    with MockWeb({"/pay": Reply("<title>Pay</title>")}) as intranet:
        publish(
            tmp_path / "data", [document(intranet.url("/pay"), "Pay", "Salaries.", private=True)]
        )
        with (
            firkin_program.serving("serve") as address,
            watched(browser, address, intranet.url()) as page,
        ):
            token = (tmp_path / "data/token").read_text().strip()
            page.goto(f"{address}~{'0' * 32}/")  # as if the token had been changed
            page.get_by_label("Owner's token").fill(token)
            follow(page, page.get_by_role("button"))
            expect(page.get_by_role("combobox")).to_be_visible()

            page.goto(f"{address}?q=salaries", wait_until="commit")
            page.get_by_role("link", name="Pay", exact=True).click()
            page.wait_for_url(intranet.url("/pay"))
            page.goto(intranet.url(f"/~{'0' * 32}/"))
    assert [hit.headers["Referer"] for hit in intranet.hits if hit.path == "/pay"] == [None]
    assert not any(hit.headers["Cookie"] for hit in intranet.hits)
