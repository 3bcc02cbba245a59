"""Damage to each kind of file: it is named, never searched, and mended with nothing lost."""

import json
import os
import random
import shutil
import time
from pathlib import Path

import pytest

import firkin
from indexer import arrayfile
from pagestore.compaction import compact
from pagestore.errors import DamagedError
from pagestore.folder import DataFolder
from pagestore.page import Kind, Page
from pagestore.pagefile import read_pages
from pagestore.segment import SegmentWriter, warc_path
from pagestore.warc import Capture
from tests import corpora
from tests.crawler.crawling import Crawls
from tests.faults.folders import contents, findings, run_import, run_index, run_mend
from tests.mockweb import MockWeb, page, redirect

FAULTS = int(os.environ.get("FIRKIN_FAULTS", "0"))


@pytest.fixture(scope="module")
def web():
    routes = {f"/{n}": page(f"Page {n}", f"sheep {n} " * 30, f"/{n + 1}", "/old") for n in range(6)}
    with MockWeb(routes | {"/old": redirect("/1", 301)}) as web:
        yield web


@pytest.fixture(scope="module")
def sound(web, tmp_path_factory):
    data = tmp_path_factory.mktemp("sound") / "data"
    Crawls(data)(web.url("/0"))
    run_index(data)
    return data


@pytest.fixture
def data(sound, tmp_path):
    return shutil.copytree(sound, tmp_path / "data", symlinks=True)


def segment(data):
    return DataFolder.open(data).page_files()[0]


def flip(path, at, bit=1):
    content = bytearray(path.read_bytes())
    content[at] ^= bit
    path.unlink()  # It may be a hard link, or mapped.
    path.write_bytes(content)


def cut(path, size):
    path.write_bytes(path.read_bytes()[:size])


def damages(path, usual):
    """Each does one thing to a file."""
    size, chance = path.stat().st_size, random.Random(0)
    places = [0, size - 1, *chance.sample(range(size), min(size, FAULTS or usual))]
    yield Path.unlink
    for at in places:
        yield lambda path, at=at: flip(path, at, 1 << at % 8)
        yield lambda path, at=at: cut(path, at)


@pytest.mark.parametrize(
    "pick", [segment, lambda data: warc_path(segment(data))], ids=["pages", "warc"]
)
def test_damage_to_one_file_of_a_segment_costs_no_page(sound, tmp_path, pick):
    goal, data = contents(sound), tmp_path / "data"
    for damage in damages(pick(sound), 3):
        shutil.rmtree(data, ignore_errors=True)
        path = pick(shutil.copytree(sound, data, symlinks=True))
        damage(path)
        if not (found := findings(data)):
            # A gzip member has a few bits that mean nothing.
            assert run_import(data.with_name("again"), path) == []
            assert contents(data.with_name("again")) == goal
            continue
        assert [finding.file for finding in found] == [str(path)]
        files = {file.name: file.read_bytes() for file in path.parent.iterdir()}
        run_mend(data)
        assert (contents(data), findings(data)) == (goal, [])
        assert {file.name: file.read_bytes() for file in data.glob("damaged/*/*")} == files


@pytest.mark.parametrize(
    "damage",
    [
        Path.unlink,
        lambda path: cut(path, 0),
        lambda path: cut(path, -8),
        lambda path: cut(path, 900),
    ],
)
def test_a_damaged_segment_is_neither_indexed_nor_compacted_nor_sealed(data, web, damage):
    goal = contents(data)
    damage(segment(data))
    Crawls(data)(web.url("/0"))
    for job in run_index, lambda data: compact(DataFolder.open(data)), contents:
        with pytest.raises(DamagedError, match="firkin check --mend"):
            job(data)
    assert firkin.open(data).search("sheep").total == 6
    run_mend(data)
    assert contents(data) == goal


@pytest.mark.parametrize("within", [0, 2, 100, -1])
def test_a_damaged_record_costs_one_page_until_the_next_crawl(data, web, within):
    goal, path = contents(data), segment(data)
    lost = [page for page in read_pages(path) if page.kind is Kind.CONTENT][2]
    flip(warc_path(path), lost.warc_offset + within % lost.warc_length, 0x80)
    [remark] = run_import(data.with_name("again"), warc_path(path))
    assert f"byte {lost.warc_offset}" in remark
    path.unlink()
    assert lost.url in findings(data)[-1].damage
    run_mend(data)
    assert contents(data) == contents(data.with_name("again"))
    assert goal.keys() - contents(data).keys() == {lost.url}
    Crawls(data)(web.url("/0"))
    assert (contents(data), findings(data)) == (goal, [])


def test_a_segment_that_is_wholly_lost_is_noticed(data, web):
    goal = contents(data)
    for path in (data / "repository").iterdir():
        path.unlink()
    assert ["has lost 7 crawled pages" in finding.damage for finding in findings(data)] == [True]
    run_mend(data)
    Crawls(data)(web.url("/0"))
    assert contents(data) == goal


def test_mending_does_not_bring_back_a_replaced_version(tmp_path):
    folder = DataFolder.create(tmp_path)
    for title in "old", "new":
        record = corpora.page("a", title=title)
        record.time = 1
        writer = SegmentWriter(folder)
        writer.append([(record, Capture())])
        writer.close()
    cut(segment(tmp_path), -1)
    run_mend(tmp_path)
    assert [page.title for page in contents(tmp_path).values()] == ["new"]


