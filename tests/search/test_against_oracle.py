import random
from itertools import product

import pytest

from pagestore.text import Font
from tests.corpora import SITE, index, page
from tests.search.oracle import Oracle, Sheet

WORDS = ["".join(letters) + "k" for letters in product("bdfgmnprtv", "aou", "bdgmnp", "aou")]
CHANCES = [1 / (rank + 2) for rank in range(len(WORDS))]
FONTS = [Font.PLAIN] * 8 + list(Font)


def random_sheets(chance, count):
    def words(most):
        return chance.choices(WORDS, CHANCES, k=chance.randint(1, most))

    def link():
        return str(int(count * chance.random() ** 3)), " ".join(words(3)), chance.random() < 0.3

    return [
        Sheet(
            name=str(number),
            title=words(7),
            lines=[(chance.choice(FONTS), words(25)) for _ in range(chance.randint(2, 12))],
            links=list({link() for _ in range(chance.randint(0, 6))}),
            is_seed=number % 50 == 0,
        )
        for number in range(count)
    ]


def as_page(sheet):
    text = "\n".join(font.mark + " ".join(words) for font, words in sheet.lines)
    return page(
        sheet.name, text, " ".join(sheet.title), sheet.links, depth=(not sheet.is_seed and 1) or 0
    )


@pytest.fixture(scope="module", params=[(1, 60), (2, 700)], ids=["small", "several blocks"])
def engines(request, tmp_path_factory):
    seed, count = request.param
    chance = random.Random(seed)
    sheets = random_sheets(chance, count)
    pages = list(map(as_page, sheets))
    # Older versions of some pages, which must leave no trace.
    stale = [as_page(sheet) for sheet in random_sheets(chance, count)[::7]]
    for old in stale:
        old.time = 0
    chance.shuffle(pages := pages + stale)
    searcher = index(tmp_path_factory.mktemp("random"), pages[::3], pages[1::3], pages[2::3])
    return searcher, Oracle(sheets), chance


def queries(oracle, chance, count):
    for _ in range(count):
        words = [word for word, _ in chance.choice(list(oracle.text.values()))]
        start = chance.randrange(len(words))
        run = list(dict.fromkeys(words[start : start + chance.randint(1, 4)]))
        yield run, len(run) > 1 and chance.random() < 0.3


def search(searcher, words, quoted, limit):
    text = " ".join(words)
    results = searcher.search(f'"{text}"' if quoted else text, limit=limit, snippets=False)
    return results, {hit.url.removeprefix(SITE): hit.score for hit in results.hits}


def test_matches_scores_and_top_tens_agree(engines):
    searcher, oracle, chance = engines
    agreeing = 0
    for words, quoted in queries(oracle, chance, 100):
        expected = oracle.search(words, quoted)
        results, scores = search(searcher, words, quoted, 1000)
        assert scores == pytest.approx(expected, abs=2e-3), words
        assert (results.total, results.total_is_exact) == (len(expected), True)
        top = list(search(searcher, words, quoted, 10)[1])
        best = sorted(expected.values(), reverse=True)[:10]
        agreeing += [expected[name] for name in top] == pytest.approx(best, abs=2e-3)
    assert agreeing >= 99


def test_a_result_keeps_its_rank_on_any_page(engines):
    searcher, oracle, chance = engines
    for words, _ in queries(oracle, chance, 10):
        query = " ".join(words)
        whole = searcher.search(query, limit=91, snippets=False).hits
        pages = [searcher.search(query, 7, offset, False).hits for offset in range(0, 91, 7)]
        assert [hit for hits in pages for hit in hits] == whole


def test_an_explanation_sums_to_the_score(engines):
    searcher, oracle, chance = engines
    for words, _ in queries(oracle, chance, 10):
        for hit in searcher.search(" ".join(words), explain=True).hits:
            assert sum(hit.explanation.values()) == pytest.approx(hit.score, abs=1e-5)
