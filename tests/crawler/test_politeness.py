import threading
import time
from email.utils import formatdate

import pytest
from scrapy.http import Headers

from crawler import backlog, sites
from crawler.politeness import retry_after
from crawler.run import SeedError
from pagestore.crawllog import Fate
from pagestore.page import Kind
from tests.mockweb import MockWeb, Reply, page, redirect, text


def site(pages):
    return {"/": page("Home", "", *(f"/{n}" for n in range(pages))), "*": page("Any")}


def test_the_default_gap_holds_for_a_server_that_is_not_ones_own(crawl, web):
    web.routes |= site(1)
    crawl(web.url(), OWN_SERVERS=[])
    assert len(web.hits) == 4
    assert min(web.gaps()) >= 0.25


def test_sites_at_one_address_share_its_budget(crawl, web):
    with MockWeb(site(4)) as neighbour:
        web.routes |= site(4)
        crawl(web.url(), neighbour.url(host="localhost"), OWN_SERVERS=[], SERVER_DELAY=0.03)
    web.hits += neighbour.hits
    assert len(web.hits) == 14
    assert min(web.gaps()) >= 0.03


def test_no_more_than_two_requests_are_open_at_once(crawl, web):
    web.routes |= site(6) | {"*": Reply(page("Slow"), delay=0.05)}
    crawl(web.url(), OWN_SERVERS=[], SERVER_DELAY=0)
    times = sorted(hit.time for hit in web.hits[-6:])
    assert min(times[at] - times[at - 2] for at in range(2, 6)) >= 0.05


def test_a_long_body_does_not_hold_up_its_server(crawl, web):
    overtaken = threading.Event()

    def body():
        yield b"<p>Long"
        yield b" and overtaken" if overtaken.wait(3) else b""

    web.routes |= site(2) | {"/0": Reply(body()), "/1": lambda hit: overtaken.set() or page("")}
    crawl.politely(web.url(), SERVER_DELAY=0.02)
    assert "overtaken" in crawl.text("/0")
    assert min(web.gaps()) >= 0.02


@pytest.mark.parametrize("rule", ["Crawl-delay: 0.1", "Request-rate: 10/1s"])
def test_crawl_delay_holds_on_own_servers_for_retries_and_after_a_restart(crawl, web, rule):
    web.routes |= site(1) | {"/robots.txt": text(f"User-agent: *\n{rule}"), "/0": Reply(status=500)}
    crawl(web.url(), RETRY_TIMES=1)
    assert web.paths().count("/0") == 2
    crawl(web.url(), RETRY_TIMES=0)
    assert min(web.gaps()) >= 0.1


def test_retry_after_is_waited_out(crawl, web):
    answers = iter([Reply(status=429, headers={"Retry-After": "1"}), page("At last")])
    web.routes["/"] = lambda hit: next(answers)
    crawl(web.url(), SITEMAPS_ENABLED=False)
    assert web.gaps()[-1] >= 1
    assert crawl.stored() == {"/"}


@pytest.mark.parametrize(
    "routes",
    [
        {"/robots.txt": text("User-agent: *\nCrawl-delay: 1e9")},
        {"/robots.txt": Reply(status=503, headers={"Retry-After": "3600"})},
        {"/": Reply(status=503, headers={"Retry-After": "3600"})},
    ],
)
def test_an_impractical_wait_parks_the_site(crawl, web, routes):
    web.routes |= routes
    with pytest.raises(SeedError, match="MAX_CRAWL_DELAY"):
        crawl(web.url(), SITEMAPS_ENABLED=False)
    assert web.paths() == list(dict.fromkeys(["/robots.txt", *routes]))


def test_a_request_that_waits_for_its_turn_does_not_sit_out_an_impractical_wait(crawl, web, other):
    other.routes["/robots.txt"] = Reply(status=503, headers={"Retry-After": "3600"}, delay=0.3)
    web.routes["/robots.txt"] = redirect(other.url("/robots.txt"))
    with pytest.raises(SeedError, match=f"{web.url()}: .*MAX_CRAWL_DELAY") as failure:
        crawl.politely(other.url(), web.url(), CLOSESPIDER_TIMEOUT=10)
    assert failure.value.summary.reason == "finished"
    assert other.paths() == ["/robots.txt"]


