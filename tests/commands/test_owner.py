"""`why`, `report`, votes and the console, on one crawl in which everything happens."""

import json
from types import SimpleNamespace
from urllib.parse import quote, urlencode
from xml.etree import ElementTree

import pytest
from playwright.sync_api import expect
from selectolax.lexbor import LexborHTMLParser

import firkin
from firkin.config import Config
from firkin.owner.robots_line import ruling
from firkin.owner.why import tell
from tests.browsing import LOOKS, assert_accessible, chromium, watched
from tests.client import as_owner, cookie_of, get, get_json
from tests.mockweb import MockWeb, Reply, page, redirect, text
from tests.programs import MARKUP, Program

DELAY = 0.03
ESSAY = " ".join(f"thermal{n} lifts the wing" for n in range(60))
PIPELINE = """
from scrapy.exceptions import DropItem

class NoDrafts:
    def process_item(self, item):
        if item["url"].endswith("/draft"):
            raise DropItem("a draft")
        return item
"""
SETTINGS = """
DENY_URLS = ["/print/"]
SERVE_VOTES = true
[ITEM_PIPELINES]
"drafts.NoDrafts" = 500
"""


def sitemap(*urls):
    entries = "".join(f"<url><loc>{url}</loc></url>" for url in urls)
    return Reply(f"<urlset>{entries}</urlset>", type="application/xml")


def routes(web):
    links = "wind", "kites/", "secret/a", "draft", "old", "missing", "loop", "essay", "copy"
    links += "hidden", "print/a", "/outside"
    return {
        "/robots.txt": text(f"User-agent: *\nCrawl-delay: {DELAY}\nDisallow: /club/secret/\n"),
        "/sitemap.xml": sitemap(web.url("/club/lonely"), web.url("/club/wind")),
        "/club/": page("Club", '<a rel=nofollow href="shunned">No</a>', *links),
        "/club/wind": page("Wind", "Wind and more wind.", "missing", "essay"),
        "/club/kites/": page(
            "Kites", f'Kites need wind. <a href="/club/wind">{MARKUP.replace("<", "&lt;")}</a>', "a"
        ),
        "/club/kites/a": page("Box kite", "A box."),
        "/club/draft": page("Draft", "Unfinished."),
        "/club/old": redirect("/club/older", 301),
        "/club/older": redirect("/club/wind"),
        "/club/loop": redirect("/club/pool"),
        "/club/pool": redirect("/club/loop"),
        "/club/essay": page("Essay", ESSAY),
        "/club/copy": page("Essay", ESSAY),
        "/club/hidden": page("Hidden", "Shy.", head='<meta name="robots" content="noindex">'),
        "/club/lonely": page("Lonely \u202eevil", "Only the sitemap knows."),
    }


@pytest.fixture(scope="module")
def club(tmp_path_factory):
    folder = tmp_path_factory.mktemp("owner")
    (folder / "drafts.py").write_text(PIPELINE)
    (folder / "firkin.toml").write_text(SETTINGS)
    run, data = Program("firkin", folder), folder / "data"
    with MockWeb({}) as web:
        web.routes.update(routes(web))
        run("crawl", web.url("/club/"))
        config = Config.load({"DATA_DIR": str(data)})
        unindexed = tell(config, web.url("/club/wind"))
        run("index")
        with run.serving("serve") as address:
            yield SimpleNamespace(**locals(), owner=as_owner(data))


