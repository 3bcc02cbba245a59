from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from searcher.errors import QueryError
from tests.corpora import found, index, marked, page


def on(day):
    return datetime.fromisoformat(day).replace(tzinfo=UTC).timestamp()


PAGES = [
    page(
        "kite",
        "red kite flying high",
        "Toy kites",
        [("docs/owl", "night hunter")],
        date=on("2020-05-01"),
    ),
    page("docs/owl", "an owl flying low", "Barn owl", ["kite", "hawk"], date=on("2022-01-01")),
    page(
        "hawk", "red hawk high up", "Hawk", media_type="application/pdf", fields={"Firm": "Ace Air"}
    ),
    page(
        "http://fr.t.test:81/aigle",
        "les aigles volaient",
        "Aigle",
        language="fr",
        date=on("2021-03-04"),
    ),
    page("git", "run git push --force or rm -f", "Pushing"),
    page("error", 'ERROR: relation "films" does not exist', "Errors"),
    page("vector", "use std::vector<int> and call size()", "Vectors"),
    page("hamlet", "To be, or not to be: that is it", "Hamlet"),
    page("scramble", "be to not or be to", "Scramble"),
]
EAGLE = "http://fr.t.test:81/aigle"


@pytest.fixture(scope="module")
def searcher(tmp_path_factory):
    return index(tmp_path_factory.mktemp("birds"), PAGES)


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("red owl", {"kite", "hawk", "docs/owl"}),
        ('"red kite"', {"kite"}),
        ("“red kite”", {"kite"}),
        ('"kite red"', set()),
        ('"kites red"', set()),  # the title's end and the text's start
        ('"to be or not to be"', {"hamlet"}),
        ('"flying" owl', {"kite", "docs/owl"}),
        ("red -hawk", {"kite"}),
        ('high -"red kite"', {"hawk"}),
        ("red -(hawk up)", {"kite"}),
        ("hawk OR owl", {"hawk", "docs/owl"}),
        ("red AND flying", {"kite"}),
        ("(hawk OR owl) flying", {"docs/owl"}),
        ('"red kite" OR "owl flying"', {"kite", "docs/owl"}),
        ("haw*", {"hawk"}),
        ("zzz*", set()),
        ("intitle:toy", {"kite"}),
        ("InTitle:toy", {"kite"}),
        ("intitle:red", set()),
        ('intitle:"barn owl"', {"docs/owl"}),
        ("intitle:(toy OR barn)", {"kite", "docs/owl"}),
        ("intitle:bar*", {"docs/owl"}),
        ("inurl:docs", {"docs/owl"}),
        ("inanchor:hunter", {"docs/owl"}),
        ("inanchor:owl", set()),
        ("site:t.test", {EAGLE}),
        ("site:FR.t.test:81", {EAGLE}),
        ("site:t.test:82", set()),
        ("site:est", set()),
        ("flying site:s.test/docs", {"docs/owl"}),
        ("flying site:https://s.test/docs/", {"docs/owl"}),
        ("flying -site:s.test/docs", {"kite"}),
        ("(site:t.test OR filetype:pdf)", {EAGLE, "hawk"}),
        ("red filetype:.PDF", {"hawk"}),
        ("lang:fr-FR", {EAGLE}),
        ("after:2021", {EAGLE, "docs/owl"}),
        ("after:2020/5/1 before:2021-03-04", {"kite"}),
        ("link:s.test/hawk", {"docs/owl"}),
        ("link:http://s.test/none", set()),
        ("related:s.test/hawk", {"kite"}),
        ('firm:"ace air"', {"hawk"}),
        ("firm:ace", set()),
        ("aigle", {EAGLE}),
        ("?!", set()),
    ],
)
def test_operators(searcher, query, expected):
    assert set(found(searcher, query)) == expected
    assert searcher.search(query).total == len(expected)
    assert set(found(searcher, query, sort="date")) == expected