def test_a_slow_site_does_not_hold_up_another(crawl, web, other):
    web.routes |= site(40)
    other.routes |= site(1) | {"/robots.txt": text("User-agent: *\nCrawl-delay: 0.5")}
    crawl(other.url(), web.url(), SITEMAPS_ENABLED=False)
    assert len(web.hits) == 42
    assert web.hits[-1].time < other.hits[-1].time


@pytest.mark.parametrize("answer", [Reply(status=503), Reply(status=429), Reply(drop=True)])
def test_nothing_is_fetched_while_robots_txt_fails(crawl, web, answer):
    web.routes |= site(1) | {"/robots.txt": answer}
    with pytest.raises(SeedError):
        crawl(web.url(), RETRY_TIMES=1)
    assert web.paths() == ["/robots.txt"] * 2
    assert web.gaps()[0] >= 0.25
    assert crawl.records() == []


def test_a_disallowed_url_is_never_fetched_even_by_redirect(crawl, web):
    web.routes |= {
        "/robots.txt": redirect("/rules"),
        "/rules": text("User-agent: *\nDisallow: /\n\nUser-agent: Firkin\nDisallow: /private"),
        "/": page("", "", "/private/a", "/door"),
        "/door": redirect("/private/b"),
    }
    crawl(web.url(), CONTACT_URL="https://example.org/bot")
    assert not [path for path in web.paths() if "private" in path]
    assert crawl.latest()["/private/a"].kind is Kind.DISALLOWED
    agents = {hit.headers["User-Agent"] for hit in web.hits}
    assert agents == {"Firkin/0.1 (+https://example.org/bot)"}


def test_a_client_error_for_robots_txt_allows_everything(crawl, web):
    web.routes |= site(1) | {"/robots.txt": text("User-agent: *\nDisallow: /", status=403)}
    crawl.politely(web.url())
    assert crawl.stored() == {"/", "/0"}


def test_robots_txt_is_read_again_and_a_failure_closes_the_site_for_a_while(
    crawl, web, other, monkeypatch
):
    monkeypatch.setattr(sites, "_ROBOTS_LIFE", 0.15)
    monkeypatch.setattr(backlog, "_ROBOTS_RETRY_SECONDS", 0.3)
    answers = iter([text(""), Reply(status=500)])
    closed = text("User-agent: *\nDisallow: /1")
    web.routes |= site(20) | {"/robots.txt": lambda hit: next(answers, closed)}
    other.routes["/"] = Reply(page("Keeps the crawl going"), delay=1)
    summary = crawl.politely(web.url(), other.url(), SERVER_DELAY=0.02, RETRY_TIMES=0)
    failed = [at for at, path in enumerate(web.paths()) if path == "/robots.txt"][1]
    assert web.paths()[failed + 1] == "/robots.txt"
    assert web.gaps()[failed] >= 0.3
    assert not [path for path in web.paths()[failed:] if path.startswith("/1")]
    assert crawl.stored() >= {f"/{n}" for n in range(2, 10)}
    assert not summary.parked


def test_retry_after_as_a_date_is_judged_by_the_servers_clock():
    dates = {"Date": formatdate(1000, usegmt=True), "Retry-After": formatdate(1030, usegmt=True)}
    assert retry_after(Headers(dates)) == 30


@pytest.mark.parametrize("status", [429, 503])
def test_the_wait_doubles_while_a_server_is_overloaded(crawl, web, status):
    web.routes |= site(1) | {"/0": Reply(status=status)}
    crawl.politely(web.url(), SITEMAPS_ENABLED=False)
    assert web.paths()[-3:] == ["/0"] * 3
    assert web.gaps()[-2] >= 0.25
    assert web.gaps()[-1] >= 0.5


def test_a_server_that_slows_down_rests_as_long_as_it_worked(crawl, web):
    web.routes |= site(3) | {"*": Reply(page("Slow"), delay=0.1)}
    crawl.politely(web.url(), SITEMAPS_ENABLED=False)
    assert min(web.gaps()[-2:]) >= 0.2


def test_a_hung_page_times_out(crawl, web):
    def drip():
        for _ in range(100):
            time.sleep(0.05)
            yield b"<p>drip"

    web.routes |= site(1) | {"/0": Reply(drip())}
    crawl(web.url(), DOWNLOAD_TIMEOUT=0.5, RETRY_TIMES=0)
    assert crawl.fates()["/0"] is Fate.FAILED
