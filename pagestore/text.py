r"""A page's text with its structure, as lines, and its stored form.

*Marked text* has one line per block (paragraph, heading, cell). Two kinds of mark, each at the
start of a line, are its only control characters besides the line feed:

    \x01 to \x07   the font from here on (`Font.mark`); it starts as PLAIN
    \x0e           the rest of this line is no text but the URL fragment of the section it opens

    "\x02Home Next\n\x0eintro\n\x07Hang gliding\n\x03Run downhill.\nThen jump."
"""

import re
from collections.abc import Iterable
from enum import IntEnum

import lz4.block

SECTION_MARK = "\x0e"
BLOCK_BYTES = 4096

_CONTROLS = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\ud800-\udfff]")
_SECTIONS = re.compile(rb"\x0e[^\n]*\n?")
_FONT_MARKS = [bytes([mark]) for mark in range(1, 8)]


class Font(IntEnum):
    """How prominent a line is, relative to the page's running text."""

    HIDDEN = 0
    NAVIGATION = 1  # menus, sidebars, footers, and whatever lies outside the content
    PLAIN = 2
    LARGE = 3  # defined terms, captions, table headers
    MINOR_HEADING = 4  # h4 to h6
    HEADING = 5  # h2 and h3
    TOP_HEADING = 6  # h1

    @property
    def mark(self) -> str:
        return chr(self + 1)


def unmarked(text: str) -> str:
    """Outside text with every control character but the line feed blanked, so it holds no mark."""
    return _CONTROLS.sub(" ", text)


def one_line(text: str) -> str:
    """Outside text as a title or an anchor: no control characters, single spaces."""
    return " ".join((text if text.isprintable() else unmarked(text)).split())


def plain(marked: str) -> str:
    # Several searches for one byte are much faster than any search for characters.
    text = _SECTIONS.sub(b"", marked.encode(errors="surrogatepass"))
    for mark in _FONT_MARKS:
        text = text.replace(mark, b"")
    return text.decode(errors="surrogatepass")


def pack_text(marked: str) -> list[bytes]:
    """Compress in small blocks, so that a snippet decodes only the one it needs.

    A block ends after a line, or failing that after a space. It opens by restating
    the section and font in force: ``fragment \\x0f font-mark``, which `unpack_text` leaves out.
    """
    text = marked.encode()
    blocks, start, fragment, font = [], 0, b"", Font.PLAIN.mark.encode()
    while start < len(text):
        end = _block_end(text, start)
        piece = text[start:end]
        blocks.append(lz4.block.compress(b"%b\x0f%b%b" % (fragment, font, piece)))
        if end < len(text):
            if (at := piece.rfind(b"\x0e")) >= 0:
                fragment = piece[at + 1 :].partition(b"\n")[0]
            if (at := max(map(piece.rfind, _FONT_MARKS))) >= 0:
                font = piece[at : at + 1]
        start = end
    return blocks


def _block_end(text: bytes, start: int) -> int:
    limit = start + BLOCK_BYTES
    if limit >= len(text):
        return len(text)
    if end := text.rfind(b"\n", start, limit) + 1:
        return end
    if text[start] != 0x0E and (end := text.rfind(b" ", start, limit) + 1):
        return end
    return text.find(b"\n", limit) + 1 or len(text)


def open_block(block: bytes) -> bytes:
    """One block as UTF-8, with its opening statement of section and font."""
    opened: bytes = lz4.block.decompress(block)
    return opened


def unpack_text(blocks: Iterable[bytes]) -> str:
    return b"".join(open_block(block).partition(b"\x0f")[2][1:] for block in blocks).decode()
