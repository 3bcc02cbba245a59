"""Real workers around a real Redis. FIRKIN_KILLS=12 runs the trial with kills at full size."""

import json
import os
import random
import signal
import subprocess
import sys
import time
from collections import Counter
from contextlib import ExitStack, closing
from itertools import pairwise

import pytest
from scrapy import Spider

from pagestore.crawllog import Fate, read_log
from pagestore.errors import FirkinError
from pagestore.folder import DataFolder
from pagestore.page import Kind
from pagestore.pagefile import read_pages
from pagestore.segment import SegmentWriter, recover
from pagestore.warc import Capture
from tests.crawler.crawling import Crawls
from tests.mockweb import MockWeb, Reply, page, redirect, tagged, text
from tests.programs import CHECKOUT, document
from tests.redis_server import RedisServer

KILLS = int(os.environ.get("FIRKIN_KILLS", 0))
POLITE = {"OWN_SERVERS": "192.0.2.1"}


def tree(count, route=str):
    """Each page is linked from one other alone, so a lost link is a lost page."""
    paths = ["/", *(f"/{n}" for n in range(1, count))]
    return {
        path: route(page(f"Page {n}", f"word{n}", *paths[3 * n + 1 : 3 * n + 4]))
        for n, path in enumerate(paths)
    }


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_four_workers_with_kills_lose_nothing_and_hurry_nobody(crawl):
    count, delay, chance = 100 if KILLS else 14, 0.25 if KILLS else 0.15, random.Random(8)
    routes = tree(count)
    with ExitStack() as stack:
        webs = [stack.enter_context(MockWeb(dict(routes), f"127.0.1.{n}")) for n in range(1, 51)]
        webs[0].routes["/robots.txt"] = text(f"User-agent: *\nCrawl-delay: {2 * delay}")
        seeds = [w.url(host=f"{name}-{n}.test") for n, w in enumerate(webs, 1) for name in "ab"]

        def pages():
            hits = ((hit.headers["Host"], hit.path) for web in webs for hit in list(web.hits))
            return [hit for hit in hits if hit[1] in routes]

        workers = [crawl.worker(*seeds, SERVER_DELAY=delay, **POLITE) for _ in range(4)]
        for share in sorted(chance.uniform(0.1, 0.7) for _ in range(KILLS or 1)):
            until(lambda share=share: len(pages()) > share * count * len(seeds))
            workers.pop(chance.randrange(4)).kill()
            workers.append(crawl.worker(SERVER_DELAY=delay, **POLITE))
        crawl.finish(*workers)

    stored = {record.url for record in crawl.records() if record.kind is Kind.CONTENT}
    assert stored == {seed + path[1:] for seed in seeds for path in routes}
    least_gap, twice = min(min(web.gaps()) for web in webs), len(pages()) - len(set(pages()))
    robots = sum(web.paths().count("/robots.txt") for web in webs)
    print(f"{len(stored)} pages, {twice} twice, least gap {least_gap:.4f} s, {robots} robots.txt")
    assert least_gap >= delay
    times = [hit.time for hit in webs[0].hits if hit.headers["Host"].startswith("a-")]
    assert min(b - a for a, b in pairwise(times)) >= 2 * delay
    # The short trial has seven times the kills for its size.
    assert twice < len(stored) * (0.01 if KILLS else 0.04)
    assert robots <= len(seeds) + twice + 2
    assert len({path.stem[-8:] for path in crawl.folder.page_files()}) >= 3
    assert not [*crawl.root.rglob("*sqlite*"), *crawl.root.rglob("*.open")]


def test_workers_wait_for_seeds_and_outlast_redis(crawl, redis, web, tmp_path, firkin_program):
    routes = tree(150, lambda body: Reply(body, delay=0.1))
    web.routes |= routes
    workers = [crawl.worker(WORKER_TIMEOUT=30), crawl.worker(WORKER_TIMEOUT=30)]
    assert all(
        "Waiting for `redis-cli lpush site:start_urls" in w.stderr.readline() for w in workers
    )
    redis.client.lpush("site:start_urls", "ftp://nonsense", json.dumps({"url": web.url()}))
    until(lambda: len(web.hits) > 20)
    redis.client.client_kill_filter(_type="normal")
    until(lambda: len(web.hits) > 50)
    redis.kill()
    time.sleep(0.5)
    paused = len(web.hits)
    time.sleep(0.3)
    assert len(web.hits) == paused
    redis.start()
    said = crawl.finish(*workers)
    assert all("Lost Redis" in words and "this worker's share" in words for words in said)
    assert crawl.stored() == set(routes)
    assert set(Counter(web.paths()).values()) == {1}
    assert len(crawl.folder.page_files()) == 2

    options = "--data", crawl.root, "-s", f"REDIS_URL={redis.url}"
    report = json.loads(firkin_program("report", "--json", *options).stdout)
    assert [run["stored"] for run in report["crawls"]["rows"]] == [150]
    assert web.url("/2") in firkin_program("why", web.url("/7"), *options).stdout
    assert "Set REDIS_URL" in firkin_program("report", *options[:2], status=1).stderr
    assert not list(crawl.root.rglob("*sqlite*"))


