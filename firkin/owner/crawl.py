"""What the crawler knows and would decide, read without disturbing a crawl that is running."""

from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from ipaddress import ip_address

from scrapy.settings import Settings

from crawler.addresses import AddressGuard, Networks
from crawler.frontier import Frontier
from crawler.ledger import open_frontier
from crawler.robots import product_token
from crawler.rules import recorded_rules
from crawler.scope import Scope
from crawler.seeds import Seed, remembered
from firkin.config import Config
from firkin.config.for_scrapy import scrapy_settings
from pagestore.folder import DataFolder
from pagestore.urls import hostname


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

    def address_refusal(self, url: str) -> str:
        """What the address guard will say, if that can be told with no name to look up."""
        guard = AddressGuard(Networks("ALLOW_NETWORKS", self.settings.getlist("ALLOW_NETWORKS")))
        guard.named = {hostname(seed.url) for seed in self.seeds if not seed.submitted}
        remedy = "ALLOW_NETWORKS can admit it."
        with suppress(ValueError):
            if not guard.permits(host := hostname(url), ip_address(host)):
                return f"{host} is a private address that no seed names. {remedy}"
        return ""


@contextmanager
def open_crawl(config: Config) -> Iterator[Crawl]:
    """With the last crawl's rules, which only the command line overrides."""
    folder, settings = DataFolder.open(config["DATA_DIR"]), scrapy_settings(config)
    with closing(open_frontier(folder, settings)) as frontier:
        settings.setdict(recorded_rules(frontier), "spider")
        yield Crawl(folder, settings, frontier)
