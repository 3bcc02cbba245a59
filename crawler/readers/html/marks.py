r"""Structure written into the tree as text, so that one call to Lexbor reads a page out in order.

Every mark starts with NUL, which the HTML parser never lets into text, so no page can forge one.

    \0 space                     a line ends
    \0 ! font fragment \0 space  an element in that font begins, and opens a section if it names one
    \0 ! / \0 space              that element ends
"""

from selectolax.lexbor import LexborNode

from crawler.readers.html.elements import Elements
from pagestore.text import SECTION_MARK, Font, unmarked

_BREAK = "\0 "
_EVENT = "\0!"
_END = f"{_EVENT}/{_BREAK}"

# Zones, beside the digits of the fonts.
CONTENT = "c"  # plain again, though it lies in navigation
OUTSIDE = "o"  # not in the content
TITLE = "t"  # the page's top heading, wherever it is
IGNORED = "x"


def flatten(elements: Elements) -> None:
    """Leave as the tree's text what a reader sees, with a mark wherever a line ends."""
    for node in elements.unseen:
        node.decompose(False)
    for node in elements.images:
        node.insert_before(f" {node.attrs.get('alt') or ''} ")
    for node in elements.breaks:
        node.insert_before(_BREAK)
    for node in elements.blocks:
        node.insert_before(_BREAK)
        node.insert_after(_BREAK)


def enclose(node: LexborNode, zone: Font | str, fragment: str = "") -> None:
    node.insert_before(f"{_EVENT}{zone}{fragment}{_BREAK}")
    node.insert_after(_END)


def _inner(outer: str, zone: str) -> str:
    if outer == IGNORED or zone == IGNORED:
        return IGNORED
    if "0" in (outer, zone):
        return "0"
    if zone == CONTENT:
        return "2"
    if outer == OUTSIDE and zone == TITLE:
        return "6"
    if outer == "1" or zone == "1":
        return "1"
    return OUTSIDE if outer == OUTSIDE else max(outer, zone.replace(TITLE, "6"))


_FONT_MARKS = {f"{font}": font.mark for font in Font} | {OUTSIDE: Font.NAVIGATION.mark}
_ZONES = [*_FONT_MARKS, CONTENT, TITLE, IGNORED]
_INNER = {outer: {zone: _inner(outer, zone) for zone in _ZONES} for outer in _ZONES}


def marked_text(text: str, outermost: Font | str) -> str:
    """Turn the text of a tree that holds marks into the marked text of pagestore.text."""
    lines = []
    zones = [f"{outermost}"]
    font, section = Font.PLAIN.mark, ""
    for piece in f"{outermost}{_BREAK}{' '.join(visible(text).split())}".split(_EVENT):
        head, *blocks = piece.split("\0")
        if head == "/":
            zones.pop()
        else:
            zones.append(_INNER[zones[-1]][head[0]])
            if len(head) > 1 and zones[-1] not in "01x":
                section = head[1:]
        run = "\n".join(filter(None, map(str.strip, blocks)))
        if run and (mark := _FONT_MARKS.get(zones[-1])):
            if not run.replace("\n", "").isprintable():
                run = "\n".join(filter(None, map(_tidy, unmarked(run).split("\n"))))
                if not run:
                    continue
            if section:
                lines.append(SECTION_MARK + section)
                section = ""
            lines.append(run if mark == font else mark + run)
            font = mark
    return "\n".join(lines)


def _tidy(line: str) -> str:
    return " ".join(line.split())


def visible(text: str) -> str:
    """Without soft hyphens and zero-width spaces, which show as nothing inside a word."""
    return text.replace("\xad", "").replace("\u200b", "")
