"""Search by meaning, beside Firkin's own word search."""

import time
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean, median

import firkin
from benchmarks.corpus import sharing_pages
from benchmarks.engines import Search, open_firkin
from benchmarks.judged import collection
from benchmarks.processes import FIRKIN, run
from benchmarks.relevance import labelled, reciprocal_ranks
from benchmarks.rows import Row
from benchmarks.workspace import Workspace
from firkin.evaluation import grade
from firkin.trec import read_judgments, read_queries

_PEER = "words alone"
_MOST_LOST = 0.01  # on names and identifiers


def meaning(work: Workspace) -> Iterator[Row]:
    """Search by meaning on the ten sites. Embeds them the first time, which takes minutes."""
    words = work.ten.firkin_index()
    data = _embedded(words, work.ten.root / "meaning")
    for name, targets in (("queries.tsv", {"": 0.82, "task": 0.72}), ("more_queries.tsv", {})):
        kinds, queries, answers = labelled(name)
        ours, theirs = (reciprocal_ranks(open_firkin(d), queries, answers) for d in (data, words))
        for kind in ("", *dict.fromkeys(kinds)):
            chosen = [kind in ("", other) for other in kinds]
            mean, before = fmean(ours, chosen), fmean(theirs, chosen)
            limit = targets.get(kind, before - _MOST_LOST) if targets else None
            label = f"  {kind}" if kind else f"MRR@10 with meaning, {name}"
            yield Row(label, "MRR", mean, _PEER, before, limit=limit)
    searches = (open_firkin(folder, snippets=True) for folder in (data, words))
    with_meaning, without = (median(_milliseconds(search, labelled()[1])) for search in searches)
    yield Row("median query with snippets", "ms", with_meaning, _PEER, without, limit=20)


def scifact(work: Workspace) -> Iterator[Row]:
    """Search by meaning on SciFact."""
    source, words = collection("scifact"), work.scratch("scifact") / "data"
    run(FIRKIN, "import", source / "docs.jsonl", "--data", words)
    run(FIRKIN, "index", "--data", words)
    queries, judged = read_queries(source / "queries.tsv"), read_judgments(source / "qrels.txt")
    ours, theirs = (
        grade(firkin.open(data), queries, judged, ["nDCG@10"])[0].measures["nDCG@10"]
        for data in (_embedded(words, work.folder / "scifact-meaning"), words)
    )
    yield Row("scifact with meaning", "nDCG@10", ours, _PEER, theirs, limit=0.72)


def _embedded(source: Path, root: Path) -> Path:
    """A data folder with the pages of `source`. It keeps its vectors from run to run."""
    run(FIRKIN, "index", "--data", sharing_pages(source, root).root, "-s", "MEANING_ENABLED=True")
    return root


def _milliseconds(search: Search, queries: list[str]) -> list[float]:
    times = []
    for query in queries * 2:  # The first round warms the files.
        started = time.perf_counter()
        search(query)
        times.append(1000 * (time.perf_counter() - started))
    return times[len(queries) :]
