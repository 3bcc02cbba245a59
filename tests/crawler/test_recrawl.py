import time

import pytest
from scrapy.exceptions import DropItem

import firkin
from crawler.freshness import next_due
from crawler.frontier import History, Row
from crawler.run import SeedError
from pagestore.crawllog import Fate, read_log
from tests.mockweb import Reply, page, tagged, text

DAY = 86400


class Retitle:
    def process_item(self, item):
        return item | {"title": "Retitled"}


class Fussy:
    def process_item(self, item):
        raise DropItem("too short")


def again(crawl, web, **settings):
    """The pages that one more crawl asks for."""
    web.hits.clear()
    crawl.politely(**settings)
    return sorted(set(web.paths()) - {"/robots.txt", "/sitemap.xml"})


@pytest.fixture
def chain(web, crawl):
    web.routes |= {
        "/": tagged(page("Home", "", "/a", "/late")),
        "/a": tagged(page("A", "", "/b")),
        "/b": tagged(page("B", "old")),
    }
    crawl.politely(web.url())


def test_pages_behind_a_304_are_revisited_and_stay(crawl, web, chain):
    web.routes |= {"/b": tagged(page("B", "new", "/c")), "/c": page("C"), "/late": page("Late")}
    assert again(crawl, web) == ["/", "/a", "/b", "/c", "/late"]
    assert [hit.sent for hit in web.hits if hit.path in ("/", "/a")] == [0, 0]
    assert crawl.stored() == set(web.routes)
    assert crawl.fates()["/a"] is Fate.UNCHANGED
    assert len(crawl.records()) == 6
    same, edited = crawl.latest()["/a"], crawl.latest()["/b"]
    assert (same.changes, same.changed, same.first_seen) == (0, 0, same.time)
    assert (edited.changes, edited.changed) == (1, edited.time)
    assert edited.first_seen < edited.changed


def test_last_modified_is_sent_back(crawl, web):
    date = "Mon, 06 Sep 2010 00:01:00 GMT"
    web.routes["/"] = lambda hit: (
        Reply(status=304)
        if hit.headers["If-Modified-Since"] == date
        else Reply(page("Home"), headers={"Last-Modified": date})
    )
    for _ in range(3):
        crawl.politely(web.url(), SITEMAPS_ENABLED=False)
    assert [bool(hit.sent) for hit in web.hits if hit.path == "/"] == [True, False, False]


def test_other_pipelines_or_an_export_need_the_whole_pages(crawl, web, chain, tmp_path):
    crawl.politely(FEEDS={str(tmp_path / "items.jsonl"): {"format": "jsonl"}})
    assert len((tmp_path / "items.jsonl").read_text().splitlines()) == 3
    crawl.politely()
    crawl.politely(pipelines={Retitle: 500})
    assert {page.title for page in crawl.latest().values()} == {"Retitled"}


def test_a_new_pipeline_drops_unchanged_pages_and_is_named(crawl, chain):
    crawl.politely(pipelines={Fussy: 500})
    drops = [event.detail for event in read_log(crawl.folder) if event.fate is Fate.DROPPED]
    assert drops == [f"{__name__}.Fussy: too short"] * 3
    assert crawl.stored() == set()


def test_a_wider_scope_finds_the_links_of_unchanged_pages(crawl, web):
    web.routes |= {"/d/": tagged(page("Docs", "", "/blog")), "/blog": page("Blog")}
    crawl.politely(web.url("/d/"))
    crawl.politely(SCOPE="host")
    assert crawl.stored() == {"/d/", "/blog"}


def test_noindex_in_the_header_of_a_304_counts_and_so_does_its_end(crawl, web, chain):
    body = page("B", "old")
    web.routes["/b"] = tagged(body, **{"X-Robots-Tag": "noindex"})
    crawl.politely()
    assert crawl.stored() == {"/", "/a"}
    web.routes["/b"] = tagged(body)
    crawl.politely()
    assert crawl.stored() == {"/", "/a", "/b"}


