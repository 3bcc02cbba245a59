"""Every link with its anchor text, as CSV."""

import re
from functools import lru_cache
from itertools import chain, repeat

from firkin.exports.output import Output
from firkin.exports.pages import released_pages
from pagestore.folder import DataFolder
from pagestore.page import NAVIGATION, NOFOLLOW

# Where a spreadsheet would see a formula begin, also if it splits cells at semicolons.
_FORMULA = re.compile(r'(^|;)(?=[\s"]*+[=+\-@＝＋－＠])')
_NEEDS_QUOTES = re.compile(r'[,"\r\n]')
_ENDINGS = [b"%d,%d\r\n" % (flags & NAVIGATION, flags // NOFOLLOW & 1) for flags in range(256)]


def export(folder: DataFolder, prefix: str, output: Output) -> None:
    """Most cells repeat a recent one, so each is made once, and no statement runs for a link."""
    cell = lru_cache(1 << 16)(_cell)
    with output.open() as file:
        file.write(b"source,target,text,navigation,nofollow\r\n")
        for page in released_pages(folder, prefix):
            rows = zip(
                repeat(_cell(page.url.encode())),
                map(cell, page.links.url_lines().split(b"\n")),
                map(cell, page.links.text_lines().split(b"\n")),
                map(_ENDINGS.__getitem__, page.links.flags),
            )
            file.write(b"".join(chain.from_iterable(rows)))


def _cell(value: bytes) -> bytes:
    """With the comma that follows it."""
    text = value.decode()
    if ";" in text or not text[:1].isalnum():
        text = _FORMULA.sub(r"\1'", text)
    if _NEEDS_QUOTES.search(text):
        text = '"{}"'.format(text.replace('"', '""'))
    return f"{text},".encode()
