"""Sitemaps and imports of any content: what is sound is kept, and the rest costs only itself."""

import gzip
import html
import json
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from hypothesis import example, given, settings
from hypothesis import strategies as st

import firkin
from crawler.importing.warcframes import frames
from crawler.sitemaps import entries
from pagestore.errors import FirkinError
from pagestore.page import Page
from pagestore.urls import normalise
from pagestore.warc import Capture, page_record
from tests.faults.folders import contents, findings, run_import, run_index

BASE = "http://s.test/sitemap.xml"
ROOTS = ["urlset", "sitemapindex", "rss", "feed", "OAI-PMH", "x:urlset"]
TAGS = [
    "url",
    "loc",
    "x:url",
    "x:loc",
    "lastmod",
    "priority",
    "changefreq",
    "item",
    "link",
    "entry",
]
TAGS += ["guid", "pubDate", "updated", "record", "dc:identifier", "resumptionToken", "sitemap"]
DATES = ["0001-01-01T00:00+23:59", "9999-12-31T23:59-23:59", "1 Jan 99999999999 0:0", "2024-02-30"]
WORDS = ["http://s.test/a", "/b", "http://[", "nan", "1e999", "&amp;", "&#0;", "&#xD800;", *DATES]
WORDS += [
    "<![CDATA[",
    "]]>",
    "<!--",
    "-->",
    '<link href="/c">',
    "\n",
    "%",
    "?",
    "&#x" + "f" * 99 + ";",
]
TEXT = st.lists(st.sampled_from(WORDS) | st.text(max_size=4), max_size=3).map("".join)
XML = st.recursive(
    TEXT,
    lambda inner: st.builds(
        "<{0}>{1}</{0}>".format, st.sampled_from(TAGS), st.lists(inner, max_size=4).map("".join)
    ),
    max_leaves=12,
)


@given(st.sampled_from(ROOTS), XML, st.binary(max_size=9), st.booleans(), st.integers(0, 300))
def test_any_sitemap_gives_normal_urls_or_a_cause(root, xml, junk, zipped, at):
    body = f"<{root}>{xml}".encode()
    body = gzip.compress(body) if zipped else body
    with suppress(FirkinError):
        for entry in entries(body[:at] + junk + body[at:], f"{BASE}?verb=ListRecords"):
            assert entry.url.startswith(("http://", "https://"))
            assert entry.url.isascii()
            assert 0 <= entry.priority <= 1


@given(st.lists(st.tuples(st.text(), TEXT), max_size=5))
def test_a_sitemap_gives_its_urls_whatever_their_dates(listed):
    urls = [(normalise(f"http://s.test/{path}"), html.escape(date)) for path, date in listed]
    body = "".join(f"<url><loc>{html.escape(u)}</loc><lastmod>{d}</lastmod></url>" for u, d in urls)
    found = entries(f"<urlset>{body}</urlset>".encode(), BASE)
    assert [entry.url for entry in found] == [url for url, _ in urls]


@given(
    st.lists(st.binary(max_size=50), min_size=1, max_size=4), st.sampled_from([1, 3000]), st.data()
)
def test_a_changed_byte_costs_one_warc_record_and_is_reported(bodies, times, data):
    bodies = [body * times for body in bodies]
    records = [page_record(Page("http://s.test/", 0), Capture(body)) for body in bodies]
    number = data.draw(st.integers(0, len(records) - 1))
    damaged = bytearray(records[number])
    damaged[data.draw(st.integers(0, 9999)) % len(damaged)] ^= data.draw(st.integers(1, 255))
    records[number] = damaged
    found = list(frames(b"".join(records), 0, zipped=True))
    if any(frame.fault for frame in found):
        del bodies[number]
    assert [frame.block for frame in found if not frame.fault] == bodies


SCALAR = (
    st.none() | st.booleans() | st.integers() | st.integers(-(2**70), 2**70) | st.floats() | TEXT
)
SCALAR |= st.sampled_from(["\ud800", "a://", "http://s.test/a", "x", "file:///a", "9" * 30])
VALUE = st.recursive(
    SCALAR,
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["url", "text", "flags"]) | TEXT, inner, max_size=2)
    ),
    max_leaves=4,
)
FIELDS = [
    "id",
    "url",
    "title",
    "text",
    "links",
    "date",
    "canonical",
    "language",
    "authors",
    "depth",
]
RECORD = st.dictionaries(st.sampled_from(FIELDS) | TEXT, VALUE, max_size=4)


@settings(max_examples=settings().max_examples // 10)
@example([{"count": 2**64}, {"date": 1e300}, {"date": -(10**400)}, {"date": DATES[0]}])
@given(st.lists(RECORD, max_size=12))
def test_any_records_are_imported_or_named_and_then_indexed(records):
    lines = [json.dumps({"id": f"r{n}"} | record) for n, record in enumerate(records)]
    with TemporaryDirectory() as folder:
        data, again, path = (Path(folder, name) for name in ("data", "again", "records.jsonl"))
        path.write_text("\n".join([*lines, '{"id": "landmark", "text": "lighthouse"}']))
        said, stored = "".join(run_import(data, path)), contents(data)
        for n, record in enumerate(records):
            assert record.keys() & {"id", "url"} or f"r{n}" in stored or f"line {n + 1}:" in said
        run_index(data)
        searcher = firkin.open(data)
        assert [hit.url for hit in searcher.search("lighthouse").hits] == ["landmark"]
        searcher.search("r0 OR r1 OR nan OR test", facets=True, sort="date")
        assert findings(data) == []
        run_import(again, data)
        assert contents(again) == stored
