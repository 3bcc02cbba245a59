"""A page's stored text, with the query's words marked."""

from itertools import groupby

from msgspec import Struct
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from pagestore.text import Font
from searcher.web.parameters import parameters
from searcher.web.responses import page_response
from searcher.web.site import site_of

NO_COPY = "There is no copy to show: the page is not in the index, or asks that none be shown."


class Wanted(Struct):
    url: str
    q: str = ""


def cached(request: Request) -> Response:
    """Not a coroutine: a long page takes a while, and other searches should not wait for it."""
    asked = parameters(request, Wanted)
    if (page := site_of(request).searcher.cached(asked.url, asked.q)) is None:
        raise HTTPException(404, NO_COPY)
    runs = groupby(page.lines, lambda line: line.font == Font.NAVIGATION)
    content = [line for line in page.lines if line.font != Font.NAVIGATION]
    return page_response(
        request,
        "cached.html",
        query=asked.q,
        page=page,
        runs=[(is_menu, list(lines)) for is_menu, lines in runs],
        first=next((line for line in content if line.highlights), None),
        matches=sum(len(line.highlights) for line in content),
    )


ROUTES = [Route("/cached", cached)]
