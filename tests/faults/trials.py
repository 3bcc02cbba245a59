"""Running a job once for each of its operations that is to fail, and judging what is left.

FIRKIN_FAULTS is how many operations to try for each job, evenly spread. 1000 tries them all.
"""

import os
import shutil
from contextlib import closing

import pytest

import firkin
from pagestore.errors import FirkinError
from tests.crawler.crawling import Crawls
from tests.faults.disk import Disk
from tests.faults.folders import contents, findings
from tests.mockweb import page

FAULTS = int(os.environ.get("FIRKIN_FAULTS", "0"))
needs_linux = pytest.mark.skipif(not os.path.isdir("/proc/self/fd"), reason="needs Linux")  # noqa: PTH112


def spread(count, usual):
    step = max(1, count // (FAULTS or usual))
    numbers = range(step // 2, count, step)
    print(f"Failing {len(numbers)} of {count} operations")
    return numbers


def edit(web, edition, numbers):
    for n in numbers:
        web.routes[f"/{n}"] = page(
            f"Page {n}", f"{edition} sheep", f"/{2 * n + 1}", f"/{2 * n + 2}", "/old"
        )


def crawl(web):
    return lambda data: Crawls(data)(web.url("/0"))


def answers(data):
    hits = firkin.open(data).search("first OR second", limit=100).hits
    return sorted((hit.url, hit.snippet) for hit in hits)


def aftermaths(data, job, usual, kind=Disk):
    """Copies of `data` as a failure of the job leaves them, each with what failed."""

    def attempt(number):
        shutil.rmtree(work := data.with_name("work"), ignore_errors=True)
        root, left = shutil.copytree(data, work / "data", symlinks=True), []

        def cut(disk):
            for eager in False, True:
                left.append(disk.power_cut(work / f"cut{len(left)}", eager))

        with closing(kind(root, number, cut)) as disk:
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
    for number in spread(len(operations), usual):
        operations, left = attempt(number)
        yield from ((folder, operations[number : number + 1], done) for folder, done in left)


def finished(data, job):
    copy = shutil.copytree(data, data.with_name("finished"), symlinks=True)
    job(copy)
    return copy


def assert_survives(data, job, usual, kind=Disk, findings=findings):
    goal = contents(finished(data, job))
    served = (data / "index").exists() and answers(data)
    for folder, failed, done in aftermaths(data, job, usual, kind):
        if (folder / "FORMAT").exists():
            # Among these would be a page that is marked done and is not in the repository.
            assert findings(folder) == [], (failed, folder)
        assert not served or answers(folder) == served, (failed, folder)
        if not done:
            job(folder)
        assert contents(folder) == goal, (failed, folder)
        assert findings(folder) == [], (failed, folder)


def assert_build_survives(data, job, usual):
    old, new = answers(data), answers(finished(data, job))
    assert old != new
    for folder, failed, done in aftermaths(data, job, usual):
        assert answers(folder) in ([new] if done else [old, new]), (failed, folder)
        assert findings(folder) == [], (failed, folder)
        job(folder)
        assert answers(folder) == new, (failed, folder)
        assert len(list((folder / "index").iterdir())) == 3
        assert not [*folder.rglob("*.partial"), *folder.glob(".*")], (failed, folder)
