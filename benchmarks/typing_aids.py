"""Spelling corrections and completions."""

import random
import re
import time
from collections.abc import Callable, Iterator
from statistics import fmean
from string import ascii_lowercase

import numpy as np

import firkin
from benchmarks.relevance import labelled
from benchmarks.rows import Row
from benchmarks.workspace import Workspace


def _slips(query: str, chance: random.Random) -> Iterator[str]:
    """A letter left out, added, replaced and swapped, each in a word of four letters or more."""
    words = re.finditer(r"\w{4,}", query, re.ASCII)
    if places := [at for word in words for at in range(word.start(), word.end() - 1)]:
        for kind in range(4):
            at, key = chance.choice(places), chance.choice(ascii_lowercase)
            first, second = query[at], query[at + 1]
            pair = (second, key + first + second, key + second, second + first)[kind]
            if (typed := query[:at] + pair + query[at + 2 :]).lower() != query.lower():
                yield typed


def _time_rows(name: str, call: Callable[[str], object], texts: list[str]) -> Iterator[Row]:
    call("warming")
    times = []
    for text in texts:
        started = time.perf_counter()
        call(text)
        times.append((time.perf_counter() - started) * 1e3)
    yield Row(f"{name}, mean", "ms", fmean(times), limit=5)
    yield Row(f"{name}, p99", "ms", float(np.percentile(times, 99)), limit=5)


def spelling(work: Workspace) -> Iterator[Row]:
    """Single typos in the labelled queries, and completions of each of their beginnings."""
    searcher, chance = firkin.open(work.ten.firkin_index()), random.Random(1)
    queries = labelled()[1]
    typos = [(typed, query) for query in queries for typed in _slips(query, chance)]

    def correct(text: str) -> str:
        return (searcher.search(text, limit=0, suggest=True).suggestion or text).lower()

    yield from _time_rows("did you mean", correct, [typed for typed, _ in typos])
    right = fmean(correct(typed) == query.lower() for typed, query in typos)
    yield Row("typos corrected", "%", 100 * right, limit=90, note=f"{len(typos)} typos")
    yield Row(
        "right queries left alone", "%", 100 * fmean(correct(q) == q.lower() for q in queries)
    )
    beginnings = [query[:end] for query in queries for end in range(1, len(query))]
    yield from _time_rows("completions", searcher.complete, beginnings)
