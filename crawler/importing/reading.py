"""Reading imported documents ahead of the pipelines, so that other processes can help."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator, Iterable

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares.httpcompression import HttpCompressionMiddleware

from crawler.importing.entries import Arrival, Entry
from crawler.workers import Workers

_MOST_ENTRIES, _MOST_BYTES = 256, 32 << 20
_TURN = 32  # entries between two turns of the event loop, which feeds the workers


class ReadAhead:
    def __init__(self, crawler: Crawler) -> None:
        self._decoder = HttpCompressionMiddleware(crawler=crawler)
        self._workers = Workers(crawler.settings)
        self._ahead: deque[tuple[Entry, asyncio.Task[None] | None, int]] = deque()
        self._size = 0

    async def in_order(self, entries: Iterable[Entry]) -> AsyncIterator[Entry]:
        """Each entry, once any response that it has is read."""
        self._workers.start()
        for count, entry in enumerate(entries, 1):
            await self._begin(entry)
            if count % _TURN == 0:
                await asyncio.sleep(0)
            while self._ahead and self._oldest_is_due():
                yield await self._oldest()
        while self._ahead:
            yield await self._oldest()

    async def _begin(self, entry: Entry) -> None:
        task, size = None, 0
        if isinstance(entry, Arrival):
            await self._decode(entry)
            size = len(entry.source if entry.response is None else entry.response.body)
            if entry.response is not None and not entry.error:
                task = asyncio.create_task(self._read(entry))
        self._ahead.append((entry, task, size))
        self._size += size

    def _oldest_is_due(self) -> bool:
        """What is ready does not wait for later entries, which a pipe may be slow to give."""
        task = self._ahead[0][1]
        full = len(self._ahead) > _MOST_ENTRIES or self._size > _MOST_BYTES
        return full or task is None or task.done()

    async def _oldest(self) -> Entry:
        entry, task, size = self._ahead.popleft()
        self._size -= size
        if task:
            await task
        return entry

    async def _decode(self, arrival: Arrival) -> None:
        response = arrival.response
        if response is not None and b"Content-Encoding" in response.headers:
            try:
                decoded = await self._decoder.process_response(Request(response.url), response)
            except Exception as error:  # each compression library raises its own
                arrival.error = error
            else:
                arrival.receive(decoded.body, decoded.headers)

    async def _read(self, arrival: Arrival) -> None:
        await self._workers.read(arrival)
        await arrival.read_ahead()
        arrival.document  # noqa: B018 (reading it may set the error)

    async def close(self) -> None:
        for _, task, _ in self._ahead:
            if task:
                task.cancel()
        await self._workers.stop()
