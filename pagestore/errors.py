"""Failures that the user can act on. Commands print them without a traceback."""


class FirkinError(Exception):
    """The message gives the cause and the remedy in a line or two."""


class DamagedError(FirkinError):
    """A stored file is truncated or fails its checksum."""


class VersionError(FirkinError):
    """A stored file is in a format that this version does not read."""
