"""The classes of characters that decide where words begin and end."""

from functools import cache
from itertools import repeat
from unicodedata import category

import numpy as np

from indexer.integers import byte_at
from indexer.kernels import Array, as_index, as_int, inline
from indexer.ragged import frozen

SEPARATOR = 0
CONTROL = 1  # a mark of pagestore.text
GLYPH = 2  # of a script written without spaces: a word by itself
COMBINING = 3  # this class and those after it continue a word
UNDERSCORE = 4
UNCASED = 5  # digits too
LOWER = 6
UPPER = 7

_TABLE_SIZE = 0x20000  # beyond lie only ideographs, then tags and private use
_BY_CATEGORY = {
    **dict.fromkeys(("Mn", "Mc", "Me"), COMBINING),
    **dict.fromkeys(("Lo", "Lm", "Nd", "Nl"), UNCASED),
    "Ll": LOWER,
    "Lu": UPPER,
    "Lt": UPPER,
}
_UNSPACED = (
    (0x0E01, 0x0E4F),  # Thai
    (0x0E81, 0x0ECF),  # Lao
    (0x1000, 0x103F),  # Myanmar
    (0x1100, 0x115F),  # leading Hangul jamo
    (0x1780, 0x17DF),  # Khmer
    (0x3005, 0x31FF),  # kana, Bopomofo
    (0x3400, 0x9FFF),  # Han
    (0xAC00, 0xD7AF),  # Hangul
    (0xF900, 0xFAFF),  # Han, for compatibility
    (0xFF66, 0xFFDC),  # half-width kana and Hangul
)
# Soft hyphen, joiners, half-width voicing marks, and the jamo that complete a syllable.
_ALSO_COMBINING = [0xAD, 0x200C, 0x200D, 0x2060, 0xFF9E, 0xFF9F, *range(0x1160, 0x1200)]


@cache
def character_classes() -> Array:
    """Stored in each index, so that queries are cut as its pages were under any later Unicode."""
    categories = map(category, map(chr, range(_TABLE_SIZE)))
    classes = np.frombuffer(
        bytearray(map(_BY_CATEGORY.get, categories, repeat(SEPARATOR))), np.uint8
    )
    for first, last in _UNSPACED:
        script = classes[first : last + 1]
        script[script == UNCASED] = GLYPH
    classes[_ALSO_COMBINING] = COMBINING
    classes[ord("_")] = UNDERSCORE
    classes[[*range(1, 8), 0x0E]] = CONTROL
    return frozen(classes)


@inline
def classify(text: Array, at: int, classes: Array) -> tuple[int, int]:
    """The class and size of the character at `at` in valid UTF-8."""
    lead = byte_at(text, at)
    if lead < 0x80:
        return as_int(classes[as_index(lead)]), 1
    size = 2 if lead < 0xE0 else 3 if lead < 0xF0 else 4
    code = lead & 0x7F >> size
    for i in range(1, size):
        code = code << 6 | byte_at(text, at + i) & 0x3F
    if code >= _TABLE_SIZE:
        return (GLYPH if code < 0x40000 else SEPARATOR), size
    return as_int(classes[as_index(code)]), size
