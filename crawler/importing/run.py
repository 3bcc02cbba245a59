"""Running an import to its end in this process."""

import os
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path

from scrapy.crawler import AsyncCrawlerProcess
from scrapy.settings import Settings

from crawler.failures import describe
from crawler.importing.entries import Entry, Fault, RecordArrival
from crawler.importing.folders import deleted_files, read_folder
from crawler.importing.records import read_records
from crawler.importing.sources import Source, sources
from crawler.importing.spider import ImportSpider
from crawler.importing.tally import Tally
from crawler.ledger import Ledger, storage_errors
from crawler.readers import ReadOptions
from crawler.run import run_process
from pagestore.errors import FirkinError
from pagestore.folder import DataFolder


def import_paths(settings: Settings, paths: list[str], say: Callable[[str], None]) -> Tally:
    """`say` is told of each record that is left out. Raises FirkinError if all are."""
    chosen = sources(paths, Path(os.path.realpath(settings["DATA_DIR"])))
    options = ReadOptions.from_settings(settings)
    with closing(Ledger(settings["DATA_DIR"], settings)) as ledger:
        with storage_errors(ledger.folder.root):
            ledger.frontier.forget_versions()
        entries = _entries(chosen, ledger.folder, options, settings.getint("DOWNLOAD_MAXSIZE"))
        tally = import_entries(settings, ledger, entries, say)
    if tally.finished and tally.empty:
        raise FirkinError(f"Nothing was imported: {tally.others() or 'no documents were found'}.")
    return tally


def import_entries(
    settings: Settings, ledger: Ledger, entries: Iterator[Entry], say: Callable[[str], None]
) -> Tally:
    process, tally = AsyncCrawlerProcess(settings), Tally(ledger.folder.root)
    run_process(process, process.crawl(ImportSpider, entries, ledger, tally, say))
    if tally.error:
        raise tally.error
    return tally


def _entries(
    chosen: list[Source], folder: DataFolder, options: ReadOptions, limit: int
) -> Iterator[Entry]:
    names: set[int] = set()
    for reader, path in chosen:
        if reader is read_folder:
            yield from deleted_files(path, folder)
        try:
            for entry in reader(path, options, limit):
                if reader is read_records and isinstance(entry, RecordArrival):
                    if entry.row.key in names:
                        entry.remark = f"it replaces an earlier record for {entry.row.url}"
                    names.add(entry.row.key)
                yield entry
        except OSError as error:
            yield Fault(str(path), describe(error))
