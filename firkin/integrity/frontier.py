"""Verifies the frontier, and reads what it takes to be stored."""

import sqlite3
from contextlib import closing

from crawler.frontier import Frontier, Role
from firkin.integrity.findings import MEND, Finding
from pagestore.errors import FirkinError
from pagestore.folder import DataFolder


def check_frontier(folder: DataFolder) -> list[Finding]:
    if not folder.frontier.exists():
        return []
    try:
        with closing(sqlite3.connect(folder.frontier, timeout=60)) as database:
            if database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]:
                return []
    except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
        if getattr(error, "sqlite_errorname", "").startswith(
            ("SQLITE_CANTOPEN", "SQLITE_READONLY")
        ):
            raise FirkinError(f"Cannot open {folder.frontier}: {error}.") from None
    remedy = f"{MEND}: it sets the file aside. Then crawl your seeds again."
    return [Finding(str(folder.frontier), "is damaged", remedy)]


def stored_urls(frontier: Frontier) -> dict[int, str]:
    """What the frontier takes to be in the repository, by url_key."""
    pages = (row for row in frontier.rows() if row.role == Role.PAGE)
    return {row.key: row.url for row in pages if row.version > 0}
