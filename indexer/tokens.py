"""Cuts UTF-8 text into words, for pages, queries and snippets alike.

Each word takes one position. Two more kinds of term share a word's position:

- its *parts*, if it is an identifier: `max`, `wal` and `size` of `max_wal_size`;
- the *pair* that it makes with the next word, if `.` or `::` joins them (`os.path`, `3.11`) or both
  are characters of a script without spaces.
"""

import re
from typing import NamedTuple

from indexer.characters import (
    COMBINING,
    CONTROL,
    GLYPH,
    LOWER,
    UNCASED,
    UNDERSCORE,
    UPPER,
    classify,
)
from indexer.integers import byte_at
from indexer.intrinsics import bytes_between, count_ones, prefetch, trailing_zeros
from indexer.kernels import Array, as_index, inline
from indexer.ragged import NEWLINE

END, FONT, SECTION, WORD, CHARACTER = range(5)
LONGEST_WORD = 128  # bytes; a longer one is cut into several
# Between the pieces of a title such as "Hang gliding | Sports | Example".
TITLE_BREAK = re.compile(r" [-–—|·•»(/] ?|: ")

_SECTION_MARK, _BLOCK_OPENS = 0x0E, 0x0F
_PLUS, _SHARP, _DOT, _COLON = b"+#.:"
WINDOW = 64  # bytes that `next_tokens` reads at once, and so the padding that its text needs


class Tokens(NamedTuple):
    kinds: Array
    starts: Array
    ends: Array


@inline
def next_token(text: Array, at: int, end: int, classes: Array) -> tuple[int, int, int]:
    """The kind, start and end of the next token. A section spans its fragment."""
    while True:
        if at >= end:
            return END, end, end
        first, size = classify(text, at, classes)
        if first >= CONTROL and first != COMBINING:
            break
        at += size
    start = at
    if first == CONTROL:
        if byte_at(text, at) != _SECTION_MARK:
            return FONT, at, at + 1
        while at < end and byte_at(text, at) != NEWLINE:
            at += 1
        return SECTION, start + 1, at
    limit = min(end, start + LONGEST_WORD)
    last = COMBINING if first == GLYPH else UPPER
    while True:
        at += size
        if at >= limit:
            break
        kind, size = classify(text, at, classes)
        if not COMBINING <= kind <= last:
            break
    if first == GLYPH:
        return CHARACTER, start, at
    return WORD, start, at + _suffix(text, at, end, classes)


@inline
def next_tokens(
    text: Array, at: int, end: int, classes: Array, tokens: Tokens, count: int
) -> tuple[int, int]:
    """Add to the `count` in `tokens` as `next_token` would. Returns the new count and place.

    Words of ASCII between plain separators are read off a bitmap, with no branch for each byte.
    """
    while at < end and count + WINDOW <= len(tokens.kinds):
        prefetch(text, at + 16 * WINDOW)
        letters = bytes_between(text, at, 0x41, 0x5A) | bytes_between(text, at, 0x61, 0x7A)
        words = letters | bytes_between(text, at, 0x30, 0x39) | _bytes_of(text, at, 0x5F)
        marks = bytes_between(text, at, 1, 7) | _bytes_of(text, at, _SECTION_MARK)
        signs = _bytes_of(text, at, _PLUS) | _bytes_of(text, at, _SHARP)
        others = marks | signs | bytes_between(text, at, 0x80, 0xFF)
        plain = min(trailing_zeros(others), end - at, WINDOW - 1)
        unfinished, ends = words & ~(words << 1), ~words & words << 1 & (1 << plain) - 1
        for _ in range(count_ones(ends)):
            i = as_index(count)
            tokens.kinds[i] = WORD
            tokens.starts[i] = at + trailing_zeros(unfinished)
            tokens.ends[i] = at + trailing_zeros(ends)
            unfinished, ends, count = unfinished & unfinished - 1, ends & ends - 1, count + 1
        done = min(trailing_zeros(unfinished), plain)
        at += done
        if plain < WINDOW - 1 or not done:
            i = as_index(count)
            tokens.kinds[i], tokens.starts[i], at = next_token(text, at, end, classes)
            tokens.ends[i] = at
            count += tokens.kinds[i] != END
    return count, at


@inline
def _bytes_of(text: Array, at: int, byte: int) -> int:
    return bytes_between(text, at, byte, byte)


@inline
def _suffix(text: Array, at: int, end: int, classes: Array) -> int:
    """The length of the `++` or `#` that ends a name such as C++ or C#, or 0."""
    if at >= end:
        return 0
    sign = byte_at(text, at)
    if sign == _PLUS:
        return 2 if at + 1 < end and byte_at(text, at + 1) == _PLUS else 0
    if sign == _SHARP:
        return 1 if at + 1 == end or classify(text, at + 1, classes)[0] < LOWER else 0
    return 0


@inline
def is_pair(text: Array, before: int, gap: int, kind: int, start: int) -> bool:
    """Whether a token of kind `before`, ending at `gap`, pairs with the one at `start`."""
    first, last = byte_at(text, gap), byte_at(text, max(start - 1, 0))
    dot = (start - gap == 1) & (first == _DOT)
    colons = (start - gap == 2) & (first == _COLON) & (last == _COLON)
    return (before == kind) & (gap == start if kind == CHARACTER else dot | colons)


@inline
def next_part(text: Array, at: int, end: int, classes: Array) -> tuple[int, int]:
    """The next part of the word that ends at `end`; empty when there is none left."""
    while at < end:
        before, size = classify(text, at, classes)
        if before >= UNCASED or before == GLYPH:
            break
        at += size
    if at >= end:
        return end, end
    start = at
    at += size
    while at < end:
        kind, size = classify(text, at, classes)
        if kind < COMBINING or kind == UNDERSCORE:
            break
        # Two small letters tell the Server of HTTPServer from the Ls of URLs.
        if kind == UPPER and (before == LOWER or _two_lower(text, at + size, end, classes)):
            break
        before = before if kind == COMBINING else kind
        at += size
    return start, at


@inline
def _two_lower(text: Array, at: int, end: int, classes: Array) -> bool:
    for _ in range(2):
        if at >= end:
            return False
        kind, size = classify(text, at, classes)
        if kind != LOWER:
            return False
        at += size
    return True


@inline
def skip_opening(text: Array, at: int) -> int:
    """Where the font mark that opens a stored block of text is. The fragment lies before it."""
    while byte_at(text, at) != _BLOCK_OPENS:
        at += 1
    return at + 1
