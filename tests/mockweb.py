"""A real HTTP server on loopback that records what it was asked, and when.

    with MockWeb({"/": page("Home", "Welcome", "/a"), "/a": Reply(status=410)}) as web:
        ...  # crawl web.url("/")
        assert web.paths() == ["/robots.txt", ...]

A route is HTML text, a Reply, or a function from the Hit to either. Routes may be changed while
the server runs; "*" answers the paths that have none.
"""

import socket
import threading
import time
import zlib
from collections.abc import Iterable
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def page(title, body="", *links, head=""):
    anchors = "".join(f'<li><a href="{link}">to {link}</a>' for link in links)
    return f"<!doctype html><title>{title}</title>{head}<p>{body}</p><ul>{anchors}</ul>"


@dataclass
class Reply:
    body: str | bytes | Iterable[bytes] = b""  # an iterable is streamed with no stated length
    status: int = 200
    headers: dict = field(default_factory=dict)
    type: str = "text/html; charset=utf-8"
    delay: float = 0
    drop: bool = False  # close the connection without an answer


def redirect(location, status=302):
    return Reply(status=status, headers={"Location": location})


def text(body, **options):
    return Reply(body, type="text/plain", **options)


def tagged(body, **headers):
    """A route with an ETag, which answers 304 to a request that gives it back."""
    headers["ETag"] = f'"{zlib.crc32(body.encode())}"'

    def route(hit):
        same = hit.headers["If-None-Match"] == headers["ETag"]
        return Reply(b"" if same else body, 304 if same else 200, headers)

    return route


@dataclass
class Hit:
    path: str
    headers: Message
    method: str
    body: bytes
    time: float  # of arrival, by time.monotonic
    sent: int = 0  # bytes of the reply's body


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        web = self.server
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        hit = Hit(self.path, self.headers, self.command, body, time.monotonic())
        web.hits.append(hit)
        reply = web.routes.get(self.path, web.routes.get("*", Reply("Not found", 404)))
        reply = reply(hit) if callable(reply) else reply
        reply = reply if isinstance(reply, Reply) else Reply(reply)
        time.sleep(reply.delay)
        if reply.drop:
            self.close_connection = True
        else:
            self.answer(reply, hit)

    do_POST = do_GET

    def answer(self, reply, hit):
        body = reply.body.encode() if isinstance(reply.body, str) else reply.body
        whole = isinstance(body, bytes)
        framing = {"Content-Length": len(body)} if whole else {"Connection": "close"}
        self.send_response(reply.status)
        for name, value in ({"Content-Type": reply.type} | framing | reply.headers).items():
            self.send_header(name, value)
        self.end_headers()
        for chunk in [body] if whole else body:
            self.wfile.write(chunk)
            hit.sent += len(chunk)

    def handle(self):
        try:
            super().handle()
        except ConnectionError:
            self.close_connection = True

    def log_message(self, *args):
        pass


class MockWeb(ThreadingHTTPServer):
    request_queue_size = socket.SOMAXCONN

    def __init__(self, routes=None, address="127.0.0.1", tls=None):
        """`tls` is a server-side SSLContext. Each address in 127/8 is another server."""
        super().__init__((address, 0), Handler)
        self.routes = {} if routes is None else routes
        self.hits = []
        self.scheme = "https" if tls else "http"
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)

    def server_bind(self):
        # The inherited method looks the address up in the DNS.
        self.socket.bind(self.server_address)
        self.server_address = self.socket.getsockname()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self.shutdown()
        self.server_close()

    def url(self, path="/", host=None):
        address, port = self.server_address
        return f"{self.scheme}://{host or address}:{port}{path}"

    def paths(self):
        return [hit.path for hit in self.hits]

    def gaps(self):
        times = sorted(hit.time for hit in self.hits)
        return [times[at] - times[at - 1] for at in range(1, len(times))]
