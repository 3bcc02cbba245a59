import random
import re

import pytest
from scrapy.http import HtmlResponse, Response

from crawler.readers import ReadOptions, UnreadableError, read, readable
from pagestore.errors import FirkinError
from pagestore.text import SECTION_MARK, Font, pack_text, plain, unpack_text

PROSE = "Launch into the wind and keep the wings level. " * 12


def document(html, **options):
    response = HtmlResponse("http://site.test/dir/page.html", body=html, encoding="utf-8")
    return read(response, ReadOptions(**options))


def lines(html, **options):
    """Each line with its font and section."""
    found, font, section = [], Font.PLAIN, ""
    for line in filter(None, document(html, **options).text.split("\n")):
        if line[0] == SECTION_MARK:
            section = line[1:]
            continue
        if line[0] < " ":
            font, line = Font(ord(line[0]) - 1), line[1:]
        found.append((line, font, section))
    return found


def font_of(word, html, **options):
    (font,) = [font for line, font, _ in lines(html, **options) if word in line]
    return font


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("a<p>b</p>c<div>d</div>e<br>f<hr>g", "a\nb\nc\nd\ne\nf\ng"),
        ("<table><tr><th>a<td>b<td>c<tr><td>d</table>", "a\nb\nc\nd"),
        ("<ul><li>a<li>b</ul><dl><dt>c<dd>d</dl><select><option>e<option>f", "a\nb\nc\nd\ne\nf"),
        ("<b>H</b>ang gl<span>id</span><a href=x>in</a><wbr>g<!-- -->s", "Hang glidings"),
        ("hy&shy;phen zero&#x200b;width", "hyphen zerowidth"),
        ("<ruby>漢<rp>(<rt>kan<rp>)</ruby>字", "漢字"),
        (" a \r\n\t b&nbsp; c <p>d\n  e</p>", "a b c\nd e"),
        (
            "a\nb<pre>\nc <b>d\r\n\n  e</b><br>f\n</pre>g\nh<xmp>i\nj</xmp>",
            "a b\nc d\ne\nf\ng h\ni\nj",
        ),
        ("a<img alt='Hang gliding'>b<img src=x>c", "a Hang gliding b c"),
        ("a<script>b</script> <style>c</style><template>d</template><!-- e -->f", "a f"),
        ("<title>a</title><iframe src=x>b</iframe><svg><title>c</title><text>d</svg>", "d"),
        ("<frameset><frame src=a><noframes><p>b</noframes></frameset>", ""),
        ("<h2>Wings<a href='#w'>¶</a></h2><h3><a href='#t'>§</a>Tail</h3>", "Wings\nTail"),
        ("<p>Section § 4, <a href='law.html'>§</a>", "Section § 4, §"),
        ("", ""),
    ],
)
def test_text_is_what_a_browser_shows(html, text):
    assert plain(document(html).text) == text


def test_a_page_cannot_forge_marks():
    html = "<p>\x07a\0!6\0 b&#0;!6 &#14;c\x85d&#x1b;<img alt='\0!1\x02e'><h2 id='x\0!\ny'>f</h2>"
    assert [(font, section) for _, font, section in lines(html)] == [
        (Font.PLAIN, ""),
        (Font.HEADING, "x\ufffd!%0Ay"),
    ]
    assert plain(document(html).text).replace("\n", "").isprintable()


def test_fonts():
    html = "<h1>a</h1><h2>b</h2><h3>c</h3><h5>d</h5><dl><dt>e<dd>f</dl><table><th>g<td>h</table>"
    assert [font for _, font, _ in lines(html)] == [6, 5, 5, 4, 3, 2, 3, 2]


