"""The trials of test_failing_disk.py with a real Redis or Dask, and with Redis itself failing."""

import json
import shutil
from collections import Counter
from contextlib import contextmanager

import pytest
from distributed import LocalCluster
from scrapy.settings import Settings

from crawler.cluster.opening import open_shared
from indexer import cluster
from indexer.build import build_index
from pagestore.errors import FirkinError
from pagestore.folder import DataFolder
from tests.crawler.crawling import Crawls
from tests.faults.disk import Disk
from tests.faults.folders import contents, findings, run_index
from tests.faults.relay import Relay
from tests.faults.trials import (
    aftermaths,
    answers,
    assert_build_survives,
    assert_survives,
    crawl,
    edit,
    finished,
    needs_linux,
    spread,
)
from tests.redis_server import RedisServer

pytestmark = needs_linux

_DUMP = """
local dump = {}
for at, key in ipairs(redis.call("KEYS", "*")) do dump[at] = { key, redis.call("DUMP", key) } end
return dump
"""


class Shared:
    """Crawls through Redis. Between them its keys lie in the data folder, to be copied with it."""

    def __init__(self, redis, web):
        self.redis, self.web = redis, web

    def save(self, data):
        dump = {key.hex(): value.hex() for key, value in self.redis.client.eval(_DUMP, 0)}
        (data / "keys.json").write_text(json.dumps(dump))

    @contextmanager
    def loaded(self, data):
        self.redis.client.flushdb()
        for path in data.glob("keys.json"):
            for key, value in json.loads(path.read_text()).items():
                self.redis.client.restore(bytes.fromhex(key), 0, bytes.fromhex(value))
        try:
            yield
        finally:
            self.save(data)

    def crawl(self, data, url=None):
        with self.loaded(data):
            Crawls(data)(self.web.url("/0"), REDIS_URL=url or self.redis.url, WORKER_TIMEOUT=0.2)

    def findings(self, data):
        with self.loaded(data):
            return findings(data, REDIS_URL=self.redis.url)

    def disk(self, *arguments):
        shared = self

        class SharedDisk(Disk):
            """The power fails on the worker's machine alone, so Redis loses nothing."""

            def power_cut(self, copy, eager):
                shared.save(super().power_cut(copy, eager))
                return copy

        return SharedDisk(*arguments)


@pytest.fixture
def shared(tmp_path, web):
    with RedisServer(tmp_path) as redis:
        yield Shared(redis, web)


@pytest.fixture
def shared_data(data, web, shared):
    """As `data`, with its frontier in Redis."""
    shared.crawl(data)
    run_index(data)
    edit(web, "third", [1, 2, 8])
    return data


def test_tying_a_folder_to_redis(tmp_path, shared):
    def job(data):
        with shared.loaded(data):
            open_shared(DataFolder.open(data), Settings({"REDIS_URL": shared.redis.url})).close()

    empty = DataFolder.create(tmp_path / "data").root
    for data, failed, _ in aftermaths(empty, job, 9, shared.disk):
        job(data)
        assert [path.name for path in data.glob("frontier*")] == ["frontier.redis"], failed


def test_a_first_crawl(tmp_path, shared):
    (tmp_path / "data").mkdir()
    assert_survives(tmp_path / "data", shared.crawl, 1, shared.disk, shared.findings)


def test_a_crawl_that_moves_to_redis(data, shared):
    assert_survives(data, shared.crawl, 1, shared.disk, shared.findings)


def test_a_recrawl(shared_data, shared):
    assert_survives(shared_data, shared.crawl, 1, shared.disk, shared.findings)


@pytest.mark.parametrize("fault", ["unsent", "unanswered", "restart"])
def test_a_cut_connection(shared_data, shared, web, fault):
    def restart():
        if fault == "restart":
            shared.redis.kill()
            shared.redis.start()

    served = answers(shared_data)
    with Relay(shared.redis) as whole:
        goal = contents(finished(shared_data, lambda data: shared.crawl(data, whole.url)))
    for number in spread(whole.commands, 2):
        data = shutil.copytree(shared_data, shared_data.with_name(f"{number}"), symlinks=True)
        web.hits.clear()
        with Relay(shared.redis, [number], fault != "unsent", restart) as relay:
            try:
                shared.crawl(data, relay.url)
            except FirkinError as error:  # Only a Redis that has answered once is waited for.
                assert "Cannot use Redis" in str(error), number
                shared.crawl(data)
        assert set(Counter(web.paths()).values()) == {1}, number
        assert (contents(data), shared.findings(data), answers(data)) == (goal, [], served), number


def test_a_build(data, web):
    """The workers are threads here, so that their writes too pass through the failing disk."""

    def job(root):
        folder = DataFolder.open(root)
        try:
            with cluster.dask_cluster(dask.scheduler_address, folder) as pool:
                build_index(folder, executor=pool, executor_size=pool.size)
        finally:
            with cluster._one_task:  # Dask cannot stop a task that has begun.
                pass

    crawl(web)(data)
    options = {
        "host": "127.0.0.1",
        "protocol": "tcp",
        "dashboard_address": None,
        "silence_logs": 50,
    }
    options["scheduler_kwargs"] = {"dashboard_address": "127.0.0.1:0"}  # for its status server
    with LocalCluster(n_workers=2, threads_per_worker=1, processes=False, **options) as dask:
        assert_build_survives(data, job, 1)
