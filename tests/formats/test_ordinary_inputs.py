"""Ordinary inputs that crawlers and site searches often get wrong, from server to result."""

import shutil
import socket

import pytest

from benchmarks import testweb
from tests.formats.engine import Engine
from tests.mockweb import MockWeb, Reply, page, redirect, text

TEXTS = {
    "/cpp": ("C++", "C++ has templates."),
    "/csharp": ("C#", "C# has delegates."),
    "/c": ("C", "C has pointers. C is small, and C is old."),
    "/visit": ("Diary", "Hélène visited Tromsø"),
    "/make": ("Targets", "build: build-docs build-wheel"),
    "/whole": ("One", "os.path.join max_wal_size Vec::new ConcurrentHashMap 3.11"),
    "/parts": ("Two", "os path join, max wal size, vec new, concurrent hash map, 3 11"),
    "/hamlet": ("Play", "To be or not to be"),
    "/shuffled": ("Drama", "Not to be, or be to"),
    "/glue": ("Markup", "<div>alpha</div><div>omega</div>para<b>chute</b>"),
}
LANGUAGES = {
    "fr": ("Les chevaux mangeaient", "cheval"),
    "de": ("Die Häuser stehen", "Haus"),
    "ru": ("Красивые книги", "книга"),
    "zh": ("我们喜欢搜索引擎技术", "引擎"),
    "ja": ("東京で寿司を食べました", "寿司"),
    "ko": ("서울에서 김치를 먹었다", "김치"),
    "th": ("ฉันชอบกินข้าวผัดมาก", "ข้าวผัด"),
}
CANONICALS = {"/off": "http://elsewhere.test/", "/dead": "/missing", "/other": "/hamlet"}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    def canonical(body, target="/p"):
        return page("Product", body, head=f"<link rel=canonical href={target}>")

    with MockWeb() as web:
        routes = {path: page(*words) for path, words in TEXTS.items()}
        routes |= {
            f"/{code}": f"<html lang={code}>{words}" for code, (words, _) in LANGUAGES.items()
        }
        routes |= {p: canonical(f"Unique{p[1:]} words", to) for p, to in CANONICALS.items()}
        routes |= {
            "/links": f"""<a href=" {web.url("/b")[:-1]}\nb ">1</a> <a href=/it's-here>2</a>
                <a href= /spaced>3</a> <a HREF='/upper'>4</a> <a href="/tight"target=_top>5</a>
                <script>banner.href = targets[n]</script><!-- <a href=/commented>zebra</a> -->
                <a href="/a"><img alt="Hang gliding"></a>
                <a href="/p?ref=a">ant</a> <a href="/p?ref=b">bee</a> <a href=/p>cricket</a>
                <a href=/list?sort=new>6</a> <a href=/sort/>7</a>""",
            "/dir/list.asp": '<a href="profile.asp?screen=Show&amp;id=7#top">Profile</a>',
            "/raw": redirect("/café".encode().decode("latin-1")),
            "/old": '<meta http-equiv="refresh" content="0; URL=/new">',
            "/new": page("Moved", "Walrus"),
            "/cyrillic": Reply(
                '<meta content="text/html; charset=windows-1251" http-equiv="Content-Type">'
                "Привет, мир".encode("cp1251"),
                type="text/html",
            ),
            "/chrome": "<nav><a href=/>Sitewide</a></nav><p>Otter facts<footer>Otter Ltd</footer>",
        }
        robots = f"User-agent: *\nDisallow: /*sort=\nSitemap: {web.url('/sitemap.php')}"
        listed = web.url("/m1"), web.url("/m2?a=1&b=2"), "http://[", web.url("/m3?a=1&amp;b=2")
        entries = "".join(f"<url><loc>{url}</loc></url>" for url in listed)
        web.routes |= routes | {
            "/": "".join(f'<a href="{path}">go</a> ' for path in routes),
            "/robots.txt": text(robots),
            "/sitemap.php": f'\n\n<?xml version="1.0"?><urlset>{entries}</urlset>',
            **dict.fromkeys(["/p", "/p?ref=a", "/p?ref=b"], canonical("Teapot")),
            "*": lambda hit: (
                Reply(status=404) if hit.path == "/missing" else page("Page", hit.path)
            ),
        }
        engine = Engine(tmp_path_factory.mktemp("site") / "data").build("crawl", web.url())
    engine.fetched = web.paths()
    return engine


