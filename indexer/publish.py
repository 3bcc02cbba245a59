"""Writes the files of an index from what the build's tasks left behind."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from indexer.arrayfile import ArrayFile, ArrayWriter
from indexer.characters import character_classes
from indexer.documents import Documents
from indexer.hits import PADDING
from indexer.kernels import Array
from indexer.packed import write_packed
from indexer.pagerank import Graph
from indexer.ragged import Ragged, narrowed, offsets_of
from indexer.vocabulary import write_vocabulary

DOCUMENTS, LINKS, LEXICON = "index.documents", "index.links", "index.lexicon"
FULL_BARRELS, SHORT_BARRELS = "full.barrels", "short.barrels"


def text_file(segment: int) -> str:
    return f"{segment}.text"


def write_documents(
    index: Path,
    segments: Sequence[ArrayFile],
    documents: Documents,
    rows: Array,
    static: Array,
    notes: dict[str, Any],
) -> None:
    firsts = documents.first_records[:-1]
    labelled = documents.record_ids[
        np.concatenate(
            [f["label_pages"] + first for f, first in zip(segments, firsts, strict=True)]
        )
    ]
    labels = np.concatenate([file["label_keys"] for file in segments])[labelled >= 0]
    by_label = np.argsort(labels, kind="stable")
    fields = sorted({name for file in segments for name in file.notes["fields"]})
    with ArrayWriter(index / DOCUMENTS, durable=True) as out:
        out.notes.update(notes, **documents.names, fields=fields, segments=len(segments))
        out.add(rows=rows, static=static, classes=character_classes())
        copied = np.flatnonzero(rows["copies"])
        copied = copied[np.argsort(rows["original"][copied], kind="stable")]
        opens = np.diff(rows["original"][copied], prepend=-1) != 0
        out.add(copied=(copied << 1 | opens).astype(np.uint32))
        out.add(url_keys=documents.url_keys, url_ids=documents.url_ids)
        out.add(label_keys=labels[by_label], label_ids=labelled[labelled >= 0][by_label])
        for name in ("names", "sections"):
            by_record = Ragged.join(Ragged.read(file, name) for file in segments)
            out.add(**by_record.take(documents.records).named(name))


def write_links(index: Path, graph: Graph, anchors: Sequence[Path]) -> None:
    files = [ArrayFile(path, trusted=True) for path in anchors]
    counts = Ragged.join(Ragged.read(file, "anchor_counts") for file in files)
    texts = Ragged.join(Ragged.read(file, "anchor_texts") for file in files)
    sources = Ragged(graph.sources, graph.offsets)
    with ArrayWriter(index / LINKS, durable=True) as out:
        for name, by_page in ("sources", sources), ("counts", counts), ("texts", texts):
            write_packed(out, name, by_page.values)
            out.add(**{f"first_{name}": narrowed(by_page.offsets)})


def write_barrels(index: Path, barrels: Iterable[Path]) -> None:
    """Join the sorter's barrels as they come."""
    with (
        ArrayWriter(index / FULL_BARRELS, durable=True) as full,
        ArrayWriter(index / SHORT_BARRELS, durable=True) as short,
    ):
        for path in barrels:
            file = ArrayFile(path, trusted=True)
            for name, out in (("full", full), ("short", short)):
                out.add(lists=file[name])
                out.flush()
            path.unlink()
        for out in (full, short):
            out.add(lists=PADDING)


def write_lexicon(index: Path, terms: Sequence[Path]) -> None:
    """From the files in which the sorter described each barrel's terms."""
    files = [ArrayFile(path, trusted=True) for path in terms]
    with ArrayWriter(index / LEXICON, durable=True) as out:
        for file in files:
            out.add(keys=file["keys"])
        for name in ("full", "short"):
            out.add(**{name: narrowed(offsets_of(np.concatenate([file[name] for file in files])))})
        words = Ragged.join(Ragged.read(file, "words") for file in files)
        write_vocabulary(out, words, np.concatenate([file["counts"] for file in files]))
