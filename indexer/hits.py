"""A hit is one occurrence of a word: its position and its traits.

    traits, bit 0-2   font (pagestore.text.Font), or 7 for a fancy hit
                3     starts with a capital
                4     a part of an identifier
                5-7   surface form: 0 if the word is its own stem, else a hash of its ending
    fancy only  8-9   field: anchor, title, URL or meta
               10-12  length of its anchor, title or other phrase, as an index of LENGTHS
               13-15  strength: how many links say this anchor, which piece of the title, or a role

A hit list has the fancy hits first, by field, then those of the text. Each hit is a varint of
`step << 1 | has_traits`, then the traits (one byte; two if fancy) unless they repeat. In the text,
`step` is from the hit before, starting from position 0 with PLAIN_HIT. A fancy hit stands alone,
so lists can be joined or cut short after one. A title hit at 1, then plain hits at 5 and 9:

    03 07 09   0A   08
"""

from typing import TypeVar

import numpy as np

from indexer.integers import read_fixed, read_varint, write_fixed
from indexer.kernels import Array, as_index, as_int, inline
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
PADDING = np.zeros(4, np.uint8)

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


# Whether a step needs two bytes, or traits follow, is close to random. So these two functions
# work on four bytes at once instead of branching, and buffers need PADDING after the last hit.
@inline
def write_hit(
    buffer: Array, at: int, position: int, traits: int, last_position: int, last_traits: int
) -> int:
    if is_fancy(last_traits):
        last_position, last_traits = 0, PLAIN_HIT
    changed = as_int(traits != last_traits)
    code = (position - last_position) << 1 | changed
    while code >> 14:
        buffer[as_index(at)] = code & 0x7F | 0x80
        at, code = at + 1, code >> 7
    long = as_int(code > 0x7F)
    write_fixed(buffer, at, 4, code & 0x7F | long << 7 | code >> 7 << 8 | traits << 8 + 8 * long)
    return at + 1 + long + changed + is_fancy(traits)


@inline
def read_hit(buffer: Array, at: int, position: int, traits: int) -> tuple[int, int, int]:
    """From the hit before (0 and PLAIN_HIT at first): where this ends, its position and traits."""
    if is_fancy(traits):
        position, traits = 0, PLAIN_HIT
    word = read_fixed(buffer, at, 4)
    if word & 0x8080 == 0x8080:
        code, at = read_varint(buffer, at)
        word = read_fixed(buffer, at, 2)
    else:
        long = word >> 7 & 1
        code = word & 0x7F | word >> 1 & 0x3F80 & -long
        at, word = at + 1 + long, word >> 8 + 8 * long
    changed = code & 1
    traits ^= (traits ^ word & 0xFF) & -changed
    at += changed
    if is_fancy(traits):
        at, traits = at + 1, word & 0xFFFF
    return at, position + (code >> 1), traits
