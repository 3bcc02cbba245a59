import json
import time
from http.client import HTTPConnection
from urllib.parse import quote, urlsplit

import pytest
from selectolax.lexbor import LexborHTMLParser

from tests.programs import MARKUP, document, publish


def get(address, path, form=None, **headers):
    connection = HTTPConnection(urlsplit(address).netloc, timeout=30)
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    connection.request("POST" if form else "GET", path, form, headers)
    response = connection.getresponse()
    response.text = response.read().decode()
    connection.close()
    return response


def results_page(address, query):
    return LexborHTMLParser(get(address, f"/?q={quote(query)}").text)


def test_it_listens_on_loopback(address):
    assert address.startswith("http://127.0.0.1:")


def test_the_api_pages_through_results(address):
    def urls(paging):
        hits = json.loads(get(address, f"/api/search?q=meadow&{paging}").text)["hits"]
        return [hit["url"] for hit in hits]

    assert len(urls("limit=&offset=")) == 10
    assert urls("limit=3&offset=4") == urls("limit=7")[4:]


@pytest.mark.parametrize(
    "parameters",
    ["", "q=+", "q=a&limit=x", "q=a&limit=-1", "q=a&offset=-1", f"q=a&offset={10**30}"],
)
def test_the_api_refuses_bad_parameters(address, parameters):
    response = get(address, f"/api/search?{parameters}")
    assert response.status == 400
    assert json.loads(response.text)["error"]


@pytest.mark.parametrize(
    ("path", "status", "words"),
    [
        ("/", 200, "Search 30 pages"),
        ("/?q=zebra", 200, "No results for"),
        ("/?q=%00%ff", 200, "No results for"),
        ("/?q=meadow&page=9", 200, "No more results"),
        ("/?q=meadow&page=0", 400, "page"),
        ("/?q=" + "a" * 20_000, 400, "query"),
        ("/no/such/page", 404, "../../static/firkin.css"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_every_state_has_a_page(address, path, status, words):
    response = get(address, path)
    assert response.status == status
    assert words in response.text
    assert response.getheader("content-security-policy").startswith("default-src 'none'")


def test_a_result_has_highlights_and_a_section_link(address):
    hit = results_page(address, "downhill wind").css_first(".hits li")
    assert [mark.text() for mark in hit.css("mark")] == ["downhill", "wind"]
    assert hit.css_first(".section").attributes["href"] == "http://club.test/gliding#take-off"


def test_queries_and_crawled_text_stay_text(address):
    page = results_page(address, f"markup </title>{MARKUP}")
    assert not page.css("script, [onerror]")
    assert page.css_first("input").attributes["value"] == f"markup </title>{MARKUP}"
    assert page.css_first(".hits h2").text() == f"Markup {MARKUP}"


def test_only_web_addresses_become_links(address):
    hit = results_page(address, "imported").css_first(".hits li")
    assert "javascript:" in hit.text()
    assert not hit.css("a")


@pytest.mark.parametrize(
    ("host", "status"),
    [
        ("localhost:1", 200),
        ("[::1]:1", 200),
        ("search.club.test", 200),
        ("other.test", 400),
        ("localhost.other.test", 400),
        ("127.0.0.1.other.test", 400),
        ("", 400),
    ],
)
def test_the_host_header_is_checked(address, host, status):
    assert get(address, "/api/search?q=wind", Host=host).status == status


def test_an_index_that_turns_private_needs_the_token_until_published(firkin_program, tmp_path):
    data, search = tmp_path / "data", "/api/search?q=salaries"
    publish(data, [document("http://club.test/", "Home", "Welcome.\n")])
    with firkin_program.serving("serve") as address:
        assert get(address, search).status == 200
        publish(data, [document("http://club.test/pay", "Pay", "Salaries.\n", private=True)])
        token = (data / "token").read_text().strip()
        assert (data / "token").stat().st_mode & 0o077 == 0

        deadline = time.monotonic() + 10
        while (response := get(address, search)).status == 200:
            assert json.loads(response.text)["total"] == 0
            assert time.monotonic() < deadline
        for path in (search, "/", "/?q=salaries", "/login?token=%C3%A9"):
            response = get(address, path, Authorization="Bearer wrong")
            assert response.status == 401
            assert "club.test" not in response.text

        response = get(address, search, Authorization=f"Bearer {token}")
        assert "club.test/pay" in response.text
        assert response.getheader("cache-control") == "no-store"
        cookie = get(address, "/login", form=f"token={token}").getheader("set-cookie")
        assert "HttpOnly" in cookie
        assert cookie == get(address, f"/login?token={token}").getheader("set-cookie")
        cookie = cookie.partition(";")[0]
        assert get(address, search, Cookie=cookie).status == 200
        assert get(address, search, Cookie=cookie, Sec_Fetch_Site="same-site").status == 401

    with firkin_program.serving("serve", "-s", "SERVE_PUBLISH_PRIVATE=true") as address:
        assert "club.test/pay" in get(address, search).text
