"""The console's pages. What they show comes from `firkin.owner`, as it does for the terminal."""

from threading import Lock
from typing import Annotated, Literal

from jinja2 import ChoiceLoader, PackageLoader
from msgspec import Meta, Struct
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response

from firkin.config import Config
from firkin.owner import votes as voting
from pagestore.errors import FirkinError
from pagestore.folder import DataFolder
from pagestore.inbox import Queued, dequeue, enqueue, queued
from pagestore.urls import normalise
from searcher.web.parameters import form, parameters
from searcher.web.responses import page_response, templates
from searcher.web.site import site_of

_MOST_TALLIES = 500

_templates = templates.overlay(
    loader=ChoiceLoader([PackageLoader("firkin.console"), PackageLoader("searcher.web")])
)


class Rows(Struct):
    rows: Annotated[int, Meta(ge=1, le=10_000)] = 10


class Question(Struct):
    url: str = ""
    q: str = ""


class SiteChange(Struct):
    url: Annotated[str, Meta(max_length=2000)] = ""
    cancel: Literal["site", "sitemap"] | None = None


class BoostChange(Struct):
    action: Literal["boost", "remove"]
    url: str = ""  # empty for every page


def _page(request: Request, name: str, status: int = 200, **values: object) -> Response:
    template = _templates.get_template(f"{name}.html")
    return page_response(request, template, status, "text/html", tab=name, **values)


def _folder(request: Request) -> DataFolder:
    return site_of(request).searcher.folder


class Console:
    def __init__(self, config: Config) -> None:
        self._config = config
        self._reading = Lock()  # one pass over the repository at a time

    def report(self, request: Request) -> Response:
        from firkin.owner.picture import link_graph
        from firkin.owner.report import cell, report

        rows, index = parameters(request, Rows).rows, site_of(request).searcher.snapshot().index
        try:
            with self._reading:
                tables = {table.name: table for table in report(self._config, rows)}
        except FirkinError as error:
            raise HTTPException(503, str(error)) from None
        values = {"tables": tables, "graph": link_graph(index), "cell": cell, "rows": rows}
        return _page(request, "report", 200, indexed=len(index), **values)

    def why(self, request: Request) -> Response:
        from firkin.owner.why import tell

        asked, story, problem = parameters(request, Question), None, ""
        try:
            with self._reading:
                story = tell(self._config, asked.url, asked.q) if asked.url.strip() else None
        except FirkinError as error:
            problem = str(error)
        status = 400 if problem else 200
        return _page(request, "why", status, asked=asked, story=story, problem=problem)

    def sites(self, request: Request, problem: str = "", typed: str = "") -> Response:
        from firkin.owner.crawl import open_crawl

        with open_crawl(self._config) as crawl:
            values = {"seeds": crawl.seeds, "queued": queued(crawl.folder)}
        status = 400 if problem else 200
        return _page(request, "sites", status, problem=problem, typed=typed, **values)

    async def change_sites(self, request: Request) -> Response:
        return await run_in_threadpool(self._change_sites, request, await form(request, SiteChange))

    def _change_sites(self, request: Request, change: SiteChange) -> Response:
        from firkin.owner.submission import submission

        if change.cancel:
            dequeue(_folder(request), Queued(change.cancel, normalise(change.url) or ""))
        else:
            try:
                enqueue(_folder(request), submission(self._config, change.url))
            except FirkinError as error:
                return self.sites(request, str(error), change.url)
        return RedirectResponse("sites", 303)

    def votes(self, request: Request) -> Response:
        site, folder = site_of(request), _folder(request)
        tallies, accepted = voting.tallies(folder), voting.boosts(folder)
        live = site.searcher.snapshot().index.options.boost
        return _page(
            request,
            "votes",
            asking=site.options.votes,
            tallies=tallies[:_MOST_TALLIES],
            total=len(tallies),
            earned=voting.earned_boosts(tallies),
            accepted=accepted,
            live={url.removesuffix("#"): amount for url, amount in live.items()},
        )

    async def change_boosts(self, request: Request) -> Response:
        change, folder = await form(request, BoostChange), _folder(request)
        accepted = voting.boosts(folder)
        if change.action == "boost":
            amounts = voting.earned_boosts(await run_in_threadpool(voting.tallies, folder))
        else:
            amounts = dict.fromkeys(accepted, 0.0)
        chosen = {url: amount for url, amount in amounts.items() if change.url in ("", url)}
        voting.save_boosts(folder, voting.boosts(folder) | chosen)
        return RedirectResponse("votes", 303)

    def judgments(self, request: Request) -> Response:
        files = voting.judgments(voting.tallies(_folder(request)))
        if (name := request.path_params["name"]) not in files:
            raise HTTPException(404)
        disposition = {"content-disposition": f'attachment; filename="{name}"'}
        return PlainTextResponse(files[name], headers=disposition)
