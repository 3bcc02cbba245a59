"""Builds an index from the repository and publishes it.

Tasks pass their results as files, so any `concurrent.futures` executor that sees the data folder
can run them.
"""

import shutil
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from msgspec import structs, to_builtins

from indexer.anchors import count_votes, map_anchors
from indexer.arrayfile import ArrayFile, ArrayWriter
from indexer.characters import character_classes
from indexer.documents import FULL_BELIEF, Documents, choose_documents
from indexer.generations import new_generation
from indexer.hashing import hash_rows
from indexer.kernels import Array, first_compile
from indexer.keytable import new_table, store
from indexer.links import link_graph, resolve_links
from indexer.options import IndexOptions
from indexer.publish import (
    LEXICON,
    text_file,
    write_barrels,
    write_documents,
    write_lexicon,
    write_links,
)
from indexer.ragged import Ragged
from indexer.scanner import MOST_PAGES
from indexer.segments import cache_name, map_segment
from indexer.sorter import Source, sort_barrel
from indexer.static_rank import mark_copies, rank_documents, static_rank
from indexer.texts import publish_texts
from indexer.workers import core_count, local_workers
from pagestore.errors import FirkinError
from pagestore.folder import DataFolder, sync
from pagestore.page import Kind, Link, Links, Page
from pagestore.pagefile import HEADER, SEAL, encode_page
from pagestore.ranks import write_ranks
from pagestore.segment import all_page_files
from pagestore.text import pack_text

# What one task holds, which bounds a worker's memory.
_BARREL_BYTES = 48 << 20
_ANCHOR_BYTES = 32 << 20
_LEAST_BARREL_BYTES = 1 << 20
_SAMPLED = 32  # one anchor in so many


@dataclass(frozen=True)
class BuildSummary:
    pages: int
    words: int  # distinct terms
    links: int
    seconds: float


def build_index(
    folder: DataFolder,
    options: IndexOptions | None = None,
    report: Callable[[str], None] = lambda step: None,
    executor: Executor | None = None,
    held_out: Iterable[str] = (),
    executor_size: int = 0,
) -> BuildSummary:
    """Links whose texts are `held_out` are left out, so that those can serve as test queries."""
    options = options or IndexOptions()
    if not all_page_files(folder):
        raise FirkinError(f"{folder.root} holds no pages. Run `firkin crawl URL` first.")
    with folder.lock("index"):
        if options.meaning_enabled:
            from indexer.meaning.model import Model

            # First, so that no index is published with a model that cannot be had.
            model = Model(options.meaning_model, download=True)
            options = structs.replace(options, meaning_model=model.name)
        compile_kernels()
        character_classes()  # before any fork, so once for all workers
        held_keys = hash_rows(Ragged.of([f"{text}\n".encode() for text in held_out]))
        workers = options.index_workers or core_count()
        pool = executor or local_workers(workers)
        try:
            built = _Build(folder, options, report, pool, executor_size or workers, held_keys).run()
        except BrokenExecutor:
            raise FirkinError(
                "An indexing process died, perhaps for lack of memory. The last index still "
                "serves. Run `firkin index` again, with -s INDEX_WORKERS=1 if it recurs."
            ) from None
        finally:
            if executor is None:
                pool.shutdown(cancel_futures=True)
        if options.meaning_enabled:
            from indexer.meaning.embedding import embed_pages

            embed_pages(folder, model, workers, report)
        elif (vectors := folder.indexes / "meaning").exists():
            report("Deleting the pages' embeddings, since MEANING_ENABLED is off")
            shutil.rmtree(vectors)
        return built


