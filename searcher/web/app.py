"""Puts the routes together."""

import logging
import pkgutil
from importlib import import_module

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import Response

from pagestore.errors import FirkinError
from searcher.errors import QueryError
from searcher.web import routes
from searcher.web.guard import Guard
from searcher.web.responses import error_response
from searcher.web.site import Site

logger = logging.getLogger(__name__)


def create_app(site: Site) -> Starlette:
    app = Starlette(
        routes=[
            route
            for module in pkgutil.iter_modules(routes.__path__, f"{routes.__name__}.")
            for route in import_module(module.name).ROUTES
        ],
        middleware=[Middleware(Guard, site)],
        exception_handlers={HTTPException: _failure, FirkinError: _failure},
    )
    app.state.site = site
    return app


async def _failure(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        response = error_response(request, error.status_code, error.detail)
        response.headers.update(error.headers or {})
        return response
    if isinstance(error, QueryError):
        return error_response(request, 400, str(error))
    # The cause names paths on the server, which are not for visitors.
    logger.error("%s", error)
    return error_response(request, 503, "The index cannot be read. The server's log says why.")