def test_a_segment_that_is_being_written_is_sound(data):
    writer = SegmentWriter(DataFolder.open(data))
    writer.append([(corpora.page("a"), Capture())])
    path = DataFolder.open(data).page_files()[-1]
    for growing in path, warc_path(path):
        growing.write_bytes(growing.read_bytes() + b"\x1f\x8b\x08 and more to come")
    assert findings(data) == []
    writer.close()


@pytest.mark.parametrize("damage", [lambda path: flip(path, 0), lambda path: cut(path, 9000)])
def test_a_damaged_frontier_is_set_aside(data, web, damage):
    goal = contents(data)
    damage(data / "frontier.sqlite")
    with pytest.raises(DamagedError):
        Crawls(data)(web.url("/0"))
    assert [finding.file for finding in findings(data)] == [str(data / "frontier.sqlite")]
    run_mend(data)
    Crawls(data)(web.url("/0"))
    assert (contents(data), findings(data)) == (goal, [])
    assert list(data.glob("damaged/*/frontier.sqlite"))


def test_a_compaction_during_a_check_is_no_loss(data, web, monkeypatch):
    writer = SegmentWriter(DataFolder.open(data))
    writer.append([(Page(web.url("/0"), time.time()), Capture())])
    writer.close()
    before, listing = DataFolder.open(data).page_files(), DataFolder.page_files

    def list_too_early(folder):
        monkeypatch.setattr(DataFolder, "page_files", listing)
        compact(folder)
        return before

    monkeypatch.setattr(DataFolder, "page_files", list_too_early)
    assert findings(data) == []
    assert not before[0].exists()


def test_a_lost_stamp_is_named(data):
    (data / "FORMAT").unlink()
    with pytest.raises(DamagedError, match="FORMAT is missing"):
        findings(data)


def outcomes(data):
    """Of each use of the index. None stands for a refusal."""

    def attempt(use):
        try:
            return use(firkin.open(data))
        except DamagedError as error:
            assert "firkin index" in str(error)
            return None

    queries = "w1", "w2 w30", '"w3 w4"', "w1*", "intitle:w5", "w77x", f"link:{corpora.SITE}1"
    uses = [
        lambda s, q=q: (r := s.search(q, facets=True, suggest=True)) and (r.total, r.hits, r.facets)
        for q in queries
    ]
    uses += lambda s: s.complete("w2"), lambda s: s.cached(f"{corpora.SITE}3", "w1")
    return list(map(attempt, uses))


def test_a_damaged_index_gives_the_right_result_or_an_error(tmp_path, monkeypatch):
    # So that a file has many parts, and a read that skipped its checksum would show.
    monkeypatch.setattr(arrayfile, "_CHUNK", 64)
    chance = random.Random(0)

    def words(count):
        return " ".join(f"w{int(chance.paretovariate(0.5)) % 90}" for _ in range(count))

    pages = [
        corpora.page(str(n), f"{words(40)} w3 w4", words(2), [(str(n // 2), words(2))])
        for n in range(30)
    ]
    corpora.index(tmp_path, pages)
    right = outcomes(tmp_path)
    assert None not in right
    for path in sorted((tmp_path / "index" / "current").resolve().iterdir()):
        content = path.read_bytes()
        for damage in damages(path, 2):
            damage(path)
            for outcome, expected in zip(outcomes(tmp_path), right, strict=True):
                assert outcome in (None, expected)
            assert str(path) in [finding.file for finding in findings(tmp_path)]
            path.unlink(missing_ok=True)
            path.write_bytes(content)


@pytest.mark.parametrize("name", ["full.barrels", "index.documents", "index.lexicon", "0.text"])
def test_a_file_cut_short_under_a_searcher_is_named(tmp_path, name):
    pages = [corpora.page(str(n), f"sheep w{n} " * 900, f"t{n}") for n in range(300)]
    searcher = corpora.index(tmp_path, pages)
    before = searcher.search("sheep w299")
    path = tmp_path / "index" / "current" / name
    content = path.read_bytes()
    os.truncate(path, 100)
    time.sleep(0.01)
    with pytest.raises(DamagedError, match=f"{name} is cut short"):
        searcher.search("sheep w299")
    path.write_bytes(content)
    assert searcher.search("sheep w299") == before


def test_the_command_from_damage_to_results(data, firkin_program, scrapy_program):
    cut(segment(data), 900)
    for lost in data / "index", data / "log":
        shutil.rmtree(lost)
    (data / "frontier.sqlite").unlink()
    report = json.loads(scrapy_program("check", "--json", status=1).stdout)
    assert [(Path(f["file"]), f["remedy"].split("`")[1]) for f in report["findings"]] == [
        (segment(data), "firkin check --mend"),
        (data / "index" / "current", "firkin index"),
    ]
    assert "Run `firkin index`" in firkin_program("check", "--mend", status=1).stdout
    run_index(data)
    assert "No damage" in firkin_program("check").stderr
    assert firkin.open(data).search("sheep").total == 6
