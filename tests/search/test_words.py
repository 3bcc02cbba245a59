"""One analyser for pages, queries and highlights."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from indexer.stems import stem, stem_in_each
from pagestore.text import Font
from tests.corpora import found, index, marked, page

TEXTS = {
    "accents": "Hélène visited Tromsø and Straße",
    "cpp": "C++ is a language",
    "sharp": "C# is a language",
    "c": "C is a language",
    "dotted": "call os.path.join here",
    "dotted-apart": "the os path join here",
    "snake": "raise max_wal_size now",
    "snake-apart": "raise max wal size now",
    "camel": "a ConcurrentHashMap of HTTPServer URLs",
    "camel-apart": "a concurrent hash map",
    "colons": "let v = Vec::new();",
    "colons-apart": "let vec new = v",
    "version": "since 3.11 at least",
    "version-apart": "since 3 11 at least",
    "build": "build: build-docs build-wheel",
    "runs": "she runs daily",
    "running": "she running daily",
    "tokyo": "私は東京都に住んでいます",
    "kyoto": "京都は東の都ではない",
    "thai": "ภาษาไทยเขียนติดกัน",
    "korean": "학교에서 공부합니다",
    "soft": "co\xadoperation and ｆｕｌｌ width, cafe\u0301",
}
FOREIGN = {
    "de": "Die Häuser stehen dort",
    "fr": "les méthodes développées et les parties",
    "ru": "Красная площадь и новые пакеты",
    "es": "las configuraciones rápidas",
}


@pytest.fixture(scope="module")
def searcher(tmp_path_factory):
    pages = [page(f"?n{number}", text) for number, text in enumerate(TEXTS.values())]
    pages += [page(f"?{code}x", text, language=code) for code, text in FOREIGN.items()]
    return index(tmp_path_factory.mktemp("words"), [*pages, page("?piece", "one part only")])


@pytest.mark.parametrize(
    ("query", "name", "words"),
    [
        *((query, "accents", ["Hélène"]) for query in ("Hélène", "helene", "HELENE")),
        *((query, "accents", ["Tromsø"]) for query in ("Tromsø", "tromso")),
        ("strasse", "accents", ["Straße"]),
        ("C++", "cpp", ["C++"]),
        ("c#", "sharp", ["C#"]),
        ("c", "c", ["C"]),
        ("os.path.join", "dotted", ["os", "path", "join"]),
        ("path.join", "dotted", ["path", "join"]),
        ("max_wal_size", "snake", ["max_wal_size"]),
        ("concurrenthashmap", "camel", ["ConcurrentHashMap"]),
        ("ConcurrentHashMap", "camel", ["ConcurrentHashMap"]),
        ("server", "camel", ["HTTPServer"]),
        ("Vec::new", "colons", ["Vec", "new"]),
        ("3.11", "version", ["3", "11"]),
        ("build", "build", ["build"] * 3),
        ("runs", "runs", ["runs"]),
        ("running", "running", ["running"]),
        ("東京", "tokyo", ["東京"]),
        ('"東京都"', "tokyo", ["東京都"]),
        ("住", "tokyo", ["住"]),
        ("ไทย", "thai", ["ไทย"]),
        ("학교", "korean", ["학교"]),
        ("cooperation full café", "soft", ["co\xadoperation", "ｆｕｌｌ", "cafe\u0301"]),
    ],
)
def test_the_page_that_has_it_as_typed_is_first(searcher, query, name, words):
    hit = searcher.search(query).hits[0]
    assert (hit.snippet, marked(hit)) == (TEXTS[name], words)


@pytest.mark.parametrize(
    "query", ["wal", "hash", "join", "max_wal_size", "Vec::new", "run", "3.11"]
)
def test_both_the_whole_and_its_parts_are_found(searcher, query):
    assert len(found(searcher, query)) == 2


@pytest.mark.parametrize(
    ("query", "code"),
    [
        ("haus", "de"),
        ("développer", "fr"),
        ("красный", "ru"),
        ("пакетов", "ru"),
        ("configuracion", "es"),
    ],
)
def test_inflections_are_found_without_naming_the_language(searcher, query, code):
    assert found(searcher, query) == [f"?{code}x"]


def test_a_stem_of_one_language_does_not_match_in_another(searcher):
    assert found(searcher, "parties") == ["?frx"]
    assert len(found(searcher, "東京")) == 1


def test_a_snippet_shows_the_best_section_and_no_menu(tmp_path):
    filler = "Nothing of note happens in this sentence. " * 150
    text = (
        f"{Font.NAVIGATION.mark}Home tides moon\n\x0etop\n{Font.TOP_HEADING.mark}The sea\n"
        f"{Font.PLAIN.mark}It is wide. {filler} The moon is far. {filler}\n"
        f"\x0etides\n{Font.HEADING.mark}Tides\n{Font.PLAIN.mark}🌙 The moon makes tides.\n"
        f"{Font.HIDDEN.mark}buy moon pills\n{Font.PLAIN.mark}{filler}"
    )
    pages = [
        page("sea", text, "The sea"),
        page("about", "Welcome.", "Lunar society", description="We are the lunar club."),
        page("shy", "a private comet", nosnippet=True),
        page("unkept", "a passing comet", noarchive=True),
    ]
    searcher = index(tmp_path, pages)
    [hit] = searcher.search("moon tides").hits
    assert (
        hit.snippet.startswith("Tides 🌙 The moon makes tides. Nothing") and len(hit.snippet) < 260
    )
    assert (hit.fragment, marked(hit)) == ("tides", ["Tides", "moon", "tides"])
    [hit] = searcher.search("sea").hits
    assert (hit.fragment, hit.snippet[:19]) == ("", "The sea It is wide.")
    [hit] = searcher.search("lunar").hits
    assert (hit.snippet, marked(hit)) == ("We are the lunar club.", ["lunar"])
    assert {hit.snippet for hit in searcher.search("comet").hits} == {"", "a passing comet"}

    assert searcher.cached("s.test/shy") is searcher.cached("s.test/unkept") is None
    lines = searcher.cached("s.test/sea", "moon").lines
    assert [line.text[i:j] for line in lines for i, j in line.highlights] == ["moon"] * 3
    assert [line.fragment for line in lines if line.fragment] == ["top", "tides"]


@given(st.from_regex(r"[a-z0-9_.+#]{1,12}|[a-zа-я]{1,12}", fullmatch=True))
def test_a_query_is_stemmed_as_the_pages_were(word):
    languages = ("ar", "de", "el", "en", "fa", "fr", "hi", "hr", "hy", "ja", "ne", "ru", "ta", "zz")
    assert stem_in_each(word, languages) == [stem(word, language) for language in languages]
