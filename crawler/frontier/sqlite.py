"""The frontier in one SQLite file. Memory use does not grow with the number of URLs."""

import sqlite3
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from math import inf
from pathlib import Path
from typing import Any

import msgspec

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
from crawler.frontier.schema import DONE, LEASED, WAITING, connect
from pagestore.urls import origin as origin_of

# Keys are unsigned and SQLite's integers are not.
_SHIFT = 1 << 63

# A shorter way to a row that still waits replaces the first.
_ADD = f"""
INSERT INTO url (key, site, round, state, url, role, priority, depth, hops, referrer, anchor_text,
    request, drift, sitemap, lastmod, period)
VALUES (?, ?, ?, {WAITING}, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
ON CONFLICT DO UPDATE SET round = excluded.round, state = {WAITING}, attempts = 0,
    priority = excluded.priority, depth = excluded.depth, hops = excluded.hops,
    referrer = excluded.referrer, anchor_text = excluded.anchor_text, request = excluded.request,
    drift = excluded.drift
WHERE round < excluded.round AND (due <= ? OR excluded.depth = 0)
    OR state = {WAITING} AND depth > excluded.depth
"""

# A date is news if it is later than the last one listed or, with none, than the last fetch.
_LISTED = """
UPDATE url SET sitemap = :sitemap, lastmod = max(lastmod, :lastmod),
    period = iif(:period, :period, period),
    due = CASE
        WHEN checked < :began AND :lastmod > iif(lastmod, lastmod, checked) THEN 0
        WHEN :period THEN min(due, checked + :period)
        ELSE due END
WHERE key = :key
"""

_ROWS = """
SELECT key, url, role, priority, depth, hops, referrer, anchor_text, request, attempts, version,
    drift, sitemap, lastmod, period, history FROM url
"""
_BEST = f"{_ROWS} WHERE site = ? AND state = {WAITING} ORDER BY priority DESC LIMIT ?"

_CENSUS = f"""
SELECT origin, count(content_since), total(content_since < ?1 AND checked >= ?1),
    total(checked >= ?1)
FROM url JOIN site ON site = site.id WHERE role = {Role.PAGE} GROUP BY site
"""

_decode_history = msgspec.msgpack.Decoder(History).decode


def _row(columns: Sequence[Any]) -> Row:
    row = Row(columns[0] + _SHIFT, *columns[1:-1])
    if columns[-1]:
        row.history = _decode_history(columns[-1])
    return row


