"""Hands the settings to Scrapy."""

from typing import Any

from scrapy.settings import Settings
from scrapy.utils.misc import load_object

from firkin.config import Config, catalogue
from firkin.config.checking import note_unknown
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
    note_unknown(config.file)


def _load_components(name: str, table: Any) -> None:
    for path in table if isinstance(table, dict) else ():
        try:
            load_object(path)
        except (ImportError, NameError, SyntaxError, ValueError) as error:
            raise FirkinError(
                f"{name} names {path}, which cannot be loaded: {error}. "
                "Write module.Class, with the module installed or in the working folder."
            ) from None
