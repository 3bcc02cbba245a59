"""Each signal decides between two pages that differ in nothing else."""

import random

import pytest

from pagestore.errors import FirkinError
from pagestore.page import NAVIGATION
from pagestore.text import Font
from tests.corpora import found, index, page

chance = random.Random(1)


def prose(count=60):
    return " ".join(f"w{chance.randrange(5000)}" for _ in range(count))


def with_filler(*pages):
    return [*pages, *(page(f"filler{n}", prose()) for n in range(10))]


@pytest.mark.parametrize(
    ("query", "better", "worse"),
    [
        ("kite", {"title": "Kite"}, {"text": "kite"}),
        ("kite", {"title": "Kite | Shop of toys"}, {"title": "Shop of kite toys"}),
        ("kite", {"text": f"{Font.HEADING.mark}kite\n"}, {"text": "kite"}),
        ("kite", {"text": "kite"}, {"text": f"{Font.NAVIGATION.mark}kite kite\n"}),
        ("Bush", {"text": "Bush"}, {"text": "bush"}),
        ("red kite", {"text": "red kite a b c d e f"}, {"text": "red a b c d e f kite"}),
        ("red kite", {"text": "red kite"}, {"text": "kite red"}),
        ("red kite", {"text": "red a b c d e f kite"}, {"text": "kite kite kite kite a b c d"}),
    ],
)
def test_text_signals(tmp_path, query, better, worse):
    def made(name, text="", **fields):
        return page(name, f"{text}\n{Font.PLAIN.mark}{prose()}", **fields)

    for number, names in enumerate(["ab", "ba"]):
        pages = with_filler(made(names[0], **better), made(names[1], **worse))
        assert found(index(tmp_path / str(number), pages), query) == list(names)


def test_one_link_in_text_outvotes_a_menu_on_every_page(tmp_path):
    menus = [page(f"m{n}", prose(), links=[("a", "kite", NAVIGATION), "b"]) for n in range(40)]
    pages = [page("a", f"kite {prose()}"), page("b", f"kite {prose()}"), *menus]
    assert found(index(tmp_path, [*pages, page("c", "x", links=[("b", "kite")])]), "kite")[0] == "b"


def test_pagerank_and_depth(tmp_path):
    fans = [page(f"fan{n}", prose(), links=["x/y/cited"]) for n in range(9)]
    pages = [page(name, f"kite {prose()}") for name in ("x/y/deep", "shallow", "x/y/cited")]
    assert found(index(tmp_path, pages + fans), "kite") == ["x/y/cited", "shallow", "x/y/deep"]


def test_freshness_is_an_option(tmp_path):
    pages = [
        page("old", f"kite {prose(50)}", date=1e9),
        page("new", f"kite {prose()}", date=1.7e9),
        page("busy", f"kite {prose()}", changed=1.7e9, changes=90, first_seen=1.6e9),
    ]
    assert found(index(tmp_path, pages), "kite")[0] == "old"
    assert found(index(tmp_path, ranking_weights={"freshness": 0.2}), "kite") == [
        "busy",
        "new",
        "old",
    ]
    with pytest.raises(FirkinError, match="no weight 'fresh'"):
        index(tmp_path, ranking_weights={"fresh": 1})


def test_the_language_of_the_query_wins_among_translations(tmp_path):
    pages = [page(code, f"apparmor {prose()}", language=code) for code in ("de", "en", "fr")]
    pages += [page(f"{c}-both", f"pare feu {prose()}", language=c) for c in ("en", "fr")]
    pages += [page(f"f{n}", f"feu {prose()} pare {prose()}", language="fr") for n in range(4)]
    searcher = index(tmp_path, with_filler(*pages))
    assert (found(searcher, "apparmor")[0], found(searcher, "pare feu")[0]) == ("en", "fr-both")


def test_copies_collapse_and_stay_within_reach(tmp_path):
    story = f"kite {prose(400)}"
    pages = [
        page("print/story", story, "Story"),
        page("story", story, "Story"),
        page("old/story", f"{story} updated yesterday", "Story"),
        page("another", f"kite {prose(400)}", "Story"),
    ]
    searcher = index(tmp_path, pages)
    results = searcher.search("kite", facets=True)
    assert {hit.url.rpartition("test/")[2]: hit.copies for hit in results.hits} == {
        "story": 2,
        "another": 0,
    }
    assert results.total == results.facets["site"]["s.test"] == 2
    assert set(found(searcher, "copies:s.test/story")) == {"story", "print/story", "old/story"}
    assert found(searcher, "yesterday") == ["old/story"]


