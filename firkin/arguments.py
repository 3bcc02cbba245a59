"""Command-line parsing that `firkin` and `scrapy` share.

An option whose `dest` is in upper case stands for the setting of that name.
"""

import argparse
import os
from collections.abc import Sequence
from difflib import get_close_matches
from pathlib import Path

from firkin.terminal import say
from pagestore.errors import FirkinError


def add_data_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--data", dest="DATA_DIR", metavar="DIR", help="the data folder (default: ./data)"
    )


def add_common_options(parser: argparse.ArgumentParser) -> None:
    add_data_option(parser)
    parser.add_argument(
        "-s",
        "--set",
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="change a setting; may be repeated",
    )


def add_query(parser: argparse.ArgumentParser) -> None:
    """Take every word that is not exactly one of the command's options as `options.query`."""
    parser.add_argument("query", nargs="*", metavar="QUERY", help='words and "quoted phrases"')
    parser.set_defaults(query=[])


def row_limit(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError("must be a whole number, 1 or more")
    return int(text)


def file_url(typed: str) -> str:
    """The URL under which `firkin import` stores what is at this path."""
    return Path(os.path.realpath(typed.replace("\0", ""))).as_uri()


def parse(
    parser: argparse.ArgumentParser,
    arguments: Sequence[str],
    options: argparse.Namespace | None = None,
) -> argparse.Namespace:
    if parser.get_default("query") is None:
        return parser.parse_intermixed_args(arguments, options)
    flags, words = _set_aside_query(parser, arguments)
    options = parser.parse_args(flags, options)
    options.words = [os.fsencode(word).decode(errors="replace") for word in words]
    options.query = " ".join(options.words)
    return options


def _set_aside_query(
    parser: argparse.ArgumentParser, arguments: Sequence[str]
) -> tuple[list[str], list[str]]:
    # argparse would refuse `--force`, and read `-site` as `-s ite`.
    known = parser._option_string_actions
    flags: list[str] = []
    words: list[str] = []
    rest = iter(arguments)
    for argument in rest:
        name = argument.partition("=")[0]
        if argument == "--":
            words.extend(rest)
        elif argument in known and known[argument].nargs != 0:
            value = next(rest, None)
            flags.append(argument if value is None else f"{argument}={value}")
        elif name in known:
            flags.append(argument)
        else:
            words.append(argument)
            if name.startswith("--") and (close := get_close_matches(name, known, 1, 0.85)):
                say(f"note: {argument} is taken as part of the query. The option is {close[0]}.")
    return flags, words


def given_settings(options: argparse.Namespace) -> dict[str, object]:
    """The settings that the command line gives, by `-s` and by named options."""
    given: dict[str, object] = {}
    for assignment in options.set:
        name, equals, value = assignment.partition("=")
        if not equals or not name.strip():
            raise FirkinError(f"-s takes NAME=VALUE, not {assignment!r}.")
        given[name.strip()] = value
    return given | {k: v for k, v in vars(options).items() if k.isupper() and v is not None}
