"""The last step of a build: embeds what the published index has and the vectors lack."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from indexer.arrayfile import ArrayFile, ArrayWriter
from indexer.documents import THIN
from indexer.generations import current_generation
from indexer.index import Index
from indexer.kernels import Array
from indexer.keysort import locate
from indexer.meaning import graph
from indexer.meaning.model import Model
from indexer.meaning.passages import passages
from indexer.meaning.vectors import LIVE, meaning_folder, passage_key, quantised
from indexer.ragged import Ragged, offsets_of
from pagestore.errors import DamagedError, VersionError
from pagestore.folder import DataFolder, sync

_BATCH = 1000  # passages: the most that an interruption loses
_COPIED = 1 << 16  # vectors held at a time while the live file is written
_REPORT_SECONDS = 5


def embed_pages(
    folder: DataFolder, model: Model, workers: int, report: Callable[[str], None]
) -> None:
    """The caller holds the index lock."""
    index, home = Index(current_generation(folder)), meaning_folder(folder.indexes)
    home.mkdir(mode=0o700, exist_ok=True)
    report(f"Word search is live. Embedding with {model.name}")
    files = list(_usable_files(home, model))
    known = set(_keys_of(files).tolist())
    content = np.flatnonzero(index.rows["flags"] & THIN == 0)
    pages, firsts = np.unique(index.rows["checksum"][content], return_index=True)
    keys: list[int] = []
    counts, waiting, embedded = [], dict[int, str](), 0
    started = reported = time.monotonic()
    with ThreadPoolExecutor(workers) as pool:
        for done, document in enumerate(content[firsts].tolist(), 1):
            found = passages(index.name(document)[1], index.marked_text(document))
            counts.append(len(found))
            for passage in found:
                keys.append(key := passage_key(passage.embedded))
                if key not in known:
                    waiting[key] = passage.embedded
            if len(waiting) >= _BATCH or (waiting and done == len(pages)):
                files.append(_embed_batch(home, waiting, model, pool))
                known.update(waiting)
                embedded, waiting = embedded + len(waiting), {}
            if time.monotonic() - reported >= _REPORT_SECONDS:
                reported = time.monotonic()
                report(f"Embedding: {done:,} of {len(pages):,} pages")
    by_page = Ragged(np.array(keys, np.uint64), offsets_of(np.array(counts, np.int64)))
    if not any(_is_current(file, model, pages, by_page) for file in files):
        _publish(home / LIVE, model, pages, by_page, files, workers, report)
    for path in home.glob("*.batch"):
        path.unlink()
    report(
        f"Search by meaning is live: {len(keys):,} passages, {embedded:,} newly embedded "
        f"in {time.monotonic() - started:.1f} s."
    )


def _usable_files(home: Path, model: Model) -> Iterator[ArrayFile]:
    """Deletes those that are unfinished, damaged or made by another model."""
    for path in sorted(home.iterdir()):
        try:
            file = ArrayFile(path)
            file.verify_all()
        except (DamagedError, VersionError):
            path.unlink()
            continue
        if file.notes["checksum"] == model.checksum:
            yield file
        else:
            path.unlink()


def _keys_of(files: list[ArrayFile]) -> Array:
    return np.concatenate([np.empty(0, np.uint64), *(file["keys"] for file in files)])


def _embed_batch(
    home: Path, texts: dict[int, str], model: Model, pool: ThreadPoolExecutor
) -> ArrayFile:
    path = home / f"{time.time_ns()}.batch"
    vectors = np.array([quantised(vector) for vector in pool.map(model.embed, texts.values())])
    with ArrayWriter(path) as file:
        file.notes["checksum"] = model.checksum
        file.add(keys=np.array(list(texts), np.uint64), vectors=vectors)
    return ArrayFile(path, trusted=True)


def _is_current(file: ArrayFile, model: Model, pages: Array, keys: Ragged) -> bool:
    return (
        file.notes.get("model") == model.name
        and np.array_equal(file["pages"], pages)
        and np.array_equal(file["keys"], keys.values)
    )


def _publish(
    path: Path,
    model: Model,
    pages: Array,
    keys: Ragged,
    files: list[ArrayFile],
    workers: int,
    report: Callable[[str], None],
) -> None:
    """Only the vectors of today's passages are carried over."""
    stored, places = np.unique(_keys_of(files), return_index=True)
    places = places[locate(stored, keys.values)]
    sources = [file["vectors"].reshape(-1, model.dimensions) for file in files]
    firsts = offsets_of(np.array([len(source) for source in sources], np.int64))

    def chunks() -> Iterator[Array]:
        for wanted in np.array_split(places, len(places) // _COPIED + 1):
            chunk = np.empty((len(wanted), model.dimensions), np.int8)
            owners = firsts.searchsorted(wanted, "right") - 1
            for owner in np.unique(owners):
                chunk[owners == owner] = sources[owner][wanted[owners == owner] - firsts[owner]]
            yield chunk

    with ArrayWriter(path, durable=True) as file:
        file.notes.update(model=model.name, checksum=model.checksum)
        file.add(pages=pages, offsets=keys.offsets, keys=keys.values)
        for chunk in chunks():
            file.add(vectors=chunk)
        if len(places) > graph.MOST_SCANNED:
            report(f"Linking {len(places):,} passages to their neighbours")
            file.add(graph=graph.build_graph(chunks(), model.dimensions, workers))
        else:
            file.add(graph=np.empty(0, np.uint8))
    sync(path.parent)
