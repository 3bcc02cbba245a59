"""Every feature through every interface, on a small index and a large one."""

import random
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread
from typing import Any
from urllib.parse import urlencode
from urllib.request import ProxyHandler, build_opener

import firkin
from benchmarks import testweb
from benchmarks.processes import FIRKIN, in_turn, run
from benchmarks.rows import Row
from benchmarks.serving import serving
from benchmarks.workspace import Workspace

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
    "site and path": ("commit site:{host}/howto/", {}),
    "type, language and date": ("commit filetype:html lang:en after:2001", {}),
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
    return in_turn(3 * runs, timed)[0]


def _queries(work: Workspace, size: str, data: Path, url: str) -> Iterator[Row]:
    searcher, fetch = firkin.open(data), build_opener(ProxyHandler({})).open
    with serving(data, work.scratch("serve")) as (address, _):

        def row(name: str, call: Callable[[], object], path: str, asked: dict[str, Any]) -> Row:
            values = urlencode(asked).replace("=True", "=true").replace("=False", "=false")
            http = _milliseconds(work.runs, lambda: fetch(f"{address}api/{path}?{values}").read())
            took = _milliseconds(work.runs, call)
            return Row(f"{name}, {size}", "ms", took, note=f"{http:.2g} ms over HTTP")

        for name, (pattern, options) in _QUERIES.items():
            query = pattern.format(url=url, host=url.split("/")[2])
            asked = {"q": query, "suggest": False, **options}
            yield row(name, partial(searcher.search, query, **options), "search", asked)
        yield row("completion", partial(searcher.complete, "git co"), "complete", {"q": "git co"})
        yield row(
            "cached copy", partial(searcher.cached, url, "x"), "cached", {"url": url, "q": "x"}
        )


def _commands(work: Workspace, size: str, data: Path, url: str) -> Iterator[Row]:
    out = work.scratch("exports")
    for name, *words in (
        ("search", "search", "merge conflict"),
        ("search with operators", "search", "intitle:merge -remote", "--facets", "--explain"),
        ("search related", "search", f"related:{url}"),
        ("why", "why", url, "merge"),
        ("links", "links", url),
        ("report", "report"),
        ("check", "check"),
        ("eval", "eval"),
        *(
            (f"export {what}", "export", what, "-o", out / what)
            for what in ("pages", "anchors", "graph")
        ),
    ):
        yield Row(f"firkin {name}, {size}", "s", run(FIRKIN, *words, "--data", data).seconds)
    imported = run(FIRKIN, "import", out / "pages", "--data", out / "data")
    yield Row(f"firkin import of JSON Lines, {size}", "s", imported.seconds)


class _Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *_: object) -> None:
        pass


@contextmanager
def _folder_served(folder: Path) -> Iterator[str]:
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(_Quiet, directory=folder)) as server:
        Thread(target=server.serve_forever).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/"
        finally:
            server.shutdown()


def _large_pages(work: Workspace) -> Iterator[Row]:
    chance, site = random.Random(1), work.scratch("large")
    words = [f"w{int(50_000 * chance.random() ** 3)}" for _ in range(1_500_000)]
    paragraphs = (" ".join(words[at : at + 50]) for at in range(0, len(words), 50))
    (site / "long.html").write_text("".join(f"<p>{text}</p>" for text in paragraphs))
    links = (f'<li><a href="/elsewhere/{n}">w{n}</a>' for n in range(50_000))
    (site / "links").mkdir()
    (site / "links/index.html").write_text("".join(links))
    with _folder_served(site) as address:
        for name, path in (("a 10 MB page", "long.html"), ("a page of 50,000 links", "links/")):
            data = work.scratch("large-data")
            for step in (("crawl", address + path), ("index",), ("search", '"w1 w2" w3')):
                yield Row(
                    f"firkin {step[0]}, {name}", "s", run(FIRKIN, *step, "--data", data).seconds
                )


def sweep(work: Workspace) -> Iterator[Row]:
    """Each feature in Python, over HTTP and in the terminal, on the Git site and on all ten."""
    small = work.scratch("small")
    with testweb.serving(testweb.choose(["git"]), small / "requests.log") as seeds:
        for name, *more in (("crawl",), ("recrawl",), ("fast recrawl", "--fast")):
            done = run(FIRKIN, "crawl", *seeds, *more, "--data", small / "data")
            yield Row(f"firkin {name}, one site", "s", done.seconds)
    yield Row("firkin index, one site", "s", run(FIRKIN, "index", "--data", small / "data").seconds)
    url = seeds[0].replace("git.html", "git-merge.html")
    for size, data in (("one site", small / "data"), ("ten sites", work.ten.firkin_index())):
        yield from _queries(work, size, data, url)
        yield from _commands(work, size, data, url)
    yield from _large_pages(work)
