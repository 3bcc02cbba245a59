"""What the search page and the terminal both say of a result."""

from collections.abc import Iterator
from urllib.parse import quote

from searcher.results import Hit, Results

THIN_NOTE = "The site's robots.txt closes this page. It is known only by the links to it."


def count(results: Results) -> str:
    if not results.total:
        return "No results"
    number = f"{results.total:,} result{'s' * (results.total != 1)}"
    return number if results.total_is_exact else f"At least {number}"


def section_url(hit: Hit) -> str:
    fragment = quote(hit.fragment, safe="!$&'()*+,/:;=?@%")
    return f"{hit.url}#{fragment}" if fragment else hit.url


def snippet_parts(hit: Hit) -> Iterator[tuple[str, bool]]:
    """The snippet in pieces, each with whether it is highlighted."""
    at = 0
    for start, end in sorted(hit.highlights):
        if start > at:
            yield hit.snippet[at:start], False
        if end > at:
            yield hit.snippet[max(start, at) : end], True
            at = end
    yield hit.snippet[at:], False