def test_one_host_does_not_crowd_out_the_rest_unless_it_is_named(tmp_path):
    big = [page(f"http://acme.test/{n}", f"kite kite {prose()}", f"Acme {n}") for n in range(60)]
    searcher = index(tmp_path, with_filler(*big, page("small", f"kite {prose(40)}")))
    assert "small" in found(searcher, "kite")[:10]
    assert "small" not in found(searcher, "acme kite")[:30]


def test_a_sites_name_says_where_to_look(tmp_path):
    def site(name, *texts):
        texts = [*texts, *(f"{name} {prose()}" for _ in range(25))]
        return [
            page(f"http://{name}.test/{n}", text, f"{n} | {name}") for n, text in enumerate(texts)
        ]

    pages = site("acme", f"anvil {prose()}") + site("other", f"acme anvil acme anvil {prose()}")
    assert found(index(tmp_path, pages), "acme anvil")[0] == "http://acme.test/0"


def test_authority_is_within_the_topic(tmp_path):
    pages = [page("cited", f"kite {prose(90)}"), page("loud", f"kite kite kite {prose()}")]
    pages += [page(f"hub{n}", prose(), links=["cited", f"peer{n % 2}"]) for n in range(6)]
    pages += [page(f"peer{n}", f"kite {prose(200)}") for n in range(2)]
    searcher = index(tmp_path, pages, ranking_weights={"pagerank": 0})
    assert (found(searcher, "kite")[0], found(searcher, "kite", sort="authority")[0]) == (
        "loud",
        "cited",
    )
    assert set(found(searcher, "related:s.test/cited")) == {"peer0", "peer1"}


def test_pins_boosts_and_bans(tmp_path):
    names = ["a", "b", "docs/c", "docs/d", "http://spam.test/e"]
    pages = [page(name, f"{'kite ' * (5 - n)}{prose()}") for n, name in enumerate(names)]
    searcher = index(
        tmp_path,
        [*pages, page("shop", "buy here"), page("http://spam.test/f", "zebra")],
        pin={"Cheap  kite": ["s.test/shop", "http://s.test/docs/d"]},
        boost={"s.test/docs/": 1, "http://s.test/a": -1},
        ban=["spam.test", "s.test/b"],
    )
    results = searcher.search("kite", explain=True, facets=True)
    assert found(searcher, "kite") == ["docs/c", "docs/d", "a"]
    assert results.total == results.facets["site"]["s.test"] == 3
    assert sum(results.hits[0].explanation.values()) == pytest.approx(results.hits[0].score)
    assert found(searcher, "cheap kite") == ["shop", "docs/d", "docs/c", "a"]
    assert found(searcher, "http://s.test/b site:spam.test") == searcher.complete("zeb") == []
    assert searcher.cached("s.test/b") is searcher.search("zebrra", suggest=True).suggestion is None


def honest_web():
    guide = page("guide", f"kite {prose()} kite {prose()}", "A guide to the kite", depth=1)
    home = page("", prose(), "Home", [("guide", "kite guide"), *(f"filler{n}" for n in range(10))])
    others = [page(f"filler{n}", prose(), links=["", "forum"], depth=1) for n in range(10)]
    comments = [f"comment{n}" for n in range(60)]
    links = [SPAM, "", *comments, *(f"filler{n}" for n in range(10))]
    return [home, guide, *others, page("forum", prose(), links=links, depth=2)]


SPAM = "http://spam.test/"
FARM = [f"{SPAM}{n}" for n in range(200)]
RING = [SPAM, *(f"http://ring{n}.test/" for n in range(15))]
ATTACKS = {
    "stuffing": [page(SPAM, f"{'kite ' * 80}{prose()}", "kite kite kite")],
    "keywords": [page(SPAM, prose(), keywords="kite, " * 50)],
    "hidden text": [page(SPAM, f"{prose()}\n{Font.HIDDEN.mark}{'kite ' * 8}")],
    "farm": [
        page(SPAM, f"kite kite kite {prose()}", "Kite", FARM),
        *(page(url, prose(9), links=[(SPAM, "kite")]) for url in FARM),
    ],
    "ring": [page(url, f"kite {prose()}", "Kite", [(to, "kite") for to in RING]) for url in RING],
    "bomb": [
        page("politician", prose(), "A politician"),
        *(
            page(f"comment{n}", prose(9), links=[("politician", f"kite {n % 9}")])
            for n in range(60)
        ),
    ],
}


