"""Markdown, read as the HTML that it stands for, with GitHub's fragments for headings."""

import re
from collections import Counter
from itertools import pairwise

from markdown_it import MarkdownIt
from scrapy.http import Response

from crawler.readers.dates import parse_date
from crawler.readers.document import Document, ReadOptions
from crawler.readers.html import read_converted
from crawler.readers.language import primary_subtag
from crawler.readers.text import decoded
from pagestore.text import one_line

_PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
_FRONT_MATTER = re.compile(r"\s*+--- *\n(?=[\w-]+ *:)(.*?)\n(?:---|\.\.\.) *(?:\n|\Z)", re.DOTALL)
_ENTRY = re.compile(r"^([\w-]+) *:(.*(?:\n[ -].*)*)", re.MULTILINE)
_NOT_IN_FRAGMENTS = re.compile(r"[^\w -]")


def read_markdown(response: Response, options: ReadOptions) -> Document:
    text, meta = decoded(response), {}
    if front := _FRONT_MATTER.match(text):
        text = text[front.end() :]
        for name, value in _ENTRY.findall(front[1]):
            meta[name.lower()] = one_line(value.replace("\n", " ")).strip("\"'[]>|- ")
    tokens = _PARSER.parse(text)
    used: Counter[str] = Counter()
    for opening, inline in pairwise(tokens):
        if opening.type == "heading_open":
            words = "".join(t.content for t in inline.children or () if t.type != "html_inline")
            name = _NOT_IN_FRAGMENTS.sub("", words.lower()).replace(" ", "-")
            opening.attrSet("id", f"{name}-{used[name]}" if used[name] else name)
            used[name] += 1
    document = read_converted(_PARSER.renderer.render(tokens, _PARSER.options, {}), response)
    document.title = meta.get("title") or document.title
    document.description = meta.get("description", "")
    document.keywords = meta.get("keywords") or meta.get("tags", "")
    document.authors = meta.get("author") or meta.get("authors", "")
    document.language = primary_subtag(meta.get("lang") or meta.get("language", ""))
    document.date = parse_date(meta.get("date", ""))
    return document
