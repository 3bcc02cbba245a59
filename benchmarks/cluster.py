"""Crawling through Redis: what it costs, what a second worker gains, and where Redis ends."""

import resource
import shutil
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from functools import partial
from statistics import median

from benchmarks import testweb
from benchmarks.processes import FIRKIN, in_turn, run
from benchmarks.redis_server import RedisServer
from benchmarks.rows import Row
from benchmarks.workspace import Workspace
from crawler import frontier as rows
from pagestore.urls import url_key

_URLS, _SITES, _BATCH = 50_000, 100, 32


def _redis(work: Workspace) -> RedisServer:
    if not shutil.which("redis-server"):
        sys.exit("redis-server is missing. Run `apt-get install redis-server`.")
    return RedisServer(work.scratch("redis"))


def _processor_seconds(server: RedisServer) -> float:
    used = server.client.info("cpu")
    return float(used["used_cpu_sys"] + used["used_cpu_user"])


def _children_seconds() -> float:
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def cluster(work: Workspace) -> Iterator[Row]:
    """Crawl ten sites on SQLite, and on Redis with one worker and with two."""
    sizes, loads, notes = [], [], {}

    def rate(workers: int) -> float:
        """0 workers stands for SQLite."""
        log = work.scratch("log") / "requests.log"
        with ExitStack() as stack, ThreadPoolExecutor() as pool:
            seeds = stack.enter_context(testweb.serving(testweb.choose(), log))
            command = [FIRKIN, "crawl", *seeds, "--data", work.scratch("crawl")]
            if workers:
                server = stack.enter_context(_redis(work))
                command += "-s", f"REDIS_URL={server.url}"
            started, before = time.perf_counter(), _children_seconds()
            list(pool.map(lambda _: run(*command), range(workers or 1)))
            seconds, used = time.perf_counter() - started, _children_seconds() - before
            if workers:
                memory = sum(
                    server.client.memory_usage(key, samples=0) or 0
                    for key in server.client.scan_iter()
                )
                with closing(server.frontier()) as shared:
                    sizes.append(memory / sum(1 for _ in shared.rows()))
                loads.append(used / _processor_seconds(server))
        served = testweb.pages_served(log)
        pages = len(set(served))
        notes[workers] = f"{pages:,} pages, {len(served) - pages} twice, {used:.1f} CPU s"
        return pages / seconds

    local, one, two = in_turn(work.runs, *(partial(rate, workers) for workers in range(3)))
    note = f"{notes[1]}; {notes[0]}"
    yield Row("crawl ten sites on Redis", "pages/s", one, "on SQLite", local, 0.85, note=note)
    yield Row("the same with two workers", "pages/s", two, "one worker", one, 1.6, note=notes[2])
    yield Row("Redis memory for each URL", "bytes", median(sizes), limit=100)
    note = "the workers' processor time over Redis's"
    yield Row("busy workers that one Redis can feed", "workers", median(loads), note=note)


def frontier(work: Workspace) -> Iterator[Row]:
    """Add, lease and settle URLs in Redis, with no fetching."""
    with _redis(work) as server, closing(server.frontier()) as shared:
        shared.connection.join()
        shared.begin("benchmark")
        history = rows.History(1e9, 1e9, text=1 << 63, etag=b'"65a1b2c3-1f40"', title=1 << 63)
        started, before = time.perf_counter(), _processor_seconds(server)
        for first in range(0, _URLS, _BATCH):
            site = f"https://site{first // _BATCH % _SITES}.example"
            urls = [f"{site}/manual/reference/page-{n}.html" for n in range(first, first + _BATCH)]
            shared.add([rows.Row(url_key(url), url, referrer=urls[0]) for url in urls])
            leased = shared.lease(site, _BATCH, shared.connection.worker)
            shared.settle([rows.Settled(row.key, 1 << 62, False, history) for row in leased])
        seconds, used = time.perf_counter() - started, _processor_seconds(server) - before
    yield Row("Redis frontier, one client", "URLs/s", _URLS / seconds)
    yield Row("its ceiling", "URLs/s", _URLS / used, note="for each second of Redis's processor")
