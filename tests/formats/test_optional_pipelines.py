import pytest
from whoosh import index
from whoosh.qparser import QueryParser

from tests.mockweb import Reply, page


def enable(tmp_path, monkeypatch, pipeline):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "firkin.toml").write_text(f'[ITEM_PIPELINES]\n"crawler.pipelines.{pipeline}" = 500')


def test_whoosh_follows_the_site(engine, web, tmp_path, monkeypatch):
    def found(query):
        with index.open_dir(str(engine.root / "whoosh")).searcher() as searcher:
            hits = searcher.search(QueryParser("text", searcher.schema).parse(query))
            return sorted(hit["title"] for hit in hits)

    enable(tmp_path, monkeypatch, "whoosh_index.WhooshIndex")
    web.routes |= {
        "/": page("Home", "", "/a", "/b"),
        "/a": page("A", "wing"),
        "/b": page("B", "wing"),
    }
    assert engine("crawl", web.url()) == 0
    assert found("wing") == ["A", "B"]
    web.routes |= {"/a": page("New", "wing"), "/b": Reply(status=410)}
    assert engine("crawl") == 0
    (tmp_path / "c.txt").write_text("C\n\nwing")
    assert engine("import", "c.txt") == 0
    assert found("wing") == ["C", "New"]


@pytest.mark.parametrize("footer", ["footer", "div"])
def test_business_profiles(engine, web, tmp_path, monkeypatch, footer):
    def framed(body):
        return f"<title>Directory</title>{body}<{footer}>Call us on (212) 555-0100</{footer}>"

    def entry(number, name, phone):
        link = f"<a href=/p{number}>"
        return f"<li>{link}<img src=x></a> {link}More info</a> {link}{name}</a> {phone}"

    enable(tmp_path, monkeypatch, "profiles.BusinessProfiles")
    web.routes |= {
        "/": framed("<a href=/plumbers>Plumbers</a> <a href=/about>About</a>"),
        "/about": framed("<p>We list trades, since 1998-2024.</p>"),
        "/plumbers": framed(
            entry(1, "Acme Pipes", "202-555-0143") + entry(2, "Bell & Sons", "202-555-0178")
        ),
        "/p1": framed("<p>Drains. (202) 555-0143 or +1 202 555 0143. <a href=/p2>A rival</a></p>"),
        "/p2": framed("<p>Boilers. Tel: 202.555.0178 Fax: 202.555.0179</p>"),
    }
    engine.build("crawl", web.url())
    assert {url[-2:]: page.fields for url, page in engine.pages().items() if page.fields} == {
        "p1": {"profile": True, "company": "Acme Pipes", "phone": "+12025550143"},
        "p2": {"profile": True, "company": "Bell & Sons", "phone": "+12025550178"},
    }
    assert engine.search("drains")[0].fields["company"] == "Acme Pipes"
    assert sorted(engine.paths("profile:true")) == ["/p1", "/p2"]
    assert engine.paths('directory company:"bell & sons"') == ["/p2"]
    assert engine.paths("phone:+12025550143") == ["/p1"]
