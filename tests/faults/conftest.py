import pytest

from pagestore.segment import SegmentWriter
from tests.faults.folders import run_index
from tests.faults.trials import crawl, edit
from tests.mockweb import MockWeb, Reply, redirect


@pytest.fixture
def web(monkeypatch):
    """A site whose few pages fill several segments."""
    monkeypatch.setattr(SegmentWriter.__init__, "__defaults__", (900,))
    with MockWeb() as web:
        web.routes["/old"] = redirect("/1", 301)
        edit(web, "first", range(6))
        yield web


@pytest.fixture
def data(tmp_path, web):
    """Crawled and indexed, and the site has changed since."""
    crawl(web)(tmp_path / "data")
    run_index(tmp_path / "data")
    edit(web, "second", [0, 2, 6, 7])
    web.routes["/4"] = Reply(status=410)
    return tmp_path / "data"
