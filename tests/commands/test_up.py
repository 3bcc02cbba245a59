"""`firkin up` as time passes."""

import os
import signal
import subprocess
import threading
import time

from pagestore.errors import FirkinError
from pagestore.folder import DataFolder
from tests.client import get_json
from tests.mockweb import MockWeb, page


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def test_early_results_then_fresh_ones_with_no_failed_request(firkin_program):
    may_end = threading.Event()

    def slow(hit):
        may_end.wait(50)
        return page("Late", "A glider at last.")

    with (
        MockWeb({"/": page("Early", "A glider.", "/slow"), "/slow": slow}) as web,
        firkin_program.serving("up", web.url(), "--every", "1s") as address,
    ):

        def titles():
            return {hit["title"] for hit in get_json(address, "/api/search?q=glider")["hits"]}

        assert titles() == {"Early"}
        web.routes["/"] = page("Renewed", "A new glider.", "/slow")
        may_end.set()
        wait_until(lambda: titles() == {"Early", "Late"})
        wait_until(lambda: titles() == {"Renewed", "Late"})


def test_with_no_url_the_stored_pages_are_served_though_nothing_can_be_crawled(
    firkin_program, tmp_path
):
    (tmp_path / "notes.jsonl").write_text('{"id": "a", "title": "Kites", "text": "A glider."}')
    firkin_program("import", "notes.jsonl")
    with firkin_program.serving("up", "-s", "SERVE_PUBLISH_PRIVATE=true") as address:
        assert get_json(address, "/api/search?q=glider")["total"] == 1


def test_a_killed_up_leaves_no_crawl_running(firkin_program, tmp_path):
    def unlocked():
        try:
            with DataFolder.open(tmp_path / "data").lock("crawl"):
                return True
        except FirkinError:
            return False

    hung = threading.Event()
    with MockWeb({"/robots.txt": lambda hit: hung.wait(90) and ""}) as web:
        command = [firkin_program.path, "up", web.url(), "--port", "0"]
        with subprocess.Popen(command, cwd=tmp_path) as up:
            wait_until(lambda: web.hits)
            assert not unlocked()
            os.kill(up.pid, signal.SIGKILL)
        killed = time.monotonic()
        wait_until(unlocked)
        assert time.monotonic() - killed < 20  # well before the crawl would give up by itself
        hung.set()


def test_a_bad_interval_or_server_setting_is_named_before_any_crawl(firkin_program, tmp_path):
    assert "such as 90s" in firkin_program("up", "--every", "6", status=2).stderr
    failed = firkin_program("up", "--port", "0", "-s", "SERVE_EMBED_ORIGINS=club.test", status=1)
    assert "not an origin" in failed.stderr
    assert not (tmp_path / "data").exists()
