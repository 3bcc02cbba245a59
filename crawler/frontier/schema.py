"""The SQLite frontier's file: its tables, its version and how it is opened.

Rows lie in the order in which they were found, not that of their keys, so that work on one site
writes few of the file's pages however large it is.

Commits are not synced: a power cut may forget the last few, in order, and those URLs are then
fetched again.
"""

import sqlite3
from pathlib import Path

from pagestore.errors import DamagedError, VersionError

WAITING, LEASED, DONE = range(3)
_FORMAT = 2

_SCHEMA = f"""
BEGIN;
CREATE TABLE note (name TEXT PRIMARY KEY, text TEXT);
CREATE TABLE site (id INTEGER PRIMARY KEY, origin TEXT UNIQUE, delay DEFAULT 0, due DEFAULT 0);
CREATE TABLE url (
    key INTEGER UNIQUE, site, round, state, worker, url, role, priority, depth, hops,
    referrer, anchor_text, request, attempts DEFAULT 0, version DEFAULT 0,
    drift, sitemap, lastmod, period, history, due DEFAULT 0,
    checked DEFAULT 0, content_since -- these two repeat the history, for queries
);
CREATE TABLE held (key INTEGER PRIMARY KEY, origin, was, becomes, outcome);
CREATE INDEX waiting ON url (site, priority DESC) WHERE state = {WAITING};
CREATE INDEX leased ON url (worker) WHERE state = {LEASED};
CREATE TABLE queue AS SELECT 0 AS size;
CREATE TRIGGER added AFTER INSERT ON url BEGIN UPDATE queue SET size = size + 1; END;
CREATE TRIGGER moved AFTER UPDATE OF state ON url
    WHEN (old.state = {DONE}) != (new.state = {DONE})
    BEGIN UPDATE queue SET size = size + (old.state = {DONE}) - (new.state = {DONE}); END;
PRAGMA user_version = {_FORMAT};
COMMIT;
"""


def connect(path: Path) -> sqlite3.Connection:
    path.touch(mode=0o600)
    db = sqlite3.connect(path, timeout=60, isolation_level=None)
    try:
        is_new = not _version(db, path)
        db.executescript(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;"
            "PRAGMA cache_size = -32768; PRAGMA wal_autocheckpoint = 10000;"
        )
        if is_new:
            db.executescript(_SCHEMA)
    except BaseException:
        db.close()
        raise
    return db


def _version(db: sqlite3.Connection, path: Path) -> int:
    try:
        version = db.execute("PRAGMA user_version").fetchone()[0]
    except sqlite3.OperationalError:
        raise
    except sqlite3.DatabaseError as error:
        raise DamagedError(
            f"{path} is damaged ({error}). Delete it and crawl again: it holds no pages."
        ) from None
    if version > _FORMAT:
        raise VersionError(f"{path} was written by a newer Firkin. Upgrade Firkin.")
    if 0 < version < _FORMAT:
        raise VersionError(f"{path} is too old. Delete it and crawl again: it holds no pages.")
    return int(version)
