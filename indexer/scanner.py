"""Turns the text of many pages into hits, numbering each distinct word as it appears."""

from typing import NamedTuple

import numpy as np

from indexer.characters import UPPER, character_classes, classify
from indexer.duplicates import SKETCH_SIZE, add_shingle, shingle_bits
from indexer.hashing import EMPTY_HASH, hash_range, mix, quick_key
from indexer.hits import (
    CAPITAL,
    FONT_BITS,
    LENGTH_SHIFT,
    MINOR_HEADING,
    NAVIGATION,
    PART,
    PHRASE_GAP,
    POSITION_BITS,
    SLOT_BITS,
    STRENGTH_SHIFT,
    STRONGEST,
    TITLE,
    field_of,
    is_fancy,
    length_code,
)
from indexer.integers import byte_at
from indexer.intrinsics import prefetch
from indexer.kernels import Array, Hash, as_hash, as_index, as_int, inline, kernel
from indexer.keytable import find_slot, first_slot, new_table
from indexer.ragged import Ragged, frozen, offsets_of
from indexer.scratch import scratch
from indexer.tokens import (
    END,
    FONT,
    LONGEST_WORD,
    SECTION,
    WINDOW,
    Tokens,
    is_pair,
    next_part,
    next_tokens,
    skip_opening,
)

# A scanned hit is `page | position | traits` in 64 bits.
TRAITS_BITS = 16
PAGE_SHIFT = TRAITS_BITS + POSITION_BITS
MOST_PAGES = 1 << 63 - PAGE_SHIFT

TEXT_PADDING = bytes(WINDOW)

_BATCH = 256  # tokens whose slots are fetched from memory together
_ROOM = 2 * LONGEST_WORD  # more than one word adds, with its parts and pair
_NEXT = 1 << TRAITS_BITS  # one position on
_MENU_SHARE = 4  # so many words of navigation add one to a page's length
_WORDS, _PARTS = range(2)


class Runs(NamedTuple):
    """Ranges of a text in page order: a page's fancy phrases by field, then its stored blocks."""

    starts: Array
    ends: Array
    pages: Array
    traits: Array  # PLAIN_HIT for a block


class Words(NamedTuple):
    """Distinct words. One spelling in two languages is two words."""

    starts: Array  # of the first occurrence
    ends: Array
    groups: Array  # language << 1 | not ASCII


class Scan(NamedTuple):
    words: Words
    hit_words: Array
    hits: Array
    run_positions: Array  # of each run's first word
    lengths: Array  # per page: words of content
    sections: Ragged  # per page: the positions at which sections start
    sketches: Array


class _Lexicon(NamedTuple):
    table: Array  # key to `shingle bits << 36 | parts << 28 | word << 1 | capital`
    words: Words
    first_parts: Array  # by word
    parts: Array  # `word << 1 | capital`
    used: Array


class _Output(NamedTuple):
    hit_words: Array
    hits: Array
    run_positions: Array
    lengths: Array
    sections: Array
    section_counts: Array
    sketches: Array


def scan(text: Array, runs: Runs, languages: Array, sketch: bool) -> Scan:
    """`text` ends with TEXT_PADDING, and `languages` holds a small number for each page.

    The result is good until the next scan in this thread.
    """
    pages = len(languages)
    # Room that is never touched costs nothing, but a roomy table costs cache misses.
    room, capacity = (
        len(text) // 2 + 2 * _ROOM,
        len(text) // 64 + min(len(text), 1 << 15) + 2 * _ROOM,
    )
    classes, tokens = character_classes(), Tokens(*np.empty((3, _BATCH), np.int64))
    keys = np.empty(2 * _BATCH, np.uint64)
    while True:
        words = Words(*np.empty((3, capacity), np.int64))
        first_parts, parts = np.empty(capacity, np.int32), np.empty(2 * capacity, np.int32)
        lexicon = _Lexicon(new_table(capacity), words, first_parts, parts, np.zeros(2, np.int64))
        out = _Output(
            scratch("hit words", room, np.int32),
            scratch("hits", room, np.int64),
            np.empty(len(runs.starts), np.int32),
            np.zeros(pages, np.int32),
            scratch("sections", room, np.int32),
            np.zeros(pages, np.int32),
            np.full((pages * sketch, SKETCH_SIZE), 0xFFFFFFFF, np.uint32),
        )
        count, done = _scan(frozen(text), runs, languages, classes, tokens, keys, lexicon, out)
        if done == len(runs.starts):
            break
        # Guess the whole from the part that fitted.
        growth = min(8.0, max(1.5, 1.1 * len(runs.starts) / (done + 1)))
        room, capacity = int(room * growth), int(capacity * growth)
    offsets = offsets_of(out.section_counts)
    return Scan(
        Words(*(column[: lexicon.used[_WORDS]] for column in words)),
        out.hit_words[:count],
        out.hits[:count],
        out.run_positions,
        out.lengths,
        Ragged(out.sections[: offsets[-1]], offsets),
        out.sketches,
    )


