import gzip
import json
import os
import random
import time
from concurrent.futures import ThreadPoolExecutor

import brotli
import pytest

from crawler import visit
from tests.formats.engine import Engine, text_of
from tests.formats.samples import pdf, warc
from tests.mockweb import Reply, page, redirect
from tests.programs import CHECKOUT

S = "http://site.test"


def lines(*records):
    return "".join(f"{json.dumps(record)}\n" for record in records)


def test_records_are_searchable_by_every_field(engine, tmp_path, capsys):
    (path := tmp_path / "docs.jsonl").write_text(
        lines(
            {"id": "Doc 1", "title": "Wings", "text": "Lift", "authors": ["Lilienthal, O."]},
            {"id": 2, "keywords": "thermal", "date": "1967-12", "links": ["Doc 1", "c"]},
            {"id": "c", "url": "HTTP://site.test/c#x", "text": "Drag", "shelf": "top"},
        )
    )
    engine.build("import", path)
    for query, url in {
        "wings": "Doc 1",
        "lift": "Doc 1",
        "lilienthal": "Doc 1",
        "thermal after:1967-11 before:1968": "2",
        "drag shelf:top": f"{S}/c",
    }.items():
        assert [hit.url for hit in engine.search(query)] == [url]
    assert {(page.depth, page.private) for page in engine.pages().values()} == {(0, True)}
    capsys.readouterr()
    assert engine("links", "Doc 1", "site.test/c", "--json") == 0
    reports = map(json.loads, capsys.readouterr().out.splitlines())
    assert [[source["url"] for source in r["incoming"]] for r in reports] == [["2"], ["2"]]


def test_a_bad_record_is_reported_with_its_line_and_the_rest_kept(engine, tmp_path, capsys):
    (path := tmp_path / "docs.jsonl").write_bytes(
        b'\xef\xbb\xbf{"ID": "a", "Text": "old"}\r\n\r\n{"id": "b", \r\n7\n{"title": "No name"}\n'
        b'{"id": "caf\xe9"}\n{"id": "long", "text": "%b"}\n{"id": "a\\nb"}\n'
        b'{"id": "c", "text": NaN, "date": "01/02/2024"}\n{"id": "a", "text": "new \\ud800"}'
        % (b"x" * 500)
    )
    assert engine("import", path, "-s", "DOWNLOAD_MAXSIZE=200") == 0
    said = capsys.readouterr().err
    causes = "not JSON", "not a JSON object", "neither", "UTF-8", "MAXSIZE", "neither", "date"
    for number, cause in enumerate([*causes, "replaces"], 3):
        assert cause in said.partition(f"line {number}: ")[2].partition("\n")[0]
    assert {url: text_of(page) for url, page in engine.pages().items()} == {"a": "new ?", "c": ""}


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("missing.jsonl", None, "There is no file"),
        ("empty.warc", b"", "is empty"),
        ("a.png", b"\x89PNG", "is not WARC"),
        ("a.json", b'[{"id": 1}]', "JSON array"),
        ("a.jsonl", '{"id": 1}'.encode("utf-16"), "Save it as UTF-8"),
        ("a.warc", b"Nothing of the kind. " * 9, "no WARC record"),
    ],
)
def test_nothing_to_import_is_a_failure(engine, tmp_path, capsys, name, content, cause):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    assert engine("import", tmp_path / name) == 1
    assert cause in capsys.readouterr().err


def test_a_folder(tmp_path):
    root, engine = tmp_path / "disk", Engine(tmp_path / "disk" / "data")
    files = {
        "index.html": b'<a href="my%20notes/caf\xc3\xa9.md#a">Kestrel</a> <a href=sub/>Merlin</a>',
        "my notes/café.md": b"# Falcons",
        "sub/index.html": b"<title>Sub</title>",
        "guide.PDF": pdf(["Towing"]),
        "broken.pdf": b"%PDF",
        "photo.png": b"\x89PNG",
        ".secret.txt": b"password",
        ".git/notes.txt": b"password",
        "../outside/key.txt": b"password",
    }
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content)
    for name, target in {"a.txt": "../outside/key.txt", "b": "../outside", "loop": "."}.items():
        (root / name).symlink_to(target)
    (root / "c.txt").symlink_to(".secret.txt")
    os.mkfifo(root / "pipe.txt")
    engine.build("import", root)
    kept = "index.html", "my notes/café.md", "sub/index.html", "guide.PDF"
    assert set(engine.pages()) == {(root / name).as_uri() for name in kept}
    assert all(page.private for page in engine.pages().values())
    assert (root / kept[1]).as_uri() in [hit.url for hit in engine.search("kestrel")]
    assert (root / kept[2]).as_uri() in [hit.url for hit in engine.search("merlin")]
    assert "damaged" in engine.causes()["broken.pdf"]
    (root / "guide.PDF").unlink()
    assert engine("import", root) == 0
    assert set(engine.pages()) == {(root / name).as_uri() for name in kept[:3]}


