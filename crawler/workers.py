"""Further processes that read HTML, which is most of the work of a crawl or an import.

Fetching, the frontier and the pipelines stay in the crawl's own process, so each server still
sees one crawler. A worker holds no state: it ends when its input closes, and whatever it fails to
read is read here instead.
"""

import asyncio
from collections import deque
from contextlib import suppress
from typing import TYPE_CHECKING

import msgspec
from scrapy.http import HtmlResponse
from scrapy.settings import BaseSettings

from crawler.launch import BUFFER_BYTES, take_worker
from crawler.memory import crawling_memory
from crawler.pipes import LENGTH, answer_all
from crawler.readers import READERS, Document, ReadOptions, media_type, read, resolve_links
from crawler.readers.html import read_html
from crawler.responses import as_headers, header_lines
from pagestore.page import Link, Links
from pagestore.text import pack_text, plain

if TYPE_CHECKING:  # or each worker would load the HTTP client
    from crawler.visit import Visit

# With this many pages waiting for each worker, the crawl's own process reads the next one.
_MAX_QUEUE = 128

# URL, headers, body, and the encoding if a middleware has stated one.
_Task = tuple[str, list[tuple[bytes, bytes]], bytes, str | None, ReadOptions]
# With its plain text, its resolved links, and both as they are stored if no pipeline edits them.
_Reading = tuple[Document, str, list[Link], tuple[list[bytes], Links]]
_decode_task = msgspec.msgpack.Decoder(_Task).decode
_decode_reading = msgspec.msgpack.Decoder(_Reading).decode


class _Worker:
    def __init__(self) -> None:
        self.queue: deque[asyncio.Future[bytes]] = deque()
        self.tasks: asyncio.StreamWriter | None = None  # while it is ready for them
        self.running = asyncio.create_task(self._run())
        self._unsent: list[bytes] = []

    def ask(self, task: bytes) -> asyncio.Future[bytes]:
        """The tasks of one turn of the event loop go in one write."""
        loop = asyncio.get_running_loop()
        if not self._unsent:
            loop.call_soon(self._flush)
        self._unsent += LENGTH.pack(len(task)), task
        self.queue.append(future := loop.create_future())
        return future

    def _flush(self) -> None:
        unsent, self._unsent = self._unsent, []
        if self.tasks:
            with suppress(OSError, RuntimeError):  # it has just died, and `_run` will answer
                self.tasks.writelines(unsent)

    async def _run(self) -> None:
        process, ours = take_worker()
        readings, tasks = await asyncio.open_unix_connection(sock=ours, limit=BUFFER_BYTES)
        try:
            tasks.write(LENGTH.pack(1) + b"?")  # no task, but its answer shows that all is loaded
            await _receive(readings)
            self.tasks = tasks
            while True:
                reading = await _receive(readings)
                if not (future := self.queue.popleft()).done():
                    future.set_result(reading)
        except (EOFError, OSError):
            pass
        finally:
            self.tasks = None
            for future in self.queue:
                if not future.done():
                    future.set_result(b"")
            tasks.transport.abort()
            process.kill()
            process.wait()


async def _receive(stream: asyncio.StreamReader) -> bytes:
    [length] = LENGTH.unpack(await stream.readexactly(LENGTH.size))
    return await stream.readexactly(length)


class Workers:
    def __init__(self, settings: BaseSettings) -> None:
        self._count = settings.getint("WORKERS") - 1
        # What waits in a queue would overrun a limit on pages.
        limits = (settings.getint(f"CLOSESPIDER_{kind}COUNT") for kind in ("PAGE", "ITEM"))
        self._max_queue = min([_MAX_QUEUE, *(8 + limit // 16 for limit in limits if limit)])
        self._workers: list[_Worker] = []

    def start(self) -> None:
        self._workers = [_Worker() for _ in range(self._count)]

    async def read(self, visit: "Visit") -> None:
        """Have a worker read the visit's page, if it is HTML and one has time."""
        response = visit.response
        ready = [worker for worker in self._workers if worker.tasks]
        if not ready or response is None or response.status != 200:
            return
        worker = min(ready, key=lambda worker: len(worker.queue))
        # A worker has only Firkin's reader, and not one that the owner has put in its place.
        if len(worker.queue) >= self._max_queue or READERS.get(media_type(response)) != read_html:
            return
        headers = header_lines(response.headers)
        stated = getattr(response, "_encoding", None)  # `encoding` would search the body for it
        task = msgspec.msgpack.encode((response.url, headers, response.body, stated, visit.options))
        if reading := await worker.ask(task):
            visit.document, visit.text, visit.resolved, visit.packed = _decode_reading(reading)

    async def stop(self) -> None:
        for worker in self._workers:
            worker.running.cancel()
        await asyncio.gather(*(w.running for w in self._workers), return_exceptions=True)


@crawling_memory()
def serve() -> None:
    answer_all(_read)


def _read(task: bytes) -> bytes:
    """Empty if it fails. The crawl then reads the page itself, and reports the cause."""
    with suppress(Exception):
        url, headers, body, encoding, options = _decode_task(task)
        response = HtmlResponse(url, body=body, encoding=encoding)
        response.headers = as_headers(headers)
        if document := read(response, options):
            links = resolve_links(document.links, document.base)
            packed = pack_text(document.text), Links.pack(links)
            return msgspec.msgpack.encode((document, plain(document.text), links, packed))
    return b""
