import os
import pty
import random
import resource
import signal
import time
from contextlib import suppress
from itertools import count
from pathlib import Path

import pytest
from warcio import ArchiveIterator

from pagestore.crawllog import Fate
from pagestore.errors import FirkinError
from pagestore.segment import warc_path
from pagestore.text import unpack_text
from tests.mockweb import Reply, page

PAGES = 250
KILLS = int(os.environ.get("FIRKIN_KILLS", "3"))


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


def alive(pid):
    with suppress(OSError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    return False


def kill_at_random(crawl, web, chance, workers, most_hits):
    """Returns whether the crawl was still running."""
    polite = ("-s", "OWN_SERVERS=[]", "-s", "SERVER_DELAY=0")
    with crawl.start(web.url("/0"), "--workers", str(workers), *polite) as process:
        if chance.random() < 0.2:  # while it starts, or mends what the last kill left
            time.sleep(chance.uniform(0.3, 0.7))
        else:
            wait_for_hits(web, process, chance.randrange(1, most_hits))
            time.sleep(chance.random() / 100)
        children = []
        with suppress(OSError):
            children = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
        process.kill()
    deadline = time.monotonic() + 20
    while any(map(alive, children)):
        assert time.monotonic() < deadline, "a worker outlived its crawl"
        time.sleep(0.01)
    return process.returncode == -signal.SIGKILL


@pytest.mark.parametrize("workers", [1, 2])
def test_kills_lose_nothing(crawl, web, workers):
    """Through a first crawl, then through recrawls that each find edits and removals."""
    chance, kills = random.Random(workers), 0
    for edition in count():
        for _ in range(min(5, KILLS - kills)):
            if not kill_at_random(crawl, web, chance, workers, 130):
                break
            kills += 1
        crawl(web.url("/0"))
        assert_complete(crawl, web)
        latest = crawl.latest()
        assert all(f"<title>{latest[p].title}<" in reply.body for p, reply in web.routes.items())
        if kills >= KILLS:
            break
        for path in chance.sample(sorted(web.routes), 25):
            reply = web.routes[path]
            reply.body = reply.body.replace("<title>", f"<title>edition {edition} ")
        for path in chance.sample([p for p in web.routes if int(p[1:]) > PAGES // 3], 3):
            del web.routes[path]
    assert len(web.hits) < (edition + 1) * (PAGES + 5 * 70)


def test_workers_store_the_same_pages_and_may_die(crawl, web, tmp_path):
    web.routes["/robots.txt"] = Reply("User-agent: *\nCrawl-delay: 0.004")
    for reply in web.routes.values():
        reply.delay = 0
    with crawl.start(web.url("/0"), "--workers", "3") as process:
        wait_for_hits(web, process, 200)
        children = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
        assert len(children) == 2
        os.kill(int(children[0]), signal.SIGKILL)
        log = process.stderr.read()
    assert (process.returncode, len(log.splitlines())) == (0, 1), log
    assert min(web.gaps()) >= 0.004
    assert len(web.paths()) == len(set(web.paths()))
    del web.routes["/robots.txt"]
    assert crawl().fates[Fate.UNCHANGED] == PAGES


class EditsSome:
    def process_item(self, item):
        number = int(item["url"].rpartition("/")[2])
        if number % 3 == 1:
            item["text"] = "Withheld"
        elif number % 3 == 2:
            item["links"].append("http://added.test/")
        return item


def test_edits_hold_on_pages_that_a_worker_read(crawl, web):
    web.routes["/robots.txt"] = Reply("User-agent: *\nCrawl-delay: 0.001")
    crawl(web.url("/0"), pipelines={EditsSome: 500}, WORKERS=2)
    latest = crawl.latest()
    for number in range(PAGES):
        stored = latest[f"/{number}"]
        assert (unpack_text(stored.text) == "Withheld") == (number % 3 == 1)
        assert (b"added.test" in stored.links.url_lines()) == (number % 3 == 2)


def test_a_resumed_crawl_that_is_cut_short_says_so(crawl, web):
    crawl(web.url("/0"), CLOSESPIDER_PAGECOUNT=10)
    first, last = crawl(CLOSESPIDER_TIMEOUT=0.05).lines()
    assert first.startswith("Resumed")
    assert "Stopped early (closespider_timeout)" in last


def test_a_kill_does_not_shorten_a_pause(crawl, web):
    web.routes["/robots.txt"] = Reply(status=429, headers={"Retry-After": "2"})
    with crawl.start(web.url("/0")) as process:
        wait_for_hits(web, process, 1)
        time.sleep(0.3)
        process.kill()
    del web.routes["/robots.txt"]
    crawl(web.url("/0"), DEPTH_LIMIT=1)
    assert web.gaps()[0] >= 2


def test_ctrl_c_stops_cleanly_and_a_second_crawl_is_refused(crawl, web):
    web.routes["/robots.txt"] = Reply("User-agent: *\nCrawl-delay: 0.02")
    with crawl.start(web.url("/0"), "--workers", "2", start_new_session=True) as process:
        wait_for_hits(web, process, 25)
        with pytest.raises(FirkinError, match="Another crawl is running"):
            crawl(web.url("/0"))
        os.killpg(process.pid, signal.SIGINT)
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

    status, log = crawl.command(web.url("/0"), "--workers", "2", preexec_fn=limit_files)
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
