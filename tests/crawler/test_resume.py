import os
import pty
import random
import resource
import signal
import time

import pytest
from warcio import ArchiveIterator

from pagestore.errors import FirkinError
from pagestore.segment import warc_path
from tests.mockweb import Reply, page

PAGES = 250


@pytest.fixture
def web(web):
    """A tree, so that one lost page loses all those below it."""
    for n in range(PAGES):
        children = (f"/{child}" for child in range(3 * n + 1, min(3 * n + 4, PAGES)))
        body = page(n, random.Random(n).randbytes(2000).hex(" ", 4), *children)
        web.routes[f"/{n}"] = Reply(body, delay=0.01)
    return web


def wait_for_hits(web, process, count):
    goal, deadline = len(web.hits) + count, time.monotonic() + 30
    while len(web.hits) < goal and process.poll() is None and time.monotonic() < deadline:
        time.sleep(0.001)


def assert_complete(crawl, web):
    assert crawl.stored() == set(web.routes)
    archived = set()
    for path in crawl.folder.page_files():
        with warc_path(path).open("rb") as file:
            for record in ArchiveIterator(file, check_digests="raise"):
                record.content_stream().read()
                archived.add(record.rec_headers["WARC-Target-URI"])
    assert archived >= set(map(web.url, web.routes))


def test_kills_lose_nothing(crawl, web):
    chance = random.Random(1)
    for _ in range(4):
        with crawl.start(web.url("/0")) as process:
            wait_for_hits(web, process, chance.randrange(15, 60))
            process.kill()
    assert crawl().resumed
    assert_complete(crawl, web)
    assert len(web.hits) < 2 * PAGES


def test_ctrl_c_stops_cleanly_and_a_second_crawl_is_refused(crawl, web):
    web.routes["/robots.txt"] = Reply("User-agent: *\nCrawl-delay: 0.02")
    with crawl.start(web.url("/0")) as process:
        wait_for_hits(web, process, 5)
        with pytest.raises(FirkinError, match="Another crawl is running"):
            crawl(web.url("/0"))
        process.send_signal(signal.SIGINT)
        log = process.stderr.read()
    assert process.returncode == 130
    assert "The same command resumes" in log
    assert "Traceback" not in log
    del web.routes["/robots.txt"]
    crawl(web.url("/0"))
    assert_complete(crawl, web)
    assert all(web.paths().count(path) == 1 for path in web.routes)


def test_a_full_disk_is_reported_and_loses_nothing(crawl, web):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (600_000, 600_000))

    status, log = crawl.command(web.url("/0"), preexec_fn=limit_files)
    assert (status, len(log.splitlines())) == (1, 1), log
    assert "Cannot write to" in log
    assert crawl(web.url("/0")).resumed
    assert_complete(crawl, web)


def test_a_terminal_gets_a_live_line(crawl, web):
    reader, terminal = pty.openpty()
    with crawl.start(web.url("/0"), stderr=terminal):
        pass
    shown = os.read(reader, 1 << 16).decode()
    os.close(terminal)
    os.close(reader)
    *updates, last = shown.split("\r\x1b[K")
    assert all(word in updates[-1] for word in ("pages,", "queued", "pages/s", "errors"))
    assert last.startswith(f"Crawled {PAGES} pages")
