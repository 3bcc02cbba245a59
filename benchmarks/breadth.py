"""A crawl with ten million URLs waiting on ten thousand hosts, against a small one."""

import os
import random
import shutil
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from pathlib import Path

from benchmarks import testweb
from benchmarks.processes import FIRKIN, in_turn, run
from benchmarks.rows import Row
from benchmarks.workspace import Workspace
from crawler import frontier
from pagestore.folder import DataFolder
from pagestore.urls import url_key

_HOSTS, _URLS_EACH = 10_000, 1000
_SMALL_HOSTS, _PAGES = 20, 20_000
_REACHED_HOSTS = 650  # about as many as so many pages of the large crawl come from
_FOUND_TOGETHER = 20  # URLs of one host, before the next host's
_ROBOTS = "User-agent: *\n" + "".join(f"Disallow: /closed-{n}/\n" for n in range(50))


def _mirrors(work: Workspace) -> list[testweb.Site]:
    """The PostgreSQL manual, of about 1,150 pages, on each of many addresses."""
    (manual,) = testweb.choose(["postgres"])
    testweb.unpack(manual)
    root = shutil.copytree(manual.root, work.scratch("manual"), dirs_exist_ok=True)
    (root / "robots.txt").write_text(_ROBOTS)
    copy = manual._replace(package=str(root), folder="")
    return [copy._replace(address=f"127.1.{n // 250}.{1 + n % 250}") for n in range(_HOSTS)]


def _filled(work: Workspace, sites: list[testweb.Site]) -> Path:
    """A data folder whose crawl has just begun, with each host's pages in an order of its own."""
    root = work.folder / f"breadth-{testweb.PORT}"
    if root.exists():
        return root
    data, seeds = work.scratch("filling") / "data", work.scratch("seeds") / "seeds.txt"
    seeds.write_text("\n".join(site.url for site in sites))
    with testweb.serving(sites, seeds.with_name("requests.log")):
        run(FIRKIN, "crawl", "--seeds", seeds, "--data", data, "-s", "CLOSESPIDER_ITEMCOUNT=1")
    chance = random.Random(1)
    names = sorted({path.name for path in sites[0].root.glob("*.html")} - {"index.html"})

    orders = [chance.sample(names, _URLS_EACH) for _ in sites]

    def rows(part: slice) -> Iterator[frontier.Row]:
        for seed, order in zip((site.url for site in sites), orders, strict=True):
            for name in order[part]:
                url = seed.removesuffix("index.html") + name
                row = frontier.Row(url_key(url), url, priority=chance.random() - 2, depth=2)
                row.referrer, row.anchor_text = seed, name
                yield row

    with closing(frontier.SqliteFrontier(DataFolder.open(data).frontier)) as queue:
        for first in range(0, _URLS_EACH, _FOUND_TOGETHER):
            queue.add(list(rows(slice(first, first + _FOUND_TOGETHER))))
    return data.rename(root)


def breadth(work: Workspace) -> Iterator[Row]:
    """Speed and memory with 10 million URLs waiting on 10,000 hosts, against a small crawl."""
    sites = _mirrors(work)
    filled = _filled(work, sites)
    peaks: dict[str, float] = {}
    hosts: dict[str, int] = {}

    def rate(name: str, *words: str) -> float:
        data, log = work.scratch("crawl") / "data", work.scratch("log") / "requests.log"
        if name not in ("small", "as wide"):
            shutil.copytree(filled, data)
            os.sync()
        limit = f"CLOSESPIDER_PAGECOUNT={_PAGES}"
        with testweb.serving(sites, log):
            done = run(FIRKIN, "crawl", *words, "--data", data, "-s", limit, memory=True)
        pages = set(testweb.pages_served(log))
        peaks[name] = max(peaks.get(name, 0), done.megabytes)
        hosts[name] = len({page.partition("/")[0] for page in pages})
        return len(pages) / done.seconds

    crawls = {
        "small": [site.url for site in sites[:_SMALL_HOSTS]],
        "as wide": [site.url for site in sites[:_REACHED_HOSTS]],
        "own servers": [],
        "others' servers": ["-s", "OWN_SERVERS="],
    }
    small, as_wide, *wide = in_turn(work.runs, *(partial(rate, n, *w) for n, w in crawls.items()))
    note = f"pages of {hosts['as wide']:,} hosts"
    yield Row("as wide, with no backlog", "pages/s", as_wide, "small crawl", small, note=note)
    for name, speed in zip(list(crawls)[2:], wide, strict=True):
        title, note = f"10 million URLs waiting, {name}", f"pages of {hosts[name]:,} hosts"
        yield Row(title, "pages/s", speed, "small crawl", small, 0.8, note=note)
        yield Row("  peak memory", "MB", peaks[name], "small crawl", peaks["small"], limit=500)
    # Hosts so slow that it takes all of them to keep the crawler busy.
    (sites[0].root / "robots.txt").write_text(f"{_ROBOTS}Crawl-delay: 15\n")
    rate("slow")
    note = f"pages of {hosts['slow']:,} hosts"
    yield Row("  peak memory, all hosts at once", "MB", peaks["slow"], limit=500, note=note)
