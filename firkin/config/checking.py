"""Turns settings as people type them into typed values, or says what is wrong with them."""

import json
import math
from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from typing import Any

import msgspec
from msgspec import inspect as types

from firkin.config.catalogue import Setting, firkin_settings, scrapy_settings
from firkin.terminal import say
from pagestore.errors import FirkinError

_TRUTH = {"yes": True, "on": True, "no": False, "off": False}


def find(name: str) -> Setting | None:
    return firkin_settings().get(name) or scrapy_settings().get(name)


def checked(given: Mapping[str, object], place: str) -> dict[str, Any]:
    values = {}
    for spelling, value in given.items():
        name = _upper(spelling)
        setting = find(name)
        _refuse_swallowed_settings(spelling, value, setting, place)
        if setting:
            values[name] = _typed(name, value, setting.type, place)
        elif close := get_close_matches(name, firkin_settings() | scrapy_settings(), 1, 0.86):
            raise FirkinError(f"{spelling} {place} is not a setting. Did you mean {close[0]}?")
        else:
            values[spelling] = value  # for the user's own components
    return values


def note_unknown(names: Iterable[str]) -> None:
    for name in names:
        if not find(name):
            close = get_close_matches(_upper(name), firkin_settings(), 1, 0.7)
            hint = f" Did you mean {close[0]}?" if close else ""
            say(f"note: Firkin has no setting {name}, so only other components can use it.{hint}")


def _upper(spelling: str) -> str:
    return spelling.upper().replace("-", "_")


def _refuse_swallowed_settings(
    table: str, value: object, setting: Setting | None, place: str
) -> None:
    """In TOML, every line under a [heading] belongs to that heading."""
    for key, inner in value.items() if isinstance(value, dict) else ():
        _refuse_swallowed_settings(f"{table}.{key}", inner, setting, place)
        if find(key if setting else _upper(key)):
            raise FirkinError(
                f"{key} {place} stands under [{table}], where it would have no effect. "
                "Move it above the first [heading]."
            )


def _typed(name: str, value: object, annotation: Any, place: str) -> Any:
    kind = types.type_info(annotation)
    try:
        parsed = _parse(value, kind) if isinstance(value, str) else value
        typed = msgspec.convert(parsed, annotation, strict=False)
        if isinstance(typed, float) and not math.isfinite(typed):
            raise ValueError
    except ValueError:
        raise FirkinError(f"{name} {place} must be {_wanted(kind)}, not {value!r}.") from None
    return typed


def _parse(text: str, kind: types.Type) -> object:
    match kind:
        case types.UnionType(types=(only, types.NoneType())):
            return None if text.lower() in ("", "none", "null") else _parse(text, only)
        case types.BoolType():
            return _TRUTH.get(text.strip().lower(), text.strip())
        case types.IntType():
            return int(text)
        case types.FloatType():
            return float(text)
        case types.LiteralType(values=choices):
            return next((c for c in choices if str(c).lower() == text.strip().lower()), text)
        case types.DictType() | types.StructType():
            return json.loads(text)
        case types.CollectionType() | types.TupleType():
            if text.lstrip().startswith(('["', "['")) or _is_json_list(text):
                return json.loads(text)
            return [item.strip() for item in text.split(",") if item.strip()]
    return text


def _is_json_list(text: str) -> bool:
    """A CSS selector, a pattern or an IPv6 address may open with a bracket too."""
    try:
        return isinstance(json.loads(text), list)
    except ValueError:
        return False


def _wanted(kind: types.Type) -> str:
    match kind:
        case types.UnionType(types=choices):
            return " or ".join(map(_wanted, choices))
        case types.NoneType():
            return "null"
        case types.BoolType():
            return "true or false"
        case types.IntType() | types.FloatType():
            limits = {"at least": kind.ge, "over": kind.gt, "at most": kind.le, "under": kind.lt}
            span = " and ".join(f"{word} {n:g}" for word, n in limits.items() if n is not None)
            noun = "a whole number" if isinstance(kind, types.IntType) else "a number"
            return f"{noun} ({span})" if span else noun
        case types.LiteralType(values=choices):
            return f"one of {', '.join(map(str, choices))}"
        case types.StrType(min_length=least):
            return "text that is not empty" if least else "text"
        case types.CollectionType() | types.TupleType():
            return 'a list, such as ["a", "b"]'
        case types.DictType() | types.StructType():
            return 'a table; on the command line that is JSON, such as {"name": 300}'
    return "of its default's type"
