"""The frontier in one SQLite file. Memory use does not grow with the number of URLs.

Commits are not synced: a power cut may forget the last few, in order, and those URLs are then
fetched again.
"""

import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from crawler.frontier.contract import UNKNOWN_VERSION, Pace, Role, Row, Settled
from pagestore.errors import DamagedError, VersionError
from pagestore.urls import origin as origin_of

_FORMAT = 1
_WAITING, _LEASED, _DONE = range(3)
# Keys are unsigned and SQLite's integers are not.
_SHIFT = 1 << 63
_RETRY_PENALTY = 1000

_SCHEMA = f"""
BEGIN;
CREATE TABLE note (name TEXT PRIMARY KEY, text TEXT);
CREATE TABLE site (id INTEGER PRIMARY KEY, origin TEXT UNIQUE, delay DEFAULT 0, due DEFAULT 0);
CREATE TABLE url (
    key INTEGER PRIMARY KEY, site, round, state, worker, url, role, priority, depth, hops,
    referrer, anchor_text, request, attempts DEFAULT 0, version DEFAULT 0
);
CREATE INDEX waiting ON url (site, priority DESC) WHERE state = {_WAITING};
CREATE INDEX leased ON url (worker) WHERE state = {_LEASED};
CREATE TABLE queue AS SELECT 0 AS size;
CREATE TRIGGER added AFTER INSERT ON url BEGIN UPDATE queue SET size = size + 1; END;
CREATE TRIGGER moved AFTER UPDATE OF state ON url
    WHEN (old.state = {_DONE}) != (new.state = {_DONE})
    BEGIN UPDATE queue SET size = size + (old.state = {_DONE}) - (new.state = {_DONE}); END;
PRAGMA user_version = {_FORMAT};
COMMIT;
"""

# A shorter way to a row that still waits replaces the first.
_ADD = f"""
INSERT INTO url (key, site, round, state, url, role, priority, depth, hops, referrer, anchor_text,
    request) VALUES (?, ?, ?, {_WAITING}, ?, ?, ?, ?, ?, ?, ?, ?)
ON CONFLICT DO UPDATE SET round = excluded.round, state = {_WAITING}, attempts = 0,
    priority = excluded.priority, depth = excluded.depth, hops = excluded.hops,
    referrer = excluded.referrer, anchor_text = excluded.anchor_text, request = excluded.request
WHERE round < excluded.round OR state = {_WAITING} AND depth > excluded.depth
"""

_BEST = f"""
SELECT key, url, role, priority, depth, hops, referrer, anchor_text, request, attempts, version
FROM url WHERE site = ? AND state = {_WAITING} ORDER BY priority DESC LIMIT ?
"""


class SqliteFrontier:
    def __init__(self, path: Path) -> None:
        path.touch(mode=0o600)
        self._db = sqlite3.connect(path, timeout=60, isolation_level=None)
        try:
            self._open(path)
        except BaseException:
            self._db.close()
            raise
        self._round = int(self._note("round") or 0)
        self._site_ids: dict[str, int] = {}

    def _open(self, path: Path) -> None:
        try:
            version = self._db.execute("PRAGMA user_version").fetchone()[0]
        except sqlite3.OperationalError:
            raise
        except sqlite3.DatabaseError as error:
            raise DamagedError(
                f"{path} is damaged ({error}). Delete it and crawl again: it holds no pages."
            ) from None
        if version > _FORMAT:
            raise VersionError(f"{path} was written by a newer Firkin. Upgrade Firkin.")
        self._db.executescript(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;"
            "PRAGMA cache_size = -65536; PRAGMA wal_autocheckpoint = 10000;"
        )
        if not version:
            self._db.executescript(_SCHEMA)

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

    def begin(self, plan: str) -> bool:
        with self._transaction() as db:
            self._round = int(self._note("round") or 0)
            if self.unfinished_plan() == plan:
                return True
            self._round += 1
            self.save_note("round", str(self._round))
            self.save_note("plan", plan)
            retire = f"UPDATE url SET state = {_DONE}, request = ''"
            db.execute(f"{retire}, version = {UNKNOWN_VERSION} WHERE state = {_LEASED}")
            db.execute(f"{retire} WHERE state = {_WAITING}")
            db.execute(f"DELETE FROM url WHERE role = {Role.REQUEST}")
            return False

    def finish(self) -> None:
        self._db.execute("DELETE FROM note WHERE name = 'plan'")

    def unfinished_plan(self) -> str | None:
        return self._note("plan")

    def add(self, rows: Sequence[Row]) -> None:
        with self._transaction() as db:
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
                )
                for row in rows
            ]
            db.executemany(_ADD, values)

    def revisit(self, origins: Sequence[str]) -> None:
        with self._transaction() as db:
            sites = ",".join(str(self._site(origin)) for origin in origins)
            db.execute(
                f"UPDATE url SET round = ?1, state = {_WAITING}, attempts = 0, priority = -depth "
                f"WHERE round < ?1 AND version AND role = {Role.PAGE} AND site IN ({sites})",
                (self._round,),
            )

    def promote(self, gains: Mapping[int, float]) -> None:
        with self._transaction() as db:
            db.executemany(
                f"UPDATE url SET priority = priority + ? WHERE key = ? AND state = {_WAITING}",
                [(gain, key - _SHIFT) for key, gain in gains.items()],
            )

    def lease(self, origin: str, limit: int, worker: str) -> list[Row]:
        with self._transaction() as db:
            found = db.execute(_BEST, (self._site(origin), limit)).fetchall()
            db.executemany(
                f"UPDATE url SET state = {_LEASED}, worker = ? WHERE key = ?",
                [(worker, columns[0]) for columns in found],
            )
        return [Row(columns[0] + _SHIFT, *columns[1:]) for columns in found]

    def settle(self, outcomes: Sequence[Settled]) -> None:
        with self._transaction() as db:
            db.executemany(
                f"UPDATE url SET state = {_DONE}, request = '', version = ? WHERE key = ?",
                [(version, key - _SHIFT) for key, version, again in outcomes if not again],
            )
            db.executemany(
                f"UPDATE url SET state = {_WAITING}, attempts = attempts + 1, "
                f"priority = priority - {_RETRY_PENALTY} WHERE key = ?",
                [(key - _SHIFT,) for key, _, again in outcomes if again],
            )

    def release(self, worker: str) -> None:
        self._db.execute(
            f"UPDATE url SET state = {_WAITING}, version = {UNKNOWN_VERSION} "
            f"WHERE state = {_LEASED} AND worker = ?",
            (worker,),
        )

    def forget_versions(self) -> None:
        self._db.execute(f"UPDATE url SET version = {UNKNOWN_VERSION} WHERE version > 0")

    def origins(self, waiting: bool) -> list[str]:
        has_work = f"EXISTS (SELECT 1 FROM url WHERE site = site.id AND state = {_WAITING})"
        found = self._db.execute(f"SELECT origin FROM site WHERE {has_work if waiting else 1}")
        return [origin for (origin,) in found]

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

    def _note(self, name: str) -> str | None:
        found = self._db.execute("SELECT text FROM note WHERE name = ?", (name,)).fetchone()
        return str(found[0]) if found else None

    def save_note(self, name: str, text: str) -> None:
        self._db.execute("INSERT OR REPLACE INTO note VALUES (?, ?)", (name, text))

    def close(self) -> None:
        self._db.close()
