"""Fields added by pipelines, as keys that a query can filter on."""

from collections.abc import Iterator
from typing import Any

from xxhash import xxh3_64_intdigest

from indexer.stems import fold
from pagestore.text import one_line

_LONGEST_VALUE = 300  # characters; a longer one comes back with results but is not indexed


def field_values(fields: dict[str, Any]) -> Iterator[tuple[str, str]]:
    """Each name with its value, or with each member of its list, as text."""
    for name, value in fields.items():
        for member in value if isinstance(value, list) else [value]:
            if isinstance(member, str | int | float) and len(text := str(member)) <= _LONGEST_VALUE:
                yield name, one_line(text)


def label_key(name: str, value: str) -> int:
    return xxh3_64_intdigest(fold(f"{name}\n{one_line(value)}").encode())
