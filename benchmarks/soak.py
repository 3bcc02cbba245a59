"""Recrawl, reindex and compact a changing site while `firkin serve` answers queries."""

import argparse
import json
import random
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPException
from itertools import count
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from threading import Event
from typing import NamedTuple
from urllib.parse import urlencode
from urllib.request import ProxyHandler, build_opener

import psutil

from benchmarks.folder_server import hosting
from benchmarks.processes import FIRKIN, run
from benchmarks.rows import HEADING, Row
from benchmarks.serving import own_megabytes, serving

_PAGES, _EDITED, _REPLACED = 300, 30, 5  # the last two in each round
_ROUND_SECONDS, _QUERY_SECONDS, _COMPACT_EVERY = 20, 0.04, 5
_WORDS = [a + b + c + "n" for a in "bdfgklmprst" for b in ("ar", "el", "ilo") for c in "aeiou"]
_LANDMARK = "lighthouse"  # on the home page alone
_open = build_opener(ProxyHandler({})).open


class _Site:
    def __init__(self, folder: Path) -> None:
        self._folder, self._random = folder, random.Random(0)
        self._numbers = range(_PAGES)
        self._write(self._numbers, "round0")

    def change(self, mark: str) -> None:
        """The oldest pages go, as many come with `mark` in them, and some others are edited."""
        old = self._numbers
        self._numbers = range(old.start + _REPLACED, old.stop + _REPLACED)
        for number in old[:_REPLACED]:
            (self._folder / f"{number}.html").unlink()
        self._write(self._random.sample(self._numbers, _EDITED), "")
        self._write(self._numbers[-_REPLACED:], mark)

    def _write(self, numbers: range | list[int], mark: str) -> None:
        for number in numbers:
            title, *text = self._random.choices(_WORDS, k=400)
            links = _links(self._random.sample(self._numbers, 5))
            page = f"<title>{title} {number}</title><p>{mark} {' '.join(text)}</p>{links}"
            (self._folder / f"{number}.html").write_text(page)
        home = f"<title>{_LANDMARK}</title>{_links(self._numbers)}"
        (self._folder / "index.html").write_text(home)


def _links(numbers: range | list[int]) -> str:
    return " ".join(f'<a href="{number}.html">page {number}</a>' for number in numbers)


def _get(address: str, path: str, **parameters: str) -> bytes:
    with _open(f"{address}{path}?{urlencode(parameters)}", timeout=30) as response:
        return bytes(response.read())


def _found(address: str, query: str) -> list[str]:
    return [hit["url"] for hit in json.loads(_get(address, "api/search", q=query))["hits"]]


def _ask(address: str, home: str, stop: Event) -> tuple[int, int]:
    """How many requests were made, and how many failed or had a wrong answer."""
    chance, asked, failed = random.Random(1), 0, 0
    while not stop.wait(_QUERY_SECONDS):
        a, b = chance.sample(_WORDS, 2)
        try:
            match asked % 6:
                case 0:
                    right = _found(address, _LANDMARK) == [home]
                case 1 | 2:
                    right = bool(_found(address, f"{a} {b}" if asked % 2 else f'{a} -"{a} {b}"'))
                case 3:
                    right = b".html" in _get(address, "", q=f"{a} {b}x")
                case 4:
                    right = a[:4].encode() in _get(address, "api/complete", q=a[:4])
                case _:
                    right = b"page" in _get(address, "cached", url=home, q=a)
            cause = "a wrong answer"
        except (OSError, HTTPException) as error:
            right, cause = False, str(error)
        if not right:
            print(f"Request {asked} ({a}, {b}) failed: {cause}", file=sys.stderr)
        asked, failed = asked + 1, failed + (not right)
    return asked, failed


class _Sample(NamedTuple):
    megabytes: float
    descriptors: int
    deleted: int  # index files that the server still has mapped
    files: int  # under index/


def _sample(server: psutil.Process, data: Path) -> _Sample:
    mapped = [Path(region.path) for region in server.memory_maps()]
    deleted = sum(path.is_relative_to(data) and not path.exists() for path in mapped)
    files = sum(1 for _ in (data / "index").rglob("*"))
    descriptors = []
    for _ in range(20):  # The least is with no request in flight.
        descriptors.append(server.num_fds())
        time.sleep(0.01)
    return _Sample(own_megabytes(server), min(descriptors), deleted, files)


def soak(minutes: float, folder: Path) -> Iterator[Row]:
    data, pages = folder / "data", folder / "site"
    pages.mkdir()
    site, samples, stale, stop = _Site(pages), list[_Sample](), 0, Event()
    with hosting(pages) as home, ThreadPoolExecutor(1) as visitor:
        run(FIRKIN, "crawl", home, "--data", data)
        run(FIRKIN, "index", "--data", data)
        with serving(data, folder) as (address, server):
            asking, end = visitor.submit(_ask, address, home, stop), time.monotonic() + minutes * 60
            try:
                for number in count(1):
                    if (started := time.monotonic()) > end:
                        break
                    site.change(f"round{number}")
                    for command in "crawl", *["compact"] * (number % _COMPACT_EVERY == 0), "index":
                        run(FIRKIN, command, "--data", data)
                    stale += len(_found(address, f'"round{number}"')) != _REPLACED
                    time.sleep(max(1, started + _ROUND_SECONDS - time.monotonic()))
                    samples.append(_sample(server, data))
                    print(f"Round {number}: {samples[-1]}", file=sys.stderr, flush=True)
            finally:
                stop.set()
            asked, failed = asking.result()
    yield Row("Soak, failed queries", "errors", failed, limit=0, note=f"of {asked:,}")
    yield Row("Soak, builds not served", "errors", stale, limit=0, note=f"of {len(samples)}")
    # Whole cycles of compaction: the second, when all is warm, against the last.
    early = samples[_COMPACT_EVERY : 2 * _COMPACT_EVERY] or samples
    for field, what, unit, limit in (
        ("megabytes", "memory", "MB", 5),
        ("descriptors", "descriptors", "files", 0),
        ("deleted", "mapped old indexes", "files", 0),
        ("files", "the index folder", "files", 0),
    ):
        before, after = (
            median(getattr(sample, field) for sample in cycle)
            for cycle in (early, samples[-_COMPACT_EVERY:])
        )
        note = f"from {before:.0f}"
        yield Row(f"Soak, growth in {what}", unit, after - before, limit=limit, note=note)


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.soak", description=__doc__)
    parser.add_argument("--minutes", type=float, default=30, help="(default: 30)")
    if (minutes := parser.parse_args().minutes) < 1:
        parser.error("--minutes must be at least 1")
    with TemporaryDirectory() as folder:
        rows = list(soak(minutes, Path(folder).resolve()))
    print(HEADING, *rows, sep="\n")
    return int(any(row.firkin > (row.limit or 0) for row in rows))


if __name__ == "__main__":
    sys.exit(main())
