"""Checks of the files that hold no pages: the index and the frontier."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from crawler.frontier import Frontier, Role
from firkin.integrity.findings import MEND, REINDEX, Finding
from indexer.arrayfile import ArrayFile
from indexer.generations import current_generation
from indexer.meaning.vectors import LIVE, meaning_folder
from indexer.publish import DOCUMENTS, FULL_BARRELS, LEXICON, LINKS, SHORT_BARRELS, text_file
from pagestore.errors import DamagedError, FirkinError, VersionError
from pagestore.folder import DataFolder


def check_index(folder: DataFolder) -> list[Finding]:
    """The build cache is left out: a build tests it, and replaces what is damaged."""
    while True:
        try:
            index = current_generation(folder)
        except FirkinError:
            missing = Finding(str(folder.indexes / "current"), "is missing", f"{REINDEX}.")
            return [missing] if folder.ranks.exists() else []  # which every build leaves
        findings = [
            Finding(str(path), damage, f"{REINDEX}.")
            for path in _index_files(folder, index)
            if (damage := _damage(path))
        ]
        if current_generation(folder) == index:
            return findings


def _index_files(folder: DataFolder, index: Path) -> Iterator[Path]:
    yield from (index / name for name in (DOCUMENTS, LEXICON, LINKS, FULL_BARRELS, SHORT_BARRELS))
    try:
        segments = ArrayFile(index / DOCUMENTS).notes["segments"]
    except (OSError, FirkinError):
        yield from sorted(index.glob("*.text"))
    else:
        yield from (index / text_file(number) for number in range(segments))
    yield from meaning_folder(folder.indexes).glob(LIVE)


def _damage(path: Path) -> str:
    try:
        ArrayFile(path).verify_all()
    except FileNotFoundError:
        return "is missing"
    except DamagedError:
        return "is cut short or damaged"
    except VersionError:
        return "is from another version of Firkin"
    return ""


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
