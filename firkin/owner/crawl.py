"""What the crawler knows and would decide, read without disturbing a crawl that is running."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import cached_property

from scrapy.settings import Settings

from crawler.frontier import Frontier
from crawler.ledger import open_frontier
from crawler.robots import product_token
from crawler.rules import recorded_rules
from crawler.scope import Scope
from crawler.seeds import Seed, remembered
from firkin.config import Config
from firkin.config.for_scrapy import scrapy_settings
from pagestore.folder import DataFolder


@dataclass
class Crawl:
    folder: DataFolder
    settings: Settings
    frontier: Frontier

    @cached_property
    def seeds(self) -> list[Seed]:
        return list(remembered(self.frontier).values())

    @cached_property
    def scope(self) -> Scope:
        return self.scope_of(self.seeds)

    def scope_of(self, seeds: list[Seed]) -> Scope:
        scope = Scope(self.settings)
        for seed in seeds:
            scope.add(seed)
        return scope

    @property
    def agent(self) -> str:
        return product_token(self.settings["ROBOTSTXT_USER_AGENT"] or self.settings["USER_AGENT"])

    def robots_text(self, site: str) -> str | None:
        """An origin's robots.txt as last read, or None if it never was."""
        return next(iter(self.frontier.notes(f"robots {site}/")), None)


@contextmanager
def open_crawl(config: Config) -> Iterator[Crawl]:
    """With the last crawl's rules, which only the command line overrides."""
    folder, settings = DataFolder.open(config["DATA_DIR"]), scrapy_settings(config)
    with closing(open_frontier(folder, settings)) as frontier:
        settings.setdict(recorded_rules(frontier), "spider")
        yield Crawl(folder, settings, frontier)
