"""Seed files, sitemaps, feeds, OAI-PMH, budgets and traps, from the server's side."""

import gzip
import struct
import tracemalloc
from calendar import month_name
from datetime import date
from urllib.parse import parse_qsl, urlsplit

import pytest

from crawler import sitemaps
from crawler.run import SeedError
from crawler.seeds import read_seeds
from pagestore import inbox
from pagestore.crawllog import Fate
from pagestore.errors import FirkinError
from pagestore.ranks import write_ranks
from pagestore.urls import url_key
from tests.mockweb import Reply, page, redirect, text


def query(hit):
    return dict(parse_qsl(urlsplit(hit.path).query))


def test_seeds_and_sitemaps_from_the_command_line(crawl, web, other, tmp_path):
    web.routes["*"] = page("Any")
    other.routes["/list"] = text(f"{web.url('/a/listed')}\r\n{web.url('/outside')}")
    seeds = tmp_path / "seeds.txt"
    seeds.write_text(
        f'\ufeff# ours\r\n\r\n{web.url("/a/")[7:]}  # first\r\n"{web.url("/b/")}",\r\n'
    )
    named = ("--sitemap", other.url("/list"), "--sitemap", other.url("/typo"))
    status, log = crawl.command(web.url("/c/"), "--seeds", str(seeds), *named)
    assert (status, crawl.stored()) == (0, {"/a/", "/a/listed", "/b/", "/c/"})
    assert log.splitlines()[1:] == [f"The sitemap {other.url('/typo')} gave nothing: HTTP 404."]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"a.test\nftp://b.test", "line 2: .* not an http"),
        (b"http://a.test/ http://b.test/", "line 1: Give one URL"),
        (b"http://a.test/,http://b.test/", "line 1: Give one URL"),
        ("a.test".encode("utf-16"), "not UTF-8"),
        (b"# nothing\n", "lists no URL"),
    ],
)
def test_a_bad_seed_file_is_explained(tmp_path, content, message):
    (tmp_path / "seeds").write_bytes(content)
    with pytest.raises(FirkinError, match=message):
        read_seeds(str(tmp_path / "seeds"))


@pytest.mark.parametrize(
    "listing",
    [
        "<rss><channel><link>/no</link><item><link>/post</link></item></channel></rss>",
        '<rdf:RDF xmlns="r"><item rdf:about="x"><link><![CDATA[/post]]></link></item></rdf:RDF>',
        '<feed xml:base="/x/"><link href="/no"/><entry><link rel="edit" href="/no"/>'
        '<link href="../post"/><content><![CDATA[<!-- ]]></content></entry></feed>',
        '{"items": [{"url": "/post"}]}',
    ],
    ids=["rss", "rdf", "atom", "json"],
)
def test_a_feed_in_robots_txt_is_read(crawl, web, listing):
    web.routes |= {"/robots.txt": text("Sitemap: /f"), "/f": text(listing), "*": page("Any")}
    crawl.politely(web.url())
    assert crawl.stored() == {"/", "/post"}


@pytest.mark.parametrize(("endless", "pages", "requests"), [(False, 30, 31), (True, 1, 3)])
def test_oai_pmh_is_followed_by_its_tokens(crawl, web, endless, pages, requests):
    def answer(hit):
        asked = query(hit)
        if not hit.path.startswith("/oai"):
            return page("Thesis")
        if not asked:
            return '<OAI-PMH><error code="badVerb"/></OAI-PMH>'
        assert len(asked) == 2
        part = int(asked.get("resumptionToken", "a&0").removeprefix("a&"))
        token = f"a&amp;{part + 1}" if endless or part < 29 else ""
        return (
            "<OAI-PMH><ListRecords><record><header><identifier>oai:1</identifier></header>"
            "<dc:identifier>Journal 12</dc:identifier>"
            f"<dc:identifier>{web.url(f'/thesis/t{0 if endless else part}')}</dc:identifier>"
            "</record>"
            f'<resumptionToken cursor="1">{token}</resumptionToken></ListRecords></OAI-PMH>'
        )

    web.routes["*"] = answer
    crawl.politely(web.url(), SITEMAP_URLS=[web.url("/oai")], SITEMAPS_ENABLED=False)
    assert len(crawl.stored()) == 1 + pages
    assert sum(path.startswith("/oai") for path in web.paths()) == requests


def test_priority_orders_only_the_sitemaps_own_site(crawl, web, other):
    def urls(site):
        return "".join(
            f"<url><loc>{site.url(f'/{n}')}</loc><priority>0.{n}</priority></url>" for n in range(9)
        )

    web.routes |= {"/sitemap.xml": f"<urlset>{urls(web)}{urls(other)}</urlset>", "*": page("Any")}
    other.routes["*"] = page("Any")
    crawl.politely(web.url(), other.url())
    assert web.paths()[-9:] == [f"/{n}" for n in reversed(range(9))]
    assert other.paths()[-9:] != web.paths()[-9:]


