"""Puts the routes together."""

import pkgutil
from collections.abc import Iterable
from importlib import import_module

from starlette.applications import Starlette
from starlette.routing import BaseRoute
from starlette.types import ASGIApp

from searcher.web import routes
from searcher.web.guard import Guard
from searcher.web.site import Site


def create_app(site: Site, more_routes: Iterable[BaseRoute] = ()) -> ASGIApp:
    modules = pkgutil.iter_modules(routes.__path__, f"{routes.__name__}.")
    found = [route for module in modules for route in import_module(module.name).ROUTES]
    app = Starlette(routes=[*found, *more_routes])
    app.state.site = site
    # Its redirects are absolute, which would lead out of a reverse proxy.
    app.router.redirect_slashes = False
    # In place of Starlette's own middleware, the guard turns failures into answers.
    app.middleware_stack = Guard(app.router, site)
    return app
