import pytest

from tests.crawler.crawling import Crawls
from tests.mockweb import MockWeb
from tests.redis_server import RedisServer


class SharedCrawls(Crawls):
    def __init__(self, root, url):
        super().__init__(root)
        self.url, self.started = url, []

    def __call__(self, *seeds, **overrides):
        return super().__call__(*seeds, **{"REDIS_URL": self.url} | overrides)

    def worker(self, *arguments, **settings):
        settings = {"REDIS_URL": self.url, "WORKER_TIMEOUT": 2} | settings
        options = [word for pair in settings.items() for word in ("-s", "{}={}".format(*pair))]
        self.started.append(self.start(*arguments, *options, front="tests.cluster.worker"))
        return self.started[-1]

    def finish(self, *workers, status=0):
        """What each said."""
        said = [worker.communicate(timeout=200)[1] for worker in workers]
        assert [worker.returncode for worker in workers] == [status] * len(workers), said
        assert not any("Traceback" in text or RedisServer.password in text for text in said), said
        return said


@pytest.fixture
def redis(tmp_path):
    with RedisServer(tmp_path) as server:
        yield server


@pytest.fixture
def crawl(tmp_path, redis):
    crawls = SharedCrawls(tmp_path / "data", redis.url)
    yield crawls
    for worker in crawls.started:
        with worker:
            worker.kill()


@pytest.fixture
def web():
    with MockWeb() as server:
        yield server
