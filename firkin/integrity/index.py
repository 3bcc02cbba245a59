"""Verifies the files of the live index."""

from collections.abc import Iterator
from pathlib import Path

from firkin.integrity.findings import REINDEX, Finding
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
