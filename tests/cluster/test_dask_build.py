"""Builds on a real Dask cluster, whose workers are processes on loopback."""

import json
import os
import random
import signal
import time
from contextlib import closing
from itertools import pairwise
from urllib.request import urlopen

import pytest
from distributed import Client, LocalCluster

from indexer.build import build_index
from indexer.cluster import Cluster, dask_cluster
from indexer.generations import current_generation
from pagestore.errors import FirkinError
from pagestore.folder import DataFolder
from pagestore.page import Link, Links
from pagestore.segment import SegmentWriter
from pagestore.warc import Capture
from tests.programs import document


@pytest.fixture(scope="module")
def address():
    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with LocalCluster(n_workers=3, threads_per_worker=2, **options) as cluster:
        yield cluster.scheduler_address


@pytest.fixture
def folder(tmp_path):
    chance, folder = random.Random(8), DataFolder.create(tmp_path / "data")

    def words(count):
        return " ".join(f"w{int(chance.paretovariate(0.4))}" for _ in range(count))

    def page(number):
        links = [Link(f"http://a.test/{chance.randrange(300)}", words(2)) for _ in range(5)]
        url = f"http://a.test/{number % 300}"  # so that some replace others
        return document(url, words(3), f"{words(80)}\n", links=Links.pack(links))

    with closing(SegmentWriter(folder, segment_bytes=40_000)) as writer:
        writer.append([(page(number), Capture()) for number in range(350)])
    return folder


def index_files(folder):
    return {path.name: path.read_bytes() for path in current_generation(folder).iterdir()}


def test_a_killed_worker_changes_nothing(address, folder):
    with Client(address, set_as_default=False) as client:
        victims = list(client.run(os.getpid).values())

    def kill(step):
        if step in ("Resolving links", "Sorting barrels"):
            os.kill(victims.pop(), signal.SIGKILL)

    with dask_cluster(address, folder) as cluster:
        build_index(folder, report=kill, executor=cluster, executor_size=cluster.size)
    assert len(victims) == 1
    shared = index_files(folder)
    for path in (folder.indexes / "cache").iterdir():
        path.unlink()
    build_index(folder)
    local = index_files(folder)
    assert [name for name in local | shared if local.get(name) != shared.get(name)] == []


def test_a_worker_runs_one_task_at_a_time(address, folder):
    def span():
        began = time.monotonic()
        time.sleep(0.03)
        return os.getpid(), began, time.monotonic()

    with dask_cluster(address, folder) as cluster:
        spans = sorted(task.result() for task in [cluster.submit(span) for _ in range(12)])
    assert all(a[0] != b[0] or a[2] <= b[1] for a, b in pairwise(spans))


def test_a_worker_needs_this_version_and_the_folder(address, tmp_path, monkeypatch):
    with Client(address, set_as_default=False) as client:
        with pytest.raises(FirkinError, match="does not see"):
            Cluster(client, tmp_path / "unmounted").submit(int).result()
        monkeypatch.setattr("indexer.cluster.stamp", lambda module: "older")
        with pytest.raises(FirkinError, match="another version"):
            Cluster(client, tmp_path).submit(int).result()


def test_replicas_follow_what_the_command_publishes(address, folder, firkin_program):

    def total(server):
        with urlopen(f"{server.rstrip('/')}/api/search?q=novelty") as answer:
            return json.load(answer)["total"]

    build_index(folder)
    with firkin_program.serving("serve") as first, firkin_program.serving("serve") as second:
        assert (total(first), total(second)) == (0, 0)
        with closing(SegmentWriter(folder)) as writer:
            writer.append([(document("http://a.test/new", "Novelty", "Novelty\n"), Capture())])
        assert "Indexed 301 pages" in firkin_program("index", "--cluster", address).stderr
        deadline = time.monotonic() + 10
        while (total(first), total(second)) != (1, 1):
            assert time.monotonic() < deadline
            time.sleep(0.2)
    assert "Cannot reach" in firkin_program("index", "--cluster", "a://b", status=1).stderr
