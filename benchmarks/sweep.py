"""Every feature through every interface, on a small index and a large one."""

import random
import shutil
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import urlencode
from urllib.request import ProxyHandler, build_opener

import firkin
from benchmarks import testweb
from benchmarks.folder_server import hosting
from benchmarks.pdfs import pdf
from benchmarks.processes import FIRKIN, in_turn, run
from benchmarks.rows import Row
from benchmarks.serving import serving
from benchmarks.workspace import Workspace
from pagestore.folder import DataFolder
from searcher.query import parse

_LONG = (
    "how can the history of a branch be rewritten so that every commit keeps its author and date "
    "while one large file that was added by mistake is removed everywhere"
)
_QUERIES: dict[str, tuple[str, dict[str, Any]]] = {
    "words": ("merge conflict", {}),
    "30 words": (_LONG, {}),
    "phrase": ('"if the file is"', {}),
    "OR and exclusion": ("(branch OR tag) delete -remote", {}),
    "excluded phrase": ('file -"of the"', {}),
    "prefix": ("con*", {}),
    "intitle": ("intitle:index", {}),
    "inurl": ("inurl:html", {}),
    "inanchor": ('inanchor:"next"', {}),
    "site and path": ("commit site:{host}/howto/", {}),
    "type, language and date": ("commit filetype:html lang:en after:2001", {}),
    "before": ("file before:2030", {}),
    "a URL": ("{url}", {}),
    "copies": ("copies:{url}", {}),
    "link": ("link:{url}", {}),
    "related": ("related:{url}", {}),
    "facets": ("file", {"facets": True}),
    "spelling": ("mrege conflcit", {"suggest": True}),
    "explain": ("merge conflict", {"explain": True}),
    "by date": ("file", {"sort": "date"}),
    "by authority": ("merge conflict", {"sort": "authority"}),
    "last page": ("file", {"offset": 990}),
}


def _milliseconds(runs: int, call: Callable[[], object]) -> float:
    def timed() -> float:
        started = time.perf_counter()
        call()
        return (time.perf_counter() - started) * 1e3

    call()
    return in_turn(runs, timed)[0]


def _flags(options: dict[str, Any]) -> Iterator[str]:
    for name, value in options.items():
        if name != "suggest":  # which the terminal always does
            yield f"--{name}" if value is True else f"--{name}={value}"


def _queries(work: Workspace, size: str, data: Path, url: str) -> Iterator[Row]:
    searcher, opener = firkin.open(data), build_opener(ProxyHandler({}))
    with serving(data, work.scratch("serve")) as (address, _):
        opener.addheaders = [("Authorization", f"Bearer {(data / 'token').read_text().strip()}")]

        def http(path: str, runs: int = 3 * work.runs, **asked: object) -> float:
            values = urlencode(asked).replace("=True", "=true").replace("=False", "=false")
            return _milliseconds(runs, lambda: opener.open(f"{address}{path}?{values}").read())

        def row(name: str, call: Callable[[], object], over_http: float, more: str = "") -> Row:
            took = _milliseconds(3 * work.runs, call)
            return Row(f"{name}, {size}", "ms", took, note=f"HTTP {over_http:.2f} ms{more}")

        for name, (pattern, options) in _QUERIES.items():
            query = pattern.format(url=url, host=url.split("/")[2])
            typed = run(FIRKIN, "search", *_flags(options), "--data", data, "--", query).seconds
            parsing = _milliseconds(3 * work.runs, partial(parse, query, ()))  # by Whoosh
            yield row(
                name,
                partial(searcher.search, query, **options),
                http("api/search", **{"q": query, "suggest": False, **options}),
                f", terminal {typed:.2f} s; parsing {parsing:.3f} ms",
            )
        start = "git co"
        yield row("completion", partial(searcher.complete, start), http("api/complete", q=start))
        yield row("cached copy", partial(searcher.cached, url), http("api/cached", url=url))
        yield Row(f"results page, {size}", "ms", http("", q="merge conflict"))
        yield Row(f"console's report, {size}", "ms", http("console", 1))
        yield Row(f"console's why, {size}", "ms", http("console/why", 1, url=url, q="merge"))


