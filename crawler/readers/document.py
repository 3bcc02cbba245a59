"""What a reader is given, and what it gives back."""

from dataclasses import dataclass, field

from selectolax.lexbor import LexborHTMLParser, SelectolaxError

from pagestore.errors import FirkinError

# The reference as written, one line of anchor text, and the flags of pagestore.page.
RawLink = tuple[str, str, int]


class UnreadableError(FirkinError):
    """A response that its reader refuses. The message gives the cause."""


@dataclass(frozen=True, slots=True)
class ReadOptions:
    content: str = ""  # CSS selectors; on a page where they match, all else is navigation
    ignore: str = ""  # CSS selectors; their text is left out and their links are navigation
    agent: str = "firkin"  # the name by which a robots meta tag addresses this crawler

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
