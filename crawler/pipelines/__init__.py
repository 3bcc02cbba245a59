"""The item pipelines, one job each. docs/pipelines.md shows how to add your own."""

from crawler.pipelines.anchors import ExtractAnchors
from crawler.pipelines.store import StorePage
from crawler.pipelines.text import ExtractText
from crawler.pipelines.urls import ResolveUrls

__all__ = ["ExtractAnchors", "ExtractText", "ResolveUrls", "StorePage"]
