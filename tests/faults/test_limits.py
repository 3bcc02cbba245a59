"""One site with something past each limit, crawled and indexed under caps on memory and time."""

import gzip
import json
import resource
from itertools import repeat

import pytest

import firkin
from pagestore.crawllog import Fate, read_log
from pagestore.folder import DataFolder
from tests.crawler.crawling import path_of
from tests.faults.folders import contents, findings, run_import, run_index
from tests.mockweb import MockWeb, Reply, page, redirect, text
from tests.programs import Program

MEGABYTE = b"<p>" + b" " * ((1 << 20) - 3)


def capped():
    resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))
    resource.setrlimit(resource.RLIMIT_CPU, (200, 200))  # enough to compile the kernels


def links(count):
    return "".join(f"<a href={n}>{n % 10}</a>" for n in range(count))


@pytest.fixture(scope="module")
def crawled(tmp_path_factory):
    bomb = gzip.compress(MEGABYTE * 60, 1)
    routes = {
        "/endless": Reply(repeat(MEGABYTE)),
        "/bomb": Reply(bomb, headers={"Content-Encoding": "gzip"}),
        "/attributes": "<p " + " ".join(f"a{n}" for n in range(50_000)) + ">",
        "/deep": "<div>" * 100_000 + "bedrock",
        "/many": "<base href=http://s.test/>" + links(260_000),
        "/base": f"<base href=http://s.test/{'a' * 500_000}/>keystone {links(50_000)}",
        "/section": f"<h2 id={'a' * 500_000}>Head</h2>" + "<p>pebble and more" * 100_000,
        "/long": page("Long", "", f"/{'b' * 3000}", f"/{'c' * 100_000}"),
        "/far": redirect(f"/{'d' * 60_000}"),
    }
    routes["/"] = page("Home", "", *routes)
    routes["/robots.txt"] = lambda hit: text("".join(f"Sitemap: {web.url(p)}\n" for p in lists))
    lists = {"/endless.xml": Reply(repeat(MEGABYTE)), "/bomb.xml.gz": Reply(bomb)}
    folder = tmp_path_factory.mktemp("limits")
    with MockWeb(routes | lists) as web:
        said = Program("firkin", folder)("crawl", web.url("/"), preexec_fn=capped).stderr
    assert max(map(len, web.paths())) < 100
    return folder / "data", said


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("/endless", "DOWNLOAD_MAXSIZE"),
        ("/bomb", "DOWNLOAD_MAXSIZE"),
        ("/attributes", "2000 attributes"),
        ("/endless.xml", "52428800 bytes"),
        ("/bomb.xml.gz", "50 MB"),
    ],
)
def test_a_refusal_is_logged_with_its_cause(crawled, path, cause):
    [event] = [e for e in read_log(DataFolder.open(crawled[0])) if path_of(e.url) == path]
    assert event.fate is Fate.FAILED
    assert cause in event.detail


def test_pages_keep_their_text_and_lose_only_the_excess(crawled):
    data, said = crawled
    assert "/many has 260000 links. Only the first 250000 are taken" in said
    assert "/base has 50000 links" in said
    assert "/long leads to a URL longer than URLLENGTH_LIMIT" in said
    pages = {path_of(url): page for url, page in contents(data).items()}
    assert [len(pages[path].links.flags) for path in ("/many", "/base", "/long")] == [250_000, 0, 1]
    Program("firkin", data.parent)("index", preexec_fn=capped)
    hits = firkin.open(data).search("bedrock OR keystone OR pebble").hits
    assert sorted(path_of(hit.url) for hit in hits) == ["/base", "/deep", "/section"]
    assert findings(data) == []


def test_imported_records_past_a_limit_cost_only_themselves(tmp_path):
    lines = [
        json.dumps({"url": f"http://s.test/{'a' * 8000}/", "links": ["b"] * 200_000}),
        json.dumps({"id": "a" * 9000}),
        *(
            f'{{"id": {n}, "{field}": {"[" * n}{"]" * n}}}'
            for n in (200, 600, 900, 100_000)
            for field in ("extra", "authors")
        ),
        '{"id": "sound"}',
    ]
    (tmp_path / "records.jsonl").write_text("\n".join(lines))
    said = run_import(tmp_path / "data", tmp_path / "records.jsonl")
    assert "more than 6,238 links" in said[0]
    run_index(tmp_path / "data")
    assert "sound" in contents(tmp_path / "data")


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("pebble " * 15_000, "2,000 characters"),
        ("a " * 600, "too many words"),
        ('"' + "and " * 200 + '"', "Quote fewer"),
        (" OR ".join(["more"] * 100), "too many conditions"),
        ("p* " * 5, "too many wildcards"),
        ('"' + "pebble and more " * 42 + '"', ""),
        (" ".join(f'-"more pebble {n}"' for n in range(63)) + " pebble and more" * 50, ""),
    ],
    ids=lambda value: value[:20],
)
def test_a_query_is_answered_or_refused_by_name(crawled, query, cause):
    """On a page that has each of its words 100,000 times."""
    search = Program("firkin", crawled[0].parent)
    done = search("search", "--json", "--", query, status=int(bool(cause)), preexec_fn=capped)
    assert cause in done.stderr if cause else json.loads(done.stdout)["total"] == 1
