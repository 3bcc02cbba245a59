"""Which line of a robots.txt decides a URL. The crawler's own reader is asked about each line."""

import re
from typing import NamedTuple

from crawler.robots import Robots

_RULE = re.compile(r"\s*(allow|dis+al+[oa]w)\s*:?\s*([^#\s]+)", re.IGNORECASE)


class Ruling(NamedTuple):
    allowed: bool
    number: int = 0  # of the line; 0 if none matches
    line: str = ""


def ruling(text: str, agent: str, url: str) -> Ruling:
    allowed = Robots(text.encode(), agent).allows(url)
    lines = re.split(r"\r\n|\r|\n", text)
    rules = {at: rule for at, line in enumerate(lines) if (rule := _RULE.match(line))}
    # Of the rules that say what was decided, the longest that applies is the one that did.
    agreeing = [at for at, rule in rules.items() if (rule[1].lower() == "allow") == allowed]
    blanked = ["Disallow:" if at in rules else line for at, line in enumerate(lines)]
    for at in sorted(agreeing, key=lambda at: -len(rules[at][2])):
        probe = f"Disallow: {rules[at][2]}"
        if _closes(["User-agent: *", probe], agent, url) and _closes(
            [*blanked[:at], probe, *blanked[at + 1 :]], agent, url
        ):
            return Ruling(allowed, at + 1, lines[at].strip())
    return Ruling(allowed)


def _closes(lines: list[str], agent: str, url: str) -> bool:
    return not Robots("\n".join(lines).encode(), agent).allows(url)
