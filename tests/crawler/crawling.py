"""Running real crawls, in this process or as a command, and reading what they left."""

import subprocess
import sys
from pathlib import Path

from scrapy.settings import Settings

import settings as project
from crawler.run import run_spider
from pagestore.crawllog import read_log
from pagestore.folder import DataFolder
from pagestore.page import Kind
from pagestore.pagefile import read_pages
from pagestore.text import plain, unpack_text

ROOT = Path(__file__).parents[2]


class Crawls:
    def __init__(self, root):
        self.root = root

    def __call__(self, *seeds, spider="site", pipelines=None, **overrides):
        settings = Settings()
        settings.setmodule(project)
        settings.setdict(
            {"DATA_DIR": str(self.root), "PROGRESS": False, "LOG_INSTALL_ROOT_HANDLER": False}
            | {"ITEM_PIPELINES": project.ITEM_PIPELINES | (pipelines or {})}
            | overrides,
            "cmdline",
        )
        arguments = {"start": list(seeds)} if spider == "site" else {"start_urls": list(seeds)}
        return run_spider(settings, spider, arguments)

    def start(self, *arguments, front="firkin", **options):
        command = [sys.executable, "-m", front, "crawl", *arguments, "-s", f"DATA_DIR={self.root}"]
        options.setdefault("stderr", subprocess.PIPE)
        return subprocess.Popen(command, cwd=ROOT, text=True, **options)

    def command(self, *arguments, **options):
        with self.start(*arguments, **options) as process:
            _, errors = process.communicate(timeout=60)
        return process.returncode, errors

    def politely(self, *seeds, **overrides):
        """As on someone else's server, but with a gap that a test can wait for."""
        return self(*seeds, **{"OWN_SERVERS": [], "SERVER_DELAY": 0.001} | overrides)

    @property
    def folder(self):
        return DataFolder.open(self.root)

    def records(self):
        return [page for path in self.folder.page_files() for page in read_pages(path)]

    def latest(self):
        """The record that holds for each path."""
        return {path_of(page.url): page for page in sorted(self.records(), key=lambda p: p.time)}

    def stored(self):
        return {path for path, page in self.latest().items() if page.kind is Kind.CONTENT}

    def text(self, path):
        return plain(unpack_text(self.latest()[path].text))

    def fates(self):
        return {path_of(event.url): event.fate for event in read_log(self.folder)}


def path_of(url):
    return "/" + url.split("/", 3)[3]
