"""Search by meaning, with the real model."""

import pytest

from tests.corpora import SITE, found, index, page
from tests.meaning.library import PAGES


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    data = tmp_path_factory.mktemp("library")
    return index(data, PAGES, meaning_enabled=True, ban=[f"{SITE}banned"])


@pytest.fixture(scope="module")
def by_words(tmp_path_factory):
    return index(tmp_path_factory.mktemp("words"), PAGES, ban=[f"{SITE}banned"])


@pytest.mark.parametrize(
    ("query", "answer"),
    [("automobile maintenance", "car"), ("baguette bakery", "bread"), ("kitten", "cat")],
)
def test_finds_a_page_with_none_of_the_words(library, by_words, query, answer):
    assert found(by_words, query) == []
    assert answer in found(library, query)[:2]


def test_reorders_pages_that_have_the_words(tmp_path):
    pages = [
        page("cat", "The jaguar hunts deer in the rainforest."),
        page("car", "The jaguar is a fast luxury car."),
    ]
    searcher = index(tmp_path, pages, meaning_enabled=True)
    assert found(searcher, "jaguar automobile") == ["car", "cat"]
    assert found(searcher, "jaguar predator") == ["cat", "car"]


@pytest.mark.parametrize(
    ("condition", "expected"),
    [
        ("", {"car", "http://other.test/tyres"}),
        ("site:other.test", {"http://other.test/tyres"}),
        ("-site:other.test", {"car"}),
        ("-oil", {"http://other.test/tyres"}),
        ('"engine oil"', {"car"}),
        ('-"engine oil"', {"http://other.test/tyres"}),
        ('"oil engine"', set()),
        ("intitle:tyres", {"http://other.test/tyres"}),
        ("lang:de", set()),
        ("AND oil", set()),
    ],
)
def test_obeys_conditions_and_bans(library, condition, expected):
    assert set(found(library, f"automobile maintenance {condition}")) == expected


@pytest.mark.parametrize(
    "query", ["xqzjw vbnmk", "asdfghjkl", "0x7f3a 99173", "???", "🪂", "ᚠᚢᚦ ᚨᚱᚲ"]
)
def test_nonsense_finds_nothing(library, query):
    assert library.search(query).total == 0


def test_a_subject_that_no_page_has_finds_nothing(library):
    assert library.search("medieval tax law").total == 0


@pytest.mark.parametrize("query", ["oil_level", "Engine::start", "os.path.join"])
def test_an_identifier_is_ranked_by_its_words_alone(library, by_words, query):
    assert library.search(query) == by_words.search(query)


@pytest.mark.parametrize("sort", ["relevance", "date", "authority"])
def test_pages_of_results_join_up_to_the_total(library, sort):
    query = "rainy forecast"
    whole = found(library, query, sort=sort)
    assert len(whole) == len(set(whole)) == library.search(query, sort=sort).total > 20
    parts = [found(library, query, sort=sort, offset=at, limit=7) for at in range(0, 70, 7)]
    assert [name for part in parts for name in part] == whole


def test_facets_count_pages_found_by_meaning(library):
    facets = library.search("automobile maintenance", facets=True).facets
    assert facets["site"] == {"s.test": 1, "other.test": 1}


def test_the_explanation_names_its_share(library):
    hit = library.search("automobile maintenance", explain=True).hits[0]
    assert hit.explanation["meaning"] > 0 == hit.explanation["words"]
    assert "lift" not in hit.explanation
    assert sum(hit.explanation.values()) == pytest.approx(hit.score, abs=1e-5)


def test_the_snippet_is_the_section_that_is_nearest(library):
    hits = library.search("extinguishing flames emergency").hits
    assert (hits[0].url, hits[0].fragment) == (f"{SITE}house", "fire")
    assert hits[0].snippet.startswith("If a fire breaks out")


def test_a_snippet_has_no_hidden_text_or_navigation(library):
    [hit] = library.search("baguette bakery").hits
    assert hit.snippet.startswith("Knead the dough")


def test_nosnippet_is_obeyed(library):
    [hit] = library.search("kitten").hits
    assert (hit.url, hit.snippet, hit.fragment) == (f"{SITE}cat", "", "")


def test_a_pin_still_comes_first(tmp_path):
    pages = [*PAGES[:2], page("pinned", "Opening hours.")]
    query = "automobile maintenance"
    searcher = index(tmp_path, pages, meaning_enabled=True, pin={query: [f"{SITE}pinned"]})
    assert found(searcher, query) == ["pinned", "car"]
    assert searcher.search(query, explain=True).hits[0].explanation["lift"] == pytest.approx(10)


def test_the_graph_finds_what_the_scan_does(library, tmp_path, monkeypatch):
    monkeypatch.setattr("indexer.meaning.graph.MOST_SCANNED", 5)
    monkeypatch.setattr("searcher.meaning.neighbours._FROM_GRAPH", 8)
    linked = index(tmp_path, PAGES, meaning_enabled=True, ban=[f"{SITE}banned"])
    for query in ("automobile maintenance", "kitten", "rainy forecast inurl:7"):
        assert linked.search(query).hits == library.search(query).hits != []
    assert linked.search("rainy forecast").total <= 8
