"""Styles, scripts and the icon."""

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

_files = StaticFiles(packages=[("searcher.web", "static")])


async def embed(request: Request) -> Response:
    return await _files.get_response("embed.js", request.scope)


ROUTES = [Mount("/static", _files), Route("/embed.js", embed)]