def _timed(name: str, size: str, data: Path, *words: object) -> Row:
    return Row(f"firkin {name}, {size}", "s", run(FIRKIN, *words, "--data", data).seconds)


def _commands(work: Workspace, size: str, data: Path, url: str) -> Iterator[Row]:
    out = work.scratch("exports")
    yield _timed("why", size, data, "why", url, "merge")
    yield _timed("links", size, data, "links", url)
    for name in "report", "check", "eval":
        yield _timed(name, size, data, name)
    for what in "pages", "anchors", "graph", "sitemap":
        yield _timed(f"export {what}", size, data, "export", what, "-o", out / what)
    archives = sorted(DataFolder.open(data).repository.glob("*.warc.gz"))
    yield _timed("import of WARC", size, out / "data", "import", *archives)
    yield _timed("import of WARC, 2 workers", size, out / "two", "import", *archives, "--workers=2")
    yield _timed("import of JSON Lines", size, out / "data", "import", out / "pages")
    yield _timed("compact after both", size, out / "data", "compact")


def _recrawls(size: str, data: Path, seeds: list[str]) -> Iterator[Row]:
    yield _timed("recrawl", size, data, "crawl", *seeds)
    yield _timed("fast recrawl", size, data, "crawl", *seeds, "--fast")
    yield _timed("index after them", size, data, "index")


def _large_pages(work: Workspace) -> Iterator[Row]:
    chance, site = random.Random(1), work.scratch("large")
    words = [f"w{int(50_000 * chance.random() ** 3)}" for _ in range(1_500_000)]
    paragraphs = (" ".join(words[at : at + 50]) for at in range(0, len(words), 50))
    (site / "long.html").write_text("".join(f"<p>{text}</p>" for text in paragraphs))
    links = (f'<li><a href="/elsewhere/{n}">w{n}</a>' for n in range(50_000))
    (site / "links").mkdir()
    (site / "links/index.html").write_text("".join(links))
    lines = [" ".join(words[at : at + 10]) for at in range(0, 300_000, 10)]
    sheets = [lines[at : at + 30] for at in range(0, len(lines), 30)]
    (site / "long.pdf").write_bytes(pdf(*sheets))
    (site / "pdfs").mkdir()
    for number in range(200):
        (site / f"pdfs/{number}.pdf").write_bytes(pdf(*sheets[5 * number : 5 * number + 5]))
    with hosting(site) as address:
        for name, path in (
            ("a 10 MB page", "long.html"),
            ("a page of 50,000 links", "links/"),
            ("a PDF of 1,000 pages", "long.pdf"),
            ("200 PDFs of 5 pages", "pdfs/"),
        ):
            data = work.scratch("large-data")
            for step in (("crawl", address + path), ("index",), ("search", '"w1 w2" w3')):
                yield _timed(step[0], name, data, *step)
            for command in "why", "links":
                yield _timed(command, name, data, command, address + path)


def sweep(work: Workspace) -> Iterator[Row]:
    """Each feature in Python, over HTTP and in the terminal, on the Git site and on all ten."""
    small, (git,) = work.scratch("small") / "data", testweb.choose(["git"])
    log, ten = work.scratch("log") / "requests.log", work.ten.firkin_index()
    yield _timed("import of a folder", "one site", work.scratch("folder"), "import", git.root)
    with testweb.serving(testweb.choose(), log) as seeds:
        yield _timed("crawl", "one site", small, "crawl", git.url)
        yield _timed("index", "one site", small, "index")
        yield from _recrawls("one site", small, [git.url])
        copy = shutil.copytree(ten, work.scratch("ten") / "data", symlinks=True)
        yield from _recrawls("ten sites", copy, seeds)
    url = git.url.replace("git.html", "git-merge.html")
    for size, data in (("one site", small), ("ten sites", ten)):
        yield from _queries(work, size, data, url)
        yield from _commands(work, size, data, url)
    yield from _large_pages(work)
