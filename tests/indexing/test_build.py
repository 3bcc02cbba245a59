import random
import threading
from contextlib import contextmanager

import pytest

import firkin
from indexer.build import build_index
from pagestore.errors import DamagedError, FirkinError
from pagestore.folder import DataFolder
from pagestore.page import NOFOLLOW, Kind
from tests.corpora import add_segment, found, index, page

STORY = " ".join(f"word{n}" for n in range(200))


def test_the_newest_record_wins_and_removed_text_leaves_the_index(tmp_path):
    first = [page("a", "old apples"), page("b", "confidential pears"), page("c", "plums")]
    assert found(index(tmp_path, first), "old pears") != []
    searcher = index(tmp_path, [page("a", "new apples"), page("b", kind=Kind.REMOVED)])
    assert (found(searcher, "old pears"), found(searcher, "new")) == ([], ["a"])
    assert searcher.search("plums").hits[0].snippet == "plums"
    assert searcher.complete("confid") == []
    for path in (tmp_path / "index/current").iterdir():
        assert b"confidential" not in path.read_bytes(), path


def test_anchors_are_credited_through_redirects(tmp_path):
    links = [("old", "hang gliding"), ("loop", "circle"), ("far", "nowhere"), ("n", "ad", NOFOLLOW)]
    searcher = index(
        tmp_path,
        [
            page("home", "start", links=links),
            page("old", kind=Kind.REDIRECT, target="older"),
            page("older", kind=Kind.REDIRECT, target="new"),
            page("loop", kind=Kind.REDIRECT, target="loop2"),
            page("loop2", kind=Kind.REDIRECT, target="loop"),
            page("new", "wings"),
            page("n", "offers"),
        ],
    )
    assert found(searcher, '"hang gliding"') == ["new"]
    assert found(searcher, "circle nowhere ad old") == []


def test_a_disallowed_page_is_found_only_by_its_anchors(tmp_path):
    pages = [
        page("home", "x", links=[("secret", "Staff room")]),
        page("secret", kind=Kind.DISALLOWED),
    ]
    searcher = index(tmp_path, pages)
    [hit] = searcher.search("staff").hits
    assert (hit.thin, hit.title, hit.snippet, hit.cached) == (True, "Staff room", "", False)
    assert found(searcher, "secret") == []


def test_a_canonical_folds_copies_and_loses_nothing(tmp_path):
    searcher = index(
        tmp_path,
        [
            page("home", "x", links=[("p?ref=a", "kites"), ("p?ref=b", "balloons")]),
            page("p?ref=a", STORY, target="p"),
            page("p?ref=b", STORY + " extra", target="p"),
            page("p", STORY, target="p"),
            page("other", "something else entirely", target="p"),
            page("orphan", "dead canonical", target="gone"),
            page("gone", kind=Kind.REMOVED),
        ],
    )
    assert (
        found(searcher, "word7") == found(searcher, "kites") == found(searcher, "balloons") == ["p"]
    )
    assert found(searcher, "extra") == ["p?ref=b"]
    assert (found(searcher, "entirely"), found(searcher, "dead")) == (["other"], ["orphan"])


def test_results_do_not_depend_on_segments_cache_or_workers(tmp_path):
    chance = random.Random(3)

    def words(count):
        return " ".join(f"w{int(60 * chance.random() ** 2)}" for _ in range(count))

    def links():
        return [(str(chance.randrange(300)), words(2)) for _ in range(5)]

    pages = [page(str(n), words(40), words(3), links()) for n in [*range(300), *range(0, 300, 9)]]
    index(tmp_path / "steps", pages[:150], pages[150:300])
    steps = index(tmp_path / "steps", pages[300:], index_workers=3)
    build_index(add_segment(tmp_path / "once", pages[::-1]))
    once = firkin.open(tmp_path / "once")
    for query in (words(2) for _ in range(30)):
        first, second = steps.search(query), once.search(query)
        assert [(h.url, h.snippet) for h in first.hits] == [(h.url, h.snippet) for h in second.hits]
        assert [h.score for h in first.hits] == pytest.approx([h.score for h in second.hits], 1e-4)


