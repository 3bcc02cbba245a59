"""Writing to the terminal, where crawled text must stay text."""

import os
import re
import sys
from enum import Enum

# Control characters, line and paragraph separators, and marks that reorder the text around them.
_ACTIVE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


class Style(Enum):
    PLAIN = ""
    TITLE = "1"
    DIM = "2"
    LINK = "36"
    MATCH = "1;33"


def inert(text: str) -> str:
    """`text` on one line, with nothing that a terminal would obey."""
    return _ACTIVE.sub(" ", text)


def styled(text: str, style: Style = Style.PLAIN) -> str:
    """Inert text for standard output, in colour if that is a terminal."""
    colour = sys.stdout.isatty() and not os.getenv("NO_COLOR") and os.getenv("TERM") != "dumb"
    return f"\x1b[{style.value}m{inert(text)}\x1b[0m" if colour and style.value else inert(text)


def show(line: str = "") -> None:
    """Print a line of results, made of `styled` parts."""
    encoding = sys.stdout.encoding
    print(line.encode(encoding, "replace").decode(encoding))


def show_json(value: object) -> None:
    from msgspec.json import encode

    text = _ACTIVE.sub(lambda match: f"\\u{ord(match[0]):04x}", encode(value).decode())
    sys.stdout.buffer.write(f"{text}\n".encode())


def say(message: str) -> None:
    """Print progress, a note or an error on standard error."""
    # Under `up`, the crawl's progress line may be in the way.
    erase = "\r\x1b[K" * (sys.stderr.isatty() and os.getenv("TERM") != "dumb")
    print(erase + "\n".join(map(inert, message.split("\n"))), file=sys.stderr, flush=True)
