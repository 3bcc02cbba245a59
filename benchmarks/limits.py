"""How the cost of an input grows with its size, below the limits in docs/limits.md."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from benchmarks.folder_server import hosting
from benchmarks.processes import emptied, in_new_process, in_turn
from benchmarks.rows import Row
from benchmarks.workspace import Workspace


def _words(number: int) -> str:
    return " ".join(f"w{n * 7919 % 20_011}" for n in range(number))


def _links(number: int, folder: str = "") -> str:
    return "".join(f'<a href="../{folder}{n}.html">page {n}</a> ' for n in range(number))


def _sitemap(number: int) -> str:
    urls = (f"<url><loc>site/{n}</loc><lastmod>2026-01-01</lastmod></url>" for n in range(number))
    return f"<urlset>{''.join(urls)}</urlset>"


# The file, and its content at a size of 1 or 10.
_INPUTS: dict[str, tuple[str, Callable[[int], str]]] = {
    "a page of 1 MB": ("site/index.html", lambda n: _words(150_000 * n).replace("0 ", "0<p>")),
    "nesting 20,000 deep": ("site/index.html", lambda n: "<div>w1 " * 20_000 * n),
    "20,000 links": ("site/index.html", lambda n: _links(20_000 * n)),
    "URLs of 200 characters": ("site/index.html", lambda n: _links(5000, "a" * 200 * n)),
    "a sitemap of 20,000 URLs": ("sitemap.xml", lambda n: _sitemap(20_000 * n)),
}


def _growths(url: str, folder: Path, runs: int) -> dict[str, list[float]]:
    from scrapy.settings import Settings

    import firkin
    import settings as project
    from crawler.run import crawl
    from indexer.build import build_index
    from pagestore.folder import DataFolder

    data = folder / "data"

    def cost(name: str, content: str) -> float:
        (emptied(emptied(folder / "web") / "site") / "index.html").write_text("<p>w1")
        (folder / "web" / name).write_text(content)
        settings = Settings()
        settings.setmodule(project)
        settings.setdict({"DATA_DIR": str(emptied(data)), "PROGRESS": False})
        settings["CLOSESPIDER_PAGECOUNT"] = 3  # the sitemap is read, and its pages are left
        started = time.process_time()
        crawl(settings, [f"{url}site/"])
        with ThreadPoolExecutor(1) as pool:
            build_index(DataFolder.open(data), executor=pool)
        firkin.open(data).search("w1 page")
        return time.process_time() - started

    def query_cost(words: int) -> float:
        searcher, started = firkin.open(data), time.process_time()
        searcher.search(_words(words))
        return time.process_time() - started

    name, page = _INPUTS["a page of 1 MB"]
    cost(name, page(1))  # which loads the kernels
    query_cost(100)
    costs = {"a query of 10 words": in_turn(runs, *(partial(query_cost, n) for n in (10, 100)))}
    for what, (name, content) in _INPUTS.items():
        costs[what] = in_turn(runs, *(partial(cost, name, content(n)) for n in (1, 10)))
    return costs


def tenfold(work: Workspace) -> Iterator[Row]:
    """Processor time to crawl, index and search a large input, and one ten times its size."""
    folder = work.scratch("tenfold")
    with hosting(folder / "web") as url:
        costs = in_new_process(_growths, url, folder, work.runs)
    for what, (usual, large) in costs.items():
        note = f"from {usual * 1e3:,.1f} ms to {large * 1e3:,.1f} ms"
        yield Row(f"Ten times {what}", "times", large / usual, limit=15, note=note)
