from datetime import UTC, datetime

import pytest
from scrapy.http import Response

from crawler.readers import ReadOptions, UnreadableError, media_type, read
from pagestore.text import plain
from tests.formats.samples import docx, pdf, xlsx
from tests.mockweb import Reply, page

S = "http://site.test"


def document(path, body, type="application/octet-stream", **options):
    body = body.encode() if isinstance(body, str) else body
    response = Response(S + path, headers={"Content-Type": type}, body=body)
    return read(response, ReadOptions(**options))


def test_pdf():
    pages = ["Our price list", "of hang", "gliders."], [], ["2 Winches", "They tow."]
    found = document("/a.pdf", pdf(*pages, title="Gear", link="prices", bookmark="Winches"))
    assert found.text == (
        "\x0epage=1\n\x03Our price list of hang gliders.\n\x0epage=3\n\x062 Winches\n\x03They tow."
    )
    assert (found.title, found.authors) == ("Gear", "Ada Byron")
    assert found.date == datetime(2024, 2, 29, tzinfo=UTC).timestamp()
    assert found.links == [("prices", "Our price list", 0)]


def test_a_word_broken_over_two_lines_of_a_pdf_is_whole():
    assert "aerodynamic" in document("/a.pdf", pdf(["It is aero-", "dynamic"])).text


@pytest.mark.parametrize("stated", ["", "Microsoft Word - a.doc", "Untitled-1", "draft.dvi"])
def test_a_title_that_a_program_made_up_yields_to_the_first_line(stated):
    assert document("/a.pdf", pdf(["7", "Annual report"], title=stated)).title == "Annual report"


def test_docx():
    found = document("/a.docx", docx("Minutes", "Para", "gliding"))
    assert (found.title, found.text) == ("Minutes", "\x07Minutes\n\x03Paragliding")
    assert document("/a.docx", docx("Minutes", title="March")).title == "March"


def test_xlsx():
    rows = [["Wing", None, 12, 0.1 + 0.2, datetime(2024, 2, 29)], [], [f"{S}/wing"]]
    found = document("/Price%20list.xlsx", xlsx(Stock=rows, Empty=[], Hidden=[["margin"]]))
    assert found.text == f"\x06Stock\n\x03Wing | 12 | 0.3 | 2024-02-29\n{S}/wing"
    assert (found.title, found.links) == ("Price list.xlsx", [(f"{S}/wing", "", 0)])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_text(encoding, newline):
    body = "\n=====\nCafé notes\n\nHang\ngliding <b>\x0e\n".replace("\n", newline)
    found = document("/a.txt", body.encode(encoding), "text/plain")
    assert (found.title, found.text) == ("Café notes", "===== Café notes\nHang gliding <b>")


def test_markdown():
    source = """\ufeff---\r\ntitle: "Guide"\r\ndate: 1970-01-02\r\n---\r
# Use `os.path`!\n\nSee [the *next* page](b.md).<script>hidden()</script>\n\n## Notes\n\n## Notes"""
    found = document("/a.md", source, "text/plain")
    assert (found.title, found.date) == ("Guide", 86400)
    assert found.links == [("b.md", "the next page", 0)]
    assert plain(found.text) == "Use os.path!\nSee the next page.\nNotes\nNotes"
    fragments = [line[1:] for line in found.text.split("\n") if line[0] == "\x0e"]
    assert fragments == ["use-ospath", "notes", "notes-1"]


@pytest.mark.parametrize(
    ("path", "declared", "kind"),
    [
        ("/A.PDF?v=1", "application/octet-stream", "application/pdf"),
        ("/a.pdf", "text/html", "text/html"),
        ("/a.html", "text/plain", "text/plain"),
        ("/a.zip", "application/zip", "application/zip"),
    ],
)
def test_only_a_vague_type_yields_to_the_name(path, declared, kind):
    assert media_type(Response(S + path, headers={"Content-Type": declared})) == kind


@pytest.mark.parametrize(
    ("path", "html", "language"),
    [
        ("/", "<a lang=de>Deutsch</a><div xml:lang=fr-FR>Un assez long texte</div>", "fr"),
        ("/", "<p>A long sentence that says <q lang=fr>bonjour</q>", ""),
        ("/pt_BR/a", "Texto", "pt"),
        ("/fr-FR/a", "<html lang=en>Text", "en"),
        ("/it/is-is/my-PC/a?x=/fr-FR/", "Text", ""),
    ],
)
def test_language(path, html, language):
    assert document(path, html, "text/html").language == language


@pytest.mark.parametrize(
    ("path", "body", "cause"),
    [
        ("/a.pdf", b"%PDF-1.4 and no more", "damaged"),
        ("/a.pdf", pdf(["Secret"], encrypted=True), "encrypted"),
        ("/a.docx", docx("Cut")[:100], "damaged"),
        ("/a.xlsx", docx("Not a workbook"), "damaged"),
        ("/a.xlsx", b"\xd0\xcf\x11\xe0" + bytes(600), "encrypted"),
        ("/a.txt", b"\x7fELF\0\0\0", "not text"),
    ],
    ids=lambda value: "" if isinstance(value, bytes) else value,
)
def test_a_bad_file_is_refused_with_its_cause(path, body, cause):
    with pytest.raises(UnreadableError, match=cause):
        document(path, body)


def test_an_archive_that_unpacks_to_too_much_is_refused_unopened():
    body = bytearray(docx("Huge"))
    size = body.index(b"PK\x01\x02") + 24
    body[size : size + 4] = (1 << 30).to_bytes(4, "little")
    with pytest.raises(UnreadableError, match="unpacks to more than"):
        document("/a.docx", bytes(body))


def test_documents_are_crawled_and_bad_ones_hold_up_nothing(engine, web):
    files = {
        "/slow.md": b"[a](b) *c* " * 300_000,
        "/locked.pdf": pdf(["Secret"], encrypted=True),
        "/huge.pdf": bytes(4_000_001),
        "/guide.pdf": pdf(["Tow rules"], ["Nothing."], ["The winch pulls."], link="/rules"),
        "/minutes.docx": docx("Minutes", "Quorum"),
        "/stock.xlsx": xlsx(Stock=[["Variometer"]]),
    }
    web.routes |= {p: Reply(body, type="application/octet-stream") for p, body in files.items()}
    web.routes |= {"/": page("Home", "", *files), "/rules": page("Rules", "Be safe.")}
    engine.build("crawl", web.url(), "-s", "READ_TIMEOUT=0.5", "-s", "DOWNLOAD_MAXSIZE=4000000")
    assert [(h.url, h.fragment) for h in engine.search("winch")] == [
        (web.url("/guide.pdf"), "page=3")
    ]
    assert "/rules" in engine.paths('"tow rules"')
    assert engine.paths("quorum") == ["/minutes.docx"]
    assert engine.paths("variometer filetype:xlsx") == ["/stock.xlsx"]
    causes = engine.causes()
    assert "READ_TIMEOUT" in causes["slow.md"]
    assert "encrypted" in causes["locked.pdf"]
    assert "DOWNLOAD_MAXSIZE" in causes["huge.pdf"]
