"""Headings and other prominent blocks, and the URL fragments that lead to them."""

import re
from urllib.parse import quote

from selectolax.lexbor import LexborNode

from crawler.readers.html import marks
from crawler.readers.html.elements import Elements
from pagestore.text import Font

_HEADINGS = {
    "h1": Font.TOP_HEADING,
    "h2": Font.HEADING,
    "h3": Font.HEADING,
    "h4": Font.MINOR_HEADING,
    "h5": Font.MINOR_HEADING,
    "h6": Font.MINOR_HEADING,
}
_STEPS_BACK = 16  # nodes, marks included
_LEAD_CHARACTERS = 30  # such as a number or a "source" link between a section's start and heading
_UNSAFE = re.compile(r'[\x00-\x20"%<>`\x7f-\xa0]|\s')


def mark_sections(elements: Elements) -> None:
    # Fragments are all found first: a mark would read as text before the next heading.
    found = []
    for node in elements.prominent:
        tag = node.tag or ""
        if font := _HEADINGS.get(tag):
            found.append((node, font, node.id or _inside(node) or _before(node)))
        else:
            found.append((node, Font.LARGE, node.id or _inside(node) if tag == "dt" else ""))
    for node, font, name in found:
        marks.enclose(node, font, _UNSAFE.sub(lambda unsafe: quote(unsafe[0]), name))


def _name(node: LexborNode) -> str:
    return node.id or (node.attrs.get("name") if node.tag == "a" else "") or ""


def _inside(heading: LexborNode) -> str:
    anchor = heading.css_first("[id], a[name]")
    return _name(anchor) if anchor else ""


def _before(heading: LexborNode) -> str:
    """The id of the element that the heading opens, or else of an empty anchor just before it."""
    node, anchor, lead = heading, "", 0
    for _ in range(_STEPS_BACK):
        if previous := node.prev:
            node = previous
            if text := node.text().strip("\0 \t\r\n"):
                lead += len(text)
                if anchor or lead > _LEAD_CHARACTERS:
                    break
            elif node.is_element_node and not lead:
                anchor = anchor or _name(node)
        elif (parent := node.parent) and parent.tag != "body":
            node = parent
            if name := _name(node):
                return name
        else:
            break
    return anchor
