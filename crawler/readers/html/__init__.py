"""The HTML reader: one Lexbor parse, then marks put into the tree and its text taken at once."""

import re

from scrapy.http import HtmlResponse, Response, TextResponse
from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser

from crawler.readers.document import Document, ReadOptions, first_line
from crawler.readers.html import marks
from crawler.readers.html.elements import sort_elements
from crawler.readers.html.head import read_head
from crawler.readers.html.links import label_links, raw_links
from crawler.readers.html.nesting import limit_nesting
from crawler.readers.html.sections import find_sections
from crawler.readers.html.zones import Zones
from pagestore.text import Font, plain

_SELF_CLOSED = re.compile(r"<(?!br\b)([A-Za-z][\w:-]*+)((?:[^<>\"'/]|\"[^<\"]*\"|'[^<']*')*+)/>")


def read_html(response: Response, options: ReadOptions) -> Document:
    response = _as_text(response)
    return _read(response.text, response, options)


def read_xhtml(response: Response, options: ReadOptions) -> Document:
    response = _as_text(response)
    # To an HTML parser `<script/>` is a start tag, which would swallow the page.
    return _read(_SELF_CLOSED.sub(r"<\1\2></\1>", response.text), response, options)


def read_converted(html: str, response: Response) -> Document:
    """Another format's text as HTML. Its title is its first top heading, or else its first line."""
    document = _read(html, HtmlResponse(response.url, encoding="utf-8"), ReadOptions())
    heading = document.text.partition(Font.TOP_HEADING.mark)[2]
    document.title = first_line(plain(heading or document.text))
    return document


def _as_text(response: Response) -> TextResponse:
    return response if isinstance(response, TextResponse) else response.replace(cls=HtmlResponse)


def _read(source: str, response: TextResponse, options: ReadOptions) -> Document:
    markup = limit_nesting(source.encode(errors="ignore"))
    html = LexborHTMLParser(markup, options=LexborDocumentOptions.WO_EVENTS).root
    assert html is not None
    root = html.parent or html  # the document, so that even <html> has room for marks around it
    elements = sort_elements(html)
    document = read_head(html, elements, response, options.agent)
    chosen = html.css(options.content) if options.content else []
    ignored = html.css(options.ignore) if options.ignore else []

    marks.flatten(elements)
    labels = label_links(elements.links)
    sections = find_sections(elements.prominent)
    zones = Zones(html, labels)
    zones.find(elements, chosen, ignored)
    for node, zone in zones.found:
        marks.enclose(node, zone)
    for node, font, fragment in sections:
        marks.enclose(node, marks.TITLE if node.mem_id == zones.title else font, fragment)
    text = marks.keep_lines(root.text()) if elements.preformatted else root.text()
    document.text = marks.marked_text(text, zones.outermost)
    document.links += raw_links(labels, zones.aside, response, document.base)
    return document
