import pytest

from tests.crawler.crawling import Crawls
from tests.mockweb import MockWeb


@pytest.fixture
def crawl(tmp_path):
    return Crawls(tmp_path / "data")


@pytest.fixture
def web():
    with MockWeb() as server:
        yield server


@pytest.fixture
def other():
    """A second server, at an address that the first one's seeds do not name."""
    with MockWeb(address="127.0.0.2") as server:
        yield server
