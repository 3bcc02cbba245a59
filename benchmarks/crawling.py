"""Crawl speed and completeness. The server's log does the counting, alike for every crawler."""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from benchmarks import testweb
from benchmarks.peers import tools
from benchmarks.processes import FIRKIN, in_turn, run
from benchmarks.rows import Row
from benchmarks.workspace import Workspace

Crawler = Callable[[list[str], Path], float]


def _firkin(seeds: list[str], folder: Path, workers: int = 1) -> float:
    options = ["--workers", workers] if workers > 1 else []
    return run(FIRKIN, "crawl", *seeds, "--data", folder / "data", *options).seconds


def _crawl_five(work: Workspace, crawler: Crawler, folder: Path) -> tuple[float, int]:
    """The seconds taken and the distinct pages fetched."""
    log = work.scratch("log") / "requests.log"
    with testweb.serving(testweb.choose(testweb.FIVE), log) as seeds:
        seconds = crawler(seeds, folder)
    return seconds, len(set(testweb.pages_served(log)))


def _race(
    work: Workspace, name: str, ours: Crawler, peer: str, theirs: Crawler, lead: float
) -> Row:
    counts = {}

    def rate(crawler: Crawler) -> float:
        seconds, counts[crawler] = _crawl_five(work, crawler, work.scratch("crawl"))
        return counts[crawler] / seconds

    firkin, other = in_turn(work.runs, partial(rate, ours), partial(rate, theirs))
    note = f"{counts[ours]:,} and {counts[theirs]:,} pages"
    return Row(name, "pages/s", firkin, peer, other, lead, note=note)


def crawl(work: Workspace) -> Iterator[Row]:
    """Crawl five sites in one process, against Scrapy's CrawlSpider."""
    yield _race(work, "crawl five sites", _firkin, "CrawlSpider", tools.crawlspider, 4)


def wget(work: Workspace) -> Iterator[Row]:
    """Crawl five sites against wget."""
    ours = partial(_firkin, workers=work.workers)
    yield _race(work, f"crawl five sites, workers: {work.workers}", ours, "wget", tools.wget, 0.7)


def searchable(work: Workspace) -> Iterator[Row]:
    """From URLs to an index, against wget and then omindex or Pagefind."""

    def ours() -> float:
        folder = work.scratch("crawl")
        seconds, _ = _crawl_five(work, partial(_firkin, workers=work.workers), folder)
        return seconds + run(FIRKIN, "index", "--data", folder / "data").seconds

    mirror = work.scratch("mirror")
    firkin, fetch, omindex, pagefind = in_turn(
        work.runs,
        ours,
        lambda: _crawl_five(work, tools.wget, work.scratch("mirror"))[0],
        lambda: tools.omindex(mirror, work.scratch("omindex")),
        lambda: tools.pagefind(mirror, work.scratch("pagefind")),
    )
    best, name = min((omindex, "omindex"), (pagefind, "Pagefind"))
    note = f"wget {fetch:.1f} s, omindex {omindex:.1f} s, Pagefind {pagefind:.1f} s"
    yield Row(
        "URL to searchable, five sites", "s", firkin, f"wget + {name}", fetch + best, 2, note=note
    )


def completeness(work: Workspace) -> Iterator[Row]:
    """Pages of the ten sites that wget reaches and Firkin misses or fetches twice."""
    fetched = Counter(testweb.pages_served(work.ten.root / "requests.log"))
    log = work.scratch("log") / "requests.log"
    with testweb.serving(testweb.choose(), log) as seeds:
        tools.wget(seeds, work.scratch("mirror"), "--delete-after")
    reached = set(testweb.pages_served(log))
    missed = sorted(reached - set(fetched))
    note = f"wget reached {len(reached):,}, Firkin {len(fetched):,}"
    yield Row(
        "missed, ten sites", "pages", len(missed), limit=0, note=", ".join([note, *missed[:3]])
    )
    twice = sorted(page for page, times in fetched.items() if times > 1)
    yield Row("fetched twice, ten sites", "pages", len(twice), limit=0, note=", ".join(twice[:3]))
