"""More sites, and more waiting URLs, than are worked on at once."""

import gc
import resource
import threading
from contextlib import ExitStack, closing

import pytest

from crawler import backlog
from crawler.frontier import Row, SqliteFrontier
from crawler.robots import Robots
from crawler.run import SeedError
from pagestore.urls import url_key
from tests.mockweb import MockWeb, Reply, page, text

PAGES = [f"/{n}" for n in range(7)]


@pytest.fixture
def webs(monkeypatch):
    for name in "_FEW_SITES", "_MAX_PREPARING", "_STINT":
        monkeypatch.setattr(backlog, name, 2)
    routes = {"/": page("Home", "", *PAGES), "*": page("Any")}
    with ExitStack() as stack:
        yield [stack.enter_context(MockWeb(dict(routes), f"127.0.0.{n}")) for n in range(1, 7)]


def pages(web):
    return sorted(path for path in web.paths() if path in PAGES)


def test_sites_in_line_are_crawled_whole_and_wait_for_no_slow_one(crawl, webs):
    slow, fast = webs[:2], webs[2:]
    for web in slow:
        web.routes["/robots.txt"] = text("User-agent: *\nCrawl-delay: 0.15")
    crawl.politely(*(web.url() for web in webs))
    assert [pages(web) for web in webs] == [PAGES] * len(webs)
    assert min(slow[0].gaps()) >= 0.15
    assert max(web.hits[-1].time for web in fast) < slow[0].hits[-1].time


def test_a_site_does_not_wait_behind_those_that_hang_at_robots_txt(crawl, webs):
    first, *hanging = webs
    crawled, in_time = threading.Event(), []

    def robots(hit):
        in_time.append(crawled.wait(2))
        return text("")

    first.routes["/"] = page("Home", "", *PAGES, *(web.url() for web in hanging))
    first.routes[PAGES[-1]] = lambda hit: crawled.set() or page("Last")
    for web in hanging:
        web.routes["/robots.txt"] = robots
    crawl(first.url(), SCOPE="web", ALLOW_NETWORKS=["127.0.0.0/8"])
    assert in_time == [True] * len(hanging)


def test_a_stopped_crawl_goes_on_past_sites_that_have_failed(crawl, webs):
    crawl(*(web.url() for web in webs), CLOSESPIDER_PAGECOUNT=2, CONCURRENT_REQUESTS=1)
    for web in webs[:3]:
        web.routes["/robots.txt"] = text("User-agent: *\nCrawl-delay: 9999")
    webs[3].routes["/robots.txt"] = Reply(status=500)
    with pytest.raises(SeedError):
        crawl(RETRY_TIMES=0)
    assert [pages(web) for web in webs[4:]] == [PAGES] * 2


@pytest.mark.parametrize("front", [("firkin",), ("scrapy", "site", "-a")])
def test_more_connections_than_the_soft_limit_on_files(crawl, front):
    def limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (32, 1024))

    with ExitStack() as stack:
        seeds = [stack.enter_context(MockWeb({"/": page("Home")})).url() for _ in range(32)]
        words = [*front[1:], f"start={' '.join(seeds)}"] if front[1:] else seeds
        status, errors = crawl.command(*words, front=front[0], preexec_fn=limit)
    assert (status, len(crawl.records())) == (0, len(seeds)), errors


def test_resuming_reads_no_more_of_a_longer_queue(tmp_path):
    def steps(each):
        sites, counted = [f"http://{n}.test" for n in range(20)], []
        urls = [f"{site}/{n}" for site in sites for n in range(each)]
        with closing(SqliteFrontier(tmp_path / str(each))) as frontier:
            frontier.begin("plan")
            frontier.add([Row(url_key(url), url) for url in urls])
            frontier._db.set_progress_handler(lambda: counted.append(1), 1)
            assert frontier.begin("plan")
            frontier.revisit(sites, lambda url, depth: 0)
            frontier.release("worker")
            assert (frontier.origins(waiting=True), len(frontier)) == (sites, len(urls))
        return len(counted)

    assert steps(200) == steps(2)


def test_the_rules_of_old_sites_are_freed_at_once_and_still_hold():
    gc.collect()
    gc.disable()
    try:
        first, *_ = [Robots(b"User-agent: *\nDisallow: /a", "firkin") for _ in range(3000)]
        assert gc.collect() < 500
    finally:
        gc.enable()
    assert (first.allows("http://s.test/a"), first.allows("http://s.test/b")) == (False, True)
