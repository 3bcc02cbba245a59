"""Reads `firkin.toml`."""

import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from firkin.config.catalogue import COMPONENT_TABLES
from pagestore.errors import FirkinError

FILE = Path("firkin.toml")


def read_file(path: Path) -> dict[str, Any]:
    try:
        values = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except FileNotFoundError:
        return {}
    except UnicodeDecodeError:
        raise FirkinError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise FirkinError(
            f"{path} is not valid TOML: {error}. "
            'Write one setting a line, such as DEPTH_LIMIT = 3 or SCOPE = "host".'
        ) from None
    for name, value in values.items():
        if name.upper().endswith(COMPONENT_TABLES) and isinstance(value, dict):
            values[name] = dict(_components(value))
    return values


def _components(table: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """TOML nests an unquoted `mine.Pipeline`, and has no null with which to drop a component."""
    for key, value in table.items():
        if isinstance(value, dict):
            yield from _components(value, f"{prefix}{key}.")
        else:
            yield prefix + key, None if value is False else value
