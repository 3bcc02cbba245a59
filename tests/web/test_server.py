import json
import os
import subprocess
import time
from itertools import takewhile
from urllib.parse import quote
from xml.etree import ElementTree

import pytest
from selectolax.lexbor import LexborHTMLParser

from tests.client import cookie_of, get, get_json
from tests.programs import MARKUP, document, publish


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
        ("/", 200, "Search 32 pages"),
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
    assert not page.css("script:not([src]), [onerror]")
    assert page.css_first("input").attributes["value"] == f"markup </title>{MARKUP}"
    assert page.css_first(".hits h2").text() == f"Markup {MARKUP}"


def test_only_web_addresses_become_links(address):
    hit = results_page(address, "imported").css_first(".hits li")
    assert "javascript:" in hit.text()
    assert all(link.attributes["href"].startswith("./") for link in hit.css("a"))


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
        assert "helpful" not in get(address, "/?q=welcome").text
        assert get(address, "/vote", "q=a&url=http://club.test/&helpful=true").status == 404
        publish(data, [document("http://club.test/pay", "Pay", "Salaries.\n", private=True)])
        token = (data / "token").read_text().strip()
        assert (data / "token").stat().st_mode & 0o077 == 0

        deadline = time.monotonic() + 10
        while (response := get(address, search)).status == 200:
            assert json.loads(response.text)["total"] == 0
            assert time.monotonic() < deadline
        assert get_json(address, "/health") == {"status": "ok"}
        for path in (
            *(search, "/", "/?q=salaries", "/login?token=%C3%A9", "/api/complete?q=sal"),
            *("/cached?url=club.test/pay", "/api/cached?url=club.test/pay", "/console"),
            "/ping?sitemap=http://club.test/sitemap.xml",
        ):
            response = get(address, path, Authorization="Bearer wrong")
            assert response.status == 401
            assert "club.test" not in response.text

        response = get(address, search, Authorization=f"Bearer {token}")
        assert "club.test/pay" in response.text
        assert response.getheader("cache-control") == "no-store"
        cookie = cookie_of(address, "/login", form=f"token={token}")
        assert "HttpOnly" in cookie
        assert cookie == cookie_of(address, f"/login?token={token}")
        cookie = cookie.partition(";")[0]
        assert get(address, search, Cookie=cookie).status == 200
        assert get(address, search, Cookie=cookie, Sec_Fetch_Site="same-site").status == 401

    with firkin_program.serving("serve", "-s", "SERVE_PUBLISH_PRIVATE=true") as address:
        assert "club.test/pay" in get(address, search).text


def test_the_token_is_printed_on_a_terminal_and_in_no_log(firkin_program, tmp_path):
    publish(tmp_path / "data", [document("http://club.test/pay", "Pay", "Salaries.", private=True)])

    def greeting(reader, writer):
        command = [firkin_program.path, "serve", "--port", "0"]
        with (
            subprocess.Popen(command, cwd=tmp_path, stderr=writer) as server,
            os.fdopen(reader) as said,
        ):
            os.close(writer)
            try:
                lines = takewhile(lambda line: "console" not in line, said)
                return "".join(lines)
            finally:
                server.kill()

    logged, shown = greeting(*os.pipe()), greeting(*os.openpty())
    token = (tmp_path / "data/token").read_text().strip()
    assert f"login?token={token}" in shown
    assert token not in logged
    assert str(tmp_path / "data/token") in logged


def test_the_api_is_as_its_description_says(address):
    described = get_json(address, "/openapi.json")
    schemas = described["components"]["schemas"]
    asked = {p["name"]: p for p in described["paths"]["/api/search"]["get"]["parameters"]}
    assert [name for name, parameter in asked.items() if parameter["required"]] == ["q"]
    results = get_json(address, "/api/search?q=sheep&facets=true&sort=date")
    assert results.keys() == schemas["Results"]["properties"].keys()
    assert results["hits"][0].keys() == schemas["Hit"]["properties"].keys()
    assert results["facets"]["site"] == {"club.test": 25, "shop.test": 1}
    for path in described["paths"]:
        assert get(address, f"{path}?q=wind&url=club.test/gliding").status == 200


