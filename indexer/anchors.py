"""Credits anchor text to the pages that it points at, as forward barrels of their own."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from indexer import hits
from indexer.arrayfile import ArrayFile, ArrayWriter
from indexer.forward import write_forward
from indexer.hashing import hash_rows
from indexer.keysort import distinct
from indexer.ragged import Ragged, offsets_of
from indexer.scanner import TEXT_PADDING, Runs, scan

_MOST_TEXTS = 1000  # of one page's distinct anchor texts, the strongest are indexed
_FULL_VOTE = 0.02  # the trust at which a page's link counts in full; the mean is 1


def count_votes(forward: Path, resolved: Path, ranks: Path, votes: Path) -> None:
    """One segment's anchors in order of target, with the links that use each."""
    links = ArrayFile(resolved, trusted=True)
    edges, anchors, targets = links["edges"], links["link_anchors"], links["anchor_ids"]
    # Trust is conserved, so a farm's links add up to little however many pages it has.
    sources = edges.astype(np.uint32)
    trust = ArrayFile(ranks, trusted=True)["trust"][sources >> 1]
    weights = np.where(sources & 1, 0, np.minimum(1, trust / _FULL_VOTE) + 1e-6)
    counts = np.bincount(anchors, minlength=len(targets))
    weighed = np.bincount(anchors, weights, len(targets))
    texts = Ragged.read(ArrayFile(forward, trusted=True), "anchor_texts")
    used = np.flatnonzero((counts > 0) & (texts.lengths > 1))
    used = used[np.argsort(targets[used])]
    with ArrayWriter(votes) as file:
        file.add(
            targets=targets[used],
            counts=counts[used].astype(np.uint32),
            votes=weighed[used],
            **texts.take(used).named("texts"),
        )


def map_anchors(votes: Sequence[Path], plan: Path, first: int, end: int, forward: Path) -> None:
    """Index the anchors of documents `first` to `end`."""
    files = [ArrayFile(path, trusted=True) for path in votes]
    bounds = np.array([first, end], np.int32)
    ranges = [file["targets"].searchsorted(bounds).tolist() for file in files]
    shares = [(file, start, stop) for file, (start, stop) in zip(files, ranges, strict=True)]
    targets, counts, weighed = (
        np.concatenate([file[name][start:stop] for file, start, stop in shares])
        for name in ("targets", "counts", "votes")
    )
    texts = Ragged.join(Ragged.read(file, "texts", start, stop) for file, start, stop in shares)
    text_keys = hash_rows(texts)
    unique, ranks = distinct(text_keys + targets.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15))
    counts, weighed = (np.bincount(ranks, column, len(unique)) for column in (counts, weighed))
    # Links in menus have no votes: however often they repeat, they are weaker than one in the text.
    strengths = np.where(weighed > 0, np.log2(weighed + 1).clip(1, hits.STRONGEST), 0).astype(int)

    pages = targets[unique].astype(np.int64) - first
    order = np.argsort((pages << 3 | hits.STRONGEST - strengths) << 32 | np.arange(len(pages)))
    first_anchors = offsets_of(np.bincount(pages, minlength=end - first))
    order = order[np.arange(len(order)) - first_anchors[pages[order]] < _MOST_TEXTS]
    texts, pages = texts.take(unique[order]), pages[order]

    ids = ArrayFile(plan, trusted=True)
    traits = hits.fancy_traits(hits.ANCHOR, strengths[order])
    runs = Runs(texts.offsets[:-1], texts.offsets[1:], pages, traits)
    text = np.append(texts.values, np.frombuffer(TEXT_PADDING, np.uint8))
    scanned = scan(text, runs, ids["languages"][first:end].astype(np.int32), sketch=False)
    with ArrayWriter(forward) as file:
        write_forward(file, text, scanned, ids.notes["language"])
        firsts = offsets_of(np.bincount(pages, minlength=end - first))
        file.add(
            **Ragged(counts[order].astype(np.uint32), firsts).named("anchor_counts"),
            **Ragged(texts.values, texts.offsets[firsts]).named("anchor_texts"),
        )