@pytest.mark.parametrize(
    ("path", "verdict", "details"),
    [
        ("wind", "It is in the index.", ["sitemap.xml lists it", "/older redirects", "HTTP 200"]),
        ("lonely", "It is in the index.", ["sitemap.xml lists it"]),
        ("secret/a", "line 3: Disallow: /club/secret/", ["“to secret/a”", "words of links"]),
        ("secret/unseen", "line 3: Disallow: /club/secret/", ["Never fetched"]),
        ("draft", "drafts.NoDrafts: a draft", []),
        ("old", "redirects to", ["HTTP 301", "/older: HTTP 302", "/wind: HTTP 200, stored"]),
        ("loop", "redirects to", ["in a loop"]),
        ("missing", "HTTP 404", ["Linked from 2 pages"]),
        ("copy", "It duplicates", ["/club/essay"]),
        ("hidden", "noindex", []),
        ("shunned", "nofollow", ["(nofollow)"]),
        ("print/a", "“/print/” in DENY_URLS", []),
        ("../outside", "outside the scope", ["only the folder", "--scope host"]),
        ("unheard-of", "No crawled page links to it", ["Within the folder scope"]),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_why_tells_each_fate(club, path, verdict, details):
    asked = len(club.web.hits)
    story = tell(club.config, club.web.url(f"/club/{path}"))
    assert verdict in story.verdict
    told = "\n".join(line for chapter in story.chapters for line in chapter.lines)
    assert [detail for detail in details if detail not in told] == []
    assert len(club.web.hits) == asked


def test_why_explains_seeds_that_gave_nothing(firkin_program, tmp_path):
    with (
        MockWeb({"/robots.txt": text("User-agent: *\nDisallow: /")}) as closed,
        MockWeb({"/robots.txt": Reply(status=503)}) as down,
    ):
        firkin_program("crawl", closed.url("/a/"), down.url("/a/"), "-sRETRY_TIMES=0", status=1)
    config = Config.load({"DATA_DIR": str(tmp_path / "data")})
    assert "line 2: Disallow: /" in tell(config, closed.url("/a/")).verdict
    assert "robots.txt answers HTTP 503" in tell(config, down.url("/a/")).verdict


def test_why_knows_that_the_index_is_yet_to_come(club):
    assert "Run `firkin index`" in club.unindexed.verdict


def test_why_sets_a_page_beside_the_winner(club):
    url = club.web.url("/club/kites/")
    hits = firkin.open(club.data).search("wind").hits
    rank = [hit.url for hit in hits].index(url) + 1
    contest = tell(club.config, url.removeprefix("http://"), "wind").contest
    assert (contest.rank, contest.winner) == (rank, club.web.url("/club/wind"))
    assert contest.table()[-1] == ("score", hits[rank - 1].score, hits[0].score)
    assert "does not match" in tell(club.config, url, "sitemap").verdict

    printed = club.run("why", club.web.url("/club/lonely"), "sitemap", "--force").stdout
    assert "Number 1 for “sitemap --force”" in printed
    assert "\u202e" not in printed


@pytest.mark.parametrize(
    ("path", "allowed", "number"),
    [("/a/x", False, 6), ("/a/open", True, 7), ("/b?sort=1", False, 8), ("/a-z", True, 0)],
)
def test_the_deciding_line_is_in_this_crawlers_group(path, allowed, number):
    robots = (
        "User-agent: *\r\nDisallow: /a/x\r\nDisallow: /a-z\r\n\r\nUser-agent: Firkin\r\n"
        "disallow: /a/ # closed\r\nAllow: /a/open\r\nDisallow: /*sort="
    )
    assert ruling(robots, "firkin", f"http://club.test{path}")[:2] == (allowed, number)


def test_report(club):
    for path in ("/?q=zeppelin", "/api/search?q=zeppelin", "/api/search?q=zeppe&log=false"):
        get(club.address, path)
    printed = club.run("report", "--json", "--graph", "links.svg").stdout
    tables = json.loads(printed.replace(club.web.url("/club/"), "/"))
    rows = {name: table["rows"] for name, table in tables.items()}

    assert rows["progress"][-1]["pages"] == rows["crawls"][0]["stored"] == 7
    assert {"status": 404, "fate": "gone", "urls": 1} in rows["statuses"]
    broken = {row["url"]: row["linked_from"] for row in rows["broken_links"]}
    assert broken == {"/missing": ["/", "/wind"], "/loop": ["/"]}
    chains = {row["url"]: row["leads_to"] for row in rows["redirects"]}
    assert chains == {"/old": ["/older", "/wind"], "/loop": ["/pool", "/loop"]}
    assert rows["duplicates"] == [{"url": "/essay", "count": 1, "copies": ["/copy"]}]
    assert [row["url"] for row in rows["orphans"]] == ["/lonely"]
    assert rows["top_pages"] == sorted(rows["top_pages"], key=lambda row: -row["pagerank"])
    assert rows["misses"] == [{"times": 2, "query": "zeppelin"}]
    [pace] = rows["servers"]
    assert pace["robots_delay"] == DELAY <= pace["site_gap"]
    assert pace["requests"] == len(club.web.hits) - 1  # all but robots.txt
    circles = ElementTree.parse(club.folder / "links.svg").findall(".//{*}circle")
    assert len(circles) == firkin.open(club.data).pages

    printed = club.run("report").stdout
    assert "Broken links" in printed
    assert "\u202e" not in printed


def test_results_lead_to_similar_pages_and_to_copies(club):
    def titles_behind(query, operator):
        found = LexborHTMLParser(get(club.address, f"/?q={query}").text)
        link = found.css_first(f"#hit-1 a[href*={operator}]").attributes["href"]
        return [h.text() for h in LexborHTMLParser(get(club.address, link[1:]).text).css("h2")]

    assert "Kites" in titles_behind("wind", "related")
    assert titles_behind("thermal1", "copies") == ["Essay", "Essay"]


def test_the_console_needs_the_token_and_its_own_forms(club):
    for path in ("", "/why?url=a", "/votes", "/sites", "/judgments/qrels.txt"):
        assert get(club.address, f"/console{path}").status == 401
    form = urlencode({"url": club.web.url("/forged/")})
    assert get(club.address, "/console/sites", form).status == 401
    cookie = cookie_of(club.address, f"/login?token={club.owner['Authorization'][7:]}")
    cookie = cookie.partition(";")[0]
    forged = get(club.address, "/console/sites", form, Cookie=cookie, Origin=club.web.url()[:-1])
    assert forged.status == 403
    assert "forged" not in get(club.address, "/console/sites", Cookie=cookie).text


def test_the_owner_in_a_browser(club):
    kites, wind = club.web.url("/club/kites/"), club.web.url("/club/wind")
    for query, url, helpful in [("wind", kites, "true")] * 3 + [("=wind()", wind, "false")]:
        form = urlencode({"q": query, "url": url, "helpful": helpful})
        assert get(club.address, "/vote", form).status == 303
    with chromium() as browser, watched(browser, club.address) as tab:
        tab.goto(f"{club.address}console")
        tab.get_by_label("Owner's token").fill((club.data / "token").read_text().strip())
        tab.get_by_role("button").click()
        tab.locator("#broken_links").get_by_role("link", name="/club/missing").click()
        expect(tab.locator(".verdict")).to_contain_text("HTTP 404")

        tab.get_by_role("link", name="Votes").click()
        tab.get_by_role("button", name="Boost by +0.120").click()
        expect(tab.get_by_role("cell", name="+0.120, waiting")).to_be_visible()

        tab.get_by_role("link", name="Sites").click()
        tab.get_by_role("textbox").fill("ftp://club.test/")
        tab.get_by_role("button", name="Submit").click()
        expect(tab.get_by_role("alert")).to_contain_text("not an http or https URL")
        tab.get_by_role("textbox").fill(club.web.url("/annex/"))
        tab.get_by_role("button", name="Submit").click()
        expect(tab.locator("#queued")).to_contain_text("/annex/")

        for path in ("", f"/why?url={quote(wind)}&q=kites", "/votes", "/sites"):
            tab.goto(f"{club.address}console{path}")
            expect(tab.get_by_role("link", name="Votes")).to_be_visible()
            active = tab.locator("script, [onerror]").evaluate_all("all => all.map(e => e.src)")
            assert [source.rpartition("/static/")[2] for source in active] == ["firkin.js"]
            for look in LOOKS.values():
                tab.set_viewport_size(look["viewport"])
                tab.emulate_media(color_scheme=look["color_scheme"])
                assert_accessible(tab)
        tab.get_by_role("button", name="Cancel").click()
        expect(tab.locator("#queued")).to_contain_text("Nothing.")

    club.run("votes", "--export", "judged")
    assert (club.folder / "judged/queries.tsv").read_text() == "1\t =wind()\n2\twind\n"
    qrels = get(club.address, "/console/judgments/qrels.txt", **club.owner).text
    assert qrels == (club.folder / "judged/qrels.txt").read_text()
    assert qrels == f"1 0 {wind} 0\n2 0 {kites} 1\n"
    club.run("eval", "judged/queries.tsv", "judged/qrels.txt")


def test_submissions_pings_and_boosts_reach_the_next_crawl_and_index(club):
    web, kites = club.web, club.web.url("/club/kites/")
    web.routes["/annex/"] = page("Annex", "Gyrocopters.")
    web.routes["/club/news"] = page("News", "Gyrocopters too.")
    web.routes["/news.xml"] = sitemap(web.url("/club/news"))

    def ping(url):
        return get(club.address, f"/ping?sitemap={quote(url)}").status

    with MockWeb({}) as stranger:
        assert ping(stranger.url("/sitemap.xml")) == 403
        assert ping("file:///sitemap.xml") == 400
        assert [ping(web.url("/news.xml")) for _ in range(7)] == [200] * 5 + [429] * 2
        club.run("submit", web.url("/annex/"))
        get(club.address, "/vote", urlencode({"q": "kite", "url": kites, "helpful": "true"}))
        club.run("votes", "--boost")
        club.run("crawl")
        club.run("index")
        assert not stranger.hits

    found = get_json(club.address, "/api/search?q=gyrocopters")["hits"]
    assert {hit["title"] for hit in found} == {"Annex", "News"}
    assert not list(club.data.glob("inbox/*"))
    hits = get_json(club.address, "/api/search?q=kites&explain=true")["hits"]
    boosts = {hit["url"]: hit["explanation"]["boost"] for hit in hits}
    assert boosts[kites] > boosts[f"{kites}a"]
