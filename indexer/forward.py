"""Forward barrels: the hits of one batch of pages, under the batch's own page numbers.

Terms stand in order of their keys, whose top bits choose the barrel, so a barrel's share of a file
is one range. For each term:

    per page:  varint(step from the page before) | varint(number of hits) | the hit list
"""

from collections.abc import Sequence

import numpy as np

from indexer.arrayfile import ArrayWriter
from indexer.hits import FORM_SHIFT, PADDING, PLAIN_HIT, POSITION_BITS, write_hit
from indexer.integers import write_varint
from indexer.kernels import Array, as_index, as_int, kernel
from indexer.keysort import openings, sort_keys
from indexer.ragged import Ragged, offsets_of
from indexer.scanner import PAGE_SHIFT, TRAITS_BITS, Scan, Words
from indexer.scratch import scratch
from indexer.word_terms import find_terms

_MOST_BYTES_A_HIT = 13


def write_forward(file: ArrayWriter, text: Array, scan: Scan, languages: Sequence[str]) -> None:
    grouped = np.argsort(scan.words.groups.astype(np.uint16), kind="stable")
    terms = find_terms(text, Words(*(column[grouped] for column in scan.words)), languages)
    order, keys = sort_keys(terms.keys)
    words, opens = grouped[order], openings(keys)
    codes = np.empty(len(words), np.int32)
    codes[words] = np.cumsum(opens, dtype=np.int32) - 1 << 3 | terms.forms[order]
    first_words = np.append(np.flatnonzero(opens), len(words))

    counts = np.zeros(len(words), np.uint32)
    _count(scan.hit_words, counts)
    counts = counts[words]
    ends = offsets_of(counts)[first_words[:-1]]
    by_term = np.empty(len(scan.hits), np.int64)
    _distribute(scan.hit_words, scan.hits, codes, ends, by_term)
    barrels = scratch("lists", len(by_term) * _MOST_BYTES_A_HIT + len(PADDING), np.uint8)
    offsets = np.zeros(len(ends) + 1, np.int64)
    _encode(by_term, ends, barrels, offsets)
    file.add(term_keys=keys[opens], **Ragged(barrels[: offsets[-1]], offsets).named("barrels"))
    # Each term's surface forms, for spelling and completions.
    spellings = terms.spellings.take(order)
    file.add(**Ragged(counts, first_words).named("spelling_counts"))
    file.add(**Ragged(spellings.values, spellings.offsets[first_words]).named("spellings"))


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
