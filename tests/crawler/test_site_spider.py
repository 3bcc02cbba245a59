import gzip
import socket
import threading
import time
from itertools import repeat

import pytest

from crawler import backlog
from crawler.run import SeedError
from pagestore.crawllog import Fate
from pagestore.errors import FirkinError
from pagestore.page import NOFOLLOW, Kind
from tests.mockweb import Reply, page, redirect, text


def test_each_page_in_the_seeds_folder_is_fetched_once(crawl, web, other):
    web.routes |= {
        "/docs/": page("Home", "", "a", "a#top", "a?utm_source=x", "/blog/", other.url("/docs/")),
        "/docs/a": page("A", "Hang gliding", "./", "deep/b", "file:///docs/c", "mailto:a@b"),
        "/docs/deep/b": page("B", "", "../a", "missing"),
    }
    summary = crawl(web.url("/docs/"))
    expected = [*web.routes, "/docs/deep/missing", "/robots.txt", "/sitemap.xml"]
    assert sorted(web.paths()) == sorted(expected)
    assert other.hits == []
    assert (summary.pages, summary.errors, summary.waiting) == (3, 1, 0)
    assert crawl.stored() == set(web.routes)
    assert "Hang gliding" in crawl.text("/docs/a")
    assert [crawl.latest()[path].depth for path in web.routes] == [0, 1, 2]


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"SCOPE": "host"}, {"/d/", "/d/a", "/d/b", "/out"}),
        ({"DEPTH_LIMIT": 1}, {"/d/", "/d/a"}),
        ({"DENY_URLS": ["/b$"]}, {"/d/", "/d/a"}),
        ({"ALLOW_URLS": ["/a$"]}, {"/d/", "/d/a"}),
    ],
)
def test_limits(crawl, web, settings, expected):
    web.routes |= {"/d/": page("", "", "a", "/out"), "/d/a": page("", "", "b")}
    web.routes |= {"/d/b": page("B"), "/out": page("Out")}
    crawl(web.url("/d/"), **settings)
    assert crawl.stored() == expected


def test_a_shortcut_on_a_slow_page_counts_towards_the_depth_limit(crawl, web, monkeypatch):
    monkeypatch.setattr(backlog, "_STINT", 1)
    found = threading.Event()

    def slow(hit):
        found.wait(5)
        return page("", "", "/near")

    def filler(hit):
        found.set()
        time.sleep(0.05)
        return page("")

    fillers = [f"/filler{n}" for n in range(12)]
    web.routes |= {"/": page("", "", "/slow", "/a"), "/slow": slow, "/a": page("", "", "/b")}
    web.routes |= {"/b": page("", "", *fillers, "/near"), "/near": page("", "", "/far")}
    web.routes |= {"/far": page("Far")} | dict.fromkeys(fillers, filler)
    crawl(web.url(), DEPTH_LIMIT=3, CONCURRENT_REQUESTS_PER_DOMAIN=2)
    assert "/far" in crawl.stored()


@pytest.mark.parametrize("status", [204, 205])
def test_an_answer_with_no_content_is_no_page(crawl, web, status):
    web.routes |= {"/": page("", "", "/ping", "/a"), "/ping": Reply(status=status), "/a": page("A")}
    crawl(web.url())
    assert set(crawl.latest()) == {"/", "/a"}
    web.routes["/a"] = Reply(status=status)
    crawl()
    assert crawl.stored() == {"/"}


def test_redirects_are_recorded_and_loops_end(crawl, web):
    web.routes |= {
        "/": page("", "", "/raw", "/old", "/ping", "/self"),
        "/raw": redirect("/café".encode().decode("latin-1")),
        "/caf%C3%A9": page("Café"),
        "/old": '<meta http-equiv="refresh" content="0; URL=/new">',
        "/new": page("New"),
        "/ping": redirect("/pong"),
        "/pong": redirect("/ping"),
        "/self": redirect("/self"),
    }
    crawl(web.url())
    assert crawl.stored() == {"/", "/caf%C3%A9", "/new"}
    old = crawl.latest()["/old"]
    assert (old.kind, old.target) == (Kind.REDIRECT, web.url("/new"))
    assert len(web.paths()) == len(set(web.paths()))


def test_endless_redirects_and_repeating_paths_end(crawl, web):
    web.routes["*"] = lambda hit: (
        redirect(hit.path + "x") if hit.path.startswith("/r") else page("", "", "more/", "/r")
    )
    web.routes["/robots.txt"] = text("")
    crawl(web.url())
    assert len(web.hits) < 35


