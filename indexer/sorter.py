"""The reduce step: one barrel's share of all forward barrels into short and full inverted ones."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, TypeAlias

import numpy as np

from indexer.arrayfile import ArrayFile, ArrayWriter
from indexer.hashing import quick_keys
from indexer.hits import PADDING
from indexer.kernels import Array
from indexer.keysort import locate, sort_keys
from indexer.keytable import number_keys
from indexer.merging import Runs, merge
from indexer.options import Ranking
from indexer.ragged import Ragged

_KEY_BITS = 16  # of a term's key, those that choose its barrel

_Share: TypeAlias = tuple[ArrayFile, int, int]


class Source(NamedTuple):
    """A file of forward barrels, whose page `i` is the record `first + i`, or that docID."""

    path: Path
    first: int
    is_anchors: bool


def sort_barrel(
    sources: Sequence[Source],
    plan: Path,
    ranks: Path,
    ranking: Ranking,
    barrel: int,
    barrels: int,
    path: Path,
) -> None:
    """`sources` has the anchors first, and each kind in order of docID.

    What the lexicon needs goes to a `.terms` file beside `path`.
    """
    files = [ArrayFile(source.path, trusted=True) for source in sources]
    shares = [_share(file, barrel, barrels) for file in files]
    parts = [Ragged.read(file, "barrels", start, end) for file, start, end in shares]
    hits = Ragged.join([*parts, Ragged.of([PADDING.tobytes()])])
    by_share = np.concatenate([file["term_keys"][start:end] for file, start, end in shares])
    order, keys = sort_keys(by_share)
    owners = np.repeat(np.arange(len(files)), [end - start for _, start, end in shares])[order]
    _, firsts, are_anchors = zip(*sources, strict=True)
    runs = Runs(
        keys,
        hits.offsets[order],
        hits.offsets[order + 1],
        np.array(firsts)[owners],
        np.array(are_anchors)[owners],
    )

    beliefs = ArrayFile(ranks, trusted=True)["beliefs"]
    terms, full, short = merge(hits.values, runs, ArrayFile(plan, trusted=True), beliefs, ranking)
    with ArrayWriter(path) as file:
        file.add(full=full.values, short=short.values)
    live = np.empty(len(keys), np.bool_)
    live[order] = locate(terms, keys) >= 0
    with ArrayWriter(path.with_suffix(".terms")) as file:
        file.add(keys=terms, full=full.lengths, short=short.lengths)
        _merge_spellings(shares, by_share, live, file)


def _share(file: ArrayFile, barrel: int, barrels: int) -> _Share:
    """The range of a file's sorted keys that a barrel holds."""
    keys = file["term_keys"]
    bounds = [(number << _KEY_BITS) // barrels << 64 - _KEY_BITS for number in (barrel, barrel + 1)]
    start, end = (len(keys) if b >> 64 else int(keys.searchsorted(np.uint64(b))) for b in bounds)
    return file, start, end


def _merge_spellings(shares: Sequence[_Share], terms: Array, live: Array, out: ArrayWriter) -> None:
    """For each term in each share, `terms` has its key, and `live` whether any document has it."""
    lines, counts = (
        Ragged.join(Ragged.read(file, name, start, end) for file, start, end in shares)
        for name in ("spellings", "spelling_counts")
    )
    words, kept = Ragged.of_lines(lines.values), np.flatnonzero(live.repeat(counts.lengths))
    # Led by the bits that choose the barrel, so that the number of barrels changes nothing.
    leads = terms.repeat(counts.lengths) >> 64 - _KEY_BITS << 64 - _KEY_BITS
    keys = (leads | quick_keys(words) >> _KEY_BITS)[kept] | 1
    unique, ranks = number_keys(keys)
    totals = np.bincount(ranks, counts.values[kept], len(unique)).clip(max=0xFFFFFFFF)
    order, _ = sort_keys(keys[unique])
    out.add(
        counts=totals[order].astype(np.uint32), **words.take(kept[unique[order]]).named("words")
    )
