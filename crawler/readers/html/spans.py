"""Highlighted code has a span for each token, and those are often half of a page's elements.

A span that holds only text and has only a class means nothing to the reader, so it goes before
the parser and each walk over the tree can spend time on it. It goes even from a `<title>` or a
`<textarea>`, where a browser would show its tags as text.
"""

import re

# Not where the text on its two sides could join into a tag or a character reference.
_LEAF = re.compile(rb'<span class="(?<![<&]<span class=")[^"<>]*+">([^<]*+)(?<!&)</span>')


def unwrap_spans(source: bytes) -> bytes:
    return b"".join(_LEAF.split(source))