def test_an_archive_is_read_as_a_crawl_would_have(engine, tmp_path):
    packed, html = gzip.compress(b"Chunked"), "200 OK\r\nContent-Type: text/html"
    chunks = b"%x\r\n%b\r\n0\r\n\r\n" % (len(packed), packed)
    (path := tmp_path / "crawl.gz").write_bytes(
        warc(f"<{S}/a>", b"New", day=2)
        + warc(f"{S}/a", b"Old")
        + warc(f"{S}/b", chunks, f"{html}\r\nTransfer-Encoding: chunked\r\nContent-Encoding: gzip")
        + warc(f"{S}/br", brotli.compress(b"Brotli"), f"{html}\r\nContent-Encoding: br")
        + warc(f"{S}/gone", b"Was here")
        + warc(f"{S}/gone", head="410 Gone", day=2)
        + warc(f"{S}/a", head="503 Busy", day=3)
        + warc(f"{S}/shy", b"Shy", f"{html}\r\nX-Robots-Tag: noindex")
        + warc(f"{S}/robots.txt", b"User-agent: *", "200 OK\r\nContent-Type: text/plain")
        + warc("dns:site.test", b"127.0.0.1")
        + warc("http://staff.test/", b"Staff")
        + warc("http://staff.test/", b"GET / HTTP/1.1\r\nAuthorization: x\r\n\r\n", kind="request")
    )
    assert engine("import", path) == 0
    assert {url: (text_of(page), page.private) for url, page in engine.pages().items()} == {
        f"{S}/a": ("New", False),
        f"{S}/b": ("Chunked", False),
        f"{S}/br": ("Brotli", False),
        "http://staff.test/": ("Staff", True),
    }


@pytest.mark.parametrize("zip", [True, False])
def test_damage_in_an_archive_costs_only_its_record(engine, tmp_path, capsys, zip):
    noise = random.Random(1).randbytes(40_000).hex().encode()
    first, bad, huge, good, cut = (
        warc(f"{S}/{n}", noise * (1 + (n == 2)), zip=zip) for n in range(5)
    )
    bad = bad[:-6] + b"xx" + bad[-4:] if zip else bad.replace(b"Content-Length", b"Length")
    (path := tmp_path / "a.warc").write_bytes(first + bad + huge + good + cut[:-50])
    assert engine("import", path, "-s", "DOWNLOAD_MAXSIZE=100000") == 0
    assert set(engine.pages()) == {f"{S}/0", f"{S}/3"}
    said = capsys.readouterr().err
    for before in first, first + bad, first + bad + huge + good:
        assert f"byte {len(before)} " in said
    assert "3 bad" in said


def test_workers_share_the_reading_and_the_order_holds(engine, tmp_path, monkeypatch):
    read, here = visit.read, []

    def slow_read(response, options):
        here.append(response.url)
        time.sleep(0.005)  # so that the worker starts in time
        return read(response, options)

    monkeypatch.setattr(visit, "read", slow_read)
    # Of two records of one date, the later in the file holds.
    records = [warc(f"{S}/{n // 2}", b"<p>Page <b>%d</b>" % n) for n in range(1200)]
    (path := tmp_path / "crawl.warc.gz").write_bytes(b"".join(records))
    assert engine("import", path, "--workers", 2) == 0
    texts = {url: text_of(page) for url, page in engine.pages().items()}
    assert texts == {f"{S}/{n}": f"Page {2 * n + 1}" for n in range(600)}
    assert len(here) < len(records)


def test_a_record_from_a_pipe_is_stored_without_waiting_for_more(engine, tmp_path, monkeypatch):
    monkeypatch.setattr("crawler.importing.spider._BATCH_SECONDS", 0)
    os.mkfifo(path := tmp_path / "pipe")

    def stored_while_open():
        with path.open("w") as pipe:
            print(json.dumps({"id": "first", "text": "Early"}), file=pipe, flush=True)
            deadline = time.monotonic() + 10
            while not engine.pages() and time.monotonic() < deadline:
                time.sleep(0.01)
            return list(engine.pages())

    with ThreadPoolExecutor(1) as pool:
        stored = pool.submit(stored_while_open)
        assert engine("import", path) == 0
    assert stored.result() == ["first"]


