"""The checks and headers that hold for every route, so that a new route is safe by default."""

import time
from contextlib import suppress
from functools import lru_cache
from ipaddress import ip_address

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from pagestore.errors import FirkinError
from pagestore.urls import authority
from searcher.web.limits import Clients, RateLimit
from searcher.web.responses import failure_response
from searcher.web.site import Site
from searcher.web.token import from_owner, without_prefix

# These tell nothing of the index.
_OPEN_PATHS = ("/static/", "/login", "/health", "/embed.js", "/openapi.json", "/opensearch.xml")
_OWNER_PATH = "/console"
_BURST_SECONDS = 5
_TIME_COST = 4  # so slow queries give one client a quarter of the server at most
_POSTS_A_SECOND, _POSTS_AT_ONCE = 0.2, 20

_HEADERS = [
    (
        b"content-security-policy",
        b"default-src 'none'; script-src 'self'; connect-src 'self'; style-src 'self'; "
        b"img-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'; "
        b"require-trusted-types-for 'script'",
    ),
    (b"referrer-policy", b"same-origin"),
    (b"x-content-type-options", b"nosniff"),
]


class Guard:
    def __init__(self, app: ASGIApp, site: Site) -> None:
        self._app, self._site = app, site
        options = site.options
        public = [authority(options.url)] if options.url else []
        self._public_names = frozenset(map(_host_name, (*public, *options.allowed_hosts)))
        self._names = self._public_names | {"localhost", _host_name(options.host)}
        self._origins = options.origins()
        self._clients = Clients(options.networks())
        rate = options.rate_limit
        self._requests = RateLimit(rate, rate * _BURST_SECONDS) if rate else None
        self._posts = RateLimit(_POSTS_A_SECOND, _POSTS_AT_ONCE)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope := without_prefix(scope))
        client, began = self._limited_client(request), time.thread_time()

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *self._headers(request)]
            await send(message)

        async def send_if_still_allowed(message: Message) -> None:
            # A private index may have gone live while the route was at work.
            if message["type"] == "http.response.start":
                self._check_token(request)
                if client and self._requests:
                    self._requests.delay(client, _TIME_COST * (time.thread_time() - began))
            await send_with_headers(message)

        host = _host_name(request.headers.get("host", ""))
        # Another site can point its own name at this server and read it, but not an address.
        if host not in self._names and not _is_address(host):
            refusal = "Firkin does not answer to this host name. Add it to SERVE_ALLOWED_HOSTS.\n"
            await PlainTextResponse(refusal, 400)(scope, receive, send_with_headers)
            return
        try:
            if client and self._requests:
                self._requests.spend(client)
                if request.method == "POST":
                    self._posts.spend(client)
            self._check_token(request)
            self._check_sender(request)
            await self._app(scope, receive, send_if_still_allowed)
        except (HTTPException, FirkinError) as error:
            await failure_response(request, error)(scope, receive, send_with_headers)

    def _limited_client(self, request: Request) -> str | None:
        client = self._clients.key(request.scope["client"][0])
        if client is None or request.scope["path"].startswith("/static/"):
            return None
        return None if from_owner(request, self._site.token) else client

    def _check_token(self, request: Request) -> None:
        path = request.scope["path"]
        if path.startswith(_OWNER_PATH):
            what = "The console is for the owner"
        elif not path.startswith(_OPEN_PATHS) and self._site.locked:
            what = "This index is private"
        else:
            return
        if not from_owner(request, self._site.token):
            raise HTTPException(
                401, f"{what}. Its token is in the data folder, in the file “token”."
            )

    def _check_sender(self, request: Request) -> None:
        """Any page can make its reader's browser post a form here."""
        if request.method in ("GET", "HEAD"):
            return
        headers = request.headers
        if relation := headers.get("sec-fetch-site"):
            own = relation in ("same-origin", "none")
        elif sender := headers.get("origin"):
            host = authority(sender)
            proxied = _host_name(headers["host"]) not in self._public_names
            own = host == headers["host"] or (proxied and _host_name(host) in self._public_names)
        else:
            own = True  # not a browser
        if not own:
            raise HTTPException(403, "This form was sent by a page of another site.")

    def _headers(self, request: Request) -> list[tuple[bytes, bytes]]:
        path = request.scope["path"]
        readers = b"cross-origin" if path == "/embed.js" else b"same-origin"
        headers = [*_HEADERS, (b"cross-origin-resource-policy", readers)]
        private = True
        with suppress(FirkinError):
            private = path.startswith(_OWNER_PATH) or self._site.locked
        if private:
            headers.append((b"cache-control", b"no-store"))
        if self._origins and path.startswith("/api/"):
            headers.append((b"vary", b"origin"))
            if "*" in self._origins:
                headers.append((b"access-control-allow-origin", b"*"))
            elif (sender := request.headers.get("origin", "")) in self._origins:
                headers.append((b"access-control-allow-origin", sender.encode()))
        return headers


def _host_name(host_and_port: str) -> str:
    if host_and_port.startswith("["):
        return host_and_port[1:].partition("]")[0]
    return host_and_port.partition(":")[0].lower().removesuffix(".")


@lru_cache(16)
def _is_address(host: str) -> bool:
    try:
        ip_address(host)
    except ValueError:
        return False
    return True
