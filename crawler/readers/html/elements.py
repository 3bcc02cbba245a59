"""A page's elements, sorted by what the reader does with them."""

from itertools import compress, repeat
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode


class Elements(NamedTuple):
    """Each list is in document order. An element may be in several."""

    metadata: list[LexborNode]
    unseen: list[LexborNode]  # whose text a browser never shows, or shows above the line
    breaks: list[LexborNode]  # which end a line and show nothing of what they hold
    images: list[LexborNode]
    blocks: list[LexborNode]
    containers: list[LexborNode]  # which may be navigation
    prominent: list[LexborNode]
    links: list[LexborNode]


_TAGS = (
    "title base meta link time",
    "title script style template noframes noembed datalist rp rt desc",
    "br hr iframe",
    "img input",
    "address article aside blockquote button center dd details dialog dir div dl fieldset figure "
    "footer form header hgroup legend li listing main menu nav ol optgroup option p plaintext pre "
    "search section select summary table td textarea ul xmp",
    "aside div dl footer header menu nav ol p section table td ul",
    "h1 h2 h3 h4 h5 h6 dt th caption figcaption",
    "a area frame iframe",
)


def _kinds_by_tag() -> dict[int, int]:
    tree = LexborHTMLParser("")
    kinds: dict[int, int] = {}
    for bit, tags in enumerate(_TAGS):
        for tag in tags.split():
            tag_id = tree.create_node(tag).tag_id
            kinds[tag_id] = kinds.get(tag_id, 0) | 1 << bit
    return kinds


_KINDS = _kinds_by_tag()
_MASKS = [bytes(kinds >> bit & 1 for kinds in range(256)) for bit in range(len(_TAGS))]


def sort_elements(root: LexborNode) -> Elements:
    # Lexbor tries each selector of a list on each element, so one table is many times faster.
    # Half of a page with highlighted code is spans, which are of no kind.
    nodes = root.css(":not(span)")
    kinds = bytes(map(_KINDS.get, [node.tag_id for node in nodes], repeat(0)))
    nodes, kinds = list(compress(nodes, kinds)), kinds.replace(b"\0", b"")
    return Elements(*[list(compress(nodes, kinds.translate(mask))) for mask in _MASKS])
