"""Which settings exist, with their defaults and types.

A setting's type is its annotation in `settings/` or `IndexOptions`, else that of its default.
"""

import ast
import sys
from contextlib import suppress
from functools import cache
from importlib.util import find_spec, module_from_spec, spec_from_file_location
from inspect import get_annotations
from pathlib import Path
from types import ModuleType
from typing import Annotated, Any, Literal, NamedTuple

from msgspec import Meta
from msgspec.structs import fields

from indexer.options import IndexOptions

# How the names end of the settings that map a class to its place in an order.
COMPONENT_TABLES = ("_PIPELINES", "_MIDDLEWARES", "EXTENSIONS", "ADDONS")

_MODULE = "firkin.settings"


class Setting(NamedTuple):
    default: Any
    type: Any


@cache
def firkin_settings() -> dict[str, Setting]:
    package = _settings_package()
    types = {name: setting.type for name, setting in index_settings().items()}
    for name, module in list(sys.modules.items()):
        if name == _MODULE or name.startswith(f"{_MODULE}."):
            types |= get_annotations(module, eval_str=True)
    return index_settings() | {
        name: Setting(default, types.get(name) or _implied_type(name, default))
        for name, default in vars(package).items()
        if name.isupper() and not name.startswith("_")
    }


@cache
def index_settings() -> dict[str, Setting]:
    defaults, found = IndexOptions(), {}
    for field in fields(defaults):
        name, default = field.name.upper(), getattr(defaults, field.name)
        found[name] = Setting(
            default, _implied_type(name, default) if field.type is int else field.type
        )
    return found


@cache
def scrapy_settings() -> dict[str, Setting]:
    """Read from Scrapy's source, because to import its defaults is to import all of Scrapy."""
    spec = find_spec("scrapy")
    assert spec and spec.origin
    source = Path(spec.origin).with_name("settings") / "default_settings.py"
    found = {}
    for statement in ast.parse(source.read_bytes()).body:
        match statement:
            case ast.Assign([ast.Name(name)], ast.expr() as value) | ast.AnnAssign(
                ast.Name(name), _, ast.expr() as value
            ) if name.isupper():
                default: Any = 0 if isinstance(value, ast.BinOp) else None  # sizes are products
                with suppress(ValueError):
                    default = ast.literal_eval(value)
                found[name] = Setting(default, _implied_type(name, default))
    return found


def _settings_package() -> ModuleType:
    """Load `settings/` by its path, leaving the name `settings` to the user's own code.

    It lies inside this package in a wheel, and beside it in a checkout.
    """
    home = Path(__file__).parents[1]
    start = home / "settings" / "__init__.py"
    if not start.exists():
        start = home.parent / "settings" / "__init__.py"
    spec = spec_from_file_location(_MODULE, start)
    assert spec and spec.loader
    package = sys.modules[_MODULE] = module_from_spec(spec)
    spec.loader.exec_module(package)
    return package


def _implied_type(name: str, default: object) -> Any:
    if name == "LOG_LEVEL":
        return Literal["DEBUG", "INFO", "WARNING", "ERROR", "CRITICAL"]
    if isinstance(default, bool) or name.endswith("_ENABLED"):
        return bool
    if isinstance(default, int | float):
        # Scrapy writes whole seconds as integers, and takes fractions for them.
        kind = float if "DELAY" in name or "TIMEOUT" in name else type(default)
        if default < 0 or "PRIORITY" in name:
            return kind
        return Annotated[kind, Meta(ge=1 if name.startswith("CONCURRENT_") and default else 0)]
    if isinstance(default, dict):
        is_components = name.removesuffix("_BASE").endswith(COMPONENT_TABLES)
        return dict[Any, int | None] if is_components else dict
    if isinstance(default, list | tuple):
        return list
    return str if isinstance(default, str) else Any
