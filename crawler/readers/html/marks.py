r"""Structure written into the tree as text, so that one call to Lexbor reads a page out in order.

Every mark starts with NUL, which the HTML parser never lets into text, so no page can forge one.

    \0 space                     a line ends
    \0 tab                       the same, and preformatted text begins or ends
    \0 ! zone fragment \0 space  an element of that zone begins, and opens a section if it names one
    \0 ! / \0 space              that element ends
"""

import re
from itertools import islice

from selectolax.lexbor import LexborNode

from crawler.readers.html.elements import Elements
from pagestore.text import SECTION_MARK, Font

_BREAK = "\0 "
_FENCE = "\0\t"
_EVENT = "\0!"
_END = f"{_EVENT}/{_BREAK}"

# A zone is one character: a font's digit, or one of the four letters.
HIDDEN, NAVIGATION, PLAIN = f"{Font.HIDDEN}", f"{Font.NAVIGATION}", f"{Font.PLAIN}"
CONTENT = "c"  # plain again, though all around it is outside
OUTSIDE = "o"  # not in the content
TITLE = "t"  # a top heading that counts even outside the content
IGNORED = "x"

BLANKS = "\0 \t\r\n"  # what breaks and indentation are made of

_GLANCE = 24  # nodes that are tried one by one, before Lexbor takes all of an element's text
_BLANKED = bytes.maketrans(bytes([*range(1, 32), 127]), b" " * 32)
_HIGH_BLANKS = re.compile(rb"\xc2[\x80-\xa0]")  # C1 controls and the no-break space


def flatten(elements: Elements) -> None:
    """Leave as the tree's text what a reader sees, with a mark wherever a line ends."""
    for node in elements.unseen:
        node.decompose(False)
    for node in elements.images:
        node.insert_before(f" {node.attrs.get('alt') or ''} ")
    for node in elements.breaks:
        node.insert_before(_BREAK)
        if fallback := node.first_child:
            fallback.decompose(False)
    for nodes, mark in (elements.blocks, _BREAK.encode()), (elements.preformatted, _FENCE.encode()):
        for node in nodes:
            node.insert_before(mark)
            node.insert_after(mark)


def keep_lines(text: str) -> str:
    """The text of a flattened tree, with a break for each line feed of preformatted text."""
    pieces = text.split(_FENCE)
    pieces[1::2] = [piece.replace("\n", _BREAK) for piece in pieces[1::2]]
    return _BREAK.join(pieces)


def enclose(node: LexborNode, zone: str, fragment: str = "") -> None:
    node.insert_before(f"{_EVENT}{zone}{fragment}{_BREAK}")
    node.insert_after(_END)


def text_length(node: LexborNode, enough: int) -> int:
    """Without the breaks and blanks around it. The count may stop once it is past `enough`."""
    length = 0
    for part in islice(node.traverse(True, True), _GLANCE) if node.first_child else ():
        if (text := part.text_content) and (length := length + len(text.strip(BLANKS))) > enough:
            return length
    return len(node.text().strip(BLANKS))


def _inner(outer: str, zone: str) -> str:
    """The zone of an element's text, given the zone around the element and its own."""
    for overriding in (IGNORED, HIDDEN, NAVIGATION):
        if overriding in (outer, zone):
            return overriding
    if zone == TITLE:
        return f"{Font.TOP_HEADING}"
    if outer == OUTSIDE:
        return PLAIN if zone == CONTENT else OUTSIDE
    return outer if zone == CONTENT else max(outer, zone)


_FONT_MARKS = {f"{font}": font.mark for font in Font} | {OUTSIDE: Font.NAVIGATION.mark}
_ZONES = [*_FONT_MARKS, CONTENT, TITLE, IGNORED]
_INNER = {outer: {zone: _inner(outer, zone) for zone in _ZONES} for outer in _ZONES}


def marked_text(text: str, outermost: str) -> str:
    """Turn the text of a tree that holds marks into the marked text of pagestore.text."""
    lines = []
    zones = [outermost]
    font, section, opening = Font.PLAIN.mark, "", ""
    for piece in _as_lines(f"{outermost}{_BREAK}{text}").split("\1"):
        head, _, run = piece.partition("\n")
        if head == "/":
            zones.pop()
        else:
            zones.append(_INNER[zones[-1]][head[0]])
            if len(head) > 1 and zones[-1] not in (IGNORED, HIDDEN, NAVIGATION, OUTSIDE):
                opening = head[1:]
        if not run.isascii():  # It may have other kinds of space.
            run = "\n".join(filter(None, map(str.strip, run.split("\n"))))
        if (run := run.rstrip()) and (mark := _FONT_MARKS.get(zones[-1])):
            if opening != section:
                section = opening
                lines.append(SECTION_MARK + section)
            lines.append(run if mark == font else mark + run)
            font = mark
    return "\n".join(lines)


def _as_lines(text: str) -> str:
    """Each event starts with \\1, and each run of blanks is a line feed if it holds a break."""
    import numpy as np  # here, to keep it out of a crawl's start-up

    blanked = _HIGH_BLANKS.sub(b" ", f"{visible(text)} .".encode().translate(_BLANKED))
    codes = np.frombuffer(bytearray(blanked), np.uint8)
    marks = (codes == 0).nonzero()[0]
    events = codes[marks + 1] == ord("!")
    starts, breaks = marks[events], marks[~events]
    keep = codes > ord(" ")
    keep[starts], codes[starts] = True, 1
    keep[1:] |= keep[:-1].copy()  # and the first blank of each run
    keep[starts + 1] = False
    places = keep.nonzero()[0]
    codes = codes.take(places)
    codes[places.searchsorted(breaks, "right") - 1] = ord("\n")
    return codes[:-1].tobytes().decode()


def visible(text: str) -> str:
    """Without soft hyphens and zero-width spaces, which show as nothing inside a word."""
    if "\xad" in text or "\u200b" in text:  # much faster than a `replace` that finds nothing
        return text.replace("\xad", "").replace("\u200b", "")
    return text
