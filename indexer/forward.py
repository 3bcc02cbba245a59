"""Forward barrels: the hits of one batch of pages, under the batch's own page numbers.

Terms stand in order of their keys, whose top bits choose the barrel, so a barrel's share of a file
is one range. For each term:

    per page:  varint(step from the page before) | varint(number of hits) | the hit list
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from indexer.arrayfile import ArrayWriter
from indexer.hashing import distinct, hash_rows
from indexer.hits import FORM_SHIFT, PADDING, PLAIN_HIT, POSITION_BITS, surface_form, write_hit
from indexer.integers import write_varint
from indexer.kernels import Array, as_index, as_int, kernel
from indexer.ragged import NEWLINE, Ragged, gather, offsets_of
from indexer.scanner import PAGE_SHIFT, TRAITS_BITS, Scan
from indexer.stems import fold, language_key, stem

_MOST_BYTES_A_HIT = 13


class _Terms(NamedTuple):
    """What each distinct word is indexed under."""

    keys: Array
    forms: Array
    spelling_keys: Array


def write_forward(file: ArrayWriter, text: Array, scan: Scan, languages: Sequence[str]) -> None:
    order = np.argsort(scan.words.groups.astype(np.uint16), kind="stable")
    spellings, terms = _read_words(text, scan, order, languages)
    first, term_of = distinct(terms.keys)
    codes = np.empty(len(order), np.int32)
    codes[order] = term_of << 3 | terms.forms

    counts = np.zeros(len(order), np.int64)
    _count(scan.hit_words, counts)
    counts = counts[order]
    ends = offsets_of(np.bincount(term_of, counts, len(first)).astype(np.int64))[:-1]
    by_term = np.empty(len(scan.hits), np.int64)
    _distribute(scan.hit_words, scan.hits, codes, ends, by_term)
    barrels = np.empty(len(by_term) * _MOST_BYTES_A_HIT + len(PADDING), np.uint8)
    offsets = np.zeros(len(first) + 1, np.int64)
    _encode(by_term, ends, barrels, offsets)
    file.add(
        term_keys=terms.keys[first], **Ragged(barrels[: offsets[-1]], offsets).named("barrels")
    )

    # Each term's surface forms, for spelling and completions.
    unique, ranks = distinct(terms.spelling_keys ^ terms.keys << np.uint64(1))
    by_key = np.argsort(term_of[unique])
    unique = unique[by_key]
    file.add(
        spelling_terms=terms.keys[unique],
        spelling_counts=np.bincount(ranks, counts, len(unique))[by_key].astype(np.uint32),
        **spellings.take(unique).named("spellings"),
    )


def _read_words(
    text: Array, scan: Scan, order: Array, languages: Sequence[str]
) -> tuple[Ragged, _Terms]:
    """Fold and stem each group of words in one call. `text` has a byte after its last word."""
    words = gather(text, scan.words.starts[order], scan.words.ends[order] + 1)
    words.values[words.offsets[1:] - 1] = NEWLINE
    groups = scan.words.groups[order]
    bounds = words.offsets[np.searchsorted(groups, np.arange(2 * len(languages) + 1))]
    folded, stems = [], []
    for group in np.flatnonzero(np.diff(bounds)).tolist():
        lines = fold(str(words.values[bounds[group] : bounds[group + 1]].data, "utf-8"))
        folded.append(lines.encode())
        stems.append(stem(lines, languages[group >> 1]).encode())
    spellings = Ragged.of_lines(b"".join(folded))
    keys, spelling_keys = hash_rows(Ragged.of_lines(b"".join(stems))), hash_rows(spellings)
    last_bytes = spellings.values[spellings.offsets[1:] - 2]
    forms = surface_form(spellings.lengths - 1, last_bytes) * (keys != spelling_keys)
    keys ^= np.array(list(map(language_key, languages)), np.uint64)[groups >> 1]
    return spellings, _Terms(keys, forms, spelling_keys)


@kernel
def _count(hit_words: Array, counts: Array) -> None:
    for word in hit_words:
        counts[as_index(word)] += 1


@kernel
def _distribute(hit_words: Array, hits: Array, codes: Array, ends: Array, by_term: Array) -> None:
    """A counting sort. `ends` comes in holding each term's start."""
    for i in range(len(hits)):
        code = as_int(codes[as_index(hit_words[i])])
        term = as_index(code >> 3)
        by_term[as_index(ends[term])] = hits[i] | (code & 7) << FORM_SHIFT
        ends[term] += 1


@kernel
def _encode(hits: Array, ends: Array, barrels: Array, offsets: Array) -> None:
    at = start = 0
    for term in range(len(ends)):
        last_page = 0
        while start < ends[term]:
            page, end = hits[as_index(start)] >> PAGE_SHIFT, start + 1
            while end < ends[term] and hits[as_index(end)] >> PAGE_SHIFT == page:
                end += 1
            at = write_varint(barrels, at, page - last_page)
            at = write_varint(barrels, at, end - start)
            last_position, last_traits = 0, PLAIN_HIT
            for i in range(start, end):
                position = hits[as_index(i)] >> TRAITS_BITS & (1 << POSITION_BITS) - 1
                traits = hits[as_index(i)] & (1 << TRAITS_BITS) - 1
                at = write_hit(barrels, at, position, traits, last_position, last_traits)
                last_position, last_traits = position, traits
            last_page, start = page, end
        offsets[term + 1] = at
