"""The crawler's part of a URL's story. It sends no request and looks up no name."""

import re
from collections.abc import Iterator

from crawler.scope import DENIED, folder_of
from firkin.owner.crawl import Crawl
from firkin.owner.mentions import Mentions
from firkin.owner.robots_line import ruling
from firkin.owner.story import Chapter
from firkin.wording import counted, moment
from pagestore.crawllog import Event, Fate, read_log
from pagestore.inbox import Queued, queued
from pagestore.urls import authority, origin, url_key

MOST_SHOWN = 8

# What happened, and for a fate that keeps a page out, what that means. {} is the event's detail.
_FATES = {
    Fate.STORED: ("stored", ""),
    Fate.UNCHANGED: ("unchanged", ""),
    Fate.FETCHED: ("not stored", "No pipeline stored it. Keep StorePage in ITEM_PIPELINES."),
    Fate.DROPPED: ("dropped by {}", "A pipeline dropped it: {}"),
    Fate.NOINDEX: ("noindex", "It says noindex, in a robots meta tag or an X-Robots-Tag header."),
    Fate.REDIRECTED: ("redirected to {}", "It redirects to {}"),
    Fate.SITEMAP: ("read as a sitemap: {}", "It is a sitemap, not a page."),
    Fate.ROBOTS: ("read as robots.txt", "It is a robots.txt, not a page."),
    Fate.UNREADABLE: ("in the format {}", "Firkin does not read its format, {}."),
    Fate.DISALLOWED: ("not fetched: {}", "robots.txt disallowed it when it was last due."),
    Fate.DENIED: ("removed by DENY_URLS", "DENY_URLS removed it."),
    Fate.GONE: ("missing or forbidden", "The server answers {}."),
    Fate.RETRIED: ("to be tried again: {}", "It could not be fetched yet: {}"),
    Fate.FAILED: ("failed: {}", "It could not be fetched or read: {}"),
    Fate.CRASHED: ("raised {}", "A pipeline or callback raised {}"),
    Fate.PARKED: ("site left: {}", "Its site was left for the next crawl: {}"),
    Fate.HELD: ("the old version was kept ({})", ""),
    Fate.TRAP: ("at the edge of an endless series: {}", ""),
    Fate.OVER_LIMIT: ("left out by MAX_PAGES_PER_HOST", "MAX_PAGES_PER_HOST was reached first."),
}


def crawl_chapters(crawl: Crawl, url: str, mentions: Mentions) -> Iterator[Chapter]:
    events = list(read_log(crawl.folder, url))
    yield _scope(crawl, url, bool(events))
    yield _robots(crawl, url)
    yield _discovery(crawl, url, mentions, events)
    yield _fetches(crawl, url, events)


def _scope(crawl: Crawl, url: str, has_history: bool) -> Chapter:
    if Queued("site", url) in queued(crawl.folder):
        return _in_scope(crawl, url, "Submitted for the next crawl.")
    near = [s for s in crawl.seeds if crawl.scope_of([s]).has_site(origin(url))]
    if (refusal := crawl.scope.refusal(url)) is None:
        seed = next(seed for seed in near if crawl.scope_of([seed]).refusal(url) is None)
        return _in_scope(crawl, url, f"Within the {seed.scope} scope of the seed {seed.url}")
    lines = [f"The crawl refuses it: {refusal}."]
    if refusal == DENIED:
        rule = next(p for p in crawl.settings.getlist("DENY_URLS") if re.search(p, url))
        verdict = f"The rule “{rule}” in DENY_URLS keeps it out."
        return Chapter("Scope", "stop", [*lines, f"The rule: {rule}"], verdict)
    if refusal != "outside the scope":
        return Chapter("Scope", "stop", lines, lines[0])
    if (row := crawl.frontier.find(url_key(url))) and not row.depth and not row.referrer:
        return Chapter("Scope", "ok", ["It was named to a crawl, but is no remembered seed."])
    if has_history:
        return Chapter(
            "Scope", "note", ["No remembered seed covers it, so no crawl returns to it."]
        )
    folders = [folder_of(seed.moved or seed.url) for seed in near[:MOST_SHOWN]]
    lines += [f"On this site only the folder {folder} is crawled." for folder in folders]
    lines += [] if near else [f"No seed is on {origin(url)}"]
    lines += [f"Crawl it as a seed{', or crawl with --scope host' * bool(near)}."]
    return Chapter("Scope", "stop", lines, "It is outside the scope of every seed.")


def _in_scope(crawl: Crawl, url: str, line: str) -> Chapter:
    refusal = crawl.address_refusal(url)
    return Chapter("Scope", "stop" if refusal else "ok", [refusal or line], refusal)


