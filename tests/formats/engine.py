"""A data folder, with the commands run on it in this process."""

from urllib.parse import urlsplit

import firkin
from firkin.cli import main
from pagestore.crawllog import read_log
from pagestore.current import current_pages
from pagestore.folder import DataFolder
from pagestore.page import Kind
from pagestore.text import plain, unpack_text

_QUIET = ["-s", "PROGRESS=false", "-s", "LOG_INSTALL_ROOT_HANDLER=false"]


class Engine:
    def __init__(self, root):
        self.root = root

    def __call__(self, command, *arguments):
        """Returns the exit status."""
        quiet = _QUIET if command in ("crawl", "import") else []
        try:
            return main([command, *map(str, arguments), "--data", str(self.root), *quiet])
        except SystemExit as end:
            return end.code

    def build(self, command, *arguments):
        assert self(command, *arguments) == 0
        assert self("index") == 0
        return self

    def search(self, query):
        return firkin.open(self.root).search(query).hits

    def paths(self, query):
        return [urlsplit(hit.url).path for hit in self.search(query)]

    def pages(self):
        pages = current_pages(DataFolder.open(self.root))
        return {page.url: page for page in pages if page.kind is Kind.CONTENT}

    def causes(self):
        events = read_log(DataFolder.open(self.root))
        return {e.url.rpartition("/")[2]: e.detail for e in events if e.fate == "failed"}


def text_of(page):
    return plain(unpack_text(page.text))
