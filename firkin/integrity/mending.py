"""Copying what is whole in damaged segments to new ones, and setting the originals aside.

The copies are durable before an original moves, so a mending that is cut off can be run again.
"""

from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path

from scrapy.settings import Settings

from crawler.importing.archives import read_archive
from crawler.importing.entries import Entry
from crawler.importing.run import import_entries
from crawler.ledger import Ledger, storage_errors
from crawler.readers import ReadOptions
from firkin.integrity.frontier import check_frontier, stored_urls
from firkin.integrity.repository import Place, Segment, Survey, place_of
from firkin.wording import counted
from pagestore.folder import DataFolder, sync
from pagestore.page import Page
from pagestore.pagefile import salvage_pages
from pagestore.segment import SegmentWriter, new_name, warc_path
from pagestore.urls import url_key
from pagestore.warc import Capture, page_record


def mend(folder: DataFolder, settings: Settings, say: Callable[[str], None]) -> None:
    aside = folder.root / "damaged" / new_name()
    if check_frontier(folder):
        with folder.lock("crawl"):
            _set_aside(sorted(folder.root.glob(f"{folder.frontier.name}*"), reverse=True), aside)
        say("The frontier held no pages, but it remembered your seeds. Crawl them again by name.")
    with closing(Ledger(str(folder.root), settings)) as ledger, folder.lock("index"):
        survey = Survey(folder)
        # Or a recrawl would take a lost record for unchanged, and not store it again.
        if survey.damaged or stored_urls(ledger.frontier).keys() - survey.newest.keys():
            with storage_errors(folder.root):
                ledger.frontier.forget_versions()
            say("The next crawl will fetch and store every page again.")
        with closing(SegmentWriter(folder)) as writer:
            for segment in survey.damaged:
                writer.append_archived(_parsed_records(segment, survey))
        if any(segment.raw_only for segment in survey.damaged):
            entries = _raw_records(survey, ReadOptions.from_settings(settings))
            tally = import_entries(settings, ledger, entries, say)
            if not tally.finished:
                raise KeyboardInterrupt
            say(f"From the WARC files: {tally.line()}")
        for segment in survey.damaged:
            _set_aside([warc_path(segment.path), segment.path], aside)
    if survey.damaged:
        say(f"Mended {counted(len(survey.damaged), 'segment')}. Run `firkin index` next.")
    if aside.exists():
        say(f"The damaged files are in {aside}.")


def _yields(url: str, place: Place, survey: Survey) -> bool:
    """Whether a later record has the same time. A copy would sort after it, and wrongly hold."""
    newest = survey.newest.get(url_key(url), place)
    return place.time == newest.time and place < newest


def _parsed_records(segment: Segment, survey: Survey) -> Iterator[tuple[Page, bytes]]:
    for page in salvage_pages(segment.path) if segment.path.exists() else ():
        if _yields(page.url, place_of(page, segment.path), survey):
            continue
        if page.warc_offset in segment.parsed_only:
            yield page, page_record(page, Capture())
        else:
            with warc_path(segment.path).open("rb") as warc:
                warc.seek(page.warc_offset)
                yield page, warc.read(page.warc_length)


def _raw_records(survey: Survey, options: ReadOptions) -> Iterator[Entry]:
    for segment in survey.damaged:
        if offsets := {at.offset for url, at in segment.raw_only if not _yields(url, at, survey)}:
            yield from read_archive(warc_path(segment.path), options, 0, offsets)


def _set_aside(paths: list[Path], aside: Path) -> None:
    aside.parent.mkdir(mode=0o700, exist_ok=True)
    aside.mkdir(exist_ok=True)
    for path in filter(Path.exists, paths):
        path.rename(aside / path.name)
    for folder in aside, aside.parent, aside.parent.parent, paths[0].parent:
        sync(folder)
