import firkin
from tests.mockweb import MockWeb, Reply, page

SITE = {
    "/docs/": page("Docs", "kite manual", "a"),
    "/docs/a": Reply("<title>A</title>kite repair", headers={"ETag": '"1"'}),
    "/docs-old/": page("Old", "kite history"),
}


def test_a_forgotten_site_is_neither_found_nor_crawled_until_named_again(firkin_program, tmp_path):
    def found():
        firkin_program("index")
        return {hit.title for hit in firkin.open(tmp_path / "data").search("kite").hits}

    (tmp_path / "notes").mkdir()
    (tmp_path / "notes" / "n.md").write_text("# Note\nkite string")
    firkin_program("import", "notes")
    with MockWeb(SITE) as web:
        firkin_program("crawl", web.url("/docs/"), web.url("/docs-old/"))
        assert "Removed 2 pages" in firkin_program("forget", web.url("/docs")).stderr
        firkin_program("forget", "notes")
        web.hits.clear()
        firkin_program("crawl")
        assert not [path for path in web.paths() if path.startswith("/docs/")]
        assert found() == {"Old"}
        assert "firkin forget" in firkin_program("why", web.url("/docs/a")).stdout
        firkin_program("crawl", web.url("/docs/"))
        assert found() == {"Old", "Docs", "A"}
        assert "DENY_URLS" in firkin_program("forget", web.url("/docs/a")).stderr
        assert "No seed" in firkin_program("forget", web.url("/doc"), status=1).stderr
