"""The frontier in Redis. frontier.lua has the keys and the layout of a row."""

import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from math import inf
from os.path import commonprefix
from typing import Any, TypeVar

from msgspec import msgpack
from msgspec.structs import replace

from crawler.cluster.connection import Connection
from crawler.freshness import next_due
from crawler.frontier.contract import (
    RETRY_PENALTY,
    UNKNOWN_VERSION,
    Census,
    Held,
    History,
    Hold,
    Pace,
    Role,
    Row,
    Settled,
)
from pagestore.errors import FirkinError
from pagestore.urls import origin as origin_of

_T = TypeVar("_T")
# Redis serves nobody else during a call, so none may be long.
_BATCH = 1000

_decode_history = msgpack.Decoder(History).decode
_decode_held = msgpack.Decoder(Held).decode


def _batches(entries: Iterable[_T]) -> Iterator[list[_T]]:
    rest = iter(entries)
    while batch := list(islice(rest, _BATCH)):
        yield batch


def _version(version: int) -> bytes:
    return version.to_bytes(8) if version > 0 else b"?" if version else b""


def _observed(history: History, due: float) -> tuple[float, float, float, int, bytes]:
    rest = msgpack.encode(replace(history, first_seen=0, checked=0))
    return int(due), history.first_seen, history.checked, int(bool(history.text)), rest


def _entry(row: Row) -> tuple[bytes, float, list[Any]]:
    site, history = origin_of(row.url), row.history
    shared = len(commonprefix((row.url, row.referrer)))  # noqa: RUF071 (not paths)
    way = msgpack.encode((row.hops, row.drift, shared, row.referrer[shared:], row.anchor_text))
    due, first_seen, checked, content, rest = (
        _observed(history, next_due(row, history)) if history.checked else (0, 0, 0, 0, b"")
    )
    fields = [site, 0, 0, int(row.role), row.depth, 0, due, row.lastmod, row.period]
    fields += first_seen, checked, content, _version(row.version), row.url[len(site) :], way
    return row.key.to_bytes(8), row.priority, [*fields, row.sitemap, row.request, rest]


def _row(key: bytes, site: str, fields: list[Any], priority: float = 0) -> Row:
    role, depth, attempts, _, lastmod, period, first_seen, checked, _ = fields[3:12]
    version, path, way, sitemap, request, history = fields[12:]
    hops, drift, shared, referrer, anchor_text = msgpack.decode(way)
    url = site + path.decode()
    row = Row(int.from_bytes(key), url, role, priority, depth, hops, url[:shared] + referrer)
    row.anchor_text, row.request, row.attempts = anchor_text, request.decode(), attempts
    row.version = UNKNOWN_VERSION if version == b"?" else int.from_bytes(version)
    row.drift, row.sitemap, row.lastmod, row.period = drift, sitemap.decode(), lastmod, period
    if history:
        row.history = replace(_decode_history(history), first_seen=first_seen, checked=checked)
    return row