@pytest.mark.parametrize(
    ("query", "first"),
    [
        ("git push --force", "git"),
        ("rm -f", "git"),
        ("-force", "git"),
        ("std::vector<int>", "vector"),
        ("size()", "vector"),
        ('ERROR: relation "films" does not exist', "error"),
        ('ERROR: relation "my_table" does not exist', "error"),
        ('red "kite', "kite"),
        ("((hawk", "hawk"),
        ("OR hawk", "hawk"),
        ("NOT NOT hawk", "hawk"),
        ("after:lunch hawk", "hawk"),
        ("to be or not to be", "hamlet"),
        ("http://s.test/docs/owl#top", "docs/owl"),
    ],
)
def test_what_people_paste(searcher, query, first):
    assert found(searcher, query)[0] == first


PIECES = ["red", "owl", "OR", "AND", "-", '"', "(", ")", "*", ":", " ", " ", "\0", "\ud800", "東京"]
OPERATORS = [
    "site:",
    "intitle:",
    "after:",
    "link:",
    "related:",
    "firm:",
    "copies:",
    "~2",
    "s.test/",
]


@given(
    st.lists(st.sampled_from(PIECES + OPERATORS) | st.text(max_size=4), max_size=12).map("".join)
)
def test_any_text_gives_results_or_a_stated_limit(searcher, query):
    try:
        results = searcher.search(query, explain=True, facets=True, suggest=True)
    except QueryError as error:
        assert any(cause in str(error) for cause in ("empty", "limit", "only one"))
    else:
        assert len(results.hits) == min(results.total, 10)
        assert sum(results.facets["site"].values()) == results.total
    assert len(searcher.complete(query)) <= 8


@pytest.mark.parametrize(
    ("query", "options", "cause"),
    [
        (" \t", {}, "empty"),
        ("x" * 2001, {}, "too long"),
        ("a " * 600, {}, "too many words"),
        ('"' + "a " * 200 + '"', {}, "Quote fewer"),
        ("a* b* c* d* e*", {}, "wildcards"),
        (" OR ".join("a" * 100), {}, "conditions"),
        ("a", {"limit": -1}, "negative"),
        ("a", {"offset": 995}, "first 1,000"),
        ("a", {"sort": "size"}, "sorted by"),
    ],
)
def test_limits(searcher, query, options, cause):
    with pytest.raises(QueryError, match=cause):
        searcher.search(query, **options)


def test_newest_first_and_undated_last(searcher):
    assert found(searcher, "flying red aigle", sort="date") == ["docs/owl", EAGLE, "kite", "hawk"]
    assert found(searcher, "flying red aigle", sort="date", offset=1, limit=2) == [EAGLE, "kite"]


def test_facets(searcher):
    assert searcher.search("red aigle", facets=True).facets == {
        "site": {"s.test": 2, "fr.t.test:81": 1},
        "filetype": {"html": 2, "pdf": 1},
        "lang": {"en": 2, "fr": 1},
    }


def test_spelling(searcher):
    def correct(query):
        return searcher.search(query, suggest=True).suggestion

    assert correct("rde hawk") == "red hawk"
    assert (
        correct('intitle:vectros "flyng high" site:s.tset')
        == 'intitle:vectors "flying high" site:s.tset'
    )
    assert correct("red hawk") is correct("qqqqqq") is None


def test_completions(searcher):
    assert searcher.complete("Ha")[:2] in (
        ["hawk", "Hamlet"],
        ["hamlet", "Hawk"],
        ["hawk", "hamlet"],
        ["hamlet", "hawk"],
    )
    assert searcher.complete("red ha") == ["red hawk"]
    assert "night hunter" in searcher.complete("nig")
    assert "Barn owl" in searcher.complete("barn ")


def test_fields_come_back_and_words_are_marked(searcher):
    [hit] = searcher.search("hawks").hits
    assert (hit.fields, marked(hit)) == ({"Firm": "Ace Air"}, ["hawk"])
