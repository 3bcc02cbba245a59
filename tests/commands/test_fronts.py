"""From a URL to results, through each front."""

import json
import signal
import subprocess
import sys
import threading
from urllib.request import urlopen

import msgspec

import firkin
from tests.mockweb import MockWeb, Reply, page
from tests.programs import CHECKOUT, serving

SITE = {
    "/": page("Club", "Welcome", "/gliding", "/sheep"),
    "/gliding": page("Hang gliding", "Run downhill into the wind."),
    "/sheep": page("Sheep", "They graze out of the wind."),
}

PIPELINE = """
class Shout:
    def process_item(self, item):
        from itemadapter import ItemAdapter
        ItemAdapter(item)["title"] = ItemAdapter(item)["title"].upper()
        return item
"""


def add_pipeline(folder):
    (folder / "mine.py").write_text(PIPELINE)
    (folder / "firkin.toml").write_text('[ITEM_PIPELINES]\n"mine.Shout" = 500\n')


def api(address, query):
    with urlopen(f"{address}api/search?q={query}") as response:
        return json.load(response)


def test_up_runs_the_users_pipeline_and_every_interface_agrees(firkin_program, tmp_path):
    add_pipeline(tmp_path)
    for name in ("settings", "crawler", "indexer"):
        (tmp_path / f"{name}.py").write_text("raise SystemExit('not for Firkin')")
    unlinked = 'RANKING_WEIGHTS={"pagerank": 0}'
    with MockWeb(SITE) as web, firkin_program.serving("up", web.url(), "-s", unlinked) as address:
        served = api(address, "gliding+wind")
    searcher = firkin.open(tmp_path / "data")
    assert served["hits"][0]["title"] == "HANG GLIDING"
    assert served == json.loads(firkin_program("search", "gliding", "wind", "--json").stdout)
    assert served == json.loads(msgspec.json.encode(searcher.search("gliding wind")))
    assert not searcher.search("wind", explain=True).hits[0].explanation.get("pagerank")


def test_scrapy_crawls_indexes_searches_and_serves(scrapy_program, tmp_path):
    add_pipeline(tmp_path)
    with MockWeb(SITE) as web:
        scrapy_program("crawl", "site", "-a", f"start={web.url()}", "--data", "d", "-o", "o.jsonl")
    assert len((tmp_path / "o.jsonl").read_text().splitlines()) == len(SITE)
    scrapy_program("index", "-s", "DATA_DIR=d", "--nolog")
    found = json.loads(scrapy_program("search", "-site", "graze", "--data=d", "--json").stdout)
    assert (found["query"], found["hits"][0]["title"]) == ("-site graze", "SHEEP")
    with scrapy_program.serving("serve", "--data", "d") as address:
        assert api(address, "-site+graze") == found


def test_scrapys_own_tools_work_and_leave_the_data_folder_alone(scrapy_program, tmp_path):
    with MockWeb(SITE) as web:
        assert "Welcome" in scrapy_program("fetch", web.url()).stdout
        assert scrapy_program("shell", web.url(), "-c", "response.status").stdout == "200\n"
    assert not (tmp_path / "data").exists()


def test_scrapy_names_a_mistyped_value(scrapy_program):
    failed = scrapy_program("crawl", "site", "-s", "DEPTH_LIMIT=deep", status=1)
    assert "DEPTH_LIMIT on the command line must be a whole number" in failed.stderr


def test_ctrl_c_during_the_crawl_ends_up(firkin_program, tmp_path):
    crawling = threading.Event()

    def endless(hit):
        crawling.set()
        return Reply(page("Page", "More", f"{hit.path}a"), delay=0.05)

    with MockWeb({"/robots.txt": Reply(status=404), "*": endless}) as web:
        command = [firkin_program.path, "up", web.url(), "--port", "0"]
        with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as up:
            assert crawling.wait(60)
            up.send_signal(signal.SIGINT)
            said = up.communicate(timeout=60)[1]
    assert up.returncode == 130, said
    assert "Traceback" not in said
    assert "Searching" not in said


def test_the_demo_searches_the_manual(tmp_path):
    with serving([sys.executable, CHECKOUT / "docs/demo.py", "--port", "0"], tmp_path) as address:
        assert api(address, "settings")["hits"][0]["url"].endswith("/docs/settings.html")
