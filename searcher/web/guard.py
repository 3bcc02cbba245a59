"""The checks and headers that hold for every route, so that a new route is safe by default."""

from ipaddress import ip_address

from starlette.requests import Request
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from searcher.web.responses import error_response
from searcher.web.site import Site
from searcher.web.token import from_owner

# These tell nothing of the index.
_OPEN_PATHS = ("/static/", "/login")

_HEADERS = [
    (
        b"content-security-policy",
        b"default-src 'none'; style-src 'self'; img-src 'self'; form-action 'self'; "
        b"base-uri 'none'; frame-ancestors 'none'",
    ),
    (b"cross-origin-resource-policy", b"same-origin"),
    (b"referrer-policy", b"no-referrer"),
    (b"x-content-type-options", b"nosniff"),
]
_NO_STORE = [(b"cache-control", b"no-store")]


class Guard:
    def __init__(self, app: ASGIApp, site: Site) -> None:
        self._app = app
        self._site = site
        names = ("localhost", site.options.host, *site.options.allowed_hosts)
        self._names = frozenset(map(_host_name, names))

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                private = _NO_STORE if self._site.locked else []
                message["headers"] = [*message["headers"], *_HEADERS, *private]
            await send(message)

        if self._answers_to(_host_name(request.headers.get("host", ""))):
            await self._answer(request, receive, send_with_headers)
        else:
            refusal = "Firkin does not answer to this host name. Add it to SERVE_ALLOWED_HOSTS.\n"
            await PlainTextResponse(refusal, 400)(scope, receive, send_with_headers)

    def _answers_to(self, host: str) -> bool:
        """Another site can point its own name at this server and read it, but not an address."""
        if host in self._names:
            return True
        try:
            ip_address(host)
        except ValueError:
            return False
        return True

    async def _answer(self, request: Request, receive: Receive, send: Send) -> None:
        refused = self._refuses(request)

        async def send_unless_refused(message: Message) -> None:
            nonlocal refused
            # A private index may have gone live while the route was at work.
            if message["type"] == "http.response.start":
                refused = self._refuses(request)
            if not refused:
                await send(message)

        if not refused:
            await self._app(request.scope, receive, send_unless_refused)
        if refused:
            message = "This index is private. The owner's token is in the data folder's file token."
            response = error_response(request, 401, message, template="login.html")
            response.headers["www-authenticate"] = "Bearer"
            await response(request.scope, receive, send)

    def _refuses(self, request: Request) -> bool:
        return (
            self._site.locked
            and not request.scope["path"].startswith(_OPEN_PATHS)
            and not from_owner(request, self._site.token)
        )


def _host_name(authority: str) -> str:
    if authority.startswith("["):
        return authority[1:].partition("]")[0]
    return authority.partition(":")[0].lower().removesuffix(".")