@pytest.mark.parametrize(
    ("html", "fragment"),
    [
        ("<section id=no><h2 id=own>Wings</h2>", "own"),
        ("<section id=outer><span id=alias></span><h2>Wings</h2>", "outer"),
        ("<div id=outer><div><div>\n<h2>Wings</h2></div></div>", "outer"),
        ("<section id=outer><a href=src>source</a><h4>Wings</h4>", "outer"),
        ("<h2><a name=inside></a>Wings</h2>", "inside"),
        ("<h2>Wings<a id=link href='#link'>#</a></h2>", "link"),
        ("<p>Before.</p><a name=before></a>\n<h2>Wings</h2>", "before"),
        ("<p>Before.</p><p><a name=before></a></p><h2>Wings</h2>", "before"),
        ("<p>Unclosed.\n<!-- next --><a name=before></a>\n<h2>Wings</h2>", "before"),
        ("<p>Unclosed <a name=middle></a> words.<h2>Wings</h2>", ""),
        (f"<div id=far><p>{PROSE}</p><h2>Wings</h2>", ""),
        (f"<h2 id=earlier>Tail</h2><p>{PROSE}</p><h2>Wings</h2>", "earlier"),
        ("<dl><dt id=os.path.join>Wings<dd>Text</dl>", "os.path.join"),
        ("<h2 id='a b%'>Wings</h2>", "a%20b%25"),
        ("<nav><h2 id=menu>Menu</h2></nav><p>Wings", ""),
    ],
)
def test_sections(html, fragment):
    assert [section for line, _, section in lines(html) if line == "Wings"] == [fragment]


@pytest.mark.parametrize(
    "part",
    [
        "<nav><h2>Word</h2></nav>",
        "<footer>Word</footer>",
        "<div role=navigation>Word</div>",
        "<div id=pageFooter>Word</div>",
        "<header>Word <a href=/>Home</a></header>",
        "<aside><a href=a>Word</a></aside>",
        "<ul class='top main-menu'><li><a href=a>Word</a></ul>",
        "<p class=breadcrumbs><a href=a>Home</a> / Word</p>",
        "<div class=toc><h2>Contents</h2><a href=#a>Word</a></div>",
        "<table><tr><td class=leftnav><a href=a>Word</a></table>",
        "<h1><a href=/>Word</a></h1>",
    ],
)
def test_navigation(part):
    html = f"{part}<h1>Title</h1><p>{PROSE}"
    assert font_of("Word", html) == Font.NAVIGATION
    assert font_of("Launch", html) == Font.PLAIN


@pytest.mark.parametrize(
    "html",
    [
        f"<div class=has-sidebar><a href=a>Home</a><p>Word {PROSE}</div><footer>End</footer>",
        "<div class=with-nav><a href=a>Home</a><p>Word</div>",
        "<div class='sticky-footer'><h1>Title</h1><p>Word</div><p>End",
        f"<p>Top<nav><a href=a>Home</a><p>Word {PROSE}",
        "<p>Top<div class=nav-open><a href=a>Home</a><main>Word</main></div>",
        f"<div class=menu>Word soup, 4.50</div><p>{PROSE}",
        f"<aside class=sidebar>Word {PROSE} <a href=a>more</a></aside><p>{PROSE * 3}",
        f"<section id=footers><h2>Footers</h2><p>Word</section><p>{PROSE}",
        f"<div class='naval stock'><a href=a>Word</a></div><p>{PROSE}",
        f"<article><header>Word by <a href=a>Ann</a></header>{PROSE}</article>",
        f"<p>{PROSE}<aside role=doc-footnote><a href=a>1</a> Word</aside>",
        f"<main></main><div>Word {PROSE}</div>",
        "<body style='display:none'><p>Word",
        "<html role=main><p>Word",
        "<p>Top<div hidden=until-found>Word</div>",
        "<p>Top<div style='overflow:hidden; margin-left:-9999px'>Word</div>",
    ],
)
def test_content_is_not_swallowed(html):
    assert font_of("Word", html) == Font.PLAIN


@pytest.mark.parametrize("main", ["main", "div role=main"])
def test_outside_main_is_navigation_but_for_the_title(main):
    html = f"<p>Advert</p><h1>Title</h1><h2>Slogan</h2><{main}>{PROSE}</{main.split()[0]}>End"
    assert [font for _, font, _ in lines(html)] == [1, 6, 1, 2, 1]


@pytest.mark.parametrize(
    "attribute",
    [
        "hidden",
        "style='color:red; DISPLAY : none'",
        "style=visibility:hidden",
        "style=left:-9999px",
    ],
)
def test_hidden(attribute):
    html = f"<p>Seen</p><div {attribute}><h1>Cheap</h1><nav>pills</nav></div><p>Seen"
    assert [font for _, font, _ in lines(html)] == [2, 0, 0, 2]