def test_a_seed_without_its_slash_is_scoped_to_its_folder(crawl, web):
    web.routes |= {"/docs": redirect("/docs/"), "/docs/": page("", "", "a", "/blog"), "*": page("")}
    crawl(web.url("/docs"))
    crawl()
    assert crawl.stored() == {"/docs/", "/docs/a"}
    assert "/blog" not in web.paths()


def test_a_canonical_url_is_kept_and_fetched(crawl, web):
    web.routes |= {"/?ref=a": page("", head='<link rel=canonical href="/p">'), "/p": page("P")}
    crawl(web.url("/?ref=a"))
    assert crawl.latest()["/?ref=a"].target == web.url("/p")
    assert "/p" in crawl.stored()


def test_robots_directives_on_pages(crawl, web):
    web.routes |= {
        "/": page("", '<a rel=nofollow href="/paid">ad</a>', "/meta", "/header", "/theirs"),
        "/meta": page("Secret", "", "/followed", head="<meta name=robots content=noindex>"),
        "/header": Reply(
            page("", "", "/not"), headers={"X-Robots-Tag": "firkin: nofollow,nosnippet"}
        ),
        "/theirs": Reply(page(""), headers={"X-Robots-Tag": "otherbot: noindex, nofollow"}),
        "/followed": page(""),
    }
    crawl(web.url())
    assert crawl.stored() == {"/", "/header", "/theirs", "/followed"}
    assert not {"/paid", "/not"} & set(web.paths())
    assert crawl.latest()["/meta"].kind is Kind.REMOVED
    header = crawl.latest()["/header"]
    assert header.nosnippet
    assert header.links.unpack()[0].flags & NOFOLLOW


def test_media_and_endless_bodies_are_not_downloaded(crawl, web):
    web.routes |= {
        "/": page("", "", "/film", "/File:Kite.png", "/endless", "/bomb", "/zipped"),
        "/film": Reply(repeat(bytes(1 << 16), 1 << 14), type="video/mp4"),
        "/File:Kite.png": page("A page about a picture"),
        "/endless": Reply(repeat(b"<p>more" * 1000)),
        "/bomb": Reply(gzip.compress(bytes(1 << 22)), headers={"Content-Encoding": "gzip"}),
        "/zipped": Reply(gzip.compress(b"<p>Squeezed"), headers={"Content-Encoding": "gzip"}),
    }
    crawl(web.url(), DOWNLOAD_MAXSIZE=1 << 20)
    assert crawl.stored() == {"/", "/File:Kite.png", "/zipped"}
    assert crawl.text("/zipped").strip() == "Squeezed"
    assert crawl.fates()["/film"] is Fate.UNREADABLE
    assert max(hit.sent for hit in web.hits) < 1 << 25


def test_sitemaps_add_pages_within_the_scope(crawl, web, other):
    urls = "".join(f"<url><loc>{web.url(path)}</loc></url>" for path in ("/d/lone", "/out"))
    web.routes |= {
        "/robots.txt": text(f"Sitemap: {web.url('/map.php')}\nSitemap: {other.url('/map')}"),
        "/map.php": "\n\n<?xml version='1.0'?><sitemapindex><sitemap><loc>/1.gz</loc></sitemap>",
        "/1.gz": Reply(gzip.compress(f"<urlset>{urls}</urlset>".encode()), type="application/gzip"),
        "*": page("Any"),
    }
    crawl(web.url("/d/"))
    assert crawl.stored() == {"/d/", "/d/lone"}
    assert other.hits == []


def test_crawling_again_revisits(crawl, web):
    paths = ["/same", "/edited", "/gone", "/flaky", "/closed", "/hidden"]
    web.routes |= {"/": page("", "", *paths)} | {path: page(path, "old") for path in paths}
    crawl(web.url())
    web.routes |= {
        "/": page("", "", "/new"),
        "/new": page("New"),
        "/edited": page("", "fresh"),
        "/gone": Reply(status=410),
        "/flaky": Reply(status=503),
        "/hidden": page("", head="<meta name=robots content=noindex>"),
        "/robots.txt": text("User-agent: *\nDisallow: /closed"),
    }
    summary = crawl(RETRY_TIMES=0)
    assert not summary.resumed
    assert crawl.stored() == {"/", "/same", "/edited", "/flaky", "/new"}
    assert "fresh" in crawl.text("/edited")
    assert crawl.latest()["/closed"].kind is Kind.DISALLOWED
    assert [record.url for record in crawl.records()].count(web.url("/same")) == 1


def test_a_page_that_is_now_denied_is_removed_unfetched(crawl, web):
    web.routes |= {"/": page("", "", "/100%.html"), "/100%25.html": page("All")}
    crawl(web.url())
    assert crawl.stored() == set(web.routes)
    crawl(web.url(), DENY_URLS=["100"])
    assert crawl.stored() == {"/"}
    assert web.paths().count("/100%25.html") == 1


