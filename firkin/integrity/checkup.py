"""The whole check."""

from contextlib import closing

from msgspec import Struct
from scrapy.settings import Settings

from crawler.ledger import open_frontier, storage_errors
from firkin.integrity.findings import MEND, Finding
from firkin.integrity.frontier import check_frontier, stored_urls
from firkin.integrity.index import check_index
from firkin.integrity.repository import Survey
from firkin.wording import counted
from pagestore.folder import DataFolder
from pagestore.urls import url_key


class Checkup(Struct):
    segments: int
    records: int
    findings: list[Finding]


def check(folder: DataFolder, settings: Settings) -> Checkup:
    frontier = check_frontier(folder)
    # Before the survey, since a running crawl stores a page and then marks it.
    stored = {}
    in_redis = folder.shared_frontier.exists()
    if settings["REDIS_URL"] if in_redis else folder.frontier.exists() and not frontier:
        with storage_errors(folder.root), closing(open_frontier(folder, settings)) as sound:
            stored = stored_urls(sound)
    survey = Survey(folder)
    findings = [finding for segment in survey.damaged for finding in segment.findings()]
    mendable = {url_key(url) for segment in survey.damaged for url, _ in segment.raw_only}
    if lost := sorted(stored[key] for key in stored.keys() - survey.newest.keys() - mendable):
        damage = f"has lost {counted(len(lost), 'crawled page')}, such as {lost[0]}"
        remedy = f"{MEND} and crawl again, or restore its files from a backup."
        findings.append(Finding(str(folder.repository), damage, remedy))
    return Checkup(len(survey.segments), survey.records, findings + frontier + check_index(folder))
