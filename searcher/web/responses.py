"""Pages and JSON. Templates escape every value."""

import logging
import re
from datetime import UTC, datetime, timedelta
from urllib.parse import unquote, urlencode

import msgspec
from jinja2 import Environment, PackageLoader, StrictUndefined, Template
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response

from searcher import display
from searcher.errors import QueryError
from searcher.web.site import site_of

logger = logging.getLogger(__name__)

_FOR_PROGRAMS = ("/api/", "/health", "/ping")
# Marks that reorder the text around them, and controls that HTML and XML do not allow.
_ACTIVE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


class Failure(msgspec.Struct):
    error: str


def _is_web_url(url: str) -> bool:
    return url.startswith(("http://", "https://"))


def _readable_url(url: str) -> str:
    """Escapes decoded, unless they hide characters that could disguise the address."""
    short = url.removeprefix("https://").removeprefix("http://")
    decoded = unquote(short)
    return decoded if decoded.isprintable() and "\ufffd" not in decoded else short


def _day(seconds: float) -> str:
    try:
        day = datetime.fromtimestamp(0, UTC) + timedelta(seconds=seconds)
    except OverflowError:
        return ""
    return f"{day.day} {day:%b %Y}"


def query_string(**values: object) -> str:
    return "?" + urlencode({name: value for name, value in values.items() if value})


templates = Environment(
    loader=PackageLoader("searcher.web"),
    autoescape=True,
    auto_reload=False,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
templates.globals.update(display=display, query_string=query_string)
templates.tests["web_url"] = _is_web_url
templates.filters.update(readable_url=_readable_url, day=_day, number="{:,}".format)


def page_response(
    request: Request,
    template: str | Template,
    status: int = 200,
    media_type: str = "text/html",
    **values: object,
) -> Response:
    # Links are relative, so that a reverse proxy can serve the site under any path.
    root = "../" * (request.scope["path"].count("/") - 1) or "./"
    values = {"query": "", "root": root, "title": site_of(request).options.title, **values}
    text = _ACTIVE.sub(" ", templates.get_template(template).render(values))
    return HTMLResponse(text, status, media_type=media_type)


def json_response(value: object, status: int = 200) -> Response:
    return Response(msgspec.json.encode(value), status, media_type="application/json")


def failure_response(request: Request, error: Exception) -> Response:
    headers: dict[str, str] = {}
    if isinstance(error, HTTPException):
        status, message = error.status_code, error.detail
        headers.update(error.headers or {})
    elif isinstance(error, QueryError):
        status, message = 400, str(error)
    else:
        # The cause names paths on the server, which are not for visitors.
        logger.error("%s", error)
        status, message = 503, "The index cannot be read. The server's log says why."
    path = request.scope["path"]
    if status == 401:
        headers["www-authenticate"] = "Bearer"
    if path.startswith(_FOR_PROGRAMS):
        response = json_response(Failure(message), status)
    elif status == 401:
        then = "console" if path.startswith("/console") else request.query_params.get("then", "")
        response = page_response(request, "login.html", status, message=message, then=then)
    else:
        query = request.query_params.get("q", "")
        values = {"message": message, "query": query, "missing": status == 404}
        response = page_response(request, "error.html", status, "text/html", **values)
    response.headers.update(headers)
    return response
