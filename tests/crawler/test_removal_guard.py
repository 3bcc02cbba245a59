from contextlib import suppress
from struct import pack

import pytest

from crawler.run import SeedError
from pagestore.crawllog import Fate
from pagestore.page import Kind
from pagestore.ranks import write_ranks
from pagestore.urls import url_key
from tests.mockweb import Reply, page, redirect, text

PATHS = [f"/p{n}" for n in range(24)]
NOINDEX = "<meta name=robots content=noindex>"


@pytest.fixture
def web(web, crawl):
    web.routes |= {"/": page("Home", "", *PATHS)}
    web.routes |= {path: page(path, f"About {path}") for path in PATHS}
    crawl.politely(web.url())
    return web


def titles(crawl):
    return {path: p.title for path, p in crawl.latest().items() if p.kind is Kind.CONTENT}


@pytest.mark.parametrize(
    "disaster",
    [
        Reply(status=404),
        Reply(status=403),
        Reply(b"<p>", type="application/x-httpd-php"),
        lambda hit: redirect(f"/login?next={hit.path}"),
        lambda hit: redirect(f"https://login.test{hit.path}"),
        page("Sign in", "Your session has expired"),
        page("Sign in", "Your session has expired", head=NOINDEX),
        lambda hit: page("Sign in", f"Sign in to see {hit.path}. Request {hit.time}"),
    ],
    ids=["404", "403", "type", "redirect", "off-site", "same page", "noindex page", "notice"],
)
def test_a_site_that_vanishes_stays_until_the_owner_confirms(crawl, web, disaster):
    before = titles(crawl)
    web.routes |= dict.fromkeys(PATHS[4:], disaster) | {"/p0": page("Edited")}
    for fast in False, True:
        summary = crawl.politely(FAST=fast)
        assert titles(crawl) == before | {"/p0": "Edited"}
        assert summary.fates[Fate.HELD] == 20
        assert "--confirm-removals" in summary.lines()[-1]
    assert not crawl.politely(CONFIRM_REMOVALS=True).held
    assert not set(PATHS[4:]) & set(titles(crawl).values())
    assert not crawl.politely().held


def test_an_expired_login_stores_no_login_pages(crawl, web):
    before = titles(crawl)
    web.routes |= {path: redirect(f"/login?next={path}") for path in ["/", *PATHS]}
    web.routes |= {f"/login?next={path}": page("Sign in") for path in ["/", *PATHS]}
    summary = crawl.politely()
    assert "looks like a login page" in "\n".join(summary.lines())
    assert titles(crawl) == before


def test_a_site_that_comes_back_needs_nothing_stored(crawl, web):
    routes, records = web.routes, len(crawl.records())
    web.routes = {}
    with pytest.raises(SeedError):
        crawl.politely()
    web.routes = routes
    assert not crawl.politely().held
    assert len(crawl.records()) == records


def test_a_site_cannot_vanish_a_few_pages_at_a_time(crawl, web):
    before, web.routes = titles(crawl), {}
    for _ in range(6):
        with suppress(SeedError):
            assert crawl.politely(CLOSESPIDER_PAGECOUNT=4).held
        assert titles(crawl) == before


def test_a_crawl_in_small_steps_comes_to_the_same_verdict(crawl, web):
    write_ranks(crawl.folder, *ranks_for(web, PATHS[:8]))
    before = titles(crawl)
    web.routes |= dict.fromkeys(PATHS[8:], Reply(status=404))
    while (summary := crawl.politely(CLOSESPIDER_PAGECOUNT=4)).reason != "finished":
        pass
    assert (titles(crawl), summary.held) == (before, {web.url(""): (16, 25)})


def ranks_for(web, paths):
    """So that these are fetched first."""
    keys = sorted(url_key(web.url(path)) for path in paths)
    return pack(f"<{len(keys)}Q", *keys), pack(f"<{len(keys)}f", *[9] * len(keys))


@pytest.mark.parametrize("status", [401, 403, 404, 410])
def test_a_minority_that_is_gone_is_removed(crawl, web, status):
    web.routes |= dict.fromkeys(PATHS[:10], Reply(status=status))
    summary = crawl.politely()
    assert (summary.fates[Fate.GONE], summary.held) == (10, {})
    assert crawl.stored() == {"/", *PATHS[10:]}


@pytest.mark.parametrize(
    ("change", "left"),
    [
        (lambda path: page(path, f"About {path}", head=NOINDEX), 1),
        (lambda path: page(path, f"Rewritten {path}"), 25),
        (lambda path: redirect(f"/new{path}"), 25),
    ],
    ids=["noindex", "rewritten", "moved"],
)
def test_what_the_site_means_to_do_is_not_held(crawl, web, change, left):
    before = crawl.latest()
    web.routes |= {path: change(path) for path in PATHS}
    web.routes |= {f"/new{path}": page(path) for path in PATHS}
    assert not crawl.politely().held
    after = crawl.latest()
    assert all(after[path].time > before[path].time for path in PATHS)
    assert len(crawl.stored()) == left


def test_robots_txt_can_close_a_whole_site(crawl, web):
    web.routes["/robots.txt"] = text("User-agent: *\nDisallow: /p")
    crawl.politely()
    assert crawl.stored() == {"/"}


def test_the_command_tells_of_it_even_when_quiet(crawl, web):
    web.routes = {"/": web.routes["/"]}
    status, log = crawl.command("-s", "PROGRESS=false")
    assert (status, len(crawl.stored())) == (0, 25)
    assert "24 of the 25 pages" in log
    crawl.command("--confirm-removals")
    assert crawl.stored() == {"/"}
