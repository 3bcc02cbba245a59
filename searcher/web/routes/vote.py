"""Answers to "Was this helpful?"."""

from typing import Annotated

from msgspec import Meta, Struct
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route

from pagestore.text import one_line
from searcher.query import LONGEST_QUERY
from searcher.snapshot import Snapshot
from searcher.web.feedback import Vote
from searcher.web.parameters import form, parameters
from searcher.web.routes.page import Search
from searcher.web.site import site_of


class Ballot(Struct):
    q: Annotated[str, Meta(max_length=LONGEST_QUERY, pattern=r"\w")]
    url: str
    helpful: bool
    rank: Annotated[int, Meta(ge=0, le=10_000)] = 0


async def vote(request: Request) -> Response:
    """The query string is that of the page of results to go back to."""
    site = site_of(request)
    if not site.options.votes:
        raise HTTPException(404, "This site takes no votes.")
    back, ballot = parameters(request, Search), await form(request, Ballot)

    def known(live: Snapshot) -> bool:
        page = live.index.find(ballot.url)
        return page is not None and live.visible[page] and live.index.name(page)[0] == ballot.url

    if not site.searcher.using(known):
        raise HTTPException(400, "That page is not in the index.")
    try:
        kept = site.feedback.add_vote(Vote(one_line(ballot.q), ballot.url, ballot.helpful))
    except OSError:
        kept = False
    if not kept:
        raise HTTPException(507, "The vote could not be stored.")
    return RedirectResponse(f"./{back.link(voted=ballot.rank)}#hit-{ballot.rank}", 303)


ROUTES = [Route("/vote", vote, methods=["POST"])]
