"""The `firkin` program."""

import argparse
import atexit
import gc
import os
import sys
from collections.abc import Sequence
from difflib import get_close_matches

from firkin import commands
from firkin.arguments import add_common_options, given_settings, parse
from firkin.config import Config, put_working_folder_last
from firkin.failures import exit_on_failure


def main(arguments: Sequence[str] | None = None) -> int:
    if arguments is None:
        _tune_process()
    with exit_on_failure():
        put_working_folder_last()
        name, *rest = (sys.argv[1:] if arguments is None else arguments) or ["--help"]
        if name == "help" and rest:
            name, rest = rest[0], ["--help"]
        if name in ("-h", "--help", "help"):
            print(_overview())
        elif name == "--version":
            from importlib.metadata import version

            print("firkin", version("firkin"))
        elif name in commands.names():
            _run(name, rest)
        else:
            print(_no_such_command(name), file=sys.stderr)
            return 2
    return 0


def _tune_process() -> None:
    """Only where the process is ours, and not that of a program which calls `main`."""
    # Collecting garbage while it imports and exits only costs time.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    # Or else NumPy's idle threads each spin for a tenth of a second once it is loaded.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")


def _run(name: str, arguments: list[str]) -> None:
    command = commands.load(name)
    parser = argparse.ArgumentParser(f"firkin {name}", description=command.__doc__)
    command.add_options(parser)
    add_common_options(parser)
    options = parse(parser, arguments)
    command.run(options, Config.load(given_settings(options)))


def _overview() -> str:
    lines = [f"  {name:<8} {commands.summary(commands.load(name))}" for name in commands.names()]
    return "\n".join(
        [
            "usage: firkin COMMAND [options]\n",
            "Firkin turns a URL into a search engine. Start with: firkin up URL\n",
            *lines,
            "\n`firkin COMMAND --help` lists a command's options.",
        ]
    )


def _no_such_command(name: str) -> str:
    if name.startswith("-"):
        remedy = "Options go after the command."
    elif "://" in name:
        remedy = "To search that site, run `firkin up URL`."
    elif close := get_close_matches(name.lower(), commands.names(), 1):
        remedy = f"Did you mean `firkin {close[0]}`?"
    else:
        remedy = f"The commands are: {', '.join(commands.names())}."
    return f"error: {name!r} is not a command. {remedy}"
