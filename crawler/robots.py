"""What a site's robots.txt and a page's X-Robots-Tag ask of this crawler (RFC 9309)."""

import math
import re
from collections.abc import Iterable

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
        text = self.text.replace("\r", "\n")

        # Protego matches names by substring, so that a group for "fir" would capture "firkin".
        def exact(line: re.Match[str]) -> str:
            name = line[2].lower()
            ours = agent in (name, _TOKEN_END.split(name)[0])
            return line[1] + (agent if ours else "another-crawler")

        self._agent = agent
        self._rules = Protego.parse(_AGENT_LINE.sub(exact, text)) if text else None
        self.sitemaps = list(self._rules.sitemaps) if self._rules else []
        self.delay = self._delay(self._rules) if self._rules else 0.0

    def _delay(self, rules: Protego) -> float:
        delay = rules.crawl_delay(self._agent) or 0.0
        if (rate := rules.request_rate(self._agent)) and rate.requests > 0:
            delay = max(delay, rate.seconds / rate.requests)
        return 0.0 if math.isnan(delay) else max(delay, 0.0)

    def allows(self, url: str) -> bool:
        return self._rules is None or self._rules.can_fetch(url, self._agent)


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
