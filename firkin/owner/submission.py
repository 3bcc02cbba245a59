"""A site that the owner wants in the next crawl."""

from crawler.seeds import seed_urls
from firkin.config import Config
from firkin.owner.crawl import open_crawl
from pagestore.errors import FirkinError
from pagestore.inbox import Queued
from pagestore.urls import normalise


def submission(config: Config, typed: str) -> Queued:
    """Refuses now what the crawl is sure to refuse later."""
    urls = seed_urls([typed])
    if len(typed.split()) != 1 or not urls or (url := normalise(urls[0])) is None:
        raise FirkinError("Give one address, such as https://example.org/docs/.")
    with open_crawl(config) as crawl:
        if refusal := crawl.address_refusal(url):
            raise FirkinError(f"{refusal} Or run `firkin crawl URL`.")
    return Queued("site", url)
