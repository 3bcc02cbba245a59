"""What a check reports."""

from msgspec import Struct

MEND = "Run `firkin check --mend`"
REINDEX = "Run `firkin index`"


class Finding(Struct, frozen=True):
    file: str
    damage: str
    remedy: str


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
