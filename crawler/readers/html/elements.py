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
    preformatted: list[LexborNode]  # blocks that keep their line breaks
    containers: list[LexborNode]  # which may be navigation
    prominent: list[LexborNode]
    links: list[LexborNode]


_TAGS = (
    "title base meta link time",
    "title script style template noframes noembed datalist rp rt desc",
    "br hr iframe",
    "img input",
    "address article aside blockquote button center dd details dialog dir div dl fieldset figure "
    "footer form header hgroup legend li main menu nav ol optgroup option p search section select "
    "summary table td ul",
    "listing plaintext pre textarea xmp",
    "aside div dl footer header menu nav ol p section table td ul",
    "h1 h2 h3 h4 h5 h6 dt th caption figcaption",
    "a area frame iframe",
)

# A byte stands for each of those tags, so that `translate` picks out a whole list at once.
_NAMES = ["", *dict.fromkeys(" ".join(_TAGS).split())]
_create = LexborHTMLParser("").create_node
_CODES = {_create(name).tag_id: code for code, name in enumerate(_NAMES) if name}
_MASKS = [bytes(name in tags.split() for name in _NAMES).ljust(256, b"\0") for tags in _TAGS]


def sort_elements(root: LexborNode) -> Elements:
    # Lexbor tries each selector of a list on each element, so one table is many times faster.
    # Half of a page with highlighted code is spans, which are of no kind.
    nodes = root.css(":not(span)")
    codes = bytes(map(_CODES.get, [node.tag_id for node in nodes], repeat(0)))
    nodes, codes = list(compress(nodes, codes)), codes.replace(b"\0", b"")
    return Elements(*[list(compress(nodes, codes.translate(mask))) for mask in _MASKS])
