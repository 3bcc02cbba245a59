"""Seeds, scope, robots.txt and sitemaps, with no network."""

import gzip

import pytest
from scrapy.settings import Settings

from crawler import sitemaps
from crawler.robots import Robots, header_directives
from crawler.scope import Scope, carried
from crawler.seeds import Seed, seed_urls
from pagestore.errors import FirkinError


def test_an_untidy_seed_list_reads_as_a_clean_one():
    lines = ["\ufeffexample.org\r\n", "", "# note", " localhost:8000/a ", "HTTP://b.test/"]
    assert seed_urls(lines) == ["https://example.org", "http://localhost:8000/a", "HTTP://b.test/"]


@pytest.mark.parametrize("seed", ["file:///etc", "./docs", "http://", "ftp://me:pw@a.test/", "a b"])
def test_other_seeds_are_refused(seed):
    with pytest.raises(FirkinError, match="not an http") as raised:
        seed_urls([seed])
    assert "pw" not in str(raised.value)


@pytest.mark.parametrize(("name", "reach"), [("folder", 1), ("host", 3), ("domain", 4), ("web", 6)])
def test_each_scope_is_wider_than_the_last(name, reach):
    urls = [
        "https://www.a.test/docs/x/y",
        "https://www.a.test/docs-old/",
        "http://www.a.test/docs/",
        "https://wiki.a.test/",
        "https://www.a.test.evil.test/docs/",
        "https://aa.test/",
    ]
    scope = Scope(Settings())
    scope.add(Seed("https://www.a.test/docs/index.html?from=/x/", name))
    assert [url for url in urls if not scope.refusal(url)] == urls[:reach]


def test_a_signed_in_crawl_does_not_log_itself_out():
    exits = ["logout", "users/sign_out/", "Logout.aspx?a=1", "?action=logout&n=1", "?logoff=1"]
    exits += ["index.php?title=Special:UserLogout"]
    others = ["docs/logout.html", "logout/help", "how-to-log-out", "catalogout"]
    scope = Scope(Settings({"SITE_HEADERS": {"https://a.test": {"Cookie": "id=1"}}}))
    scope.add(Seed("https://a.test/", "web"))
    assert [path for path in exits + others if scope.refusal(f"https://a.test/{path}")] == exits
    assert not scope.refusal("https://b.test/logout")


@pytest.mark.parametrize("password", ["pw@ss/word", "pw/x", "pw#x", "pw?x"])
def test_no_part_of_a_password_is_taken_for_a_host_or_printed(password):
    with pytest.raises(FirkinError, match="HTTPAUTH_USER") as raised:
        seed_urls([f"https://ann:{password}@a.test/"])
    assert "pw" not in str(raised.value)
    fine = ["https://ann:p@ss@a.test/x", "https://a.test/@ann", "http://a.test:80/@ann/x@2.png"]
    assert seed_urls(fine) == fine


@pytest.mark.parametrize(
    ("target", "moved"),
    [
        ("https://www.a.test/d/en/", "https://www.a.test/d/"),
        ("http://www.a.test/d/", "http://www.a.test/d/"),
        ("https://a.test/d", "https://a.test/d"),
        ("https://b.test/d/", None),
        ("http://a.test:81/d/", None),
        ("http://a.test/login", None),
    ],
)
def test_only_https_and_www_carry_the_scope(target, moved):
    assert carried(Seed("http://a.test/d/"), target) == moved


@pytest.mark.parametrize(
    ("rules", "allowed", "blocked"),
    [
        ("User-agent: *\nDisallow: /*sort=", "/sort/", "/list?sort=new"),
        ("User-agent: *\nAllow: /*/page=*/$\nDisallow: /", "/shop/page=2/", "/shop/page=2/x"),
        ("\ufeffUSER-AGENT: FIRKIN/2\rDisallow: /a\r", "/b", "/a"),
        ("User-agent: fir\nDisallow: /a\n\nUser-agent: *\nDisallow: /b", "/a", "/b"),
    ],
)
def test_robots_rules(rules, allowed, blocked):
    robots = Robots(rules.encode(), "firkin")
    assert robots.allows(f"http://a.test{allowed}")
    assert not robots.allows(f"http://a.test{blocked}")


def test_x_robots_tag():
    values = [b"other: noarchive, firkin: NONE", b"max-snippet: 5, nosnippet"]
    assert header_directives(values, "firkin") == {"none", "noindex", "nofollow", "nosnippet"}


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_faults_in_a_sitemap_cost_only_their_own_url(pack):
    body = b"""\xef\xbb\xbf

    <?xml version="1.0"?><urlset xmlns:image="i">
    <url><loc>http://a.test/?a=1&copy=2&amp;b=3</loc><image:loc>http://a.test/i</image:loc></url>
    <url><loc>http://[bad</loc></url> <url><loc></loc></url> <!-- <loc>http://a.test/no</loc> -->
    <url><loc> <![CDATA[http://a.test/?c&amp;]]> </loc></url><url><loc>http://a.test/cu"""
    found = [entry.url for entry in sitemaps.entries(pack(body), "http://a.test/")]
    assert found == ["http://a.test/?a=1&copy=2&b=3", "http://a.test/?c&amp;"]


def test_a_text_sitemap_is_read_and_an_html_page_is_not():
    lines = b"http://a.test/1\r\n\r\nhttp://a.test/2"
    assert len(list(sitemaps.entries(lines, "http://a.test/"))) == 2
    assert list(sitemaps.entries(b"<pre>\n" + lines, "http://a.test/")) == []
