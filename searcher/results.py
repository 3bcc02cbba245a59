"""What a search returns. `msgspec.json.encode` of `Results` is the JSON of every interface."""

from typing import Any

from msgspec import Struct, field


class Hit(Struct, gc=False):
    url: str
    title: str  # empty if the page has none
    score: float
    date: float | None = None  # of the page, in seconds since 1970
    copies: int = 0  # duplicates folded into this result; the query `copies:URL` lists them
    cached: bool = False  # whether its stored text may be shown
    snippet: str = ""  # plain text
    highlights: list[tuple[int, int]] = field(default_factory=list)  # code points, end excluded
    fragment: str = ""  # of the best section, without "#"; comes with the snippet
    thin: bool = False  # closed by robots.txt, and known by anchor text alone
    fields: dict[str, Any] = field(default_factory=dict)  # added by pipelines
    explanation: dict[str, float] | None = None  # on request: the score by signal


class Results(Struct, gc=False):
    query: str
    total: int
    total_is_exact: bool
    hits: list[Hit]
    relaxed: bool = False  # no page has the quoted words, so the quotes were ignored
    suggestion: str | None = None  # on request: the query with its spelling corrected
    facets: dict[str, dict[str, int]] | None = None  # on request: counts by filter and value
