"""Why a URL is, or is not, a result."""

from crawler.seeds import seed_urls
from firkin.arguments import file_url
from firkin.config import Config
from firkin.owner.crawl import Crawl, open_crawl
from firkin.owner.mentions import Mentions
from firkin.owner.story import Chapter, Story
from firkin.owner.why_crawl import MOST_SHOWN, crawl_chapters
from firkin.owner.why_index import contest, index_chapter
from firkin.wording import moment
from pagestore.crawllog import read_log
from pagestore.errors import FirkinError
from pagestore.folder import DataFolder
from pagestore.page import Kind
from pagestore.urls import normalise, origin, url_key
from searcher.engine import Searcher
from searcher.snapshot import Snapshot


def tell(config: Config, address: str, query: str = "") -> Story:
    with open_crawl(config) as crawl:
        live = live_index(crawl.folder)
        url = _meant(crawl, live, address.strip())
        mentions = Mentions(crawl.folder, [url], MOST_SHOWN)
        if normalise(url) and crawl.frontier.origins(waiting=False):
            chapters = list(crawl_chapters(crawl, url, mentions))
        else:
            chapters = [_imported(crawl.folder, url, url in mentions.records)]
    indexed = index_chapter(live, url, mentions.records.get(url))
    story = Story(url, indexed=indexed.state == "ok", chapters=[*chapters, indexed])
    stops = [chapter.verdict for chapter in chapters if chapter.verdict]
    # The index has the last word on a page that it holds, and the crawl on one that it lacks.
    if story.indexed:
        story.verdict = "It is in the index."
    else:
        if url in mentions.records and mentions.records[url].kind is Kind.REMOVED:
            stops.append("It was removed, as by `firkin forget`.")
        story.verdict = indexed.verdict or next(iter(stops), "It is not in the index.")
    if live and query.strip():
        chapter, story.contest = contest(live, url, query.strip())
        story.chapters.append(chapter)
        story.verdict += f" {chapter.lines[0]}" * story.indexed
    return story


def live_index(folder: DataFolder) -> Snapshot | None:
    return Searcher(folder).snapshot() if (folder.indexes / "current").exists() else None


def _meant(crawl: Crawl, live: Snapshot | None, address: str) -> str:
    """The normal form of a URL, an imported ID or a file's URL, as people type them."""
    if url := normalise(address):
        return url
    spellings = [address, file_url(address)]
    spellings += filter(None, (normalise(f"{s}://{address}") for s in ("https", "http")))
    for url in spellings:
        known = crawl.frontier.find(url_key(url)) or next(read_log(crawl.folder, url), None)
        if address and (known or (live and live.index.find(url) is not None)):
            return url
    for url in spellings[2:]:
        if crawl.scope.has_site(origin(url)):
            return url
    if address.isalnum():  # an ID, which as a host would become an address such as 0.0.5.220
        return address
    if urls := [url for url in map(normalise, seed_urls([address])) if url]:
        return urls[0]
    raise FirkinError("Name a page, such as https://example.org/docs/page.html.")


def _imported(folder: DataFolder, url: str, stored: bool) -> Chapter:
    """For a folder that was never crawled into, or a page with no web address."""
    events = list(read_log(folder, url))[-MOST_SHOWN:]
    lines = [f"{moment(event.time)}  {event.fate} {event.detail}".strip() for event in events]
    if events or stored:
        verdict = f"Its last fate: {events[-1].fate} {events[-1].detail}".strip() if events else ""
        return Chapter("History", "note", lines or ["It is in the repository."], verdict)
    verdict = "It was never crawled or imported, and this folder has no seed that leads to it."
    return Chapter("History", "stop", [verdict], verdict)
