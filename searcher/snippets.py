"""The passage of a page that best shows why it matched, with the matching words marked.

The hit lists say where that passage is and which of its words match, so only one or two blocks of
text are opened and nothing is stemmed again.
"""

from bisect import bisect_right
from typing import NamedTuple

import numpy as np

from indexer.hits import FONT_BITS, NAVIGATION, PLAIN_HIT, POSITION_BITS, is_fancy
from indexer.index import Index
from indexer.integers import byte_at
from indexer.kernels import Array, as_index, as_int, inline, kernel
from indexer.ragged import NEWLINE
from indexer.tokens import END, FONT, SECTION, next_token, skip_opening
from pagestore.text import Font
from searcher.hitlists import HitLists, decode, text_position
from searcher.terms import BOUND, PAIR, ROLE, WEIGHT

LENGTH = 220  # characters, give or take a word
_WINDOW = 24  # words within which the query's words count as shown together
_LEAD = 10  # words shown at most before the first match
_LEAD_BYTES = 200  # long words, such as checksums, must not push the match out
_SPAN = 256  # positions from the lead on whose matches are noted
_BLOCKS_TRIED = 16
_TOP_HEADING = int(Font.TOP_HEADING)
_SPACE, _STOP = b" ."
_ELLIPSIS = np.frombuffer("…".encode(), np.uint8)


class Snippet(NamedTuple):
    text: str
    highlights: list[tuple[int, int]]
    fragment: str


class Passages:
    """Finds the passages of one page of results."""

    def __init__(self, index: Index, terms: Array, documents: Array, sections: Array) -> None:
        self._index, self.documents = index, documents.tolist()
        self._marks = np.zeros((len(documents), _SPAN + 1), np.bool_)
        found, room = np.empty(len(documents), np.int64), 1 << 13
        tables = index.lexicon.full, index.rows, index.sections, index.section_offsets
        while not _find(
            *tables,
            terms,
            documents,
            sections,
            HitLists.with_room(room, len(terms)),
            found,
            self._marks,
        ):
            room *= 8
        self._positions: list[int] = found.tolist()
        self._sections: list[int] = sections.tolist()  # -1 for the page's top
        self._out = np.empty(8 * LENGTH, np.uint8)
        self._spans = np.empty(2 * _SPAN + 2, np.int32)

    def is_in_text(self, result: int) -> bool:
        return self._positions[result] >= 0

    def snippet(self, result: int) -> Snippet:
        """Where no word of the text matched, its beginning."""
        texts, page = self._index.texts_of(self.documents[result])
        position = self._positions[result]
        starts = texts.block_positions(page)
        first = max(bisect_right(starts, position) - 1, 0)
        for block in range(first, min(len(starts), first + _BLOCKS_TRIED)):
            text = texts.block(page, block)
            if block + 1 < len(starts) and starts[block + 1] < max(position, starts[block]) + 64:
                text += texts.block(page, block + 1).partition(b"\x0f")[2][1:]
            size, spans, fragment, end = _excerpt(
                np.frombuffer(text, np.uint8),
                self._index.classes,
                starts[block],
                position,
                self._marks[result],
                self._out,
                self._spans,
            )
            if size:
                bounds = iter(self._spans[:spans].tolist())
                highlights = list(zip(bounds, bounds, strict=True))
                excerpt = str(self._out.data[:size], "utf-8")
                section = text[fragment:end].decode() if self._sections[result] >= 0 else ""
                return Snippet(excerpt, highlights, section)
        return Snippet("", [], "")


@kernel
def _find(
    barrels: Array,
    rows: Array,
    starts: Array,
    start_offsets: Array,
    terms: Array,
    documents: Array,
    sections: Array,
    lists: HitLists,
    found: Array,
    marks: Array,
) -> bool:
    """For each result, the position of its best passage or -1. False if room is short."""
    hits = lists.hits
    for result in range(len(documents)):
        document, section = documents[result], sections[result]
        if not decode(barrels, terms, document, rows[document].language, lists):
            return False
        own = starts[start_offsets[document] : start_offsets[document + 1]]
        opens = as_int(own[section - 1]) if section > 0 else 0
        closes = as_int(own[section]) if 0 <= section < len(own) else 1 << POSITION_BITS
        best = (
            _best_window(terms, lists, opens, closes)
            if section >= 0
            else _opening_hit(terms, lists)
        )
        if best < 0:
            best = _best_window(terms, lists, 0, 1 << POSITION_BITS)
        found[result] = best
        for term in range(len(terms) if best >= 0 else 0):
            if terms[term, ROLE] != BOUND:
                for i in range(lists.starts[term], lists.ends[term]):
                    offset = text_position(hits, i) - (best - _LEAD)
                    if 0 <= offset < _SPAN and not is_fancy(hits[i]):
                        marks[result, offset] = True
                        marks[result, offset + 1] |= terms[term, ROLE] == PAIR
    return True


