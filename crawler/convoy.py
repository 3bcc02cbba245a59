"""Pages that arrive in quick succession go on together.

Fetching, reading and the pipelines each run more code than a processor's caches hold. They are
much faster when each takes many pages in a row than when they take turns at every page.
"""

import asyncio

_MAX_PAGES, _MAX_BYTES = 128, 4 << 20
_LULL_SECONDS = 0.002
# A convoy is at most this share of the crawl so far, so that a limit on pages is not much overrun.
_SHARE = 1 / 16


class Convoy:
    def __init__(self) -> None:
        self._pages = self._bytes = self._sent = 0
        self._leaving = asyncio.Event()
        self._timer: asyncio.TimerHandle | None = None

    async def join(self, size: int) -> None:
        """Wait until the convoy is full, or no more pages are coming just now."""
        leaving = self._leaving
        self._pages += 1
        self._bytes += size
        if self._timer is None:
            self._leave_after_lull(0)
        if self._pages >= min(_MAX_PAGES, _SHARE * self._sent) or self._bytes >= _MAX_BYTES:
            self._leave()
            await asyncio.sleep(0)  # behind those that came earlier
        await leaving.wait()

    def _leave_after_lull(self, pages_before: int) -> None:
        if self._pages == pages_before:
            self._leave()
        else:
            later = asyncio.get_running_loop().call_later
            self._timer = later(_LULL_SECONDS, self._leave_after_lull, self._pages)

    def _leave(self) -> None:
        assert self._timer
        self._timer.cancel()
        self._leaving.set()
        self._sent += self._pages
        self._pages, self._bytes, self._leaving, self._timer = 0, 0, asyncio.Event(), None
