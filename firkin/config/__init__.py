"""The settings in force: those of `settings/`, then `firkin.toml`, then the command line.

Only `for_scrapy` imports Scrapy, which takes longer than a whole search.
"""

import json
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from pagestore.errors import FirkinError

if TYPE_CHECKING:
    from msgspec import Struct

    from indexer.options import IndexOptions

Options = TypeVar("Options", bound="Struct")


@dataclass(frozen=True)
class Config:
    defaults: dict[str, Any]
    file: dict[str, Any]
    command_line: dict[str, Any]

    @classmethod
    def load(cls, command_line: Mapping[str, object]) -> "Config":
        """Read and check all three layers."""
        from firkin.config.catalogue import firkin_settings
        from firkin.config.checking import checked, note_unknown
        from firkin.config.file import FILE, read_file

        config = cls(
            {name: setting.default for name, setting in firkin_settings().items()},
            checked(read_file(FILE), f"in {FILE}"),
            checked(command_line, "on the command line"),
        )
        note_unknown(config.command_line)
        return config

    def __getitem__(self, name: str) -> Any:
        return (self.defaults | self.file | self.command_line)[name]

    def options(self, kind: type[Options], prefix: str = "") -> Options:
        """A `kind` whose every field `foo_bar` holds the setting PREFIX + FOO_BAR."""
        from msgspec import ValidationError, convert

        try:
            return convert({f: self[prefix + f.upper()] for f in kind.__struct_fields__}, kind)
        except ValidationError as error:
            raise FirkinError(f"The settings do not fit together: {error}") from None

    def index_options(self) -> "IndexOptions":
        from indexer.options import IndexOptions

        return self.options(IndexOptions)

    def arguments(self, for_index: bool = False) -> list[str]:
        """The arguments that give a command in another process these settings."""
        index = self._index_options_given()
        if for_index:
            given = {name: self[name] for name in ["DATA_DIR", *index]}
        else:
            given = {name: value for name, value in self.command_line.items() if name not in index}
        return [f"--set={k}={v if isinstance(v, str) else json.dumps(v)}" for k, v in given.items()]

    def refuse_index_options(self) -> None:
        """For commands that only read the index, where these would silently do nothing."""
        for name in self._index_options_given():
            raise FirkinError(
                f"{name} is recorded in the index, so that every interface gives the same "
                f"results. Change it with `firkin index -s {name}=VALUE`."
            )

    def _index_options_given(self) -> list[str]:
        from firkin.config.catalogue import index_settings

        return [name for name in self.command_line if name in index_settings()]


def put_working_folder_last() -> None:
    """Make the user's pipeline modules importable without letting them shadow ours."""
    here = Path.cwd()
    if (
        sys.path
        and Path(sys.path[0]).absolute() == here
        and not Path(__file__).is_relative_to(here)
    ):
        del sys.path[0]
    sys.path.append(str(here))