@inline
def _opening_hit(terms: Array, lists: HitLists) -> int:
    """The first hit in running text if one comes early, since a top heading repeats the title."""
    first = in_text = 1 << POSITION_BITS
    for term in range(len(terms)):
        for i in range(lists.starts[term], lists.ends[term]):
            font = lists.hits[as_index(i)] & FONT_BITS
            if NAVIGATION < font <= _TOP_HEADING:
                first = min(first, text_position(lists.hits, i))
            if font == PLAIN_HIT:
                in_text = min(in_text, text_position(lists.hits, i))
                break
    if first == 1 << POSITION_BITS:
        return -1
    return in_text if in_text - first < _SPAN else first


@inline
def _best_window(terms: Array, lists: HitLists, opens: int, closes: int) -> int:
    """The visible hit that has most of the query's weight soon after it."""
    hits, starts, ends, cursors, _ = lists
    for term in range(len(terms)):
        cursors[term] = starts[term]
    best, most, start = -1, 0.0, opens
    while True:
        first = closes
        for term in range(len(terms)):
            at = as_int(cursors[term])
            while at < ends[term] and (
                text_position(hits, at) < start or hits[as_index(at)] & FONT_BITS <= NAVIGATION
            ):
                at += 1
            cursors[term] = at
            if at < ends[term]:
                first = min(first, text_position(hits, at))
        if first >= closes:
            return best
        weight = 0.0
        for term in range(len(terms)):
            at = as_int(cursors[term])
            distance = text_position(hits, at) - first if at < ends[term] else _WINDOW
            if distance < _WINDOW:
                weight += terms[term, WEIGHT] * (1 - distance / (4 * _WINDOW))
        if weight > most:
            best, most = first, weight
        start = first + 1


@kernel
def _excerpt(
    text: Array, classes: Array, position: int, wanted: int, marks: Array, out: Array, spans: Array
) -> tuple[int, int, int, int]:
    """The bytes in `out`, the numbers in `spans`, and the range of the section's fragment."""
    at = skip_opening(text, 0)
    fragment, font = (0, at - 1), byte_at(text, at) - 1
    at += 1
    # Find where to begin: at the last line or sentence that opens shortly before the match.
    begin = (at, position, font, wanted > position + _LEAD)
    opening = True
    while True:
        gap = at
        kind, start, at = next_token(text, at, len(text), classes)
        if kind == END:
            return 0, 0, 0, 0
        if kind == FONT:
            font, opening = byte_at(text, start) - 1, True
        elif kind == SECTION:
            fragment, opening = (start, at), True
        else:
            if position >= wanted - _LEAD:
                opens = _opening(text, gap, start, opening)
                if opens >= 0:
                    begin = (opens, position, font, False)
                elif position == wanted - _LEAD:
                    begin = (start, position, font, True)
                if position >= wanted and font > NAVIGATION:
                    break
            position, opening = position + 1, False
    if wanted >= 0 and start - begin[0] > _LEAD_BYTES:
        begin = (start, position, font, True)
    if wanted < 0 or font == _TOP_HEADING:
        fragment = (0, 0)

    at, position, font, is_cut = begin
    size = length = count = 0
    if is_cut:
        size, length = _put(_ELLIPSIS, 0, len(_ELLIPSIS), out, size, length)
    while True:
        gap = at
        kind, start, at = next_token(text, at, len(text), classes)
        if font > NAVIGATION:
            stop = start - 1 if kind == SECTION else start
            size, length = _put(text, gap, stop, out, size, length)
        if kind == END or length >= LENGTH:
            break
        if kind == FONT:
            font = byte_at(text, start) - 1
        elif kind != SECTION:
            if font > NAVIGATION:
                before = length
                size, length = _put(text, start, at, out, size, length)
                offset = position - (wanted - _LEAD)
                if wanted >= 0 and 0 <= offset < len(marks) and marks[offset]:
                    if count and spans[count - 1] == before:
                        count -= 2  # Characters of one word make one highlight.
                    else:
                        spans[count] = before
                    spans[count + 1] = length
                    count += 2
            position += 1
    size -= size > 0 and out[size - 1] == _SPACE
    if kind != END and size and out[size - 1] != _STOP:
        size, length = _put(_ELLIPSIS, 0, len(_ELLIPSIS), out, size, 0)
    return size, count, fragment[0], fragment[1]


@inline
def _opening(text: Array, gap: int, start: int, after_mark: bool) -> int:
    """Where a line or sentence opens between two words, or -1."""
    for at in range(start - 1, gap - 1, -1):
        byte = byte_at(text, at)
        if byte == NEWLINE or (byte == _SPACE and at > gap and byte_at(text, at - 1) == _STOP):
            return at + 1
    return gap if after_mark else -1


@inline
def _put(text: Array, start: int, end: int, out: Array, size: int, length: int) -> tuple[int, int]:
    """Append with single spaces, counting characters, and stop well past the length wanted."""
    for at in range(start, end):
        byte = max(byte_at(text, at), _SPACE)
        if byte == _SPACE and (size == 0 or out[size - 1] == _SPACE):
            continue
        if byte & 0xC0 != 0x80:
            if length >= LENGTH + 140:
                break
            length += 1
        out[size] = byte
        size += 1
    return size, length
