"""The description by which a browser adds this search engine to its own."""

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from searcher.web.responses import page_response
from searcher.web.site import site_of


async def opensearch(request: Request) -> Response:
    base = (site_of(request).options.url or str(request.base_url)).rstrip("/")
    kind = "application/opensearchdescription+xml"
    return page_response(request, "opensearch.xml", media_type=kind, base=base)


ROUTES = [Route("/opensearch.xml", opensearch)]
