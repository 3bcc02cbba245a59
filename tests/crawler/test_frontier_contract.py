"""What every frontier must do. `reopen` gives another process's view of the same one."""

import time
from contextlib import ExitStack, closing
from functools import partial

import pytest

from crawler.frontier import (
    UNKNOWN_VERSION,
    Held,
    History,
    Hold,
    Pace,
    Role,
    Row,
    Settled,
    SqliteFrontier,
)
from pagestore.urls import url_key
from tests.redis_server import RedisServer

SITE = "http://a.test"


@pytest.fixture(params=["sqlite", "redis"])
def reopen(request, tmp_path):
    with ExitStack() as stack:
        if request.param == "redis":
            opener = stack.enter_context(RedisServer(tmp_path)).frontier
        else:
            opener = partial(SqliteFrontier, tmp_path / "frontier")
        yield lambda: stack.enter_context(closing(opener()))


@pytest.fixture
def frontier(reopen):
    frontier = reopen()
    assert not frontier.begin("plan")
    return frontier


def row(path, site=SITE, **fields):
    return Row(url_key(site + path), site + path, **fields)


def paths(rows):
    return [leased.url.removeprefix(SITE) for leased in rows]


def test_a_row_comes_back_as_it_went_in(frontier):
    rows = [
        Row(key, f"{SITE}/{key}", Role.REQUEST, -n, 2, 1, "from", "1e3 é", '{"a": 1}')
        for n, key in enumerate((0, 2**64 - 1))
    ]
    frontier.add(rows)
    assert frontier.lease(SITE, 9, "w") == rows


def test_rows_are_leased_by_origin_best_first_and_once(frontier, reopen):
    frontier.add([row("/low"), row("/high", priority=1), row("/raised"), row("/", "http://b.test")])
    frontier.promote({row("/raised").key: 2})
    assert paths(frontier.lease(SITE, 2, "w")) == ["/raised", "/high"]
    frontier.add([row("/high"), row("/low")])
    assert paths(reopen().lease(SITE, 9, "v")) == ["/low"]
    assert (len(frontier), frontier.origins(waiting=True)) == (4, ["http://b.test"])


def test_a_shorter_way_replaces_the_first(frontier):
    frontier.add([row("/", depth=3), row("/", depth=1, referrer="near"), row("/", depth=2)])
    assert frontier.lease(SITE, 9, "w") == [row("/", depth=1, referrer="near")]


def test_a_sitemap_is_heard_in_the_batch_that_first_names_the_row(frontier):
    frontier.add([row("/", depth=1), row("/", depth=1, sitemap="m", lastmod=10, period=60)])
    assert frontier.lease(SITE, 9, "w") == [row("/", depth=1, sitemap="m", lastmod=10, period=60)]


def test_a_dead_workers_leases_return(frontier, reopen):
    frontier.add([row(f"/{n}", priority=-n) for n in range(3)])
    done, lost = frontier.lease(SITE, 2, "dead")
    frontier.lease(SITE, 1, "alive")
    frontier.settle([Settled(done.key, 7)])
    later = reopen()
    assert later.begin("plan")
    later.release("dead")
    assert [(r.url, r.version) for r in later.lease(SITE, 9, "w")] == [(lost.url, UNKNOWN_VERSION)]


def test_a_retry_waits_behind_the_rest(frontier):
    frontier.add([row("/first", priority=1), row("/second")])
    frontier.settle([Settled(frontier.lease(SITE, 1, "w")[0].key, 0, again=True)])
    rows = frontier.lease(SITE, 9, "w")
    assert (paths(rows), rows[1].attempts) == (["/second", "/first"], 1)