class SqliteFrontier:
    def __init__(self, path: Path) -> None:
        self._db = connect(path)
        self._round = int(self._note("round") or 0)
        self._began = float(self._note("began") or 0)
        self._horizon = inf  # rows that are due later stay out of the round
        self._site_ids: dict[str, int] = {}

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        self._db.execute("BEGIN IMMEDIATE")
        try:
            with self._db:
                yield self._db
        except BaseException:
            self._site_ids.clear()
            raise

    def _site(self, origin: str) -> int:
        if origin not in self._site_ids:
            self._db.execute("INSERT OR IGNORE INTO site (origin) VALUES (?)", (origin,))
            found = self._db.execute("SELECT id FROM site WHERE origin = ?", (origin,))
            self._site_ids[origin] = found.fetchone()[0]
        return self._site_ids[origin]

    def begin(self, plan: str, fast: bool = False) -> bool:
        self._horizon = time.time() if fast else inf
        with self._transaction() as db:
            self._round = int(self._note("round") or 0)
            self._began = float(self._note("began") or 0)
            if self.unfinished_plan() == plan:
                return True
            self._round, self._began = self._round + 1, time.time()
            self.save_note("round", str(self._round))
            self.save_note("began", repr(self._began))
            self.save_note("plan", plan)
            self._save_stale({site for (site,) in db.execute("SELECT id FROM site")})
            retire = f"UPDATE url SET state = {DONE}, request = ''"
            unknown = f"{retire}, version = {UNKNOWN_VERSION}"
            db.execute(f"{unknown} WHERE state = {LEASED}")
            db.execute(f"{unknown} WHERE key IN (SELECT key FROM held)")
            db.execute(f"{retire} WHERE state = {WAITING}")
            db.execute(f"DELETE FROM url WHERE role IN ({Role.REQUEST}, {Role.SITEMAP})")
            db.execute("DELETE FROM held")
            return False

    def finish(self) -> None:
        self._db.execute("DELETE FROM note WHERE name = 'plan'")

    def unfinished_plan(self) -> str | None:
        return self._note("plan")

    def add(self, rows: Sequence[Row]) -> None:
        listed = [
            {
                "key": row.key - _SHIFT,
                "sitemap": row.sitemap,
                "lastmod": row.lastmod,
                "period": row.period,
                "began": self._began,
            }
            for row in rows
            if row.sitemap
        ]
        with self._transaction() as db:
            db.executemany(_LISTED, listed)
            values = [
                (
                    row.key - _SHIFT,
                    self._site(origin_of(row.url)),
                    self._round,
                    row.url,
                    int(row.role),
                    row.priority,
                    row.depth,
                    row.hops,
                    row.referrer,
                    row.anchor_text,
                    row.request,
                    row.drift,
                    row.sitemap,
                    row.lastmod,
                    row.period,
                    self._horizon,
                )
                for row in rows
            ]
            db.executemany(_ADD, values)
            if listed and len({row.key for row in rows}) < len(rows):
                db.executemany(_LISTED, listed)  # for rows that an earlier one of the batch made

    def revisit(self, origins: Sequence[str], priority: Callable[[str, int], float]) -> None:
        self._db.create_function("priority_of", 2, priority)
        with self._transaction() as db:
            stale = set(map(int, (self._note("stale") or "").split()))
            if not (chosen := stale and stale.intersection(map(self._site, origins))):
                return
            self._save_stale(stale - chosen)
            sites = ",".join(map(str, chosen))
            # Stored pages go first, so that a limit on pages keeps to the same ones.
            db.execute(
                f"UPDATE url SET round = ?1, state = {WAITING}, attempts = 0, "
                "priority = priority_of(url, depth) + (content_since NOTNULL) / 2.0 "
                f"WHERE round < ?1 AND due <= ?2 AND site IN ({sites})",
                (self._round, self._horizon),
            )

    def _save_stale(self, sites: set[int]) -> None:
        """The sites that this round has yet to revisit, which takes a pass over all rows."""
        self.save_note("stale", " ".join(map(str, sites)))

    def promote(self, gains: Mapping[int, float]) -> None:
        with self._transaction() as db:
            db.executemany(
                f"UPDATE url SET priority = priority + ? WHERE key = ? AND state = {WAITING}",
                [(gain, key - _SHIFT) for key, gain in gains.items()],
            )

    def lease(self, origin: str, limit: int, worker: str) -> list[Row]:
        with self._transaction() as db:
            found = db.execute(_BEST, (self._site(origin), limit)).fetchall()
            db.executemany(
                f"UPDATE url SET state = {LEASED}, worker = ? WHERE key = ?",
                [(worker, columns[0]) for columns in found],
            )
        return list(map(_row, found))

    def settle(self, outcomes: Sequence[Settled]) -> None:
        done = [(o.version, o.key - _SHIFT) for o in outcomes if not o.again]
        observed = [
            (
                msgspec.msgpack.encode(history),
                due,
                history.checked,
                history.first_seen if history.text else None,
                key - _SHIFT,
            )
            for key, _, _, history, due in outcomes
            if history
        ]
        with self._transaction() as db:
            db.executemany(
                f"UPDATE url SET state = {DONE}, request = '', version = ? WHERE key = ?", done
            )
            db.executemany(
                "UPDATE url SET history = ?, due = ?, checked = ?, content_since = ? WHERE key = ?",
                observed,
            )
            db.executemany("DELETE FROM held WHERE key = ?", [(key,) for _, key in done])
            db.executemany(
                f"UPDATE url SET state = {WAITING}, attempts = attempts + 1, "
                f"priority = priority - {RETRY_PENALTY} WHERE key = ?",
                [(outcome.key - _SHIFT,) for outcome in outcomes if outcome.again],
            )

    def hold(self, holds: Sequence[Hold]) -> None:
        with self._transaction() as db:
            for (key, origin, was, becomes), outcome in holds:
                values = key - _SHIFT, origin, was - _SHIFT, becomes - _SHIFT, outcome
                db.execute("INSERT OR REPLACE INTO held VALUES (?, ?, ?, ?, ?)", values)
                db.execute(f"UPDATE url SET state = {DONE}, due = 0 WHERE key = ?", values[:1])

    def held(self) -> list[Held]:
        found = self._db.execute("SELECT key, origin, was, becomes FROM held")
        return [Held(key + _SHIFT, site, a + _SHIFT, b + _SHIFT) for key, site, a, b in found]

    def held_outcome(self, key: int) -> bytes:
        found = self._db.execute("SELECT outcome FROM held WHERE key = ?", (key - _SHIFT,))
        return bytes(found.fetchone()[0])

    def census(self) -> dict[str, Census]:
        found = self._db.execute(_CENSUS, (self._began,))
        return {origin: Census(*map(int, counts)) for origin, *counts in found}

    def release(self, worker: str, stored: bool = True) -> None:
        self._db.execute(
            f"UPDATE url SET state = {WAITING}, version = iif(?, {UNKNOWN_VERSION}, version) "
            f"WHERE state = {LEASED} AND worker = ?",
            (stored, worker),
        )

    def find(self, key: int) -> Row | None:
        found = self._db.execute(f"{_ROWS} WHERE key = ?", (key - _SHIFT,)).fetchone()
        return _row(found) if found else None

    def rows(self) -> Iterator[Row]:
        return map(_row, self._db.execute(_ROWS))

    def forget_versions(self) -> None:
        self._db.execute(f"UPDATE url SET version = {UNKNOWN_VERSION} WHERE version > 0")

    def origins(self, waiting: bool) -> list[str]:
        # Without the plus, the columns' types differ and the whole index is read for each site.
        has_work = f"EXISTS (SELECT 1 FROM url WHERE site = +site.id AND state = {WAITING})"
        query = f"SELECT origin FROM site WHERE {has_work if waiting else 1} ORDER BY due, id"
        return [origin for (origin,) in self._db.execute(query)]

    def __len__(self) -> int:
        return int(self._db.execute("SELECT size FROM queue").fetchone()[0])

    def pace(self, origin: str) -> Pace:
        found = self._db.execute("SELECT delay, due FROM site WHERE origin = ?", (origin,))
        return Pace(*found.fetchone() or ())

    def save_paces(self, paces: Mapping[str, Pace]) -> None:
        with self._transaction() as db:
            values = [(*pace, self._site(origin)) for origin, pace in paces.items()]
            db.executemany("UPDATE site SET delay = ?, due = ? WHERE id = ?", values)

    def notes(self, prefix: str) -> list[str]:
        query = "SELECT text FROM note WHERE instr(name, ?) = 1 ORDER BY name"
        return [text for (text,) in self._db.execute(query, (prefix,))]

    def lasting_notes(self) -> list[tuple[str, str]]:
        """With their names, and without those that describe the round."""
        query = "SELECT name, text FROM note WHERE name NOT IN ('round', 'began', 'plan', 'stale')"
        return self._db.execute(query).fetchall()

    def _note(self, name: str) -> str | None:
        found = self._db.execute("SELECT text FROM note WHERE name = ?", (name,)).fetchone()
        return str(found[0]) if found else None

    def save_note(self, name: str, text: str) -> None:
        self._db.execute("INSERT OR REPLACE INTO note VALUES (?, ?)", (name, text))

    def close(self) -> None:
        self._db.close()
