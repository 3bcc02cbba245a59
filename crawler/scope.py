"""Which URLs belong to the crawl."""

import re
from collections import Counter, defaultdict

from scrapy.settings import BaseSettings

from crawler.seeds import Seed
from pagestore.errors import FirkinError
from pagestore.urls import authority, hostname, normalise, origin

DENIED = "denied by DENY_URLS"
TOO_LONG = "longer than URLLENGTH_LIMIT"
SCOPES = ("folder", "host", "domain", "web")
# A relative link on a page that answers at any path makes /a/b/a/b/a/b/... without end.
_MAX_REPEATS = 4
# A page's whole name, or a parameter. Not `logout.html`, which a manual may well have.
_LOGOUT = re.compile(
    r"(?:[/?&=]|user-?|wp-|do_?)(?:log|sign)[-_]?o(?:ut|ff)(?:\.(?!html?\b)\w+)?/?(?:$|[?&=;])",
    re.IGNORECASE,
)


def folder_of(url: str) -> str:
    path = url.partition("?")[0]
    return path[: path.rindex("/") + 1]


def _patterns(settings: BaseSettings, name: str) -> list[re.Pattern[str]]:
    try:
        return [re.compile(pattern) for pattern in settings.getlist(name)]
    except re.error as error:
        raise FirkinError(
            f"{name}: {error.pattern!r} is not a regular expression ({error})."
        ) from None


class Scope:
    def __init__(self, settings: BaseSettings) -> None:
        self._allow = _patterns(settings, "ALLOW_URLS")
        self._deny = _patterns(settings, "DENY_URLS")
        self._max_length = settings.getint("URLLENGTH_LIMIT")
        signed_in = filter(None, map(normalise, settings.getdict("SITE_HEADERS")))
        self._sessions = set(map(hostname, signed_in))
        self._seeds: set[str] = set()
        self._folders: defaultdict[str, list[str]] = defaultdict(list)  # by origin
        self._hosts: set[str] = set()
        self._domains: set[str] = set()
        self._web = False

    def add(self, seed: Seed) -> None:
        self._cover(seed.url, seed.scope)
        if seed.moved:
            self.move(seed, seed.url)

    def move(self, seed: Seed, source: str) -> None:
        """The seed has been redirected from `source` to `seed.moved`."""
        self._seeds.add(seed.moved)
        if seed.url.endswith("/"):  # still that folder, though the site may spell it with no slash
            self._cover(f"{seed.moved.removesuffix('/')}/", seed.scope)
            return
        self._cover(seed.moved, seed.scope)
        # /docs turned out to be the folder /docs/, not a page in /.
        if seed.scope == "folder" and seed.moved.endswith("/") and not source.endswith("/"):
            self._folders[origin(source)].remove(folder_of(source))

    def _cover(self, url: str, scope: str) -> None:
        self._seeds.add(url)
        self._web |= scope == "web"
        if scope == "folder":
            self._folders[origin(url)].append(folder_of(url))
        elif scope == "host":
            self._hosts.add(authority(url))
        else:
            self._domains.add(hostname(url).removeprefix("www."))

    def has_site(self, site: str) -> bool:
        """Whether any URL of this origin can be in scope."""
        return site in self._folders or self._has_whole(site)

    def _has_whole(self, url: str) -> bool:
        if self._web or authority(url) in self._hosts:
            return True
        labels = hostname(url).split(".") if self._domains else []
        return any(".".join(labels[at:]) in self._domains for at in range(len(labels)))

    def denies(self, url: str) -> bool:
        return any(pattern.search(url) for pattern in self._deny)

    def refusal(self, url: str) -> str | None:
        """Why the URL is not crawled, or None if it is."""
        if url in self._seeds:
            return None
        folders = tuple(self._folders.get(origin(url), ()))
        if not (url.startswith(folders) or self._has_whole(url)):
            return "outside the scope"
        if self.denies(url):
            return DENIED
        if self._sessions and hostname(url) in self._sessions and _LOGOUT.search(url):
            return "a logout link, which would end the session in SITE_HEADERS"
        if self._allow and not any(pattern.search(url) for pattern in self._allow):
            return "not in ALLOW_URLS"
        if 0 < self._max_length < len(url):
            return TOO_LONG
        segments = url.partition("?")[0].split("/")[3:]
        repeats = len(segments) - len(set(segments))
        if repeats >= _MAX_REPEATS and max(Counter(segments).values()) > _MAX_REPEATS:
            return "a path that repeats itself"
        return None


def carried(seed: Seed, target: str) -> str | None:
    """The seed's new place, if a redirect to `target` only changes https, www or a final slash."""
    source = seed.moved or seed.url
    old, new = (authority(url).removeprefix("www.") for url in (source, target))
    secured = source.startswith("http:") and target.startswith("https:")
    same_name = hostname(source).removeprefix("www.") == hostname(target).removeprefix("www.")
    if old != new and not (secured and same_name):
        return None
    moved = origin(target) + source[len(origin(source)) :]
    moved = target if target.removesuffix("/") == moved.removesuffix("/") else moved
    return moved if moved != source else None
