"""Each job with its Nth write, sync or rename failing, and with the power cut there and after.

FIRKIN_FAULTS is how many values of N to try for each job, evenly spread. 1000 tries them all.
"""

import json
import os
import shutil
from contextlib import closing

import pytest

import firkin
from pagestore.compaction import compact
from pagestore.errors import FirkinError
from pagestore.folder import DataFolder
from pagestore.segment import SegmentWriter, warc_path
from tests.crawler.crawling import Crawls
from tests.faults.disk import Disk
from tests.faults.folders import contents, findings, run_import, run_index, run_mend
from tests.mockweb import MockWeb, Reply, page, redirect

FAULTS = int(os.environ.get("FIRKIN_FAULTS", "0"))
pytestmark = pytest.mark.skipif(not os.path.isdir("/proc/self/fd"), reason="needs Linux")  # noqa: PTH112


@pytest.fixture(autouse=True)
def small_segments(monkeypatch):
    monkeypatch.setattr(SegmentWriter.__init__, "__defaults__", (900,))


@pytest.fixture
def web():
    with MockWeb() as web:
        web.routes["/old"] = redirect("/1", 301)
        edit(web, "first", range(6))
        yield web


def edit(web, edition, numbers):
    for n in numbers:
        web.routes[f"/{n}"] = page(
            f"Page {n}", f"{edition} sheep", f"/{2 * n + 1}", f"/{2 * n + 2}", "/old"
        )


def crawl(web):
    return lambda data: Crawls(data)(web.url("/0"))


@pytest.fixture
def data(tmp_path, web):
    """Crawled and indexed, and the site has changed since."""
    crawl(web)(tmp_path / "data")
    run_index(tmp_path / "data")
    edit(web, "second", [0, 2, 6, 7])
    web.routes["/4"] = Reply(status=410)
    return tmp_path / "data"


def answers(data):
    hits = firkin.open(data).search("first OR second", limit=100).hits
    return sorted((hit.url, hit.snippet) for hit in hits)


def aftermaths(data, job, usual):
    """Copies of `data` as a failure of the job leaves them, each with what failed."""

    def attempt(number):
        shutil.rmtree(work := data.with_name("work"), ignore_errors=True)
        root, left = shutil.copytree(data, work / "data", symlinks=True), []

        def cut(disk):
            for eager in False, True:
                left.append(disk.power_cut(work / f"cut{len(left)}", eager))

        with closing(Disk(root, number, cut)) as disk:
            with disk.installed():
                try:
                    job(root)
                except (FirkinError, OSError) as error:
                    assert "error" in str(error)
                    succeeded = False
                else:
                    succeeded = True
            cut(disk)
        # A job that claims success must have made its work durable.
        claims = [False] * (len(left) - 2) + [succeeded] * 3
        return disk.operations, zip([*left, root], claims, strict=True)

    operations, left = attempt(None)
    yield from ((folder, "nothing", done) for folder, done in left)
    step = max(1, len(operations) // (FAULTS or usual))
    numbers = range(step // 2, len(operations), step)
    print(f"Failing {len(numbers)} of {len(operations)} operations")
    for number in numbers:
        operations, left = attempt(number)
        yield from ((folder, operations[number : number + 1], done) for folder, done in left)


def finished(data, job):
    copy = shutil.copytree(data, data.with_name("finished"), symlinks=True)
    job(copy)
    return copy


def assert_survives(data, job, usual):
    goal = contents(finished(data, job))
    served = (data / "index").exists() and answers(data)
    for folder, failed, done in aftermaths(data, job, usual):
        if (folder / "FORMAT").exists():
            # Among these would be a page that is marked done and is not in the repository.
            assert findings(folder) == [], (failed, folder)
        assert not served or answers(folder) == served, (failed, folder)
        if not done:
            job(folder)
        assert contents(folder) == goal, (failed, folder)
        assert findings(folder) == [], (failed, folder)


def test_a_first_crawl(tmp_path, web):
    (tmp_path / "data").mkdir()
    assert_survives(tmp_path / "data", crawl(web), 2)


def test_a_recrawl(data, web):
    assert_survives(data, crawl(web), 3)


def test_an_import(data, tmp_path):
    records = (json.dumps({"id": n, "text": f"record {n} " * 40}) for n in range(12))
    (tmp_path / "records.jsonl").write_text("\n".join(records))
    assert_survives(data, lambda folder: run_import(folder, tmp_path / "records.jsonl"), 3)


def test_a_compaction(data, web):
    def job(folder):
        compact(DataFolder.open(folder))
        kinds = {path.name.partition(".")[2] for path in (folder / "repository").iterdir()}
        assert kinds == {"pages", "warc.gz"}

    crawl(web)(data)
    assert_survives(data, job, 10)


def test_a_build(data, web):
    crawl(web)(data)
    old, new = answers(data), answers(finished(data, run_index))
    assert old != new
    for folder, failed, done in aftermaths(data, run_index, 4):
        assert answers(folder) in ([new] if done else [old, new]), (failed, folder)
        assert findings(folder) == [], (failed, folder)
        run_index(folder)
        assert answers(folder) == new, (failed, folder)
        assert len(list((folder / "index").iterdir())) == 3
        assert not [*folder.rglob("*.partial"), *folder.glob(".*")], (failed, folder)


def test_a_mending(data):
    goal, [first, second, *_] = contents(data), DataFolder.open(data).page_files()
    first.write_bytes(first.read_bytes()[:-100])
    warc_path(second).write_bytes(warc_path(second).read_bytes()[:-100])
    originals = {path.name: path.read_bytes() for path in (first, warc_path(second))}
    for folder, failed, done in aftermaths(data, run_mend, 2):
        if not done:
            run_mend(folder)
        assert (contents(folder), findings(folder)) == (goal, []), (failed, folder)
        kept = {path.name: path.read_bytes() for path in folder.glob("damaged/*/*")}
        assert kept.items() >= originals.items(), (failed, folder)