def test_writes_that_redis_lost_are_made_again(crawl, redis, web):
    routes = tree(120, lambda body: Reply(body, delay=0.05))
    web.routes |= routes
    worker = crawl.worker(web.url())
    until(lambda: len(web.hits) > 5)
    [log] = redis.folder.rglob("*.incr.aof")
    size = log.stat().st_size
    until(lambda: len(web.hits) > 60)
    redis.kill()
    os.truncate(log, size)  # as a power cut would
    redis.start()
    assert "lost track of this worker" in crawl.finish(worker)[0]
    assert crawl.stored() == set(routes)


@pytest.mark.parametrize("ending", ["interrupt", "amnesia"])
def test_a_crawl_that_cannot_go_on_says_so(crawl, redis, web, ending):
    web.routes |= tree(200, lambda body: Reply(body, delay=0.1))
    worker = crawl.worker(web.url())
    until(lambda: len(web.hits) > 3)
    if ending == "amnesia":
        redis.client.flushdb()
    else:
        redis.kill()
        assert "Lost Redis" in worker.stderr.readline()
        time.sleep(0.1)
        worker.send_signal(signal.SIGINT)
    cause = "forgotten this crawl" if ending == "amnesia" else "The same command resumes"
    assert cause in crawl.finish(worker, status=1)[0]


def test_one_worker_weighs_the_losses_that_all_found(crawl, web):
    routes = tree(90)
    web.routes |= routes
    crawl(web.url())
    web.routes = {"/": routes["/"], "*": Reply(status=404, delay=0.15)}
    web.routes["/robots.txt"] = lambda hit: until(lambda: workers_in(crawl) == 2) or text("")
    said = crawl.finish(crawl.worker(), crawl.worker())
    assert ["89 of the 90 pages" in words for words in said].count(True) == 1
    assert crawl.stored() == set(routes)
    web.routes = {"/": routes["/"]}
    crawl(CONFIRM_REMOVALS=True)
    assert crawl.stored() == {"/"}


def workers_in(crawl):
    return len({path.name for path in crawl.folder.log.iterdir()}) - 1


def test_a_moved_seed_and_a_host_limit_hold_for_all(crawl, web):
    web.routes["/docs"] = lambda hit: until(lambda: workers_in(crawl) == 1) or redirect("/docs/")
    web.routes["/docs/"] = page("Docs", "", "/out", *(f"/docs/{n}" for n in range(200)))
    web.routes["*"] = lambda hit: Reply(page(hit.path, "", "/outside"), delay=0.05)
    crawl.finish(*[crawl.worker(web.url("/docs"), MAX_PAGES_PER_HOST=100) for _ in range(2)])
    assert len(crawl.stored()) == 99
    assert all(path.startswith("/docs/") for path in crawl.stored())


def test_a_worker_with_other_terms_is_refused(crawl, web, tmp_path):
    web.routes |= tree(500, lambda body: Reply(body, delay=0.2))
    worker = crawl.worker(web.url())
    until(lambda: len(web.hits) > 2)
    with pytest.raises(FirkinError, match="other seeds"):
        crawl(web.url("/1"))
    with pytest.raises(FirkinError, match="in DENY_URLS"):
        crawl(DENY_URLS=["/1"])
    with pytest.raises(FirkinError, match="in credentials"):
        crawl(HTTPAUTH_USER="me")
    with pytest.raises(FirkinError, match="another data folder"):
        crawl(web.url(), DATA_DIR=str(tmp_path / "elsewhere"))
    with pytest.raises(FirkinError, match="does not hold the crawl"):
        crawl(REDIS_URL=crawl.url.removesuffix("0") + "1")
    assert worker.poll() is None


