import gzip
from struct import pack

import pytest
from warcio import ArchiveIterator

from pagestore.crawllog import Event, Fate, LogWriter, read_log
from pagestore.folder import DataFolder
from pagestore.page import Kind, Page
from pagestore.pagefile import SEAL, open_mark, read_pages
from pagestore.ranks import Ranks, write_ranks
from pagestore.segment import SegmentWriter, recover, warc_path
from pagestore.urls import url_key
from pagestore.warc import Capture


@pytest.fixture
def folder(tmp_path):
    return DataFolder.create(tmp_path / "data")


def records(count):
    return [(Page(f"http://a.test/{n}", n), Capture(b"body %d" % n, 200)) for n in range(count)]


def write(folder, batch, **options):
    writer = SegmentWriter(folder, **options)
    writer.append(batch)
    writer.close()
    return folder.page_files()


def test_warcio_finds_all_that_a_rebuild_needs(folder):
    headers = [(b"ETag", b"1"), (b"Set-Cookie", b"id=7"), (b"Content-Encoding", b"gzip")]
    [path] = write(
        folder,
        [
            (Page("http://a.test/", 1.5, depth=2, private=True), Capture(b"<p>", 200, headers)),
            (Page("http://a.test/old", 2, Kind.REDIRECT, "http://a.test/"), Capture(status=301)),
            (Page("http://a.test/x", 3, Kind.REMOVED), Capture(anchor_text="é")),
        ],
    )
    found = []
    with warc_path(path).open("rb") as file:
        for page in read_pages(path):
            file.seek(page.warc_offset)
            record = next(ArchiveIterator(file, check_digests="raise"))
            assert record.rec_headers["WARC-Target-URI"] == page.url
            found.append((record.rec_headers, record.http_headers, record.content_stream().read()))
    (fields, http, body), (moved, _, _), (removed, _, _) = found
    assert (body, http.headers) == (b"<p>", [("ETag", "1"), ("Content-Length", "3")])
    assert fields["WARC-Date"] == "1970-01-01T00:00:01.500000Z"
    assert (fields["Firkin-Depth"], fields["Firkin-Private"]) == ("2", "true")
    assert (moved["Firkin-Kind"], moved["Firkin-Target"]) == ("redirect", "http://a.test/")
    assert (removed["Firkin-Kind"], removed["Firkin-Anchor-Text"]) == ("removed", "é")


def test_segments_roll_in_order(folder):
    paths = write(folder, records(20), segment_bytes=300)
    assert len(paths) > 3
    assert [page.time for path in paths for page in read_pages(path)] == list(range(20))


def test_recovery_keeps_every_whole_record_wherever_the_cut(folder):
    [path] = write(folder, records(3))
    pages, warc = path.read_bytes(), warc_path(path).read_bytes()
    kept = []
    for cut in range(0, len(pages), 5):
        path.write_bytes(pages[:cut])
        open_mark(path).touch()
        warc_path(path).write_bytes(warc + warc[:40])
        recover(folder)
        assert path.read_bytes().endswith(SEAL)
        assert warc_path(path).read_bytes() == warc
        kept.append(len(read_pages(path)))
    assert kept == sorted(kept)
    assert set(kept) == {0, 1, 2, 3}
    assert b"body 2" in gzip.decompress(warc)


def test_recovery_removes_an_empty_segment_and_leaves_a_live_one(folder):
    (folder.repository / "0.pages").touch()
    (folder.repository / "0.open").touch()
    writer = SegmentWriter(folder)
    writer.append(records(1))
    recover(folder)
    writer.append(records(2))
    writer.close()
    assert [len(read_pages(path)) for path in folder.page_files()] == [3]


def test_the_log_survives_a_torn_line(folder):
    events = [Event(f"http://a.test/{n}", 1, Fate.GONE, 404) for n in (1, 11)]
    log = LogWriter(folder)
    log.append(events)
    log.close()
    with next(folder.log.iterdir()).open("ab") as file:
        file.write(b'{"url":"http://a.test/1","ti')
    assert list(read_log(folder)) == events
    assert list(read_log(folder, "http://a.test/1")) == events[:1]


def test_ranks_by_url(folder):
    assert Ranks(folder).of("a") == 0
    keys, ranks = zip(*sorted([(url_key("a"), 0.5), (url_key("b"), 1.5)]), strict=True)
    write_ranks(folder, pack("<2Q", *keys), pack("<2f", *ranks))
    assert list(map(Ranks(folder).of, "abc")) == [0.5, 1.5, 0]