@kernel
def _scan(
    text: Array,
    runs: Runs,
    languages: Array,
    classes: Array,
    tokens: Tokens,
    keys: Array,
    lexicon: _Lexicon,
    out: _Output,
) -> tuple[int, int]:
    """The numbers of hits and of runs done. It stops early if an array is full."""
    table, hit_words, hits = lexicon.table, out.hit_words, out.hits
    count = sections = position = last_section = 0
    page = field = -1
    shingle = EMPTY_HASH
    for run in range(len(runs.starts)):
        at, end, traits = runs.starts[run], runs.ends[run], runs.traits[run]
        if runs.pages[run] != page or field_of(traits) != field:
            page, field, position, last_section = runs.pages[run], field_of(traits), 0, 0
            shingle = EMPTY_HASH
        language = as_int(languages[page])
        first_hit, first_position, content = count, position, 0
        out.run_positions[run] = position
        if not is_fancy(traits):
            at = skip_opening(text, at)
            traits = byte_at(text, at) - 1
            at += 1
        seed = mix(EMPTY_HASH + as_hash(language))
        tokens.kinds[0], tokens.ends[0] = END, at
        token = batch = 1
        while True:
            if token == batch:
                batch, at = _next_batch(text, at, end, classes, seed, table, tokens, batch, keys)
                token = 1
                if batch == 1:
                    break
            i, token = as_index(token), token + 1
            kind, start, stop = tokens.kinds[i], tokens.starts[i], tokens.ends[i]
            if kind <= SECTION:
                if is_fancy(traits):
                    # A mark ends one piece of a title. Phrases run on, but lengths are by piece.
                    _set_length(hits, first_hit, count, position - first_position)
                    first_hit, first_position = count, position
                    traits += (traits >> STRENGTH_SHIFT < STRONGEST) << STRENGTH_SHIFT
                    continue
                if kind == FONT:
                    traits = byte_at(text, start) - 1
                if (kind == SECTION or traits >= MINOR_HEADING) and position > last_section:
                    out.sections[sections] = last_section = position
                    out.section_counts[page] += 1
                    sections += 1
                continue
            if count + _ROOM > len(hits):
                return count, run
            hit = page << PAGE_SHIFT | position << TRAITS_BITS | traits
            key = keys[as_index(_BATCH + token - 1)]
            if key:
                slot = find_slot(table, key)
                if table[slot] == 0:
                    if _is_full(lexicon):
                        return count, run
                    _enter(
                        text, tokens.starts[token - 2], stop, language, classes, lexicon, slot, key
                    )
                count = _emit(hit_words, hits, count, as_int(table[slot + 1]), hit - _NEXT)
            key = keys[i]
            slot = find_slot(table, key)
            if table[as_index(slot)] == 0:
                if _is_full(lexicon):
                    return count, run
                _enter(text, start, stop, language, classes, lexicon, slot, key)
                _enter_parts(text, start, stop, language, seed, classes, lexicon, slot)
            entry = as_int(table[as_index(slot + 1)])
            count = _emit(hit_words, hits, count, entry, hit)
            # A part of a word in a menu would weigh next to nothing.
            parts = entry >> 28 & 0xFF
            if parts and traits & FONT_BITS > NAVIGATION:
                first = lexicon.first_parts[as_index(_word_of(entry))]
                for part in range(first, first + parts):
                    count = _emit(hit_words, hits, count, lexicon.parts[as_index(part)], hit | PART)
            if field == TITLE or (not is_fancy(traits) and traits & FONT_BITS > NAVIGATION):
                content += 1
                shingle = add_shingle(out.sketches, page, shingle, entry >> 36)
            position += 1
        if is_fancy(traits):
            _set_length(hits, first_hit, count, position - first_position)
            if position > first_position:
                position = ((position + PHRASE_GAP >> SLOT_BITS) + 1) << SLOT_BITS
        else:
            out.lengths[page] += content + (position - first_position - content) // _MENU_SHARE
    return count, len(runs.starts)


