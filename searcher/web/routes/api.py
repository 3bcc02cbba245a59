"""The JSON API."""

from typing import Annotated

from msgspec import Meta, Struct
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from searcher.query import LONGEST_QUERY
from searcher.ranking import MOST_RESULTS
from searcher.results import Results
from searcher.snapshot import Order
from searcher.web.openapi import Endpoint, describe
from searcher.web.responses import json_response
from searcher.web.routes.cached import NO_COPY
from searcher.web.site import site_of
from searcher.web.token import from_owner

_Count = Annotated[int, Meta(ge=0, le=MOST_RESULTS)]


class Search(Struct):
    q: Annotated[str, Meta(description=f"The query, of at most {LONGEST_QUERY:,} characters")]
    limit: Annotated[_Count, Meta(description="How many results")] = 10
    offset: Annotated[_Count, Meta(description="How many to skip")] = 0
    sort: Annotated[Order, Meta(description="What comes first")] = "relevance"
    snippets: Annotated[bool, Meta(description="Give snippets, highlights and fragments")] = True
    facets: Annotated[bool, Meta(description="Count matches by site, type and language")] = False
    suggest: Annotated[bool, Meta(description="Offer a better spelling")] = True
    explain: Annotated[bool, Meta(description="Give each score by signal")] = False
    log: Annotated[bool, Meta(description="Tell the owner if nothing is found")] = True


def search(request: Request, asked: Search) -> Results:
    """Search the index."""
    site = site_of(request)
    results = site.searcher.search(
        asked.q,
        asked.limit,
        asked.offset,
        snippets=asked.snippets,
        explain=asked.explain,
        sort=asked.sort,
        facets=asked.facets,
        suggest=asked.suggest,
    )
    if asked.log and not results.total:
        site.note_miss(request, asked.q)
    return results


class Typed(Struct):
    q: Annotated[str, Meta(description="What has been typed", max_length=LONGEST_QUERY)] = ""
    limit: Annotated[int, Meta(description="How many completions", ge=1, le=20)] = 8


def complete(request: Request, asked: Typed) -> tuple[str, list[str]]:
    """What was typed and the ways to finish it, in the form of OpenSearch suggestions."""
    return asked.q, site_of(request).searcher.complete(asked.q, asked.limit)


class Wanted(Struct):
    url: Annotated[str, Meta(description="The page's address")]
    q: Annotated[str, Meta(description="A query whose words to mark")] = ""


class Line(Struct):
    text: str
    font: str
    highlights: list[tuple[int, int]]
    fragment: str


class Copy(Struct):
    url: str
    title: str
    lines: list[Line]


def cached(request: Request, asked: Wanted) -> Copy:
    """A page's stored text."""
    if (page := site_of(request).searcher.cached(asked.url, asked.q)) is None:
        raise HTTPException(404, NO_COPY)
    lines = [Line(ln.text, ln.font.name.lower(), ln.highlights, ln.fragment) for ln in page.lines]
    return Copy(page.url, page.title, lines)


class Nothing(Struct):
    pass


class Health(Struct, omit_defaults=True):
    status: str
    pages: int | None = None
    index: str | None = None


def health(request: Request, asked: Nothing) -> Health:
    """Whether the index can be read. Only those who may search it learn its size and name."""
    site = site_of(request)
    index = site.searcher.snapshot().index
    if index.private and not (site.options.publish_private or from_owner(request, site.token)):
        return Health("ok")
    return Health("ok", len(index), index.path.name)


_ENDPOINTS = [
    Endpoint("/api/search", search),
    Endpoint("/api/complete", complete),
    Endpoint("/api/cached", cached),
    Endpoint("/health", health),
]


async def openapi(request: Request) -> Response:
    return json_response(describe(_ENDPOINTS, site_of(request).options.title))


ROUTES = [*_ENDPOINTS, Route("/openapi.json", openapi)]