def test_the_users_selectors():
    html = "<main>a</main><div class=menu><a href=x>b</a><p class=ad>c</p></div>"
    assert lines(html, content=".menu", ignore=".ad, script") == [("a", 1, ""), ("b", 2, "")]
    assert font_of("a", html, content="#absent") == Font.PLAIN
    assert lines(html, ignore="html") == []
    with pytest.raises(FirkinError, match="not a CSS selector"):
        ReadOptions(content="div[")


def test_media_types():
    def text(content_type, body=b"<script src='a'/><p>Wings</p>"):
        response = Response("http://site.test/", body=body, headers={"Content-Type": content_type})
        return (found := read(response, ReadOptions())) and found.text

    assert text("application/xhtml+xml") == "Wings"
    assert text("TEXT/HTML; charset=koi8-r", "Крыло".encode("koi8-r")) == "Крыло"
    assert text("image/png") is None
    assert readable("text/html; charset=utf-8") and not readable("image/png")


@pytest.mark.parametrize(
    "body",
    [
        '<meta content="text/html; charset=windows-1251" http-equiv="Content-Type">Крыло'.encode(
            "cp1251"
        ),
        "Крыло".encode("utf-16"),
        "\ufeffКрыло".encode(),
    ],
)
def test_charsets(body):
    assert read(HtmlResponse("http://site.test/", body=body), ReadOptions()).text == "Крыло"


@pytest.mark.parametrize("start", ["<div>", "<nav>", "<p><font size={}>", "<ul><li>", "<h2><div>"])
def test_endless_nesting_loses_no_words_or_links(start):
    html = "".join(f"{start.format(n)}w{n} <a href={n}></a>" for n in range(5000))
    found = document(html)
    assert plain(found.text).split() == [f"w{n}" for n in range(5000)]
    assert len(found.links) == 5000


def test_a_tag_with_endless_attributes_is_refused():
    with pytest.raises(UnreadableError, match="attributes"):
        document("<p " + " ".join(f"a{n}=1" for n in range(9000)) + ">")
    assert document(f"<img src='{'a ' * 50_000}' alt=Wings>").text == "Wings"


def test_tag_soup_gives_well_formed_text_with_every_word():
    tags = ["p", "div hidden", "nav", "main", "h1", "h2 id=s", "a href=x", "b", "table", "td", "dt"]
    tags += ["footer", "br", "li", "div class=menu", "svg", "th", "span role=main", "caption"]
    chance = random.Random(1)
    for _ in range(500):
        html = "".join(
            f"<{chance.choice(['', '', '/'])}{chance.choice(tags)}> w{n} " for n in range(30)
        )
        text = document(html).text
        assert sorted(plain(text).split()) == sorted(f"w{n}" for n in range(30))
        assert all(re.fullmatch(r"[\x01-\x07\x0e]?\w+( \w+)*", line) for line in text.split("\n"))
        assert unpack_text(pack_text(text)) == text


@pytest.mark.parametrize(
    ("html", "text"),
    [
        (
            '<span class="k">def</span> <span class="f">fly</span><span class="p">(</span>',
            "def fly(",
        ),
        ('list<<span class="t">script</span>> rest', "list<script> rest"),
        ('f(&<span class="n">copy</span>)', "f(&copy)"),
        ('<span class="o">&</span><span class="n">copy</span>', "&copy"),
        ('&co<span class="n">py</span>', "&copy"),
        ('<textarea><span class="k">def</span></textarea>', '<span class="k">def</span>'),
        ("""<img alt='<span class="k">def</span>'>""", '<span class="k">def</span>'),
        ('<svg><style><span class="k">def</span>', "def"),
    ],
)
def test_highlighted_code_reads_as_shown(html, text):
    assert document(html).text == text


def test_a_span_keeps_what_it_says_beyond_its_class():
    html = f'<p>{PROSE}<span class="a" hidden>unseen</span> <span class="ad">buy</span>'
    assert font_of("unseen", html) == Font.HIDDEN
    assert "buy" not in document(html, ignore="span.ad").text
