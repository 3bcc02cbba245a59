"""Building and searching the synthetic web."""

import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median

import firkin
from benchmarks import synthetic
from benchmarks.corpus import Corpus
from benchmarks.engines import open_firkin
from benchmarks.indexing import build_rows, size_rows
from benchmarks.processes import in_new_process, in_turn
from benchmarks.rows import Row
from benchmarks.searching import latency_rows
from benchmarks.workspace import Workspace
from pagestore.folder import DataFolder

_CHANGES = "1-*.pages"  # the segments of version 1


def _web(work: Workspace, pages: int) -> Corpus:
    root = work.folder / f"synthetic-{pages}"
    if not root.exists():
        partial = work.scratch("synthetic")
        synthetic.write_web(partial / "data", pages)
        partial.rename(root)
    for path in DataFolder.open(root / "data").repository.glob(_CHANGES):
        path.unlink()
    return Corpus(f"{pages:,} pages", root)


def _time_opening(other: Path, data: Path) -> float:
    firkin.open(other)  # for the imports
    started = time.perf_counter()
    firkin.open(data)
    return (time.perf_counter() - started) * 1000


def scale(work: Workspace) -> Iterator[Row]:
    """Build, size, memory and queries on the synthetic web, against tantivy."""
    small, large = _web(work, work.pages // 10), _web(work, work.pages)
    small.firkin_index()
    (tenth,) = in_turn(work.runs, lambda: small.index_with_firkin().seconds)
    peak = large.index_with_firkin(memory=True).megabytes
    builds = build_rows(large, work.runs, 2)
    yield from builds
    yield Row(f"  growth from {small.name}", "times", builds[0].firkin / tenth, limit=12)
    yield Row("  peak memory", "MB", peak, limit=2000)
    yield from size_rows(large)
    first, *later = (in_new_process(_time_opening, small.data, large.data) for _ in range(4))
    note = f"on a warm disk; {first:.0f} ms just after the builds"
    yield Row("opening the index", "ms", median(later), limit=100, note=note)
    yield from latency_rows("word runs", large, large.word_runs, work.runs)


def update(work: Workspace) -> Iterator[Row]:
    """Indexing again after 1% of the synthetic web changed, against a full build."""
    web = _web(work, work.pages)
    queries, results = web.word_runs, {}

    def build(from_nothing: bool) -> float:
        seconds = web.index_with_firkin(from_nothing=from_nothing).seconds
        results[from_nothing] = list(map(open_firkin(web.data), queries))
        return seconds

    def after_changes() -> float:
        _web(work, work.pages).index_with_firkin(from_nothing=False)  # without them
        changed = range(0, work.pages, 100)
        synthetic.write_segment(DataFolder.open(web.data), work.pages, changed, version=1)
        return build(False)

    updated, full = in_turn(work.runs, after_changes, lambda: build(True))
    yield Row(f"index after 1% of {web.name} changed", "s", updated, "full build", full, 2)
    differing = sum(ours != theirs for ours, theirs in zip(*results.values(), strict=True))
    yield Row("  top tens unlike the full build's", "queries", differing, limit=0)
