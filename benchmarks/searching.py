"""The time that a query takes."""

import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np

from benchmarks.corpus import Corpus
from benchmarks.engines import Search, as_words, open_firkin, open_tantivy
from benchmarks.peers.tantivy_build import TOKENIZERS
from benchmarks.processes import FIRKIN, in_new_process, in_turn, run
from benchmarks.relevance import labelled
from benchmarks.rows import Row
from benchmarks.workspace import Workspace

_WARMED_PASSES = 5
_WARM_UP = ("first call", '"first call"', "first -call")  # to load the code; in no query set

Opener = Callable[[Path, bool], Search]


def _time_passes(
    opener: Opener, folder: Path, queries: list[str], snippets: bool
) -> tuple[list[list[float]], int]:
    """Microseconds by pass and query, and the hits of one pass."""
    search = opener(folder, snippets)
    for query in _WARM_UP:
        search(query)
    passes = []
    for _ in range(1 + _WARMED_PASSES):
        times, hits = [], 0
        for query in queries:
            started = time.perf_counter()
            hits += len(search(query))
            times.append((time.perf_counter() - started) * 1e6)
        passes.append(times)
    return passes, hits


def latency_rows(
    name: str, corpus: Corpus, queries: list[str], runs: int, *, snippets: bool = False
) -> Iterator[Row]:
    """Firkin counts every match of words, so tantivy is timed doing the same, and not doing it."""
    theirs = list(map(as_words, queries))
    countings = (False,) if snippets or queries[0].startswith('"') else (True, False)
    sides: dict[str, tuple[Opener, Path, list[str], bool]] = {
        "": (open_firkin, corpus.firkin_index(), queries, snippets)
    }
    for count, peer in product(countings, TOKENIZERS):
        opener, folder = (
            partial(open_tantivy, count=count),
            corpus.tantivy_index(peer, stored=snippets),
        )
        sides[peer + ", counting" * count] = (opener, folder, theirs, snippets)
    rounds = [[in_new_process(_time_passes, *side) for side in sides.values()] for _ in range(runs)]
    times = np.array([[passes for passes, _ in turn] for turn in rounds])  # run, side, pass, query
    for label, passes in (("first pass", times[:, :, :1]), ("warmed", times[:, :, 1:])):
        typical = np.median(passes, axis=(0, 2))
        mean, p99 = typical.mean(axis=1), np.percentile(typical, 99, axis=1)
        for first in range(1, len(sides), len(TOKENIZERS)):
            best = first + mean[first : first + len(TOKENIZERS)].argmin()
            peer, note = list(sides)[best], f"{rounds[0][0][1]:,} and {rounds[0][best][1]:,} hits"
            yield Row(f"{name}, {label}, mean", "µs", mean[0], peer, mean[best], 2, note=note)
            yield Row(f"{name}, {label}, p99", "µs", p99[0], peer, p99[best], 1)


def search(work: Workspace) -> Iterator[Row]:
    """The top ten for the labelled queries, against tantivy's OR."""
    yield from latency_rows("labelled queries", work.ten, labelled()[1], work.runs)


def words(work: Workspace) -> Iterator[Row]:
    """The same for seeded runs of words from the pages."""
    yield from latency_rows("word runs", work.ten, work.ten.word_runs, work.runs)


def phrases(work: Workspace) -> Iterator[Row]:
    """The same runs in quotes, against tantivy's phrases."""
    quoted = [f'"{words}"' for words in work.ten.word_runs]
    yield from latency_rows("phrases", work.ten, quoted, work.runs)


def snippets(work: Workspace) -> Iterator[Row]:
    """The top ten with snippets, against tantivy's snippet generator."""
    for name, queries in (("labelled", labelled()[1]), ("word runs", work.ten.word_runs)):
        yield from latency_rows(f"snippets, {name}", work.ten, queries, work.runs, snippets=True)


def startup(work: Workspace) -> Iterator[Row]:
    """`firkin --help` and one `firkin search`, as whole processes."""
    command = (FIRKIN, "search", "hash map", "--data", work.ten.firkin_index())
    run(*command)  # not timed: it compiles the kernels if need be
    usage, query = in_turn(
        3 * work.runs, lambda: run(FIRKIN, "--help").seconds, lambda: run(*command).seconds
    )
    yield Row("firkin --help", "s", usage, limit=0.2)
    yield Row("firkin search, ten sites", "s", query, limit=1)