def test_a_timeout_or_a_failing_robots_txt_removes_nothing(crawl, web, chain):
    web.routes |= {"/a": Reply(status=500), "/b": Reply(delay=0.5)}
    crawl.politely(DOWNLOAD_TIMEOUT=0.2, RETRY_TIMES=0)
    web.routes["/robots.txt"] = Reply(status=503)
    with pytest.raises(SeedError, match="HTTP 503"):
        crawl.politely(RETRY_TIMES=0)
    assert len(crawl.records()) == 3


def test_a_fast_crawl_goes_by_sitemaps_and_feeds(crawl, web):
    def publish(dates, posts):
        urls = "".join(f"<url><loc>{path}</loc>{hint}</url>" for path, hint in dates.items())
        items = "".join(f"<item><link>{post}</link></item>" for post in posts)
        web.routes["/sitemap.xml"] = text(f"<urlset>{urls}</urlset>")
        web.routes["/feed"] = text(f"<rss><channel>{items}</channel></rss>")

    feed = '<link rel=alternate type="application/rss+xml" href="/feed">'
    web.routes |= {"/": tagged(page("Home", "", "/linked", head=feed)), "*": page("Any")}
    old = "<lastmod>2020-01-01</lastmod>"
    dates = {"/still": old, "/edited": old, "/live": "<changefreq>always</changefreq>"}
    publish(dates, ["/post1"])
    crawl.politely(web.url())
    publish(dates | {"/edited": old.replace("01<", "02<"), "/new": old}, ["/post2", "/post1"])
    assert again(crawl, web, FAST=True) == ["/", "/edited", "/feed", "/live", "/new", "/post2"]
    assert again(crawl, web, FAST=True) == ["/", "/feed", "/live"]
    assert len(again(crawl, web)) == 9


def test_a_fast_crawl_returns_to_pages_that_were_seen_to_change(crawl, web):
    web.routes |= {
        "/": page("Home", "", "/news", "/token", "/still"),
        "/news": lambda hit: page("News", time.time()),
        "/token": lambda hit: page("Form", f"<input type=hidden value={time.time()}>"),
        "/still": page("Still"),
    }
    crawl.politely(web.url())
    crawl.politely()
    assert again(crawl, web, FAST=True) == ["/", "/news"]


def test_the_more_often_a_page_changed_the_sooner_it_is_due():
    def rest(changes, period=0):
        history = History(0, 20 * DAY, revisits=20, changes=changes)
        return next_due(Row(0, "", period=period), history) / DAY - 20

    assert 20 == rest(0) > rest(1) > rest(10) > rest(19) > rest(20) == 0
    assert 0.9 < rest(10) < 1.1
    assert (rest(0, DAY), rest(1, DAY), rest(0, 365 * DAY)) == (1, 1, 30)


def test_what_is_found_and_what_is_not(crawl, web, firkin_program):
    words = {"/closed": "quince", "/hidden": "medlar", "/dead": "damson", "/later": "sloe"}
    web.routes |= {
        "/robots.txt": text("User-agent: *\nDisallow: /closed"),
        "/": "".join(f'<p><a href="{path}">{word}</a>' for path, word in words.items())
        + '<a href="/shy">s</a> <a rel=ugc href=/u>u</a> <a rel=sponsored href=/s>s</a>',
        "/hidden": page("Medlar", "medlar", head="<meta name=firkin content=noindex>"),
        "/shy": page(
            "Shy", "greengage jam", head="<meta name=robots content='nosnippet,noarchive'>"
        ),
        "/later": page("Sloe", "sloe"),
    }
    crawl.politely(web.url())
    web.routes["/later"] = Reply(status=410)
    crawl.politely()
    assert not {"/closed", "/u", "/s"} & set(web.paths())
    assert crawl.latest()["/shy"].noarchive
    firkin_program("index", "--data", crawl.root)
    engine = firkin.open(crawl.root)
    found = {hit.url: hit for word in words.values() for hit in engine.search(word).hits}
    assert {url: hit.thin for url, hit in found.items()} == {
        web.url(): False,
        web.url("/closed"): True,
    }
    assert [hit.snippet for hit in engine.search("greengage").hits] == [""]
