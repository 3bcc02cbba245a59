"""The settings that decided the last crawl, kept so that it can be explained later."""

from typing import Any

import msgspec
from scrapy.settings import BaseSettings

from crawler.frontier import Frontier

_LISTS = ("ALLOW_URLS", "DENY_URLS", "OWN_SERVERS")
_OTHERS = (
    *("DEPTH_LIMIT", "URLLENGTH_LIMIT", "SERVER_DELAY", "DOWNLOAD_DELAY"),
    *("ROBOTSTXT_OBEY", "ROBOTSTXT_USER_AGENT", "USER_AGENT"),
)


def record_rules(frontier: Frontier, settings: BaseSettings) -> None:
    rules = {name: settings.getlist(name) for name in _LISTS} | {n: settings[n] for n in _OTHERS}
    frontier.save_note("rules", msgspec.json.encode(rules, enc_hook=_pattern).decode())


def _pattern(compiled: Any) -> Any:
    """A settings module may hold compiled regular expressions."""
    return compiled.pattern


def recorded_rules(frontier: Frontier) -> dict[str, Any]:
    return msgspec.json.decode(next(iter(frontier.notes("rules")), "{}"), type=dict)
