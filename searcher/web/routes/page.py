"""The search page."""

from typing import Annotated

from msgspec import Meta, Struct
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from searcher.ranking import MOST_RESULTS
from searcher.web.parameters import parameters
from searcher.web.responses import page_response
from searcher.web.site import site_of

PER_PAGE = 10


class Search(Struct):
    q: str = ""
    page: Annotated[int, Meta(ge=1)] = 1


async def search(request: Request) -> Response:
    searcher = site_of(request).searcher
    asked = parameters(request, Search)
    if not asked.q.strip():
        return page_response(request, "home.html", pages=searcher.pages)
    offset = (asked.page - 1) * PER_PAGE
    results = searcher.search(asked.q, PER_PAGE, offset)
    last = -(-results.total // PER_PAGE)
    if not results.total_is_exact and len(results.hits) == PER_PAGE:
        last = max(last, asked.page + 1)
    last = min(last, MOST_RESULTS // PER_PAGE)
    return page_response(
        request,
        "results.html",
        query=asked.q,
        results=results,
        offset=offset,
        page=asked.page,
        nearby=range(max(1, min(asked.page - 2, last - 4)), min(last, max(asked.page + 2, 5)) + 1),
    )


ROUTES = [Route("/", search)]