@inline
def _next_batch(
    text: Array,
    at: int,
    end: int,
    classes: Array,
    seed: Hash,
    table: Array,
    tokens: Tokens,
    count: int,
    keys: Array,
) -> tuple[int, int]:
    """Keep the last token as the first, add more, and start to fetch their slots.

    `keys` gets each token's key and, _BATCH further on, that of the pair that it ends, or 0.
    """
    kinds, starts, ends = tokens
    kinds[0], starts[0], ends[0] = kinds[count - 1], starts[count - 1], ends[count - 1]
    count, at = next_tokens(text, at, end, classes, tokens, 1)
    for token in range(1, count):
        i, before, pair = as_index(token), as_index(token - 1), as_index(_BATCH + token)
        keys[i], keys[pair] = quick_key(text, starts[i], ends[i], seed), 0
        prefetch(table, first_slot(table, keys[i]))
        if is_pair(text, kinds[before], ends[before], kinds[i], starts[i]):
            keys[pair] = quick_key(text, starts[before], ends[i], seed)
            prefetch(table, first_slot(table, keys[pair]))
    return count, at


@inline
def _word_of(entry: int) -> int:
    return (entry & 0xFFFFFFF) >> 1


@inline
def _emit(hit_words: Array, hits: Array, count: int, entry: int, hit: int) -> int:
    hit_words[as_index(count)] = _word_of(entry)
    hits[as_index(count)] = hit | (entry & 1) * CAPITAL
    return count + 1


@inline
def _set_length(hits: Array, first: int, end: int, words: int) -> None:
    length = length_code(words) << LENGTH_SHIFT
    for i in range(first, end):
        hits[as_index(i)] |= length


@inline
def _is_full(lexicon: _Lexicon) -> bool:
    words, parts = as_int(lexicon.used[_WORDS]), as_int(lexicon.used[_PARTS])
    return words + _ROOM > len(lexicon.words.starts) or parts + _ROOM > len(lexicon.parts)


@inline
def _enter(
    text: Array,
    start: int,
    end: int,
    language: int,
    classes: Array,
    lexicon: _Lexicon,
    slot: int,
    key: Hash,
) -> None:
    word = lexicon.used[_WORDS]
    lexicon.used[_WORDS] += 1
    bits = 0
    for at in range(start, end):
        bits |= byte_at(text, at)
    lexicon.words.starts[word], lexicon.words.ends[word] = start, end
    lexicon.words.groups[word] = language << 1 | bits >> 7
    lexicon.table[slot] = key
    capital = classify(text, start, classes)[0] == UPPER
    shingle = as_int(shingle_bits(hash_range(text, start, end)))
    lexicon.table[slot + 1] = shingle << 36 | word << 1 | capital


@inline
def _enter_parts(
    text: Array,
    start: int,
    end: int,
    language: int,
    seed: Hash,
    classes: Array,
    lexicon: _Lexicon,
    slot: int,
) -> None:
    table, first = lexicon.table, lexicon.used[_PARTS]
    at = start
    while True:
        part, at = next_part(text, at, end, classes)
        if part == at or at - part == end - start:
            break
        key = quick_key(text, part, at, seed)
        part_slot = find_slot(table, key)
        if table[part_slot] == 0:
            _enter(text, part, at, language, classes, lexicon, part_slot, key)
        lexicon.parts[lexicon.used[_PARTS]] = as_int(table[part_slot + 1]) & 0xFFFFFFF
        lexicon.used[_PARTS] += 1
    lexicon.first_parts[_word_of(as_int(table[slot + 1]))] = first
    table[slot + 1] |= as_hash(lexicon.used[_PARTS] - first << 28)