def test_a_new_seed_leaves_the_others_until_all_are_crawled(crawl, web):
    web.routes |= {"/a/": page("A"), "/b/": page("B")}
    crawl(web.url("/a/"))
    crawl(web.url("/b/"))
    with pytest.raises(SeedError):
        crawl(web.url("/typo/"))
    assert web.paths().count("/a/") == 1
    assert crawl().fates[Fate.UNCHANGED] == 2


def test_under_a_budget_well_linked_pages_come_first(crawl, web):
    lonely = [f"/lonely{n}" for n in range(60)]
    web.routes["/"] = page("", "", *lonely, "/popular")
    web.routes["*"] = page("", "", "/popular")
    crawl(web.url(), CLOSESPIDER_PAGECOUNT=45, CONCURRENT_REQUESTS_PER_DOMAIN=1)
    assert "/popular" in crawl.stored()
    assert len(crawl.stored()) < 50


@pytest.mark.parametrize(
    ("routes", "message"),
    [
        ({}, "HTTP 404"),
        ({"/d/": Reply(status=401)}, "credentials"),
        ({"/d/": Reply(status=407)}, "user:password@ in http_proxy"),
        ({"/d/": redirect("/elsewhere")}, "redirects to .*/elsewhere, which is outside the scope"),
        ({"/d/": redirect("/d/x"), "/d/x": redirect("/d/")}, "loop"),
        ({"/d/": Reply(b"x", type="image/png")}, "does not read image/png"),
        ({"/robots.txt": text("User-agent: *\nDisallow: /")}, "robots.txt disallows"),
        ({"/robots.txt": Reply(status=500)}, "robots.txt answers HTTP 500"),
    ],
)
def test_a_seed_that_leads_nowhere_is_explained(crawl, web, routes, message):
    web.routes |= routes
    with pytest.raises(SeedError, match=message):
        crawl(web.url("/d/"))


def test_an_unreachable_seed_does_not_stop_the_others(crawl, web):
    web.routes["/"] = page("Home")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        dead = f"http://127.0.0.1:{closed.getsockname()[1]}/"
        with pytest.raises(SeedError, match=f"{dead}: connection refused"):
            crawl(dead, web.url(), RETRY_TIMES=0)
    assert crawl.stored() == {"/"}


def test_only_a_remembered_seed_is_left_for_the_next_crawl(crawl, web, other):
    web.routes["/"] = page("Home")
    crawl(web.url())
    web.routes["/robots.txt"] = other.routes["/robots.txt"] = Reply(status=500)
    with pytest.raises(SeedError) as failure:
        crawl(web.url(), other.url(), RETRY_TIMES=0)
    known, new = str(failure.value).splitlines()
    assert known.endswith("try again later.")
    assert new.endswith("it is not remembered.")
    left = [line.split()[1] for line in failure.value.summary.lines() if "next crawl" in line]
    assert left == [web.url("")]


def test_bad_input_is_refused_before_any_request(crawl, web):
    with pytest.raises(FirkinError, match="no Firkin data"):
        crawl()
    with pytest.raises(FirkinError, match="not an http or https URL"):
        crawl("ftp://127.0.0.1/")
    assert not crawl.root.exists()
    for name, value in ("DENY_URLS", ["("]), ("OWN_SERVERS", ["mine"]), ("CA_FILE", "none.pem"):
        with pytest.raises(FirkinError, match=name):
            crawl(web.url(), **{name: value})
    assert web.hits == []


def test_a_folder_that_the_site_spells_without_its_slash_is_still_the_scope(crawl, web):
    web.routes.update({"/d/": redirect("/d", 308), "/d": page("D", "", "/d/a", "/out")})
    web.routes["*"] = page("Any")
    for seeds in ([web.url("/d/")], []):
        crawl(*seeds)
        assert crawl.stored() == {"/d", "/d/a"}


def test_a_refresh_header_redirects(crawl, web):
    web.routes.update({"/": Reply("<p>Wait", headers={"Refresh": "0; url=/a"}), "/a": page("A")})
    crawl(web.url())
    assert crawl.stored() == {"/a"}


def test_a_seed_that_shows_no_site_says_why(crawl, web):
    web.routes.update(dict.fromkeys(["/", "/d/"], redirect("/users/sign_in")))
    web.routes.update({"/app/": "<div id=app></div><script src=a.js></script>", "*": page("Any")})
    with pytest.raises(SeedError, match="looks like a login page"):
        crawl(web.url("/d/"))
    assert "looks like a login page" in crawl(web.url()).warnings()[0]
    assert "runs no JavaScript" in crawl(web.url("/app/")).warnings()[0]
