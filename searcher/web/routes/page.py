"""The search page."""

from typing import Annotated, Any, NamedTuple

from msgspec import Meta, Struct, structs
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from searcher import display
from searcher.facets import count_facets
from searcher.ranking import MOST_RESULTS
from searcher.results import Results
from searcher.snapshot import Order, Snapshot
from searcher.web.parameters import parameters
from searcher.web.responses import page_response, query_string
from searcher.web.site import site_of

PER_PAGE = 10

_FILTERS = {"site": "Site", "filetype": "Type", "lang": "Language"}
_Value = Annotated[str, Meta(pattern=r'^[^\s"()]*\Z', max_length=255)]


class Search(Struct):
    q: str = ""
    site: _Value = ""
    filetype: _Value = ""
    lang: _Value = ""
    sort: Order = "relevance"
    page: Annotated[int, Meta(ge=1)] = 1
    voted: int = 0  # the rank of the result that has just had a vote

    def operators(self, but: str = "") -> str:
        """The chosen filters, as the start of a query."""
        return "".join(f"{n}:{v} " for n in _FILTERS if n != but and (v := getattr(self, n)))

    def link(self, **changes: Any) -> str:
        values = structs.asdict(self) | {"voted": 0} | changes
        plain = structs.asdict(Search())
        return query_string(**{name: v for name, v in values.items() if v != plain[name]})


class Facet(NamedTuple):
    name: str
    heading: str
    chosen: str
    counts: dict[str, int]


async def search(request: Request) -> Response:
    site, asked = site_of(request), parameters(request, Search)
    if not asked.q.strip():
        return page_response(request, "home.html", **site.searcher.using(_overview))
    values = site.searcher.using(lambda live: _answer(live, asked))
    if (values["misspelt"] or not values["results"].total) and not asked.operators():
        site.note_miss(request, asked.q)
    return page_response(request, "results.html", query=asked.q, votes=site.options.votes, **values)


def _overview(live: Snapshot) -> dict[str, Any]:
    return {"pages": len(live.index), "sites": count_facets(live.index, live.visible)["site"]}


def _answer(live: Snapshot, asked: Search) -> dict[str, Any]:
    offset, operators = (asked.page - 1) * PER_PAGE, asked.operators()

    def find(query: str) -> Results:
        whole = operators + query
        return live.search(whole, PER_PAGE, offset, sort=asked.sort, facets=True, suggest=True)

    results, misspelt = find(asked.q), ""
    suggestion = (results.suggestion or "").removeprefix(operators)
    if suggestion and not results.total and (better := find(suggestion)).total:
        results, misspelt = better, asked.q
        asked, suggestion = structs.replace(asked, q=suggestion), ""
    # The ranking may have stopped early, but the facets have counted every match.
    matches = max(results.total, sum((results.facets or {})["filetype"].values()))
    exact = results.total_is_exact
    last = -(-min(results.total if exact else matches, MOST_RESULTS) // PER_PAGE)
    return {
        "asked": asked,
        "results": results,
        "count": display.count(results) if exact else f"About {matches:,} results",
        "misspelt": misspelt,
        "suggestion": suggestion,
        "facets": _facets(live, asked, results),
        "offset": offset,
        "nearby": range(
            max(1, min(asked.page - 2, last - 4)), min(last, max(asked.page + 2, 5)) + 1
        ),
        **({} if results.total else _overview(live)),
    }


def _facets(live: Snapshot, asked: Search, results: Results) -> list[Facet]:
    """Those that offer a choice. A chosen filter still shows what its other values would give."""
    facets = []
    for name, heading in _FILTERS.items():
        counted, chosen = results, getattr(asked, name)
        if chosen:
            counted = live.search(asked.operators(but=name) + asked.q, 0, facets=True)
        counts = (counted.facets or {})[name]
        if chosen:
            counts.setdefault(chosen, 0)
        if chosen or len(counts) > 1:
            facets.append(Facet(name, heading, chosen, counts))
    return facets


ROUTES = [Route("/", search)]