@pytest.mark.parametrize(
    "path",
    [
        *("/b", "/it's-here", "/spaced", "/upper", "/tight", "/dir/profile.asp?screen=Show&id=7"),
        *("/caf%C3%A9", "/sort/", "/m1", "/m3?a=1&b=2"),
    ],
)
def test_fetched(site, path):
    assert site.fetched.count(path) == 1


def test_not_fetched(site):
    assert not [p for p in site.fetched if "targets" in p or p in ("/commented", "/list?sort=new")]
    assert site.paths("banner") == site.paths("zebra") == []


@pytest.mark.parametrize(
    ("query", "first"),
    [
        ("C++", "/cpp"),
        ("C#", "/csharp"),
        *((word, "/visit") for word in ("Hélène", "helene", "Tromsø", "tromso")),
        *((name, "/whole") for name in TEXTS["/whole"][1].split()),
        ("to be or not to be", "/hamlet"),
        *((word, "/glue") for word in ("alpha", "omega", "parachute")),
        ("привет", "/cyrillic"),
        *((query, f"/{code}") for code, (_, query) in LANGUAGES.items()),
        *((f"unique{path[1:]}", path) for path in CANONICALS),
    ],
)
def test_first_result(site, query, first):
    hit = site.search(query)[0]
    assert hit.url.endswith(first)
    assert hit.highlights


@pytest.mark.parametrize("part", ["join", "wal", "vec", "hash map", "11"])
def test_identifiers_are_found_by_their_parts(site, part):
    assert {"/whole", "/parts"} <= set(site.paths(part))


def test_an_images_alt_is_anchor_text(site):
    assert "/a" in site.paths('"hang gliding"')


def test_a_refresh_is_no_result(site):
    assert site.paths("walrus") == ["/new"]
    assert not [url for url in site.pages() if url.endswith("/old")]


def test_a_canonical_page_has_the_links_of_all_its_forms(site):
    [hit] = site.search("teapot")
    assert hit.url.endswith("/p")
    for anchor in "ant", "bee", "cricket":
        assert hit.url in [found.url for found in site.search(anchor)]


def test_every_occurrence_is_highlighted(site):
    [hit] = site.search("build")
    assert [start for start, _ in hit.highlights] == [0, 7, 18]


def test_navigation_stays_out_of_snippets(site):
    assert site.search("otter")[0].snippet == "Otter facts"


def test_an_anchored_allow_rule(engine, web):
    web.routes["/robots.txt"] = text("User-agent: *\nAllow: /*/page=*/$\nDisallow: /")
    web.routes["*"] = page("Shop", "", "/shop/page=2/x")
    assert engine("crawl", web.url("/shop/page=2/")) == 0
    assert web.paths() == ["/robots.txt", "/shop/page=2/"]


def test_a_410_removes_a_page_and_a_503_does_not(engine, web):
    web.routes |= {"/": page("Home", "", "/a", "/b"), "/a": "Heron one", "/b": "Heron two"}
    assert engine("crawl", web.url()) == 0
    web.routes |= {"/a": Reply(status=410), "/b": Reply(status=503)}
    assert engine.build("crawl", "-s", "RETRY_TIMES=0").paths("heron") == ["/b"]


def test_an_untidy_seed_list(engine, web, tmp_path):
    web.routes["*"] = "Text"
    bare = web.url("/b/").removeprefix("http://")
    seeds = f"\ufeff{web.url('/a/')}\r\n\r\n# {web.url('/c/')}\r\n{bare}\r\n"
    (path := tmp_path / "seeds.txt").write_bytes(seeds.encode())
    assert engine("crawl", "--seeds", path) == 0
    assert set(engine.pages()) == {web.url("/a/"), web.url("/b/")}


def test_real_manuals(engine, tmp_path, monkeypatch):
    sites = testweb.choose(["python", "django"])
    if not (shutil.which("nginx") and all(site.root.is_dir() for site in sites)):
        pytest.skip("needs nginx and the sites of `python -m benchmarks.testweb python django`")
    with socket.create_server(("127.0.0.1", 0)) as free:
        monkeypatch.setattr(testweb, "PORT", free.getsockname()[1])
    with testweb.serving(sites, tmp_path / "log") as seeds:
        engine.build("crawl", *seeds)
    python, django = (site.address for site in sites)
    assert engine.paths(f"asyncio site:{python}")[0] == "/library/asyncio.html"
    assert "/ref/models/fields.html" in engine.paths(f"on_delete site:{django}")[:3]
