"""Hands the settings to Scrapy."""

from difflib import get_close_matches
from typing import Any

from scrapy.settings import Settings
from scrapy.utils.misc import load_object

from firkin.config import Config, catalogue
from firkin.config.checking import find
from firkin.terminal import say
from pagestore.errors import FirkinError


def scrapy_settings(config: Config) -> Settings:
    settings = Settings(config.defaults)
    apply_user_settings(config, settings)
    return settings


def apply_user_settings(config: Config, settings: Settings) -> None:
    """Lay `firkin.toml` and the command line over `settings`."""
    for name, value in config.file.items():
        if name.endswith(catalogue.COMPONENT_TABLES) and value:
            # Adding a pipeline should not mean listing Firkin's own again.
            _load_components(name, value)
            value = settings.getdict(name) | value
        settings.set(name, value, "project")
    for name, value in config.command_line.items():
        if name.endswith(catalogue.COMPONENT_TABLES):
            _load_components(name, value)
        settings.set(name, value, "cmdline")
    for name in config.file | config.command_line:
        if not find(name):
            _note_unknown(name)


def _load_components(name: str, table: Any) -> None:
    for path in table if isinstance(table, dict) else ():
        try:
            load_object(path)
        except (ImportError, NameError, SyntaxError, ValueError) as error:
            raise FirkinError(
                f"{name} names {path}, which cannot be loaded: {error}. "
                "Write module.Class, with the module installed or in the working folder."
            ) from None


def _note_unknown(name: str) -> None:
    close = get_close_matches(name.upper(), catalogue.firkin_settings(), 1, 0.7)
    hint = f" Did you mean {close[0]}?" if close else ""
    say(f"note: {name} is not one of Firkin's settings. Only other components can use it.{hint}")