def test_opensearch_names_addresses_that_work(address):
    response = get(address, "/opensearch.xml")
    assert response.getheader("content-type") == "application/opensearchdescription+xml"
    urls = {
        url.get("type"): url.get("template").replace("{searchTerms}", "downh")
        for url in ElementTree.fromstring(response.text).findall("{*}Url")
    }
    assert urls["text/html"] == f"{address}?q=downh"
    suggestions = urls["application/x-suggestions+json"].removeprefix(address)
    assert get_json(address, f"/{suggestions}") == ["downh", ["downhill"]]


def test_health_counts_the_pages(address):
    assert get_json(address, "/health")["pages"] == 32


def test_a_lost_index_fails_the_health_check_until_it_is_back(address, data):
    link = data / "index/current"
    moved = link.rename(data / "index/aside")
    try:
        for path in ("/health", "/api/search?q=wind", "/?q=wind"):
            response = get(address, path)
            assert (response.status, str(data) in response.text) == (503, False)
    finally:
        moved.rename(link)
    assert get(address, "/health").status == 200


def test_a_copy_is_shown_unless_the_page_forbids_it(address):
    link = results_page(address, "downhill").css_first("a[href*=cached]").attributes["href"]
    copy = LexborHTMLParser(get(address, link[1:]).text)
    assert copy.css_first("#first-match").text() == "🪂 Run downhill into the wind."
    assert [mark.text() for mark in copy.css("mark")] == ["downhill"]
    assert not results_page(address, "committee").css("a[href*=cached]")
    for path in ("/cached", "/api/cached"):
        assert get(address, f"{path}?url=http://club.test/minutes").status == 404


def test_spelling_is_offered_or_used(address):
    assert results_page(address, "downhil wind").css_first(".spelling a").text() == "downhill wind"
    page = results_page(address, "donwhill")
    assert "Showing results for downhill" in page.css_first(".spelling").text()
    assert page.css_first(".hits h2").text() == "Hang gliding"


def test_marks_that_reorder_text_are_left_out(address):
    assert "\u202e" not in get(address, "/?q=escape").text


@pytest.mark.parametrize(
    ("query", "words"),
    [
        ("a" * 2001, "too long"),
        (" ".join(chr(0x4E00 + n) for n in range(600)), "too many words"),
        (" ".join(f"w{n}*" for n in range(30)), "too many wildcards"),
    ],
    ids=["length", "terms", "wildcards"],
)
def test_limits_are_named(address, query, words):
    for path in ("/", "/api/search"):
        response = get(address, f"{path}?q={quote(query)}")
        assert (response.status, words in response.text) == (400, True)


def test_paging_has_a_depth(address):
    for path in ("/?q=a&page=101", "/api/search?q=a&offset=995"):
        response = get(address, path)
        assert (response.status, "first 1,000" in response.text) == (400, True)


def test_only_listed_origins_may_read_the_api(address, embedder):
    def allowed(path, origin):
        return get(address, path, Origin=origin).getheader("access-control-allow-origin")

    listed = embedder.url().rstrip("/")
    assert allowed("/api/search?q=wind", listed) == listed
    assert allowed("/api/search?q=wind", "http://other.test") is None
    assert allowed("/console", listed) is None


def test_each_client_behind_a_proxy_has_its_own_rate_and_the_owner_has_none(address):
    def statuses(count, **headers):
        return [get(address, "/health", **headers).status for _ in range(count)]

    assert set(statuses(300)) == {200}
    hasty = statuses(300, X_Forwarded_For="10.1.1.1, 203.0.113.5")
    assert set(hasty[:100]) == {200}
    assert 429 in hasty
    assert statuses(1, X_Forwarded_For="203.0.113.6") == [200]
    refused = (get(address, "/api/complete", X_Forwarded_For="203.0.113.5") for _ in range(200))
    assert next(r for r in refused if r.status == 429).getheader("retry-after") == "1"


@pytest.mark.parametrize(
    ("form", "headers", "status"),
    [
        ("url=http://club.test/git", {"Sec_Fetch_Site": "same-site"}, 403),
        ("url=http://club.test/git", {"Origin": "http://127.0.0.1:1"}, 403),
        ("url=http://club.test/git", {"Origin": "null"}, 403),
        ("url=http://elsewhere.test/", {}, 400),
        ("", {}, 400),
        ("url=" + "a" * 40_000, {}, 413),
    ],
    ids=range(6),
)
def test_bad_votes_are_refused(address, data, form, headers, status):
    assert get(address, "/vote", f"q=refused&helpful=true&{form}", **headers).status == status
    assert not any("refused" in path.read_text() for path in data.glob("feedback/votes*"))
