"""A page's stored text, with a query's words marked."""

from bisect import bisect_left
from typing import NamedTuple

import numpy as np

from indexer.index import Index
from indexer.integers import byte_at
from indexer.kernels import Array, kernel
from indexer.tokens import END, SECTION, next_token
from pagestore.text import SECTION_MARK, Font
from searcher.hitlists import HitLists, decode, text_position
from searcher.terms import BOUND, PAIR, ROLE


class Line(NamedTuple):
    text: str
    font: Font
    highlights: list[tuple[int, int]]  # code points, end excluded
    fragment: str  # of the section that it opens, if any


class CachedPage(NamedTuple):
    url: str
    title: str
    lines: list[Line]  # without hidden text


def cached_page(index: Index, document: int, terms: Array) -> CachedPage:
    marked = index.marked_text(document)
    text = np.frombuffer(marked.encode(), np.uint8)
    matching, spans = np.zeros(len(text) + 2, np.bool_), np.empty((len(text) + 1, 2), np.int64)
    language, room = int(index.rows["language"][document]), len(text)
    while not _mark(
        index.lexicon.full,
        terms,
        document,
        language,
        HitLists.with_room(room, len(terms)),
        matching,
    ):
        room = 4 * room + 64
    found = list(map(tuple, spans[: _find(text, index.classes, matching, spans)].tolist()))

    lines, font, fragment, end = [], Font.PLAIN, "", -1
    for line in marked.split("\n"):
        start, end = end + 1, end + 1 + len(line)
        while "\x01" <= line[:1] <= "\x07":
            font, line, start = Font(ord(line[0]) - 1), line[1:], start + 1
        if line.startswith(SECTION_MARK):
            fragment = line[1:]
        elif line.strip() and font != Font.HIDDEN:
            own = found[bisect_left(found, (start,)) : bisect_left(found, (end,))]
            lines.append(Line(line, font, [(i - start, j - start) for i, j in own], fragment))
            fragment = ""
    return CachedPage(*index.name(document), lines)


@kernel
def _mark(
    barrels: Array, terms: Array, document: int, language: int, lists: HitLists, matching: Array
) -> bool:
    if not decode(barrels, terms, document, language, lists):
        return False
    for term in range(len(terms)):
        for i in range(lists.starts[term], lists.ends[term]):
            position = text_position(lists.hits, i)
            if position >= 0 and terms[term, ROLE] != BOUND:
                matching[position] = True
                matching[position + 1] |= terms[term, ROLE] == PAIR
    return True


@kernel
def _find(text: Array, classes: Array, matching: Array, spans: Array) -> int:
    """The ranges of code points of the words at the matching positions."""
    at = position = count = counted = characters = 0
    while True:
        kind, start, at = next_token(text, at, len(text), classes)
        if kind == END:
            return count
        if kind > SECTION:
            if matching[position]:
                for side, bound in enumerate((start, at)):
                    while counted < bound:
                        characters += byte_at(text, counted) & 0xC0 != 0x80
                        counted += 1
                    spans[count, side] = characters
                count += 1
            position += 1
