"""Headings and other prominent blocks, and the URL fragments that lead to them."""

import re
from urllib.parse import quote

from selectolax.lexbor import LexborNode

from crawler.readers.html.marks import BLANKS, text_length
from pagestore.text import Font

_HEADINGS = {
    "h1": f"{Font.TOP_HEADING}",
    "h2": f"{Font.HEADING}",
    "h3": f"{Font.HEADING}",
    "h4": f"{Font.MINOR_HEADING}",
    "h5": f"{Font.MINOR_HEADING}",
    "h6": f"{Font.MINOR_HEADING}",
}
_LARGE = f"{Font.LARGE}"
_STEPS_BACK = 16  # nodes, marks included
_LEAD_CHARACTERS = 30  # such as a number or a "source" link between a section's start and heading
_LONGEST_NAME = 1000  # characters, since each stored block of the section repeats it
_UNSAFE = re.compile(r'[\x00-\x20"%<>`\x7f-\xa0]|\s')


def find_sections(prominent: list[LexborNode]) -> list[tuple[LexborNode, str, str]]:
    """Each element with its zone, and the fragment of the section it opens, if any."""
    found = []
    for node in prominent:
        tag = node.tag or ""
        if zone := _HEADINGS.get(tag):
            name = node.id or _inside(node) or _before(node)
        else:
            zone, name = _LARGE, node.id or _inside(node) if tag == "dt" else ""
        name = name if len(name) <= _LONGEST_NAME else ""
        found.append((node, zone, name and _UNSAFE.sub(_escape, name)))
    return found


def _escape(unsafe: re.Match[str]) -> str:
    return quote(unsafe[0])


def _name(node: LexborNode) -> str:
    return node.id or (node.attrs.get("name") if node.tag == "a" else "") or ""


def _inside(heading: LexborNode) -> str:
    if (only := heading.first_child) is None or (only.is_text_node and only.next is None):
        return ""  # without the cost of parsing a selector
    anchor = heading.css_first("a[id], a[name], span[id]")
    return _name(anchor) if anchor else ""


def _before(heading: LexborNode) -> str:
    """The id of the element that the heading opens, or else of an empty anchor just before it."""
    node, anchor, lead = heading, "", 0
    for _ in range(_STEPS_BACK):
        if previous := node.prev:
            node = previous
            if length := text_length(node, 0 if anchor else _LEAD_CHARACTERS):
                anchor = anchor or ("" if lead else _trailing(node))
                lead += length
                if anchor or lead > _LEAD_CHARACTERS or node.tag in _HEADINGS:
                    break
            elif node.is_element_node and not lead and not anchor:
                anchor = _name(node) or _inside(node)
        elif (parent := node.parent) and parent.tag != "body":
            node = parent
            if name := _name(node):
                return name
        else:
            break
    return anchor


def _trailing(block: LexborNode) -> str:
    """An anchor written just before a heading lands in the last paragraph, if that is unclosed."""
    node = block.last_child
    for _ in range(_STEPS_BACK):
        if node is None:
            break
        if node.is_text_node:
            if node.text().strip(BLANKS):
                break
            node = node.prev
        elif node.tag == "a" and not node.first_child:
            return _name(node)
        else:
            node = node.last_child or node.prev
    return ""
