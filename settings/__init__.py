"""Firkin's Scrapy settings. Edit them here, or override them in firkin.toml or with -s."""

from .crawling import *  # noqa: F403
from .engine import *  # noqa: F403
from .search import *  # noqa: F403
