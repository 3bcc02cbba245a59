"""What a reader is given, and what it gives back."""

import re
from dataclasses import dataclass, field
from typing import Self

from scrapy.settings import BaseSettings
from selectolax.lexbor import LexborHTMLParser, SelectolaxError

from pagestore.errors import FirkinError
from pagestore.text import one_line

# The reference as written, one line of anchor text, and the flags of pagestore.page.
RawLink = tuple[str, str, int]

_TITLE_CHARACTERS = 120
_WORDY_LINE = re.compile(r"^.*?[^\W\d_].*", re.MULTILINE)
# What programs put there when the author gave no title.
_NO_TITLE = re.compile(
    r"(?:untitled|unknown|\(anonymous\)|(?:word )?document|microsoft \w+ - .*)\W*\d*"
    r"|\S+\.(?:docx?|dvi|indd|odt|pdf|pptx?|ps|qxd|rtf|tex|txt|xlsx?)",
    re.IGNORECASE,
)


class UnreadableError(FirkinError):
    """A response that its reader refuses. The message gives the cause."""


@dataclass(frozen=True, slots=True)
class ReadOptions:
    content: str = ""  # CSS selectors; on a page where they match, all else is navigation
    ignore: str = ""  # CSS selectors; their text is left out and their links are navigation
    agent: str = "firkin"  # the name by which a robots meta tag addresses this crawler
    seconds: float = 30  # of processor time, for a reader that runs in a worker

    @classmethod
    def from_settings(cls, settings: BaseSettings, agent: str = "firkin") -> Self:
        content, ignore = settings["CONTENT_SELECTOR"], settings["IGNORE_SELECTOR"]
        return cls(content, ignore, agent, settings.getfloat("READ_TIMEOUT"))

    def __post_init__(self) -> None:
        for selector in filter(None, (self.content, self.ignore)):
            try:
                LexborHTMLParser("").css(selector)
            except SelectolaxError:
                raise FirkinError(
                    f"{selector!r} is not a CSS selector. Write one like 'main, div.article'."
                ) from None


@dataclass(slots=True)
class Document:
    base: str  # the absolute URL that `links` are relative to
    title: str = ""  # one line, as are the description, keywords and authors
    text: str = ""  # marked text, as pagestore.text describes it
    links: list[RawLink] = field(default_factory=list)
    description: str = ""
    keywords: str = ""
    authors: str = ""
    language: str = ""  # a primary subtag in lower case
    date: float | None = None  # last changed, or else published, in seconds since 1970
    canonical: str = ""  # in normal form, as are `refresh` and `feeds`
    refresh: str = ""  # where the page sends its reader at once; a slow refresh is only a link
    robots: frozenset[str] = frozenset()  # in lower case; "none" comes as noindex and nofollow
    feeds: list[str] = field(default_factory=list)


def first_line(text: str) -> str:
    """The title of a document that states none: its first line with a letter in it."""
    found = _WORDY_LINE.search(text[:10_000])
    line = one_line(found[0]).strip("#=*-_ ") if found else ""
    if len(line) <= _TITLE_CHARACTERS:
        return line
    return line[:_TITLE_CHARACTERS].rsplit(" ", 1)[0] + "…"


def real_title(stated: str) -> str:
    return "" if _NO_TITLE.fullmatch(stated) else stated[:1000]
