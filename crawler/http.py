"""The download handler for http and https. It connects only where the address guard permits."""

import socket
import ssl
import time
from contextvars import ContextVar
from functools import cached_property, lru_cache
from typing import Self
from urllib.parse import quote_from_bytes

import aiohttp
from aiohttp.abc import AbstractResolver, ResolveResult
from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import (
    CannotResolveHostError,
    DownloadCancelledError,
    DownloadConnectionRefusedError,
    DownloadFailedError,
    DownloadTimeoutError,
    StopDownload,
)
from scrapy.http import Headers, Response
from scrapy.settings import BaseSettings
from twisted.python.failure import Failure
from yarl import URL

from crawler.addresses import AddressGuard, look_up
from crawler.failures import PROXY_LOGIN, describe
from crawler.politeness import Turn
from crawler.readers import readable
from crawler.responses import as_headers, as_response, header_lines
from pagestore.errors import FirkinError
from pagestore.urls import normalise, resolve

# The downloader sets these around each call of a handler.
current_turn: ContextVar[Turn] = ContextVar("current_turn")
current_guard: ContextVar[AddressGuard] = ContextVar("current_guard")

_REDIRECTS = (301, 302, 303, 307, 308)
_ASCII = bytes(range(0x20, 0x7F))
# Reading this much of an unwanted body is cheaper than opening another connection.
_DRAIN_BYTES = 16 << 10
_time_limit = lru_cache(maxsize=16)(aiohttp.ClientTimeout)


def redirect_target(response: Response) -> str | None:
    if response.status in _REDIRECTS and (location := response.headers.get(b"Location")):
        return normalise(quote_from_bytes(location, _ASCII), response.url)
    return None


def tls_context(settings: BaseSettings) -> ssl.SSLContext:
    context = ssl.create_default_context()
    # Python 3.13 sets this, which refuses home-made authorities that browsers and curl accept.
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    if path := settings["CA_FILE"]:
        try:
            context.load_verify_locations(path)
        except OSError as error:
            raise FirkinError(f"CA_FILE: cannot read PEM certificates in {path}: {error}") from None
    if not settings.getbool("DOWNLOAD_VERIFY_CERTIFICATES"):
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    return context


class _Resolver(AbstractResolver):
    """Judges the addresses as they go to the socket, so a name cannot change after its check.

    An address written in the URL does not come here. The downloader has judged it.
    """

    def __init__(self, guard: AddressGuard | None) -> None:
        self._look_up = guard.addresses if guard else look_up

    async def resolve(
        self, host: str, port: int = 0, family: socket.AddressFamily = socket.AF_INET
    ) -> list[ResolveResult]:
        return [
            ResolveResult(
                hostname=host,
                host=str(address),
                port=port,
                family=socket.AF_INET if address.version == 4 else socket.AF_INET6,
                proto=0,
                flags=socket.AI_NUMERICHOST,
            )
            for address in await self._look_up(host)
        ]

    async def close(self) -> None:
        pass


