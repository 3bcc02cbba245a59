"""Plain text. A paragraph is a block, and the first line serves as the title."""

import re

from scrapy.http import Response, TextResponse

from crawler.readers.document import Document, ReadOptions, UnreadableError, first_line
from pagestore.text import one_line

_PARAGRAPH_BREAK = re.compile(r"\n\s*\n")


def read_text(response: Response, options: ReadOptions) -> Document:
    text = decoded(response)
    blocks = filter(None, map(one_line, _PARAGRAPH_BREAK.split(text)))
    return Document(response.url, first_line(text), "\n".join(blocks))


def decoded(response: Response) -> str:
    text = response.replace(cls=TextResponse).text
    if "\0" in text[:1024]:
        raise UnreadableError("it is not text, or is UTF-16 with no byte order mark")
    return text.replace("\r\n", "\n").replace("\r", "\n")
