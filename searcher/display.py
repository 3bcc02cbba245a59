"""What the search page and the terminal both say of a result."""

import re
from collections.abc import Iterable, Iterator
from urllib.parse import quote

from searcher.results import Hit, Results

THIN_NOTE = "The site's robots.txt closes this page. It is known only by the links to it."

# Each in its own words, so that its speakers can find it.
_LANGUAGES = dict(
    pair.split("=")
    for pair in re.split(
        r", ",
        "ar=العربية, bg=Български, ca=Català, cs=Čeština, da=Dansk, de=Deutsch, el=Ελληνικά, "
        "en=English, es=Español, fa=فارسی, fi=Suomi, fr=Français, he=עברית, hi=हिन्दी, "
        "hr=Hrvatski, hu=Magyar, id=Bahasa Indonesia, it=Italiano, ja=日本語, ko=한국어, "
        "nb=Norsk bokmål, nl=Nederlands, no=Norsk, pl=Polski, pt=Português, ro=Română, "
        "ru=Русский, sk=Slovenčina, sv=Svenska, th=ไทย, tr=Türkçe, uk=Українська, "
        "vi=Tiếng Việt, zh=中文",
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
