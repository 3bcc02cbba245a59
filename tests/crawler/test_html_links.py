import json
import os
from pathlib import Path

import pytest
from scrapy.http import HtmlResponse

from crawler.readers import ReadOptions, read, resolve_links
from pagestore.page import NAVIGATION, NOFOLLOW, Link
from pagestore.urls import normalise

S = "http://site.test"


def document(html, encoding="utf-8", **options):
    response = HtmlResponse(f"{S}/dir/list.asp", body=html, encoding=encoding)
    return read(response, ReadOptions(**options))


def links(html, **options):
    found = document(html, **options)
    return resolve_links(found.links, found.base)


@pytest.mark.parametrize(
    ("html", "paths"),
    [
        (f'<a href=" {S}/\nb ">', ["/b"]),
        ("<a href=/it's-here>", ["/it's-here"]),
        ("<a href= /a></a><A HREF='/b'></a><a href=\"/c\"target=_top>", ["/a", "/b", "/c"]),
        ("<script>a.href = t[n]; '<a href=x>'</script><!-- <a href=y> -->", []),
        ("<template><a href=x></a></template><link rel=stylesheet href=y>", []),
        ('<a href="p.asp?screen=Show&amp;id=7#top">', ["/dir/p.asp?screen=Show&id=7"]),
        ("<a href='?page=2'>", ["/dir/list.asp?page=2"]),
        ("<base target=_top><base href=/other/><base href=/no/><a href=a>", ["/other/a"]),
        ("<base href='http://['><a href=a>", ["/dir/a"]),
        ("<map><area href=a></map><iframe src=b></iframe>", ["/dir/a", "/dir/b"]),
        ("<frameset><frame src=a><frame src=b></frameset>", ["/dir/a", "/dir/b"]),
        ("<a href=#a>a</a><a href=list.asp#b>b</a><a href=''>c</a><a name=d>d</a>", []),
        ("<a href=mailto:a@b.test></a><a href=javascript:go()></a><a href='http://['>", []),
        ("<a href=a>A</a><a href=a>A</a><a href=./a#part>A</a>", ["/dir/a"]),
    ],
)
def test_targets(html, paths):
    assert [link.url for link in links(html)] == [S + path for path in paths]


def test_a_query_is_sent_in_the_pages_encoding():
    assert links("<a href='/é?q=é'>", encoding="cp1252")[0].url == f"{S}/%C3%A9?q=%E9"


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("<a href=a> Hang\n <b>g</b>liding </a>", "Hang gliding"),
        ("<a href=a><h2>Hang</h2><p>gliding</p></a>", "Hang gliding"),
        ('<a href=a><img alt="Hang gliding"></a>', "Hang gliding"),
        ("<a href=a aria-label=Label title=Title><img></a>", "Label"),
        ("<a href=a title='Two\nlines'><script>x</script></a>", "Two lines"),
        ("<area href=a alt=Map>", "Map"),
        ("<a href=a>a\x1bb&shy;c</a>", "a bc"),
        (f"<a href=a>{'x' * 9000}</a>", "x" * 300),
    ],
)
def test_anchor_text(html, text):
    assert links(html) == [Link(f"{S}/dir/a", text)]


def test_flags():
    html = """<a href=outside>a</a><main><p>Some prose, <a href=content>b</a>
        <a href=paid rel='noopener Sponsored'>c</a> <a href=hidden hidden>d</a>
        <iframe src=frame></iframe><nav><a href=menu rel=nofollow>e</a></nav>
        <p class=ad><a href=ignored>f</a></main>"""
    assert {url.rpartition("/")[2]: flags for url, _, flags in links(html, ignore=".ad")} == {
        "outside": NAVIGATION,
        "content": 0,
        "paid": NOFOLLOW,
        "hidden": NAVIGATION,
        "frame": 0,
        "menu": NAVIGATION | NOFOLLOW,
        "ignored": NAVIGATION,
    }


def test_the_cache_never_carries_a_target_to_another_page():
    for base in (f"{S}/a/one?x=/1/", f"{S}/a/two", f"{S}/b/", f"{S}/b/#c/d"):
        for href in ("x", "../x", ".", "?q", " ?q", "#f", " ", "http:", "http:?q", "ht\ntp:?q"):
            assert resolve_links([(href, "", 0)], base) == [Link(normalise(href, base))]


def test_resolving_agrees_with_the_normal_form_on_the_web_platform_tests():
    if not (folder := os.environ.get("FIRKIN_REFERENCE_DATA")):
        pytest.skip("FIRKIN_REFERENCE_DATA is not set")
    cases = json.loads(Path(folder, "conformance/url-wpt/urltestdata.json").read_bytes())
    cases = [c for c in cases if isinstance(c, dict) and (c["base"] or "").startswith("http")]
    assert len(cases) > 100
    for case in cases:
        base = normalise(case["base"])
        url = normalise(case["input"], base)
        assert resolve_links([(case["input"], "", 0)], base) == ([Link(url)] if url else [])


def test_metadata():
    found = document("""<html lang=PT-br><title> Asa\n delta </title>
        <meta property=og:description content=Second><meta name=Description content=' First '>
        <meta name=keywords content='a, b'><meta name=author content=Ann>
        <meta name=author content=Bo><meta name=date content=soon>
        <meta property=article:published_time content=1970-01-02T01:00:00+01:00>
        <link rel=Canonical href='/p#x'><link rel=alternate hreflang=en href=/en>
        <link rel=alternate type=application/atom+xml href=feed><svg><title>Icon</title></svg>""")
    assert (found.title, found.description, found.keywords) == ("Asa delta", "First", "a, b")
    assert (found.authors, found.language, found.date) == ("Ann; Bo", "pt", 86400)
    assert (found.canonical, found.feeds) == (f"{S}/p", [f"{S}/dir/feed"])


@pytest.mark.parametrize(
    ("html", "title"),
    [("<svg><title>Icon</title></svg>", ""), ("<div><title>Late</title></div>", "Late")],
)
def test_a_drawing_does_not_name_the_page(html, title):
    assert document(html).title == title


@pytest.mark.parametrize("date", ["1970-01-02", "1970/01/02", "Fri, 02 Jan 1970 00:00:00 GMT"])
def test_dates(date):
    assert document(f"<meta name=date content='{date}'>").date == 86400


@pytest.mark.parametrize(
    ("content", "target", "linked"),
    [
        ("0; URL=/new", f"{S}/new", []),
        ("2.5,url = '/new' x", f"{S}/new", []),
        ("0;/new", f"{S}/new", []),
        ("600; url=/new", "", [f"{S}/new"]),
        ("0", "", []),
        ("0; url=list.asp", "", []),
        ("0; url=javascript:go()", "", []),
        ("url=/new", "", []),
    ],
)
def test_refresh(content, target, linked):
    found = document(f'<meta http-equiv=Refresh content="{content}">')
    assert (found.refresh, [link[0] for link in found.links]) == (target, linked)


def test_a_refresh_for_readers_without_scripts_is_only_a_link():
    found = document("<noscript><meta http-equiv=refresh content='0;/no-js'></noscript>Real text")
    assert (found.refresh, found.links) == ("", [(f"{S}/no-js", "", 0)])


def test_robots_directives():
    html = """<meta name=ROBOTS content='NoArchive, max-snippet: 0 max-image-preview:none'>
        <meta name=otherbot content=nosnippet><meta name=Firkin content=none>"""
    assert document(html).robots == {
        *("noarchive", "max-snippet:0", "max-image-preview:none", "noindex", "nofollow")
    }
    assert "noindex" not in document(html, agent="another").robots
