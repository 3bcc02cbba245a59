"""Pages and JSON. Templates escape every value."""

from urllib.parse import unquote

import msgspec
from jinja2 import Environment, PackageLoader, StrictUndefined
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response

from searcher import display
from searcher.web.site import site_of


def _is_web_url(url: str) -> bool:
    return url.startswith(("http://", "https://"))


def _readable_url(url: str) -> str:
    """Escapes decoded, unless they hide characters that could disguise the address."""
    short = url.removeprefix("https://").removeprefix("http://")
    decoded = unquote(short)
    return decoded if decoded.isprintable() and "\ufffd" not in decoded else short


_templates = Environment(
    loader=PackageLoader("searcher.web"),
    autoescape=True,
    auto_reload=False,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.globals["display"] = display
_templates.tests["web_url"] = _is_web_url
_templates.filters["readable_url"] = _readable_url


def page_response(request: Request, template: str, status: int = 200, **values: object) -> Response:
    # Links are relative, so that a reverse proxy can serve the site under any path.
    root = "../" * (request.scope["path"].count("/") - 1) or "./"
    values = {"query": "", "root": root, "title": site_of(request).options.title, **values}
    return HTMLResponse(_templates.get_template(template).render(values), status)


def json_response(value: object, status: int = 200) -> Response:
    return Response(msgspec.json.encode(value), status, media_type="application/json")


def error_response(
    request: Request, status: int, message: str, template: str = "error.html"
) -> Response:
    if request.scope["path"].startswith("/api/"):
        return json_response({"error": message}, status)
    query = request.query_params.get("q", "")
    return page_response(request, template, status, message=message, query=query)