class RedisFrontier:
    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self.round = 0
        self._call, self._read = connection.call, connection.read
        self._began = float(self._read("read", "meta", "HGET", "began") or 0)
        self._horizon = inf

    def begin(self, plan: str, fast: bool = False) -> bool:
        if not (begun := self._call("begin", plan, time.time())):
            raise FirkinError(
                "Other workers are on a crawl with another spider, other seeds, scope or --fast. "
                "Give the same command as theirs, or push new seeds to the start-URL list. "
                "Killed workers count for WORKER_TIMEOUT seconds."
            )
        resumed, self._began, self.round = begun
        self._horizon = time.time() if fast else inf
        return bool(resumed)

    def finish(self) -> None:
        self._call("finish")

    def unfinished_plan(self) -> str | None:
        return plan.decode() if (plan := self._read("plan")) else None

    def add(self, rows: Sequence[Row]) -> None:
        for batch in _batches(map(_entry, rows)):
            self._call("add", batch, self._horizon)

    def adopt(self, rows: Iterable[Row]) -> None:
        """Take over another frontier's pages and feeds, with their versions and histories."""
        for batch in _batches(_entry(row) for row in rows if row.role in (Role.PAGE, Role.FEED)):
            self._call("adopt", batch)

    def revisit(self, origins: Sequence[str], priority: Callable[[str, int], float]) -> None:
        stale = {
            site.decode() for batch in _batches(origins) for site in self._read("stale", batch)
        }
        rows = (row for row in self._scan("rows") if origin_of(row.url) in stale) if stale else ()
        for batch in _batches((row.key.to_bytes(8), priority(row.url, row.depth)) for row in rows):
            self._call("revisit", batch, self._horizon)
        for sites in _batches(stale):
            self._call("revisited", sites)

    def promote(self, gains: Mapping[int, float]) -> None:
        for batch in _batches((key.to_bytes(8), gain) for key, gain in gains.items()):
            self._call("promote", batch)

    def lease(self, origin: str, limit: int, worker: str) -> list[Row]:
        leased = self._call("lease", origin, limit, worker)
        return [_row(key, origin, fields, priority) for key, priority, fields in leased]

    def settle(self, outcomes: Sequence[Settled]) -> None:
        if outcomes:
            entries = [
                (key.to_bytes(8), _version(version), again, history and _observed(history, due))
                for key, version, again, history, due in outcomes
            ]
            self._call("settle", entries, RETRY_PENALTY)

    def hold(self, holds: Sequence[Hold]) -> None:
        self._call(
            "hold", [(h.key.to_bytes(8), msgpack.encode(h), outcome) for h, outcome in holds]
        )

    def held(self) -> list[Held]:
        return list(map(_decode_held, self._read("read", "held", "HVALS")))

    def held_outcome(self, key: int) -> bytes:
        return bytes(self._read("read", "outcomes", "HGET", key.to_bytes(8)))

    def census(self) -> dict[str, Census]:
        counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
        for row in self._scan("rows"):
            if row.role == Role.PAGE:
                history, count = row.history, counts[origin_of(row.url)]
                stored, checked = bool(history.text), history.checked >= self._began
                count["stored"] += stored
                count["confirmed"] += stored and checked and history.first_seen < self._began
                count["checked"] += checked
        return {site: Census(**count) for site, count in counts.items()}

    def release(self, worker: str, stored: bool = True) -> None:
        self._call("release", worker, stored)

    def find(self, key: int) -> Row | None:
        found = self._read("find", key.to_bytes(8))
        return _row(key.to_bytes(8), found[0].decode(), found[1]) if found else None

    def rows(self) -> Iterator[Row]:
        yield from self._scan("rows")
        yield from self._scan("passing")

    def _scan(self, table: str) -> Iterator[Row]:
        cursor = None
        while cursor != b"0":
            cursor, found = self._call("rows", table, cursor or 0)
            yield from (_row(key, site.decode(), fields) for key, site, fields in found)

    def forget_versions(self) -> None:
        cursor = None
        while cursor != b"0":
            cursor = self._call("forget_versions", cursor or 0)

    def origins(self, waiting: bool) -> list[str]:
        command = ("waiting", "ZRANGE", 0, -1) if waiting else ("sites", "HKEYS")
        return [site.decode() for site in self._read("read", *command)]

    def __len__(self) -> int:
        return int(self._read("size"))

    def pace(self, origin: str) -> Pace:
        found = self._read("pace", origin)
        return Pace(found[0], time.time() + found[1]) if found else Pace()

    def save_paces(self, paces: Mapping[str, Pace]) -> None:
        now = time.time()
        self._call("save_paces", [(site, delay, due - now) for site, (delay, due) in paces.items()])

    def notes(self, prefix: str) -> list[str]:
        return [text.decode() for text in self._read("notes", prefix)]

    def save_note(self, name: str, text: str) -> None:
        self._call("save_note", name, text)

    def close(self) -> None:
        self.connection.close()
