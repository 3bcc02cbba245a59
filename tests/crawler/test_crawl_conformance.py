"""Google's robots.txt cases, and the sitemaps and feeds of crawler-commons and trafilatura."""

import json
import os
from base64 import b64decode
from collections import Counter
from pathlib import Path

import pytest

from crawler import sitemaps
from crawler.robots import Robots, product_token
from pagestore.urls import normalise


@pytest.fixture
def conformance():
    if not (root := os.environ.get("FIRKIN_REFERENCE_DATA")):
        pytest.skip("FIRKIN_REFERENCE_DATA is unset")
    return Path(root, "conformance")


def difference(case):
    """Where RFC 9309 parts from Google, as docs/webmasters.md lists them."""
    if case["url"].endswith("/robots.txt"):
        return "robots.txt itself is allowed"
    if "non-ascii-paths" in case["file"]:
        return "escapes are compared in one spelling"
    if not case["agent"].replace("-", "").replace("_", "").isalpha():
        return "the crawler's own name is no product token"
    return case


def test_robots_txt(conformance):
    lines = (conformance / "robots-google/cases.jsonl").read_text().splitlines()
    differences = [
        difference(case)
        for case in map(json.loads, lines)
        if case["allowed"]
        != Robots(b64decode(case["robots_b64"]), product_token(case["agent"])).allows(
            normalise(case["url"]) or case["url"]
        )
    ]
    assert len(lines) == 400
    assert Counter(map(str, differences)) == {
        "robots.txt itself is allowed": 4,
        "escapes are compared in one spelling": 3,
        "the crawler's own name is no product token": 3,
    }


# How many pages or sitemaps each file names, model-labelled.
COUNTS = {
    "feed1.atom": 1, "feed2.rss": 1, "feed.json": 25, "sitemap.xml": 84, "sitemap.xml.gz": 84,
    "sitemap-hreflang.xml": 4, "sitemap2.xml": 2, "atom.xml": 2, "sitemap.ns.xml": 2,
    "sitemap-with-bom.txt": 2, "sitemap.txt": 2, "sitemap-mobile.xml": 3, "sitemap-news.xml": 2,
    "sitemap-videos-tvshow.xml": 1, "sitemap-images.xml": 1, "pagemaps-sitemap.xml": 2,
    "shinpaideshou-news-sitemap.xml": 3, "sitemap-links.xml": 3, "sitemap-videos.xml": 3,
    "hebdenbridgetimes-articles-sitemap.xml": 74, "sitemap.badns.xml": 2, "xmlSitemap.gz": 5,
    "sitemap.index.xml": 15, "sitemap.txt.gz": 5, "xmlRss_pubDate.xml": 7, "feed.rss": 4,
}  # fmt: skip


def test_sitemaps_and_feeds(conformance):
    found = {
        path.name: list(sitemaps.entries(path.read_bytes(), "http://base.test/"))
        for path in (conformance / "sitemaps-feeds").glob("*/**/*")
        if path.is_file()
    }
    assert {name: len(entries) for name, entries in found.items()} == COUNTS
    assert [entry.url.partition("com")[2] for entry in found["feed.rss"]] == [
        "/blog/post/1",
        "/guid.html",
        "/foo?q=a&l=en",
        "/foo?q=a&l=fr",
    ]
    assert found["xmlRss_pubDate.xml"][0].lastmod == 1483619691
    assert found["sitemap.ns.xml"][0].period == 86400
    assert {entry.leads for entry in found["sitemap.index.xml"]} == {sitemaps.Leads.SITEMAP}
