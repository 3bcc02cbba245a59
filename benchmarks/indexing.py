"""The time that an index takes to build, and its size."""

from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path

from benchmarks.corpus import Corpus
from benchmarks.peers.tantivy_build import TOKENIZERS
from benchmarks.processes import in_turn
from benchmarks.rows import Row
from benchmarks.workspace import Workspace


def build_rows(corpus: Corpus, runs: int, lead: float) -> list[Row]:
    corpus.firkin_index()  # not timed: it compiles the kernels if need be, and warms the disk
    peers = [partial(corpus.index_with_tantivy, peer) for peer in TOKENIZERS]
    ours, *theirs = in_turn(runs, lambda: corpus.index_with_firkin().seconds, *peers)
    return [
        Row(f"index {corpus.name}", "s", ours, peer, seconds, lead)
        for peer, seconds in zip(TOKENIZERS, theirs, strict=True)
    ]


def index(work: Workspace) -> Iterator[Row]:
    """`firkin index` on ten sites, against tantivy from extracted text."""
    yield from build_rows(work.ten, work.runs, 1.5)


def _megabytes(paths: Iterable[Path]) -> float:
    return sum(path.stat().st_size for path in paths if path.is_file()) / 1e6


def size_rows(corpus: Corpus) -> Iterator[Row]:
    folder = corpus.firkin_index() / "index"
    texts = set((folder / "current").rglob("*.text"))
    ours = _megabytes(set((folder / "current").rglob("*")) - texts)
    theirs, peer = min((_megabytes(corpus.tantivy_index(p).iterdir()), p) for p in TOKENIZERS)
    yield Row(f"index without text, {corpus.name}", "MB", ours, peer, theirs, 1 / 1.5)
    yield Row("  stored text", "MB", _megabytes(texts))
    shared = {path.stat().st_ino for path in texts}
    cache = [path for path in (folder / "cache").rglob("*") if path.stat().st_ino not in shared]
    yield Row("  build cache", "MB", _megabytes(cache))


def size(work: Workspace) -> Iterator[Row]:
    """The published index of ten sites, against tantivy's."""
    yield from size_rows(work.ten)