def test_the_files_do_not_depend_on_the_number_of_workers(tmp_path):
    text = " ".join(f"Configuration{n}s configuration{n}" for n in range(300))
    pages = [page(name, text, links=[("en", text)], language=name) for name in ("en", "de", "fr")]

    def files(*segments, workers):
        index(tmp_path, *segments, index_workers=workers)
        names = "full.barrels", "short.barrels", "index.lexicon", "index.links"
        return [(tmp_path / "index/current" / name).read_bytes() for name in names]

    assert files(pages, workers=1) == files(workers=3)


def test_phrases_work_far_into_a_long_page(tmp_path):
    text = " ".join(f"w{n % 5000}" for n in range(300_000)) + " the very end"
    searcher = index(tmp_path, [page("long", text), page("dense", "a " * 200_000 + "b")])
    [hit] = searcher.search('"very end"').hits
    assert hit.snippet.endswith("the very end")
    assert found(searcher, '"a a b"') == found(searcher, 'a -"b a"') == ["dense"]
    assert searcher.search("a b").hits[0].snippet.endswith("a b")


@pytest.mark.parametrize("pages", [[], [page("a", kind=Kind.REMOVED)], [page("a")]])
def test_an_index_may_hold_no_text(tmp_path, pages):
    searcher = index(tmp_path, pages)
    assert searcher.search('x "y z" -w site:s.test', facets=True, suggest=True).total == 0
    assert searcher.search("x", sort="date").hits == searcher.complete("x") == []


def test_a_searcher_follows_new_indexes_without_a_failed_query(tmp_path):
    searcher, totals, done = index(tmp_path, [page("0", "kite 0")]), [], threading.Event()

    def keep_searching():
        while not done.wait(0.001):
            totals.append(len([hit.snippet for hit in searcher.search("kite").hits]))
        totals.append(searcher.search("kite").total)

    thread = threading.Thread(target=keep_searching)
    thread.start()
    for number in range(1, 5):
        index(tmp_path, [page(str(number), f"kite {number}")])
    done.set()
    thread.join()
    assert totals == sorted(totals) and totals[-1] == 5
    assert len(list((tmp_path / "index").glob("build-*"))) == 1


def test_damage_is_an_error_and_a_rebuild_mends_it(tmp_path):
    index(
        tmp_path, [page("a", "kites fly", "Kites", ["b"]), page("b", "fly", links=[("a", "kite")])]
    )
    chance = random.Random(1)

    def use():
        searcher = firkin.open(tmp_path)
        return searcher.search("kites", suggest=True), found(searcher, "link:s.test/a")

    expected = use()
    for path in sorted((tmp_path / "index/current").iterdir()):
        whole = path.read_bytes()
        flipped = bytearray(whole)
        flipped[chance.randrange(len(whole))] ^= 1 << chance.randrange(8)
        for broken in (flipped, whole[: len(whole) // 2], b"", None):
            path.unlink()
            if broken is not None:
                path.write_bytes(broken)
            with pytest.raises(DamagedError, match=rf"{path.name}.*firkin index"):
                use()
        path.write_bytes(whole)
    for path in (tmp_path / "index/cache").iterdir():
        path.write_bytes(path.read_bytes()[::-1])
    index(tmp_path)
    assert use() == expected


def test_nothing_to_index_or_to_search_is_said(tmp_path):
    with pytest.raises(FirkinError, match="firkin crawl"):
        build_index(DataFolder.create(tmp_path))
    with pytest.raises(FirkinError, match="firkin index"):
        firkin.open(tmp_path)


def test_a_new_index_may_go_live_while_the_searcher_compiles(tmp_path, monkeypatch):
    index(tmp_path, [page("0", "kite 0")])

    @contextmanager
    def slow_compile(module, what):
        build_index(add_segment(tmp_path, [page("1", "kite 1")]))
        yield True

    monkeypatch.setattr("searcher.engine.first_compile", slow_compile)
    assert firkin.open(tmp_path).search("kite").total == 2
