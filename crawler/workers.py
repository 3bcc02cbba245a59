"""Further processes that read HTML, which is most of a crawl's work.

Fetching, the frontier and the pipelines stay in the crawl's own process, so each server still
sees one crawler. A worker holds no state: it ends when its input closes, and whatever it fails to
read is read here instead. Messages are MessagePack, each after its length as a u32.
"""

import asyncio
import os
from collections import deque
from contextlib import suppress
from struct import Struct
from typing import TYPE_CHECKING, BinaryIO

import msgspec
from scrapy.settings import BaseSettings

from crawler.launch import BUFFER_BYTES, take_worker
from crawler.memory import crawling_memory
from crawler.readers import Document, ReadOptions, media_type, read, resolve_links
from crawler.responses import as_headers, as_response, header_lines
from pagestore.page import Link, Links
from pagestore.text import pack_text, plain

if TYPE_CHECKING:  # or each worker would load the HTTP client
    from crawler.visit import Visit

_LENGTH = Struct("<I")
# With this many pages waiting for each worker, the crawl's own process reads the next one.
_MAX_QUEUE = 128

_Task = tuple[str, list[tuple[bytes, bytes]], bytes, ReadOptions]  # URL, headers, body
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
        self._unsent += _LENGTH.pack(len(task)), task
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
            await readings.readexactly(1)
            self.tasks = tasks
            while True:
                [length] = _LENGTH.unpack(await readings.readexactly(_LENGTH.size))
                reading = await readings.readexactly(length)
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
        if len(worker.queue) >= self._max_queue or media_type(response) != "text/html":
            return
        headers = header_lines(response.headers)
        task = msgspec.msgpack.encode((response.url, headers, response.body, visit.options))
        if reading := await worker.ask(task):
            visit.document, visit.text, visit.resolved, visit.packed = _decode_reading(reading)

    async def stop(self) -> None:
        for worker in self._workers:
            worker.running.cancel()
        await asyncio.gather(*(w.running for w in self._workers), return_exceptions=True)


@crawling_memory()
def serve() -> None:
    with suppress(OSError), os.fdopen(0, "rb") as tasks, os.fdopen(os.dup(1), "wb") as readings:
        os.dup2(2, 1)  # so that nothing printed is taken for a reading
        _send(readings, b"\n")
        while len(head := tasks.read(_LENGTH.size)) == _LENGTH.size:
            reading = b""
            # The crawl reads the page again, and reports the cause.
            with suppress(Exception):
                reading = _read(*_decode_task(tasks.read(_LENGTH.unpack(head)[0])))
            _send(readings, _LENGTH.pack(len(reading)) + reading)


def _send(readings: BinaryIO, message: bytes) -> None:
    readings.write(message)
    readings.flush()


def _read(url: str, headers: list[tuple[bytes, bytes]], body: bytes, options: ReadOptions) -> bytes:
    document = read(as_response(url, 200, as_headers(headers), body), options)
    assert document
    links = resolve_links(document.links, document.base)
    packed = pack_text(document.text), Links.pack(links)
    return msgspec.msgpack.encode((document, plain(document.text), links, packed))
