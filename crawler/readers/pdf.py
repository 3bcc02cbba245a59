"""PDF. Each page is a section, `page=N`, which is the fragment that opens a viewer there."""

import ctypes
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing

import pypdfium2
from pypdfium2 import raw
from scrapy.http import Response

from crawler.readers.dates import parse_date
from crawler.readers.document import (
    Document,
    RawLink,
    ReadOptions,
    UnreadableError,
    first_line,
    real_title,
)
from crawler.readers.html.links import ANCHOR_CHARACTERS
from pagestore.text import SECTION_MARK, Font, one_line

# PDFium puts one of these where a hyphen broke a word at the end of a line.
_HYPHENS = re.compile("[\x02\ufffe\xad](?:\r\n)?")
_NUMBERING = re.compile(r"^(?:[\d.]+|[A-Z](?:\.\d+)+)\s+")
_DATE = re.compile(r"(?:D:)?(\d{4})(\d\d)(\d\d)")
_LOCKED = (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY)


def read_pdf(response: Response, options: ReadOptions) -> Document:
    try:
        pdf = pypdfium2.PdfDocument(response.body)
    except pypdfium2.PdfiumError as error:
        locked = error.err_code in _LOCKED
        raise UnreadableError("it is encrypted" if locked else "it is damaged, or no PDF") from None
    document, lines = Document(response.url), []
    with closing(pdf):
        headings = _outline(pdf)
        for number in range(len(pdf)):
            with closing(pdf[number]) as page, closing(page.get_textpage()) as text:
                if blocks := list(_blocks(_whole_words(text.get_text_range()), headings[number])):
                    lines += [f"{SECTION_MARK}page={number + 1}", *blocks]
                    document.title = document.title or _opening(text)
                document.links += _links(pdf, page, text)
        meta = {name: one_line(value) for name, value in pdf.get_metadata_dict().items()}
    document.text, document.links = "\n".join(lines), list(dict.fromkeys(document.links))
    document.title = real_title(meta["Title"]) or document.title
    document.description, document.keywords = meta["Subject"], meta["Keywords"]
    document.authors = meta["Author"]
    if date := _DATE.match(meta["ModDate"] or meta["CreationDate"]):
        document.date = parse_date("-".join(date.groups()))
    return document


def _whole_words(text: str) -> str:
    return _HYPHENS.sub("", text)


def _opening(text: pypdfium2.PdfTextPage) -> str:
    return first_line(_whole_words(text.get_text_range()))


def _heading_key(line: str) -> str:
    return _NUMBERING.sub("", line).casefold()


def _outline(pdf: pypdfium2.PdfDocument) -> defaultdict[int, set[str]]:
    """The bookmarks' titles by page, which are the only headings that a PDF states."""
    headings = defaultdict(set)
    for bookmark in pdf.get_toc():
        if (place := bookmark.get_dest()) and (number := place.get_index()) is not None:
            headings[number].add(_heading_key(one_line(bookmark.get_title())))
    return headings


def _blocks(text: str, headings: set[str]) -> Iterator[str]:
    """Printed lines run on, so that a phrase may cross them, until one ends a sentence."""
    run: list[str] = []
    for line in filter(None, map(one_line, text.splitlines())):
        heading = bool(headings) and _heading_key(line) in headings
        if not heading:
            run.append(line)
        if run and (heading or line[-1] in ".!?:。"):
            yield Font.PLAIN.mark + " ".join(run)
            run = []
        if heading:
            yield Font.HEADING.mark + line
    if run:
        yield Font.PLAIN.mark + " ".join(run)


def _links(
    pdf: pypdfium2.PdfDocument, page: pypdfium2.PdfPage, text: pypdfium2.PdfTextPage
) -> Iterator[RawLink]:
    position, link, box = ctypes.c_int(), raw.FPDF_LINK(), raw.FS_RECTF()
    while raw.FPDFLink_Enumerate(page, position, ctypes.byref(link)):
        action = raw.FPDFLink_GetAction(link)
        if not action or raw.FPDFAction_GetType(action) != raw.PDFACTION_URI:
            continue
        uri = ctypes.create_string_buffer(raw.FPDFAction_GetURIPath(pdf, action, None, 0))
        raw.FPDFAction_GetURIPath(pdf, action, uri, len(uri))
        raw.FPDFLink_GetAnnotRect(link, box)
        (left, right), (bottom, top) = sorted((box.left, box.right)), sorted((box.bottom, box.top))
        anchor = one_line(_whole_words(text.get_text_bounded(left, bottom, right, top)))
        yield uri.value.decode(errors="replace"), anchor[:ANCHOR_CHARACTERS], 0