def test_a_new_round_revisits_every_known_page_once(frontier):
    frontier.add([row("/stored"), row("/dead")])
    frontier.lease(SITE, 9, "w")
    frontier.settle([Settled(row("/stored").key, 7), Settled(row("/dead").key, 0)])
    frontier.add([row("/stored"), row("/left")])
    assert len(frontier) == 1
    frontier.finish()
    assert not frontier.begin("plan")
    assert len(frontier) == 0
    frontier.revisit([SITE], lambda url, depth: len(url))
    rows = frontier.lease(SITE, 9, "w")
    assert (rows[0].url, rows[0].version, len(rows)) == (f"{SITE}/stored", 7, 3)
    frontier.add([row("/dead"), row("/stored")])
    assert frontier.lease(SITE, 9, "w") == []


def test_a_resumed_round_revisits_the_sites_that_it_had_not(frontier, reopen):
    other = "http://b.test"
    frontier.add([row("/"), row("/", other)])
    frontier.begin("again")
    frontier.revisit([SITE], lambda url, depth: 0)
    later = reopen()
    assert later.begin("again")
    assert later.origins(waiting=True) == [SITE]
    later.revisit([SITE, other], lambda url, depth: 0)
    assert sorted(later.origins(waiting=True)) == [SITE, other]


def fetched(frontier, *names, due=0, **fields):
    now = time.time()
    frontier.add([row(name, depth=1, **fields) for name in names])
    history = History(now, now, text=5, etag=b'"a"')
    rows = frontier.lease(SITE, 99, "w")
    frontier.settle([Settled(leased.key, 7, False, history, due) for leased in rows])
    return history


def test_a_fast_round_takes_only_what_is_due_or_newly_dated(frontier):
    fetched(frontier, "/due")
    later = time.time() + 1000
    fetched(frontier, "/same", "/dated", "/often", "/linked", due=later, sitemap="m", lastmod=10)
    frontier.begin("fast", fast=True)
    frontier.revisit([SITE], lambda url, depth: 0)
    frontier.add([row("/linked", depth=1), row("/new", depth=1)])
    hints = {"/same": {"lastmod": 10}, "/dated": {"lastmod": 11}, "/often": {"period": 1e-6}}
    frontier.add([row(name, depth=1, sitemap="m", **hint) for name, hint in hints.items()])
    assert set(paths(frontier.lease(SITE, 9, "w"))) == {"/due", "/new", "/dated", "/often"}


def test_a_held_outcome_outlasts_its_process_and_leaves_the_row_as_it_was(frontier, reopen):
    history = fetched(frontier, "/a", "/b")
    frontier.begin("again")
    frontier.revisit([SITE], lambda url, depth: 0)
    first, second = frontier.lease(SITE, 9, "w")
    held = Held(first.key, SITE, 2**64 - 1, 0)
    frontier.hold([Hold(held, b"outcome")])
    frontier.settle([Settled(second.key, 7, False, History(1, time.time(), text=5))])
    later = reopen()
    assert later.begin("again")
    assert (later.held(), later.held_outcome(first.key), len(later)) == ([held], b"outcome", 0)
    assert (later.find(first.key).history, later.census()) == (history, {SITE: (2, 1, 1)})
    later.settle([Settled(first.key, 8)])
    assert (later.held(), {known.version for known in later.rows()}) == ([], {7, 8})


def test_leases_that_were_never_fetched_keep_their_versions(frontier):
    fetched(frontier, "/a")
    frontier.begin("again")
    frontier.revisit([SITE], lambda url, depth: 0)
    frontier.lease(SITE, 9, "w")
    frontier.release("w", stored=False)
    assert [leased.version for leased in frontier.lease(SITE, 9, "w")] == [7]


def test_paces_and_notes_outlast_rounds(frontier, reopen):
    due = time.time() + 99
    frontier.save_paces({SITE: Pace(2.5, due)})
    frontier.save_note("seed a", "A")
    later = reopen()
    assert not later.begin("another plan")
    assert later.pace(SITE) == pytest.approx((2.5, due), rel=0, abs=0.5)
    assert later.pace("http://b.test") == Pace()
    assert (later.notes("seed "), later.unfinished_plan()) == (["A"], "another plan")
