"""Public test files. The addresses in them are parsed and never fetched."""

import codecs
import json
import re

import pytest
from scrapy.http import HtmlResponse
from w3lib.encoding import resolve_encoding

from crawler.importing.warcframes import frames
from pagestore.text import unpack_text
from pagestore.urls import hostname, normalise, resolve
from tests.formats.engine import text_of


def cases(path):
    return [case for case in json.loads(path.read_bytes()) if isinstance(case, dict)]


def test_urls(reference):
    all_cases = cases(reference / "conformance/url-wpt/urltestdata.json")
    assert len(all_cases) == 891
    for case in all_cases:
        assert resolve(case["input"], case["base"]) == case.get("href"), case
        url = normalise(case["input"], case["base"])
        if case.get("protocol") in ("http:", "https:"):
            assert url == normalise(case["href"]) == normalise(url), case
        else:
            assert url is None, case


def test_international_host_names(reference):
    all_cases = cases(reference / "conformance/url-wpt/toascii.json")
    assert len(all_cases) == 87
    for case in all_cases:
        url = normalise(f"https://{case['input']}/x")
        assert (url and hostname(url)) == case["output"], case


def test_encodings(reference):
    """Each case gets a word in the expected encoding, which must then read right."""
    right = []
    for path in sorted((reference / "conformance/encoding-html5lib").glob("*.dat")):
        for body, name in re.findall(rb"#data\n(.*?)#encoding\n(\S+)", path.read_bytes(), re.S):
            encoding = codecs.lookup(resolve_encoding(name.decode())).name
            word = {"iso8859-2": "žluťoučký", "euc_jp": "日本語"}.get(encoding, "déjà€")
            response = HtmlResponse("http://site.test/", body=body + word.encode(encoding))
            right.append(response.text.endswith(word))
    assert len(right) == 82
    assert sum(right) >= 79  # as Scrapy decodes them


def test_documents(reference, engine):
    folder = reference / "conformance/documents"
    engine.build("import", folder / "pdf", folder / "docx")
    pages = {url.rpartition("/")[2]: page for url, page in engine.pages().items()}
    assert (len(pages), engine.causes()) == (19, {})
    for entry in json.loads((folder / "pdf/files.json").read_bytes())["data"]:
        if (page := pages.get(entry["path"].rpartition("/")[2])) and page.text:
            assert re.findall(r"\x0epage=(\d+)", unpack_text(page.text))[-1] == str(entry["pages"])
    assert [name for name, page in pages.items() if not page.text] == ["grayscale-image.pdf"]
    assert pages["libre-office-link.pdf"].links.unpack()[0].text == "a link to an awesome blog"
    assert text_of(pages["tables.docx"]).split("\n")[1:3] == ["Top left", "Top right"]
    for query, name in {
        "tachyon": "footnotes.docx",
        "banana": "simple-list.docx",
        '"datum plane"': "text-box.docx",
        "test filetype:docx": "strict-format.docx",
        '"byte order mark"': "utf8-bom.docx",
        '"round pegs in the square holes"': "crazyones-pdfa.pdf",
        "misfits": "crazyones-pdfa.pdf",
        "Einführung Topologie": "GeoTopo-komprimiert.pdf",
        "habibi": "habibi.pdf",
    }.items():
        assert engine.search(query)[0].url.endswith(name), query


def test_every_archive_record_is_found(reference):
    folder = reference / "conformance/warc"
    for line in (folder / "record-counts.tsv").read_text().splitlines():
        name, counts = line.split("\t")
        found = list(frames((folder / name).read_bytes(), 0))
        kinds = [frame.fields.get("warc-type") for frame in found if not frame.fault]
        assert {kind: kinds.count(kind) for kind in kinds} == json.loads(counts), name
        assert len(kinds) == len(found), name


@pytest.mark.parametrize(
    ("name", "url", "words"),
    [
        ("commoncrawl/cc.warc.gz", "http://commoncrawl.org/", "Common Crawl"),
        ("commoncrawl/whirlwind.warc.gz", "https://an.wikipedia.org/wiki/Escopete", "Menú"),
        ("commoncrawl/whirlwind.warc.wet.gz", "https://an.wikipedia.org/wiki/Escopete", "Menú"),
        ("warcio/example-iana.org-chunked.warc", "http://www.iana.org/", "DNS Root"),
        ("warcio/example-resource.warc.gz", "http://example.com/", "illustrative"),
        ("warcio/example-wget-bad-target-uri.warc.gz", "http://example.com/", "illustrative"),
        ("warcio/example.warc", "http://example.com/", "illustrative"),
        ("warcio/example.warc.gz", "http://example.com/", "illustrative"),
    ],
)
def test_archives(reference, engine, name, url, words):
    assert engine("import", reference / "conformance/warc" / name) == 0
    assert (list(engine.pages()), engine.causes()) == ([url], {})
    assert words in text_of(engine.pages()[url])


def test_test_collections_load_as_they_are(reference, engine):
    path = reference / "relevance/cacm/docs.jsonl"
    assert engine("import", path) == 0
    records, pages = list(map(json.loads, path.read_text().splitlines())), engine.pages()
    assert list(pages) == [record["id"] for record in records]
    assert sum(len(page.links.flags) for page in pages.values()) == 2788
    assert all(page.date is not None for page in pages.values())
