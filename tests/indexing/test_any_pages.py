"""Small indexes of pages with any text in them, put to every use."""

from tempfile import TemporaryDirectory

from hypothesis import given, settings
from hypothesis import strategies as st

from pagestore.page import Kind
from pagestore.text import Font, one_line, unmarked
from searcher.errors import QueryError
from tests.corpora import SITE, index, page

PIECES = [
    *(
        "sheep",
        "Sheep",
        "running",
        "HashMap",
        "on_delete",
        "C++",
        "a.b.c",
        "3.14",
        "x86-64",
        "don't",
    ),
    *(
        "Hélène",
        "e\u0301",
        "\u0301",
        "İ",
        "ß",
        "ﬃ",
        "ﷺ",
        "東京都",
        "ｶﾞ",
        "한국어",
        "ภาษาไทย",
        "שָׁלוֹם",
    ),
    *("🪂", "👩\u200d👩", "\u00ad", "\u200b", "\u2028", "\ufeff", "\U0010ffff", "Ⅻ", "½", "𝐀𝐛"),
    *(" ", " ", " ", " ", "\n", "-", "_", ".", "::", "/", " | ", '"', "--", "#"),
]
SHORT = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=8).map("".join)
TEXT = SHORT | st.builds(str.__mul__, SHORT, st.sampled_from([2, 40, 700]))
LINE = TEXT.map(one_line)
NAME = st.sampled_from(["a", "b/", "b/index.html", "c%C3%A9%FF?q=1", "http://t.test/"])
BLOCK = st.builds(
    lambda section, font, text: (
        f"\x0e{section}\n" * bool(section) + f"{font.mark}{unmarked(text)}\n"
    ),
    st.just("") | SHORT.map(one_line),
    st.sampled_from(Font),
    TEXT,
)
PAGE = st.fixed_dictionaries(
    {"name": NAME, "text": st.lists(BLOCK, max_size=4).map("".join), "title": LINE},
    optional={
        "links": st.lists(st.tuples(NAME, LINE, st.integers(0, 3)), max_size=3),
        "kind": st.sampled_from(Kind),
        "target": NAME,
        "language": st.sampled_from(["en", "de", "tr", "ja", "ar", "zz"]),
        "description": LINE,
        "keywords": LINE,
        "authors": LINE,
        "fields": st.dictionaries(SHORT, TEXT | st.integers(-9, 9) | st.lists(SHORT), max_size=2),
        "date": st.floats(-6e10, 2e11),
        "private": st.booleans(),
    },
)


def queries(pages, typed):
    yield typed
    for fields in pages:
        for text in fields["title"], fields["text"]:
            start = one_line(text)[:30]
            yield from (start, f'"{start}"', f"{start[:-1]}*", f"intitle:{start}", f"{start}x")


def assert_in_order(ranges, text):
    bounds = [0, *(at for pair in ranges for at in pair), len(text)]
    assert bounds == sorted(bounds)
    assert all(start < end for start, end in ranges)


@settings(max_examples=settings().max_examples // 4)
@given(st.lists(st.lists(PAGE, max_size=3), min_size=1, max_size=2), SHORT)
def test_every_use_of_any_pages(segments, typed):
    landmark = page("landmark", "The lighthouse stands.\n", "Coast")
    with TemporaryDirectory() as data:
        searcher = index(data, *([page(**p) for p in pages] for pages in segments), [landmark])
        assert [hit.url for hit in searcher.search("lighthouse").hits] == [f"{SITE}landmark"]
        for query in queries([p for pages in segments for p in pages], typed):
            assert len(searcher.complete(query)) <= 8
            try:
                results = searcher.search(query, explain=True, facets=True, suggest=True)
            except QueryError:
                continue
            assert len({hit.url for hit in results.hits}) == results.total
            for hit in results.hits:
                assert abs(hit.score) < 1e6
                assert hit.snippet == unmarked(hit.snippet)
                assert_in_order(hit.highlights, hit.snippet)
                searcher.cached(hit.url, query)


@settings(max_examples=settings().max_examples // 4)
@given(TEXT, TEXT, st.sampled_from(["", "de", "ja"]))
def test_a_phrase_is_found_and_marked_whatever_surrounds_it(before, after, language):
    text = f"{unmarked(before)} zebra quartz {unmarked(after)}\n"
    with TemporaryDirectory() as data:
        searcher = index(data, [page("a", text, language=language)])
        results = searcher.search('"zebra quartz"')
        [hit] = results.hits
        assert not results.relaxed
        assert " ".join(hit.snippet[i:j] for i, j in hit.highlights) == "zebra quartz"
