from contextlib import closing
from pathlib import Path

import pytest
from warcio import ArchiveIterator

from pagestore.compaction import compact
from pagestore.errors import DamagedError, FirkinError
from pagestore.folder import DataFolder
from pagestore.page import Kind, Page
from pagestore.pagefile import read_pages
from pagestore.segment import SegmentWriter, warc_path
from pagestore.warc import Capture

CRAWLS = [
    {"same": Kind.CONTENT, "edited": Kind.CONTENT, "gone": Kind.CONTENT},
    {"edited": Kind.CONTENT, "gone": Kind.CONTENT},
    {"edited": Kind.CONTENT, "gone": Kind.REMOVED},
]
KEPT = ["edited 2", "gone 1", "gone 2", "same 0"]


@pytest.fixture
def folder(tmp_path):
    folder = DataFolder.create(tmp_path / "data")
    for time, kinds in enumerate(CRAWLS):
        with closing(SegmentWriter(folder)) as writer:
            for name, kind in kinds.items():
                page = Page(f"http://a.test/{name}", time, kind, title=f"{name} {time}")
                writer.append([(page, Capture(page.title.encode(), 200))])
    return folder


def titles(folder):
    """Each page must still point at its own WARC record."""
    found = []
    for path in folder.page_files():
        for page in read_pages(path):
            with warc_path(path).open("rb") as warc:
                warc.seek(page.warc_offset)
                assert next(ArchiveIterator(warc)).content_stream().read().decode() == page.title
            found.append(page.title)
    return sorted(found)


def test_each_page_keeps_its_newest_record_and_its_last_content(folder, firkin_program):
    assert "Kept 4 records and dropped 3" in firkin_program("compact").stderr
    assert titles(folder) == KEPT
    files = folder.page_files()
    assert (compact(folder).dropped, folder.page_files()) == (0, files)
    compact(folder, purge=True)
    assert titles(folder) == ["edited 2", "gone 2", "same 0"]


@pytest.mark.parametrize("deletions", range(4))
def test_a_compaction_that_was_cut_off_is_finished_by_the_next(folder, monkeypatch, deletions):
    unlink, left = Path.unlink, list(range(deletions))
    with monkeypatch.context() as patch:
        patch.setattr(Path, "unlink", lambda path, **options: (left.pop(), unlink(path, **options)))
        with pytest.raises(IndexError):
            compact(folder)
    compact(folder)
    assert titles(folder) == KEPT
    assert len(list(folder.repository.iterdir())) == 2 * len(folder.page_files())


def test_a_damaged_segment_is_left_alone(folder):
    first = folder.page_files()[0]
    warc_path(first).write_bytes(warc_path(first).read_bytes()[:300])
    with pytest.raises(DamagedError, match="left as it is"):
        compact(folder)
    assert first.exists()


def test_it_does_not_run_beside_a_crawl(folder):
    with folder.lock("crawl"), pytest.raises(FirkinError, match="Another crawl"):
        compact(folder)
