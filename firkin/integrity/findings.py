"""What a check reports."""

from msgspec import Struct

MEND = "Run `firkin check --mend`"
REINDEX = "Run `firkin index`"


class Finding(Struct, frozen=True):
    file: str
    damage: str
    remedy: str
