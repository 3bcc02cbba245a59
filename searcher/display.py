"""What the search page and the terminal both say of a result."""

import re
from collections.abc import Iterable, Iterator
from urllib.parse import quote

from searcher.results import Hit, Results

THIN_NOTE = "The site's robots.txt closes this page. It is known only by the links to it."

_LANGUAGES: dict[str, str] = dict(
    re.findall(
        r"(\w+)=(\w+)",
        "ar=Arabic bg=Bulgarian bn=Bengali ca=Catalan cs=Czech da=Danish de=German el=Greek "
        "en=English es=Spanish fa=Persian fi=Finnish fr=French he=Hebrew hi=Hindi hr=Croatian "
        "hu=Hungarian id=Indonesian it=Italian ja=Japanese ko=Korean nb=Norwegian nl=Dutch "
        "no=Norwegian pl=Polish pt=Portuguese ro=Romanian ru=Russian sk=Slovak sv=Swedish th=Thai "
        "tr=Turkish uk=Ukrainian vi=Vietnamese zh=Chinese",
    )
)


def count(results: Results) -> str:
    if not results.total:
        return "No results"
    number = f"{results.total:,} result{'s' * (results.total != 1)}"
    return number if results.total_is_exact else f"At least {number}"


def section_url(hit: Hit) -> str:
    fragment = quote(hit.fragment, safe="!$&'()*+,/:;=?@%")
    return f"{hit.url}#{fragment}" if fragment else hit.url


def snippet_parts(hit: Hit) -> Iterator[tuple[str, bool]]:
    return parts(hit.snippet, hit.highlights)


def parts(text: str, highlights: Iterable[tuple[int, int]]) -> Iterator[tuple[str, bool]]:
    """The text in pieces, each with whether it is highlighted."""
    at = 0
    for start, end in sorted(highlights):
        if start > at:
            yield text[at:start], False
        if end > at:
            yield text[max(start, at) : end], True
            at = end
    yield text[at:], False


def language_name(code: str) -> str:
    return _LANGUAGES.get(code, code)


def about_page(query: str) -> tuple[str, str] | None:
    """The operator and the URL, if the query only asks for a page's like or its copies."""
    found = re.fullmatch(r"(related|copies):(\S+)", query.strip())
    return (found[1], found[2]) if found else None
