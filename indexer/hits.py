"""A hit is one occurrence of a word: its position and its traits.

    traits, bit 0-2   font (pagestore.text.Font), or 7 for a fancy hit
                3     starts with a capital
                4     a part of an identifier
                5-7   surface form: 0 if the word is its own stem, else a hash of its ending
    fancy only  8-9   field: anchor, title, URL or meta
               10-12  length of its anchor, title or other phrase, as an index of LENGTHS
               13-15  strength: how many links say this anchor, which piece of the title, or a role

A hit list has the fancy hits first, by field, then those of the text. Each hit is one or two bytes
of `step << 2 | has two << 1 | has traits`, then the traits (one byte; two if fancy) unless they
repeat. A step of 16,383 stands for the u32 that comes last. In the text, `step` is from the hit
before, starting from position 0 with PLAIN_HIT. A fancy hit stands alone, so lists can be joined or
cut short after one. A title hit at 1, then plain hits at 5 and 9:

    05 07 09   14   10
"""

from typing import TypeVar

import numpy as np

from indexer.integers import byte_at, read_fixed, write_fixed
from indexer.intrinsics import count_ones
from indexer.kernels import Array, as_int, inline
from pagestore.text import Font

FONT_BITS = FANCY = 7
CAPITAL, PART = 1 << 3, 1 << 4
FORM_SHIFT, FIELD_SHIFT, LENGTH_SHIFT, STRENGTH_SHIFT = 5, 8, 10, 13
HIDDEN, NAVIGATION, PLAIN_HIT = int(Font.HIDDEN), int(Font.NAVIGATION), int(Font.PLAIN)
MINOR_HEADING = int(Font.MINOR_HEADING)

ANCHOR, TITLE, URL, META, TEXT = range(5)
HOST, FOLDERS, FILE_NAME = range(3)  # roles in URL
KEYWORDS, DESCRIPTION, AUTHORS, FIELDS = range(4)  # roles in META
STRONGEST = 7
LENGTHS = np.array([1, 2, 3, 4, 5, 6, 9, 16])
# Each fancy phrase starts a slot of positions, after a gap that no phrase or proximity spans.
PHRASE_GAP, SLOT_BITS = 6, 4
POSITION_BITS = 27
PADDING = np.zeros(512, np.uint8)  # after the last list, since readers overshoot
_FAR = 0x3FFF

_Number = TypeVar("_Number", int, Array)


def fancy_traits(field: int, strength: _Number) -> _Number:
    traits: _Number = strength << STRENGTH_SHIFT | field << FIELD_SHIFT | FANCY
    return traits


def surface_form(length: _Number, last_byte: _Number) -> _Number:
    """Of a folded word that is not its own stem. It tells apart most forms of one stem."""
    form: _Number = 1 + (length + last_byte) % 7
    return form


@inline
def is_fancy(traits: int) -> bool:
    return traits & FONT_BITS == FANCY


@inline
def field_of(traits: int) -> int:
    return traits >> FIELD_SHIFT & 3 if is_fancy(traits) else TEXT


@inline
def place_of(position: int, traits: int) -> int:
    """A number that rises through a hit list, and differs by 1 only between neighbouring words."""
    return field_of(traits) << POSITION_BITS | position


@inline
def length_code(words: int) -> int:
    code = 0
    while code < len(LENGTHS) - 1 and LENGTHS[code] < words:
        code += 1
    return code


# Whether a step needs two bytes, or traits follow, is close to random. So these functions work on
# four bytes at once instead of branching.
@inline
def write_hit(
    buffer: Array, at: int, position: int, traits: int, last_position: int, last_traits: int
) -> int:
    if is_fancy(last_traits):
        last_position, last_traits = 0, PLAIN_HIT
    step, changed = position - last_position, as_int(traits != last_traits)
    long = as_int(step > 0x3F)
    write_fixed(buffer, at, 4, min(step, _FAR) << 2 | long << 1 | changed | traits << 8 + 8 * long)
    at += 1 + long + changed + is_fancy(traits)
    return write_fixed(buffer, at, 4, step) if step >= _FAR else at


@inline
def read_hit(buffer: Array, at: int, position: int, traits: int) -> tuple[int, int, int]:
    """From the hit before (0 and PLAIN_HIT at first): where this ends, its position and traits."""
    if is_fancy(traits):
        position, traits = 0, PLAIN_HIT
    at, step, traits = _read_code(buffer, at, traits)
    if is_fancy(traits):
        at, traits = at + 1, traits | byte_at(buffer, at) << 8
    at, step = _read_far(buffer, at, step)
    return at, position + step, traits


@inline
def read_text_hit(buffer: Array, at: int, position: int, traits: int) -> tuple[int, int, int]:
    """The same in half the time, where the hit before is in the text, as all after it then are."""
    at, step, traits = _read_code(buffer, at, traits)
    at, step = _read_far(buffer, at, step)
    return at, position + step, traits


@inline
def _read_code(buffer: Array, at: int, traits: int) -> tuple[int, int, int]:
    word = read_fixed(buffer, at, 4)
    bits = 8 + (word << 2 & 8)
    traits ^= (traits ^ word >> bits & 0xFF) & -(word & 1)
    return at + 1 + count_ones(word & 3), (word & (1 << bits) - 1) >> 2, traits


@inline
def _read_far(buffer: Array, at: int, step: int) -> tuple[int, int]:
    return (at + 4, read_fixed(buffer, at, 4)) if step == _FAR else (at, step)
