import csv
import io
import json
from xml.etree import ElementTree

import networkx
import pytest

from firkin.exports import sitemap
from tests.formats.engine import Engine, text_of
from tests.mockweb import MockWeb, page, redirect


@pytest.fixture(scope="module")
def club(tmp_path_factory):
    folder = tmp_path_factory.mktemp("club")
    routes = {
        "/": """<a href=/old>Hang gliding</a> <a href=/b?x=1&y=2>=1+1;@A1</a>
            <a href=/quiet>Quiet</a>""",
        "/old": redirect("/a"),
        "/a": """<title>Gliding</title><meta name=date content=2024-02-29>Run downhill.
            <a href=/>Home</a> <a href=http://elsewhere.test/ rel=nofollow>Shop</a>""",
        "/b?x=1&y=2": "<title>B</title>Other sports: <a href=/a>Hang gliding</a>",
        "/quiet": page(
            "Quiet", "Secret <a href=/a>secret</a>", head="<meta name=robots content=noarchive>"
        ),
    }
    (folder / "own.txt").write_text("My notes")
    with MockWeb(routes) as web:
        engine = Engine(folder / "data")
        assert engine("import", folder / "own.txt") == 0
        return engine.build("crawl", web.url()), web.url("")


def output(capsys, engine, *arguments):
    assert engine(*arguments) == 0
    return capsys.readouterr().out


def test_links(club, capsys):
    engine, site = club
    report = json.loads(output(capsys, engine, "links", f"{site}/old#top", "--json"))
    assert (report["url"], report["depth"]) == (f"{site}/a", 1)
    assert report["anchors"][0] == {"text": "Hang gliding", "count": 2}
    assert {source["url"].removeprefix(site): source["depth"] for source in report["incoming"]} == {
        "/": 0,
        "/b?x=1&y=2": 1,
        "/quiet": 1,
    }
    assert report["outgoing"][1] == {
        "url": "http://elsewhere.test/",
        "text": "Shop",
        "nofollow": True,
    }
    assert report["pagerank"] > 1
    shown = output(capsys, engine, "links", f"{site}/a", "--limit", "1")
    assert "2  Hang gliding" in shown
    assert "and 2 more" in shown
    assert engine("links", f"{site}/none", f"{site}/a") == 1
    assert "Hang gliding" in capsys.readouterr().out


def test_exported_pages_can_be_imported(club, tmp_path):
    engine, site = club
    path, copy = tmp_path / "pages.jsonl", Engine(tmp_path / "data")
    assert engine("export", "pages", "-o", path) == 0
    assert "secret" not in path.read_text().lower()
    assert copy("import", path) == 0
    assert copy.pages().keys() == engine.pages().keys()
    ours, theirs = (e.pages()[f"{site}/a"] for e in (engine, copy))
    assert (text_of(ours), ours.links, ours.date) == (text_of(theirs), theirs.links, theirs.date)


def test_anchors_stay_text_in_a_spreadsheet(club, capsys):
    engine, site = club
    rows = list(csv.DictReader(io.StringIO(output(capsys, engine, "export", "anchors"))))
    texts = {(row["source"], row["target"]): row["text"] for row in rows}
    assert texts[f"{site}/", f"{site}/b?x=1&y=2"] == "'=1+1;'@A1"
    assert texts[f"{site}/quiet", f"{site}/a"] == ""
    assert [row["text"] for row in rows if row["nofollow"] == "1"] == ["Shop"]


def test_graph(club, capsys):
    engine, site = club
    graph = networkx.parse_graphml(output(capsys, engine, "export", "graph", "--under", site))
    assert (len(graph), graph.in_degree[f"{site}/a"]) == (4, 3)
    assert graph.nodes[f"{site}/a"]["title"] == "Gliding"


def locations(xml):
    return [element.text for element in ElementTree.fromstring(xml).iterfind("*/{*}loc")]


def test_a_sitemap_lists_public_pages_in_files_of_legal_size(club, capsys, tmp_path, monkeypatch):
    engine, site = club
    urls = [site + path for path in ("/", "/a", "/b?x=1&y=2", "/quiet")]
    xml = output(capsys, engine, "export", "sitemap")
    assert locations(xml) == urls
    assert "<lastmod>2024-02-29" in xml
    monkeypatch.setattr(sitemap, "MAX_URLS", 3)
    assert engine("export", "sitemap", "-o", tmp_path / "map.xml") == 0
    assert locations((tmp_path / "map.xml").read_text()) == [f"{site}/map-{n}.xml" for n in (1, 2)]
    assert locations((tmp_path / "map-2.xml").read_text()) == urls[3:]


def test_a_file_is_replaced_only_on_request(club, tmp_path):
    engine, _ = club
    (path := tmp_path / "mine.csv").write_text("mine")
    assert engine("export", "anchors", "-o", path) == 1
    assert path.read_text() == "mine"
    assert engine("export", "anchors", "-o", path, "--force") == 0
    assert path.read_text().startswith("source,")
    assert list(tmp_path.iterdir()) == [path]
