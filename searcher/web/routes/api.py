"""Search results as JSON."""

from msgspec import Struct
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from searcher.web.parameters import parameters
from searcher.web.responses import json_response
from searcher.web.site import site_of


class Search(Struct):
    q: str = ""
    limit: int = 10
    offset: int = 0
    snippets: bool = True
    explain: bool = False


async def search(request: Request) -> Response:
    asked = parameters(request, Search)
    results = site_of(request).searcher.search(
        asked.q, asked.limit, asked.offset, snippets=asked.snippets, explain=asked.explain
    )
    return json_response(results)


ROUTES = [Route("/api/search", search)]
