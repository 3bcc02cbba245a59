"""Firkin's jobs, run in this process, and what they leave in a data folder."""

from concurrent.futures import ThreadPoolExecutor

from msgspec.structs import replace
from scrapy.settings import Settings

import settings as project
from crawler.importing.run import import_paths
from firkin.integrity.checkup import check
from firkin.integrity.mending import mend
from indexer.build import build_index
from indexer.options import IndexOptions
from pagestore.current import current_pages
from pagestore.folder import DataFolder
from pagestore.page import Kind


def settings_for(data):
    settings = Settings()
    settings.setmodule(project)
    settings.setdict({"DATA_DIR": str(data), "PROGRESS": False, "LOG_INSTALL_ROOT_HANDLER": False})
    return settings


def run_import(data, *paths):
    said = []
    import_paths(settings_for(data), list(map(str, paths)), said.append)
    return said


def run_index(data):
    with ThreadPoolExecutor(1) as pool:
        build_index(DataFolder.open(data), IndexOptions(index_workers=1), executor=pool)


def run_mend(data):
    mend(DataFolder.open(data), settings_for(data), lambda message: None)


def findings(data, **overrides):
    settings = settings_for(data)
    settings.setdict(overrides)
    return check(DataFolder.open(data), settings).findings


def contents(data):
    """What holds for each URL that is not gone, less what varies from crawl to crawl."""
    apart = dict.fromkeys(("time", "depth", "first_seen", "changed", "changes"), 0)
    pages = current_pages(DataFolder.open(data))
    return {
        page.url: replace(page, warc_offset=0, warc_length=0, **apart)
        for page in pages
        if page.kind is not Kind.REMOVED
    }