@pytest.mark.parametrize("settings", [{}, POLITE], ids=["own", "another's"])
def test_a_long_retry_after_sends_every_worker_away(crawl, web, settings):
    refusal = Reply(status=429, headers={"Retry-After": "3600"})
    web.routes["/"] = lambda hit: until(lambda: workers_in(crawl) == 1) or refusal
    seeds = [web.url(), *(web.url(f"/{n}") for n in range(40 if settings else 0))]
    web.routes["*"] = web.routes["/"]
    web.routes["/robots.txt"] = text("")
    workers = [crawl.worker(*seeds, SITEMAPS_ENABLED=0, **settings) for _ in range(2)]
    assert any("asks for a pause" in worker.communicate(timeout=30)[1] for worker in workers)
    assert len(web.hits) == 2


def test_a_local_crawl_goes_on_in_redis(crawl, web):
    web.routes |= tree(12, tagged)
    Crawls(crawl.root)(web.url())
    del web.routes["/11"]
    fates = crawl().fates
    assert (fates[Fate.UNCHANGED], fates[Fate.GONE], len(crawl.stored())) == (11, 1, 11)
    assert sum(event.status == 304 for event in read_log(crawl.folder)) == 11
    assert crawl(FAST=True).pages == 1
    assert not list(crawl.root.glob("*sqlite*"))


class Follower(Spider):
    name = "follower"

    def parse(self, response):
        yield {"url": response.url}
        yield from response.follow_all(css="a", **self.settings.getdict("FOLLOW"))


def test_an_ordinary_spider_takes_pushed_urls(crawl, redis, web):
    web.routes |= tree(9)
    redis.client.lpush("follower:start_urls", web.url())
    assert crawl(spider=Follower).pages == 9
    web.hits.clear()
    assert crawl(web.url(), spider=Follower, CLOSESPIDER_PAGECOUNT=1).waiting
    crawl(web.url(), spider=Follower)
    assert web.paths().count("/") == 1
    with pytest.raises(FirkinError, match="cannot be shared"):
        crawl(web.url(), spider=Follower, FOLLOW={"meta": {"set": {1}}})


@pytest.mark.parametrize(
    "form",
    [
        "redis://:x{secret}@127.0.0.1:{port}",
        "redis://:{secret}@127.0.0.1:{port}/one",
        "redis://:{secret}/x@127.0.0.1:{port}",
        "{secret}@127.0.0.1:{port}",
    ],
)
def test_a_bad_address_is_named_without_its_password(crawl, redis, web, form):
    with pytest.raises(FirkinError, match="REDIS_URL") as refusal:
        crawl(web.url(), REDIS_URL=form.format(secret=RedisServer.password, port=redis.port))
    assert RedisServer.password not in str(refusal.value)


def test_a_call_whose_reply_was_lost_runs_once(redis):
    with closing(redis.frontier().connection) as connection:
        connection.join()
        assert connection.call("count", "host", 0) == 1
        connection._calls -= 1
        assert [connection.call("count", "host", 0) for _ in range(2)] == [1, 2]


def test_slow_beats_keep_no_dead_worker_alive_but_an_outage_kills_none(redis):
    with closing(redis.frontier()) as dead, closing(redis.frontier()) as live:
        for frontier in dead, live:
            frontier.connection.timeout = 0.3
            frontier.connection.join()
            frontier.begin("plan")

        def team_after(seconds):
            time.sleep(seconds)
            return len(live.connection.call("beat", live.round, 0, 0, False, "seeds", [], 0.3)[2])

        assert [team_after(0), team_after(0.4)] == [2, 2]
        assert [team_after(0.16), team_after(0.16)][-1] == 1


def test_recovery_spares_live_workers_where_locks_do_not_reach(tmp_path, monkeypatch):
    monkeypatch.setattr("fcntl.flock", lambda *_: None)
    folder = DataFolder.create(tmp_path)
    with closing(SegmentWriter(folder)) as writer:
        writer.owner = lambda: "abcd"
        for name, live in ("a", {"abcd"}), ("b", set()), ("c", {"abcd"}):
            writer.append([(document(f"http://a.test/{name}", name, name), Capture())])
            recover(folder, live.copy)
    assert [[p.title for p in read_pages(f)] for f in folder.page_files()] == [["a", "b"], ["c"]]


def test_a_crawl_on_one_machine_imports_no_redis(web, tmp_path):
    web.routes |= tree(1)
    command = [sys.executable, "-X", "importtime", "-m", "firkin", "crawl", web.url()]
    said = subprocess.run([*command, "--data", tmp_path], cwd=CHECKOUT, capture_output=True).stderr
    assert b"crawler.ledger" in said
    assert b" redis" not in said