def _robots(crawl: Crawl, url: str) -> Chapter:
    if not crawl.settings.getbool("ROBOTSTXT_OBEY"):
        return Chapter("robots.txt", "note", ["Not consulted: ROBOTSTXT_OBEY is off."])
    if (text := crawl.robots_text(origin(url))) is None:
        return Chapter("robots.txt", "note", [f"That of {authority(url)} has not been read."])
    allowed, number, line = ruling(text, crawl.agent, url)
    if allowed:
        said = f"Allowed by line {number}: {line}" if number else "No rule closes it."
        return Chapter("robots.txt", "ok", [said])
    place = f"line {number}: {line}" if number else "its rules"
    lines = [f"Closed by {place}", f"That is {origin(url)}/robots.txt as the last crawl read it."]
    return Chapter("robots.txt", "stop", lines, f"robots.txt closes it, by {place}")


def _discovery(crawl: Crawl, url: str, mentions: Mentions, events: list[Event]) -> Chapter:
    row, lines = crawl.frontier.find(url_key(url)), []
    if any(url in (seed.url, seed.moved) for seed in crawl.seeds):
        lines.append("It is a seed.")
    elif Queued("site", url) in queued(crawl.folder):
        lines.append("It was submitted.")
    if row and row.sitemap:
        lines.append(f"The sitemap {row.sitemap} lists it.")
    lines += [f"{source} redirects to it." for source in mentions.redirects[url][:MOST_SHOWN]]
    if count := mentions.counts[url]:
        lines.append(f"Linked from {counted(count, 'page')}:")
        for _, source, text, nofollow in mentions.nearest[url]:
            lines.append(f"  {source}{f'  “{text}”' * bool(text)}{'  (nofollow)' * nofollow}")
        if count > MOST_SHOWN:
            lines.append(f"  and {count - MOST_SHOWN:,} more")
    if row or events:
        referrer = row.referrer if row else events[0].referrer
        first = f"Found through {referrer}" if referrer else "It was named to a crawl or an import."
        return Chapter("Discovery", "ok", lines or [first])
    if stop := _unfollowed(crawl, url, mentions, bool(lines)):
        return Chapter("Discovery", "stop", [*lines, stop], stop)
    return Chapter("Discovery", "ok", lines)


def _unfollowed(crawl: Crawl, url: str, mentions: Mentions, named: bool) -> str:
    """Why what names a URL has not put it in the frontier."""
    if not named:
        return "No crawled page links to it and no sitemap lists it. Link to it, or crawl it."
    if not (nearest := mentions.nearest[url]):
        return ""
    if url not in mentions.followed:
        return "Every link to it is nofollow."
    if 0 < (limit := crawl.settings.getint("DEPTH_LIMIT")) <= nearest[0].depth:
        return f"It is {nearest[0].depth + 1} links from a seed, and DEPTH_LIMIT is {limit}."
    if any(event.fate is Fate.TRAP for event in read_log(crawl.folder, nearest[0].source)):
        return "It looks like more of an endless series. DETECT_TRAPS=false follows those."
    return ""


def _fetches(crawl: Crawl, url: str, events: list[Event]) -> Chapter:
    lines = [f"{len(events) - MOST_SHOWN:,} earlier, then:"] * (len(events) > MOST_SHOWN)
    lines += map(_told, events[-MOST_SHOWN:])
    if not events:
        return _unfetched(crawl, url)
    last = next((e for e in reversed(events) if e.fate is not Fate.TRAP), events[-1])
    onward, passed = last, {url}
    while onward.fate is Fate.REDIRECTED and len(passed) <= MOST_SHOWN:
        if (target := onward.detail) in passed:
            lines.append("The redirects go round in a loop.")
            break
        passed.add(target)
        if not (later := list(read_log(crawl.folder, target))):
            lines.append(f"  then {target}: {crawl.scope.refusal(target) or 'not fetched yet'}")
            break
        onward = later[-1]
        lines.append(f"  then {target}: {_outcome(onward)}")
    verdict = _FATES[last.fate][1].format(last.detail)
    return Chapter("Fetches", "stop" if verdict else "ok", lines, verdict)


def _unfetched(crawl: Crawl, url: str) -> Chapter:
    site = origin(url)
    news = [*read_log(crawl.folder, f"{site}/"), *read_log(crawl.folder, f"{site}/robots.txt")]
    latest = max(news, key=lambda event: event.time, default=None)
    if latest and latest.fate is Fate.PARKED:
        verdict = _FATES[Fate.PARKED][1].format(latest.detail)
        return Chapter("Fetches", "stop", ["Never fetched.", _told(latest)], verdict)
    if crawl.frontier.find(url_key(url)):
        verdict = "It waits to be fetched. If no crawl is running, run `firkin crawl`."
    else:
        verdict = "Nothing known would stop it. Run `firkin crawl`."
    return Chapter("Fetches", "note", ["Never fetched."], verdict)


def _told(event: Event) -> str:
    return f"{moment(event.time)}  {_outcome(event)}"


def _outcome(event: Event) -> str:
    status = f"HTTP {event.status}, " if event.status else ""
    return status + _FATES[event.fate][0].format(event.detail).removesuffix(": ")