def compile_kernels() -> None:
    """Index two pages in this process, lest every worker compile the same kernels."""
    with first_compile(__name__, "the indexer") as needed:
        if needed:
            with TemporaryDirectory() as scratch, ThreadPoolExecutor(1) as pool:
                folder = DataFolder.create(scratch)
                text, links = pack_text("word"), Links.pack([Link("a", "word")])
                pages = [encode_page(Page(url, 0, text=text, links=links)) for url in "ab"]
                (folder.repository / "sample.pages").write_bytes(b"".join([HEADER, *pages, SEAL]))
                _Build(folder, IndexOptions(), lambda _: None, pool, 1, np.empty(0, "u8")).run()


class _Build:
    def __init__(
        self,
        folder: DataFolder,
        options: IndexOptions,
        report: Callable[[str], None],
        pool: Executor,
        workers: int,
        held_out: Array,
    ) -> None:
        self._folder, self._options, self._report = folder, options, report
        self._pool, self._workers, self._held_out = pool, workers, held_out
        self._tasks: list[Future[None]] = []

    def run(self) -> BuildSummary:
        started = time.perf_counter()
        with new_generation(self._folder) as index:
            try:
                pages, words, links = self._fill(index)
            finally:
                # No task may still write while its folder is removed.
                wait([task for task in self._tasks if not task.cancel()])
        return BuildSummary(pages, words, links, time.perf_counter() - started)

    def _fill(self, index: Path) -> tuple[int, int, int]:
        work = index / "work"
        work.mkdir()
        ranking, plan, ranks = self._options.ranking(), work / "ids.plan", work / "ids.ranks"
        forwards = self._map_segments()

        self._report("Resolving links")
        segments = [ArrayFile(path, trusted=True) for path in forwards]
        documents = choose_documents(segments)
        count = len(documents.rows)
        mean_length = _write_plan(plan, documents, self._held_out)
        resolved = [work / f"{number}.links" for number in range(len(forwards))]
        resolving = [
            self._start(resolve_links, forward, plan, number, resolved[number])
            for number, forward in enumerate(forwards)
        ]
        self._publish_texts(index, segments, documents)
        _finish(resolving)

        self._report("Computing PageRank")
        graph = link_graph(resolved, count)
        rows = rank_documents(documents, graph, ranking)
        with ArrayWriter(ranks) as file:
            file.add(trust=rows["trust"], beliefs=rows["belief"] / np.float32(FULL_BELIEF))

        self._report("Crediting anchor text")
        votes = [path.with_suffix(".votes") for path in resolved]
        voting = [
            self._start(count_votes, forward, links, ranks, path)
            for forward, links, path in zip(forwards, resolved, votes, strict=True)
        ]
        mark_copies(documents, rows)
        _finish(voting)
        anchors, anchoring = self._map_anchors(votes, plan, count)
        notes = {"options": to_builtins(self._options), "mean_length": mean_length}
        write_documents(index, segments, documents, rows, static_rank(rows, ranking), notes)
        ranked = rows["pagerank"][documents.url_ids]
        write_ranks(self._folder, documents.url_keys.tobytes(), ranked.tobytes())
        _finish(anchoring)

        self._report("Sorting barrels")
        firsts = documents.first_records[:-1].tolist()
        sources = anchors + [Source(*pair, False) for pair in zip(forwards, firsts, strict=True)]
        del segments, documents, rows, ranked
        barrels = self._sort_barrels(sources, plan, ranks, index)
        write_links(index, graph, [source.path for source in anchors])
        link_count = len(graph.sources)
        del graph
        write_barrels(index, barrels)
        _finish(self._tasks)
        shutil.rmtree(work)
        for path in index.glob("*.partial"):  # of a task whose worker was killed
            path.unlink()
        return count, len(ArrayFile(index / LEXICON).unverified("keys")), link_count

    def _map_segments(self) -> list[Path]:
        language, cache = self._options.default_language, self._folder.indexes / "cache"
        cache.mkdir(exist_ok=True)
        forwards = {path: cache / cache_name(path, language) for path in self._folder.page_files()}
        wanted = {forward.stem for forward in forwards.values()}
        for path in cache.iterdir():
            if path.stem not in wanted:
                path.unlink()
        largest_first = sorted(forwards, key=lambda path: -path.stat().st_size)
        tasks = [self._start(map_segment, path, forwards[path], language) for path in largest_first]
        for done, task in enumerate(tasks):
            self._report(f"Reading pages: segment {done + 1} of {len(tasks)}")
            task.result()
            # Now, while the disk is idle, rather than when the text is published.
            sync(forwards[largest_first[done]].with_suffix(".text"))
        return list(forwards.values())

    def _publish_texts(self, index: Path, segments: Sequence[ArrayFile], ids: Documents) -> None:
        for number, (first, end) in enumerate(pairwise(ids.first_records)):
            file = segments[number]
            withdrawn = (ids.record_ids[first:end] < 0) & (file["rows"]["kind"] == Kind.CONTENT)
            cached = file.path.with_suffix(".text")
            self._start(publish_texts, cached, index / text_file(number), withdrawn)

    def _map_anchors(
        self, votes: Sequence[Path], plan: Path, count: int
    ) -> tuple[list[Source], list[Future[None]]]:
        """In ranges of documents that hold about as many anchors each."""
        size = sum(path.stat().st_size for path in votes)
        ranges = max(2 * self._workers, size // _ANCHOR_BYTES)
        samples = [ArrayFile(path, trusted=True)["targets"][::_SAMPLED] for path in votes]
        targets = np.sort(np.concatenate(samples))
        cuts = {*targets[:: len(targets) // ranges + 1].tolist()[1:], *range(0, count, MOST_PAGES)}
        sources, tasks = [], []
        for first, end in pairwise([0, *sorted(cuts - {0, count}), count]):
            path = plan.with_name(f"{first}.forward")
            sources.append(Source(path, first, True))
            tasks.append(self._start(map_anchors, votes, plan, first, end, path))
        return sources, tasks

    def _sort_barrels(
        self, sources: Sequence[Source], plan: Path, ranks: Path, index: Path
    ) -> Iterable[Path]:
        """Starts every barrel now and the lexicon after them. Yields each in order once done."""
        size = sum(len(ArrayFile(source.path).unverified("barrels")) for source in sources)
        # Many, so that the workers end together, unless that would make them tiny.
        even = min(8 * self._workers, size // _LEAST_BARREL_BYTES)
        count, ranking = max(even, self._workers, size // _BARREL_BYTES), self._options.ranking()
        paths = [plan.with_name(f"{barrel}.barrel") for barrel in range(count)]
        tasks = [
            self._start(sort_barrel, sources, plan, ranks, ranking, barrel, count, path)
            for barrel, path in enumerate(paths)
        ]

        def in_order() -> Iterator[Path]:
            for task, path in zip(tasks, paths, strict=True):
                task.result()
                if task is tasks[-1]:
                    self._start(write_lexicon, index, [p.with_suffix(".terms") for p in paths])
                yield path

        return in_order()

    def _start(self, task: Callable[..., None], *arguments: Any) -> Future[None]:
        self._tasks.append(self._pool.submit(task, *arguments))
        return self._tasks[-1]


def _finish(tasks: Iterable[Future[None]]) -> None:
    for task in tasks:
        task.result()


def _write_plan(path: Path, documents: Documents, held_out: Array) -> float:
    """What tasks need to know of the documents. Returns their mean length."""
    lengths = documents.rows["length"]
    mean_length = float(lengths.sum() / max(1, np.count_nonzero(lengths)))
    urls = new_table(len(documents.url_keys))
    store(urls, documents.url_keys, documents.url_ids + 1)
    with ArrayWriter(path) as file:
        file.notes.update(language=documents.names["language"], mean_length=mean_length)
        file.add(
            urls=urls, lengths=lengths, languages=documents.rows["language"], held_out=held_out
        )
        for name in ("first_records", "record_ids", "record_heirs"):
            file.add(**{name: getattr(documents, name)})
    return mean_length
