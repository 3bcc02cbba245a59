"""The owner's pages and /ping: the routes that need the crawler as well as the searcher.

The server's guard asks for the token on every path under /console. These routes import the
crawler only when first used, and work in threads, so that searches go on meanwhile.
"""

from starlette.routing import Route

from firkin.config import Config
from firkin.console.pages import Console
from firkin.console.ping import Ping


def routes(config: Config) -> list[Route]:
    console = Console(config)
    return [
        Route("/console", console.report),
        Route("/console/", console.report),
        Route("/console/why", console.why),
        Route("/console/sites", console.sites),
        Route("/console/sites", console.change_sites, methods=["POST"]),
        Route("/console/votes", console.votes),
        Route("/console/votes", console.change_boosts, methods=["POST"]),
        Route("/console/judgments/{name}", console.judgments),
        Route("/ping", Ping(config).ping),
    ]