@pytest.mark.parametrize("attack", ATTACKS)
def test_the_honest_page_stays_first(tmp_path, attack):
    for planted in ATTACKS[attack]:
        planted.depth = 3
    assert found(index(tmp_path, honest_web() + ATTACKS[attack]), "kite")[0] == "guide"


def test_a_site_known_only_by_its_sitemap_is_trusted(tmp_path):
    pages = [page(f"p{n}", prose(), links=["hub"], depth=1) for n in range(60)]
    pages += [page("", "an app"), page("hub", "kite", depth=1), page("other", "kite x", depth=1)]
    searcher = index(tmp_path, pages)
    assert found(searcher, "kite") == ["hub", "other"]
    assert len(set(searcher.snapshot().index.rows["belief"])) == 1


@pytest.mark.parametrize("flags", [0, NAVIGATION])
def test_a_link_gives_a_page_another_name(tmp_path, flags):
    font = Font.NAVIGATION if flags else Font.PLAIN
    text = f"Welcome. {prose(20)}\n{font.mark}Holiday form"
    home = page(
        "", text, "Intranet", [("leave", "Holiday form", flags), *(f"p{n}" for n in range(9))]
    )
    others = [page(f"p{n}", prose(), links=[""], depth=1) for n in range(9)]
    leave = page("leave", f"Annual leave {prose()}", "Annual leave", [""], depth=1)
    assert found(index(tmp_path, [home, leave, *others]), "holiday form") == ["leave", ""]


def test_a_stuffed_sentence_loses_though_none_of_its_words_is_stuffed(tmp_path):
    query = "how do i fly my red kite in very light wind"
    pages = [page("spam", f"{query}\n" * 100 + prose(), query), page("guide", f"{query} {prose()}")]
    assert found(index(tmp_path, with_filler(*pages)), query) == ["guide", "spam"]


def test_a_facet_counts_what_its_filter_leaves(tmp_path):
    hosts = ["acme.test", "docs.acme.test", "docs.acme.test:81", "notacme.test"]
    searcher = index(tmp_path, [page(f"http://{host}/", f"kite {prose()}") for host in hosts])
    counts = searcher.search("kite", facets=True).facets["site"]
    assert counts == dict(zip(hosts, [3, 2, 1, 1], strict=True))
    assert counts == {host: searcher.search(f"kite site:{host}").total for host in hosts}


def test_another_host_is_found_behind_more_pages_than_are_scored(tmp_path):
    big = [page(f"http://acme.test/{n}", f"kite kite {prose()}", f"Acme {n}") for n in range(150)]
    searcher = index(tmp_path, with_filler(*big, page("small", f"kite {prose(40)}")))
    assert "small" in found(searcher, "kite")[:10]


def test_a_mirror_does_not_replace_the_pages_of_a_crowded_host(tmp_path):
    texts = [f"kite {prose()}" for _ in range(30)]
    hosts = ("a.test", "mirror.test")
    pages = [page(f"http://{host}/{n}", text) for host in hosts for n, text in enumerate(texts)]
    assert all("mirror" not in url for url in found(index(tmp_path, with_filler(*pages)), "kite"))


@pytest.mark.parametrize("query", ["kite", '"red kite"', "red kite"])
def test_paging_through_many_hosts_shows_each_match_once(tmp_path, query):
    def text(n):
        words = chance.choice(["red kite", "kite red", "kite", "red"])
        return f"{words} {prose(chance.randint(5, 90))} " + f"{words} and " * (n % 3)

    hosts = chance.choices(["a", "b", "c", "d"], [40, 8, 2, 1], k=700)
    texts = {f"http://{host}.test/{n}": text(n) for n, host in enumerate(hosts)}
    searcher = index(tmp_path, [page(url, words) for url, words in texts.items()])
    wanted = [query.strip('"')] if '"' in query else query.split()
    results = searcher.search(query, limit=1000, snippets=False)
    urls = [hit.url for hit in results.hits]
    assert sorted(urls) == sorted(u for u, t in texts.items() if any(w in t for w in wanted))
    assert (results.total, results.total_is_exact) == (len(urls), True)
    for offset in (0, 7, 150):
        assert [hit.url for hit in searcher.search(query, 10, offset).hits] == urls[offset:][:10]