def test_an_archive_that_was_zipped_whole(engine, tmp_path):
    records = b"".join(warc(f"{S}/{n}", b"Text", zip=False) for n in range(300))
    (path := tmp_path / "a.warc.gz").write_bytes(gzip.compress(records))
    assert engine("import", path) == 0
    assert len(engine.pages()) == 300


def test_our_own_archives_rebuild_the_same_results(engine, web, tmp_path):
    paths = ["/a", "/gone", "/moved", "/refresh", "/shy", "/closed", "/quiet", "/a.pdf", "/p?r=1"]
    paths += ["/shut"]
    canonical = page("Wing p", "Wing canonical", head="<link rel=canonical href=/p>")
    web.routes |= {path: page(f"Wing {path}", f"Wing {path} text", "/a") for path in paths} | {
        "/": page("Home", "Wing club", *paths),
        "/robots.txt": Reply("User-agent: *\nDisallow: /closed", type="text/plain"),
        "/moved": redirect("/deep"),
        "/deep": Reply(
            "<title>Крыло wing</title>".encode("cp1251"), type="text/html;charset=cp1251"
        ),
        "/refresh": "<meta http-equiv=refresh content='0;url=/a'>",
        "/quiet": Reply(page("Quiet", "Wing"), headers={"X-Robots-Tag": "nosnippet"}),
        "/a.pdf": Reply(pdf(["One."], ["Wing two."]), type="application/pdf"),
        "/p?r=1": canonical,
        "/p": canonical,
    }
    (disk := tmp_path / "disk").mkdir()
    (disk / "a.txt").write_text("Wing on disk")
    (records := tmp_path / "a.jsonl").write_text(lines({"id": "é 1", "text": "Wing", "n": 1}))
    assert engine("crawl", web.url()) == engine("import", disk, records) == 0
    web.routes["/gone"] = Reply(status=410)
    web.routes["/robots.txt"].body += "\nDisallow: /shut"
    web.routes["/shy"] = page("Shy", "Wing", head="<meta name=robots content=noindex>")
    web.routes["/a"] = page("Wing anew", "Wing rewritten")
    engine.build("crawl")
    archives = sorted((engine.root / "repository").glob("*.warc.gz"), reverse=True)
    rebuilt = Engine(tmp_path / "rebuilt").build("import", *archives)
    assert not {"/gone", "/shy"} & set(rebuilt.paths("wing"))
    for query in "wing", "closed", "shut", "moved", "крыло", "rewritten":
        ours, theirs = (sorted(e.search(query), key=lambda hit: hit.url) for e in (engine, rebuilt))
        assert ours
        assert ours == theirs
    assert engine("import", *archives) == 1


def test_imports_pass_through_the_users_pipelines(firkin_program, tmp_path):
    manual = (CHECKOUT / "docs/formats.md").read_text()
    reader = manual.partition("```python")[2].partition("```")[0]
    (tmp_path / "mine.py").write_text(
        reader
        + """
from scrapy.exceptions import DropItem
class Tidy:
    def process_item(self, item):
        if "draft" in item["text"]:
            raise DropItem("a draft")
        item["text"] = item["text"].replace("hunter2", "")
        return item if "hunter2" in item["title"] else item | {"title": item["title"] + "!"}
"""
    )
    (tmp_path / "firkin.toml").write_text('[ITEM_PIPELINES]\n"mine.Tidy" = 500')
    (tmp_path / "a.warc").write_bytes(warc(f"{S}/", b"<title>Web</title>"))
    (tmp_path / "a.txt").write_text("Disk hunter2")
    (tmp_path / "a.vtt").write_text("00:01 --> 00:02\nHello")
    records = lines({"id": 1, "title": "Record"}, {"id": 2, "text": "A draft"})
    said = firkin_program("import", "a.warc", "a.txt", "a.vtt", "/dev/stdin", input=records).stderr
    assert "1 dropped by a pipeline" in said
    titles = [page.title for page in Engine(tmp_path / "data").pages().values()]
    assert titles == ["Web!", "Disk", "a.vtt!", "Record!"]
