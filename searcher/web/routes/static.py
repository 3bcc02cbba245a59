"""The style sheet and the icon."""

from starlette.routing import Mount
from starlette.staticfiles import StaticFiles

ROUTES = [Mount("/static", StaticFiles(packages=[("searcher.web", "static")]))]