def test_a_large_sitemap_takes_little_memory_besides_its_own_bytes():
    entry = "<url><loc>http://a.test/%d</loc><image:title>" + "🪂" * 240 + "</image:title></url>"
    body = b"<urlset>" + b"".join((entry % n).encode() for n in range(10_000))
    tracemalloc.start()
    try:
        assert sum(1 for _ in sitemaps.entries(body, "http://a.test/")) == 10_000
        assert tracemalloc.get_traced_memory()[1] < len(body) / 10
    finally:
        tracemalloc.stop()
    with pytest.raises(FirkinError, match="50 MB"):
        list(sitemaps.entries(gzip.compress(bytes(60 << 20), 1), "http://a.test/"))


def test_pages_per_host_hold_across_a_stop_and_a_recrawl(crawl, web, other):
    for server in web, other:
        server.routes["*"] = lambda hit: page("", "", *(f"{hit.path}{c}" for c in "abc"))
    limit = {"MAX_PAGES_PER_HOST": 12, "SITEMAPS_ENABLED": False, "ROBOTSTXT_OBEY": False}
    crawl.politely(web.url(), other.url(), CLOSESPIDER_PAGECOUNT=8, **limit)
    assert "MAX_PAGES_PER_HOST" in crawl.politely(**limit).lines()[0]
    assert (len(web.hits), len(other.hits)) == (12, 12)
    crawl.politely(**limit)
    crawl.politely(FAST=True, **limit)
    assert len(crawl.records()) == 24


def test_under_a_budget_a_recrawl_goes_by_the_last_pagerank(crawl, web):
    web.routes |= {"/": page("", "", *(f"/{n}" for n in range(40))), "*": page("Any")}
    crawl.politely(web.url())
    for best in "/7", "/31":
        write_ranks(crawl.folder, struct.pack("<Q", url_key(web.url(best))), struct.pack("<f", 9))
        web.hits.clear()
        crawl.politely()
        assert best in web.paths()[:4]


def test_the_inbox_is_crawled_but_opens_no_private_address(crawl, web, other):
    web.routes |= {"/pinged": text(web.url("/a/listed")), "*": page("Any")}
    crawl.politely(web.url("/a/"))
    for kind, url in (
        ("site", web.url("/b/")),
        ("site", other.url()),
        ("sitemap", web.url("/pinged")),
    ):
        inbox.enqueue(crawl.folder, inbox.Queued(kind, url))
    with pytest.raises(SeedError, match="private address"):
        crawl.politely()
    assert crawl.stored() == {"/a/", "/a/listed", "/b/"}
    assert crawl.politely(web.url("/a/")).pages == 3
    assert other.hits == inbox.queued(crawl.folder) == []


def month_calendar(hit):
    if not (asked := query(hit)):
        return page("Home", "", f"/events?m={date.today():%Y-%m}")
    year, month, *day = map(int, asked["m"].split("-"))
    near = (divmod(year * 12 + month - 1 + step, 12) for step in (-1, 1))
    links = [f"/events?m={y}-{m + 1:02}" for y, m in near] + [f"/events?m={year}-{month:02}-15"]
    return page("Events", f"{month_name[month]} {year} {'day' * len(day)}: nothing on", *links)


def numbered_calendar(hit):
    month = int(query(hit).get("month", 0))
    return page("Events", f"Month {month}", *(f"/cal?month={month + step}" for step in (-1, 1)))


def counter(hit):
    return page("Results", hit.path.strip("/"), f"/{int(hit.path[1:] or 0) + 1}")


@pytest.mark.parametrize(
    ("trap", "most"), [(month_calendar, 130), (numbered_calendar, 40), (counter, 1020)]
)
def test_endless_series_end_by_themselves(crawl, web, trap, most):
    web.routes |= {"/robots.txt": text(""), "/sitemap.xml": text(""), "*": trap}
    summary = crawl.politely(web.url(), SERVER_DELAY=0, CLOSESPIDER_PAGECOUNT=2000)
    assert summary.reason == "finished"
    assert summary.fates[Fate.TRAP]
    assert 20 < len(web.hits) < most


def test_a_long_archive_with_something_on_each_page_is_no_trap(crawl, web):
    months = [f"/{year}/{month:02}/" for year in range(2010, 2016) for month in range(1, 13)]
    for at, path in enumerate(months):
        web.routes[path] = page("Archive", f"story{at}" if at % 3 else "", *months[at + 1 : at + 2])
    web.routes["/"] = redirect(months[0])
    crawl.politely(web.url())
    assert crawl.stored() == set(months)


def test_session_parameters_make_no_new_pages(crawl, web):
    web.routes["*"] = lambda hit: Reply(
        page("", "", f"/a?PHPSESSID={hit.time}", f"/a;jsessionid={hit.time}?utm_id={hit.time}")
    )
    crawl.politely(web.url())
    assert crawl.stored() == {"/", "/a"}