class HttpHandler:
    """Besides Scrapy's own, it obeys two meta keys.

    `download_truncate` keeps only that many bytes. `readable_only` leaves the body out unless the
    answer is a success in a media type that has a reader.
    """

    lazy = True

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._timeout = crawler.settings.getfloat("DOWNLOAD_TIMEOUT")
        self._max_size = crawler.settings.getint("DOWNLOAD_MAXSIZE")
        self._sessions: dict[bool, aiohttp.ClientSession] = {}

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    @cached_property
    def _tls(self) -> ssl.SSLContext:
        return tls_context(self._crawler.settings)

    def _session(self, proxied: bool) -> aiohttp.ClientSession:
        """The owner chose the proxy, so its address is not judged; the target's already was."""
        if proxied not in self._sessions:
            resolver = _Resolver(None if proxied else current_guard.get())
            session = self._sessions[proxied] = aiohttp.ClientSession(
                connector=aiohttp.TCPConnector(resolver=resolver, limit=0, keepalive_timeout=5),
                cookie_jar=aiohttp.DummyCookieJar(),
                auto_decompress=False,
                skip_auto_headers=("Accept-Encoding", "Content-Type"),
                max_field_size=64 << 10,
                read_bufsize=1 << 20,
            )
            # Else a dropped connection is retried at once, inside the server's gap.
            session._retry_connection = False
        return self._sessions[proxied]

    async def download_request(self, request: Request) -> Response:
        timeout = request.meta.get("download_timeout", self._timeout)
        try:
            return await self._download(request, timeout)
        except TimeoutError:
            raise DownloadTimeoutError(f"no full answer within {timeout:g} s") from None
        except aiohttp.ClientConnectorCertificateError as error:
            raise error.certificate_error from None
        except aiohttp.ClientConnectorDNSError as error:
            raise CannotResolveHostError(describe(error.os_error)) from None
        except aiohttp.ClientConnectorError as error:
            raise DownloadConnectionRefusedError(describe(error.os_error)) from None
        except aiohttp.ClientResponseError as error:
            # Its full text names the proxy's URL, password included.
            cause = f"bad answer: {error.status} {error.message}"
            raise DownloadFailedError(PROXY_LOGIN if error.status == 407 else cause) from None
        except aiohttp.ClientError as error:
            raise DownloadFailedError(describe(error)) from None

    async def _download(self, request: Request, timeout: float) -> Response:
        meta = request.meta
        url = URL(resolve(request.url) or request.url, encoded=True)
        headers = [
            (name.decode(), value.decode(errors="replace"))
            for name, value in header_lines(request.headers)
        ]
        if b"Authorization" in request.headers:
            url = url.with_user(None)
        proxy, for_proxy = meta.get("proxy"), None
        if not proxy or url.scheme == "https":
            # Only a proxy that relays plain http reads the request's own headers.
            for_proxy = {n: value for n, value in headers if n.lower() == "proxy-authorization"}
            headers = [header for header in headers if header[0] not in for_proxy]
        started = time.monotonic()
        async with self._session(bool(proxy)).request(
            request.method,
            url,
            data=request.body or None,
            headers=headers,
            timeout=_time_limit(total=timeout),
            ssl=self._tls if url.scheme == "https" else True,
            allow_redirects=False,
            proxy=proxy and (proxy if "://" in proxy else f"http://{proxy}"),
            proxy_headers=for_proxy or None,
        ) as answer:
            meta["download_latency"] = time.monotonic() - started
            received = as_headers(answer.raw_headers)
            current_turn.get().answered(answer.status, received)
            stop = self._announce(request, received, answer.content_length)
            body = b"" if stop else await self._body(request, answer)
        if not body:
            received.pop(b"Content-Encoding", None)
        response = as_response(request.url, answer.status, received, body)
        if stop and stop.fail:
            stop.response = response
            raise stop
        return response

    def _announce(
        self, request: Request, headers: Headers, size: int | None
    ) -> StopDownload | None:
        for _, result in self._crawler.signals.send_catch_log(
            signals.headers_received,
            request=request,
            spider=self._crawler.spider,
            headers=headers,
            body_length=size,
        ):
            if isinstance(result, Failure) and isinstance(result.value, StopDownload):
                return result.value
        return None

    async def _body(self, request: Request, answer: aiohttp.ClientResponse) -> bytes:
        meta, stated = request.meta, answer.content_length
        if meta.get("readable_only"):
            declared = answer.headers.get("Content-Type")
            if answer.status >= 300 or (declared and not readable(declared, request.url)):
                if stated is not None and stated <= _DRAIN_BYTES:
                    await answer.read()
                return b""
        limit = meta.get("download_maxsize", self._max_size)
        # Half a compressed body cannot be decoded.
        enough = None if "Content-Encoding" in answer.headers else meta.get("download_truncate")
        name = "DOWNLOAD_MAXSIZE" if limit == self._max_size else "its limit"
        too_big = f"it is larger than {name} ({limit} bytes)"
        if limit and not enough and (stated or 0) > limit:
            raise DownloadCancelledError(too_big)
        chunks, size = [], 0
        while chunk := await answer.content.readany():
            chunks.append(chunk)
            size += len(chunk)
            if enough and size >= enough:
                break
            if limit and size > limit:
                raise DownloadCancelledError(too_big)
        return b"".join(chunks)

    async def close(self) -> None:
        for session in self._sessions.values():
            await session.close()
