"""Runs the site under Uvicorn."""

import errno
import socket
from collections.abc import Iterable
from contextlib import suppress
from ipaddress import ip_address

import uvicorn
from starlette.routing import BaseRoute

from pagestore.errors import FirkinError
from searcher.web.app import create_app
from searcher.web.site import Site


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host.strip("[]"), port), family=family)
    except (OSError, TypeError) as error:  # TypeError: a name that IDNA cannot encode
        number = getattr(error, "errno", None)
        if number == errno.EADDRINUSE:
            problem = f"Port {port} is in use. Choose another with --port, or stop what uses it."
        elif number == errno.EACCES:
            problem = f"You may not listen on port {port}. Choose one over 1023 with --port."
        else:
            problem = f"Cannot listen on {host}: {error}. Give --host an address of this machine."
        raise FirkinError(problem) from None


def address(listener: socket.socket) -> str:
    """Where a browser on this machine finds the search page."""
    host, port = listener.getsockname()[:2]
    if ip_address(host).is_unspecified:
        host = "::1" if ":" in host else "127.0.0.1"
    return f"http://[{host}]:{port}/" if ":" in host else f"http://{host}:{port}/"


def run(site: Site, listener: socket.socket, more_routes: Iterable[BaseRoute] = ()) -> None:
    config = uvicorn.Config(
        create_app(site, more_routes),
        loop="uvloop",
        http="httptools",
        ws="none",
        lifespan="off",
        log_level="warning",
        access_log=False,  # it would hold every query, and the token of a login link
        forwarded_allow_ips=site.options.networks(),
        server_header=False,
        timeout_graceful_shutdown=5,
    )
    # Uvicorn raises the signal again once it has stopped, but Ctrl-C is how a server should end.
    with suppress(KeyboardInterrupt):
        uvicorn.Server(config).run([listener])
