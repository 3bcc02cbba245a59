"""What a site's robots.txt and a page's X-Robots-Tag ask of this crawler (RFC 9309)."""

import math
import re
from collections.abc import Iterable
from functools import lru_cache

from protego import Protego

MAX_BYTES = 512 << 10
_AGENT_LINE = re.compile(r"^([ \t]*user[- ]?agent[ \t]*:[ \t]*)([\w-]+).*", re.I | re.M)
_TOKEN_END = re.compile(r"[^a-z_-]")
# In X-Robots-Tag, any other word before a colon names a crawler.
_TAKE_VALUES = {"max-snippet", "max-image-preview", "max-video-preview", "unavailable_after"}
_PREFIX = re.compile(r"\s*([a-z][\w-]*)\s*:")


def product_token(user_agent: str) -> str:
    token = re.match(r"[\w-]+", user_agent)
    return token[0].lower() if token else "firkin"


class Robots:
    """The rules for one crawler. With no text, everything is allowed."""

    def __init__(self, body: bytes, agent: str) -> None:
        if len(body) > MAX_BYTES:
            body = body[: body.rfind(b"\n", 0, MAX_BYTES) + 1]
        # Without its byte order mark, or what an editor has left of one.
        self.text = body.decode(errors="replace").lstrip("\ufeff\ufffd")
        self.agent = agent
        rules = _parsed(self).rules if self.text else None
        self.sitemaps = list(rules.sitemaps) if rules else []
        self.delay = self._delay(rules) if rules else 0.0

    def _delay(self, rules: Protego) -> float:
        delay = rules.crawl_delay(self.agent) or 0.0
        if (rate := rules.request_rate(self.agent)) and rate.requests > 0:
            delay = max(delay, rate.seconds / rate.requests)
        return 0.0 if math.isnan(delay) else max(delay, 0.0)

    def allows(self, url: str) -> bool:
        return not self.text or _parsed(self).rules.can_fetch(url, self.agent)


class _Parsed:
    def __init__(self, rules: Protego) -> None:
        self.rules = rules

    def __del__(self) -> None:
        # Its parts point back at it, and a crawl seldom collects such cycles.
        vars(self.rules).clear()


@lru_cache(maxsize=2048)
def _parsed(robots: Robots) -> _Parsed:
    """Parsed rules take about 25 times the room of their text, so only recent sites keep them."""

    # Protego matches names by substring, so that a group for "fir" would capture "firkin".
    def exact(line: re.Match[str]) -> str:
        name = line[2].lower()
        ours = robots.agent in (name, _TOKEN_END.split(name)[0])
        return line[1] + (robots.agent if ours else "another-crawler")

    return _Parsed(Protego.parse(_AGENT_LINE.sub(exact, robots.text.replace("\r", "\n"))))


def header_directives(values: Iterable[bytes], agent: str) -> set[str]:
    """The directives of X-Robots-Tag headers that address every crawler, or this one."""
    directives = set()
    for value in values:
        applies = True
        for part in value.decode("latin-1").lower().split(","):
            if (prefix := _PREFIX.match(part)) and prefix[1] not in _TAKE_VALUES:
                applies, part = prefix[1] in (agent, "robots"), part[prefix.end() :]
            if applies and ":" not in part:
                directives.update(part.split())
    return directives | {"noindex", "nofollow"} if "none" in directives else directives
