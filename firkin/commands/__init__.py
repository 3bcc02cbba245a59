"""The commands. Each module here is one, named after it and found without registration.

`firkin --help` imports them all, so they import anything heavy inside `run`.
"""

import argparse
import pkgutil
from importlib import import_module
from typing import Protocol, cast

from firkin.config import Config


class Command(Protocol):
    """A command's module. Its docstring is the help, and the first line is the summary."""

    def add_options(self, parser: argparse.ArgumentParser) -> None: ...

    def run(self, options: argparse.Namespace, config: Config) -> None:
        """Do the work, or raise FirkinError."""


def names() -> list[str]:
    return [module.name for module in pkgutil.iter_modules(__path__)]


def load(name: str) -> Command:
    return cast(Command, import_module(f"{__name__}.{name}"))


def summary(command: Command) -> str:
    return (command.__doc__ or "").partition("\n")[0].removesuffix(".")
