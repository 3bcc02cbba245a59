"""Ends a failed command with a message and an exit status instead of a traceback."""

import errno
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from firkin.terminal import say
from pagestore.errors import FirkinError


@contextmanager
def exit_on_failure() -> Iterator[None]:
    # A process may be started with no standard output at all.
    sys.stdout = sys.stdout or Path(os.devnull).open("w")  # noqa: SIM115
    try:
        yield
        sys.stdout.flush()
    except KeyboardInterrupt:
        say("Interrupted.")
        sys.exit(128 + signal.SIGINT)
    except BrokenPipeError:
        _drop_unwritable_output()
        sys.exit(128 + signal.SIGPIPE)
    except (FirkinError, OSError) as error:
        _drop_unwritable_output()
        with suppress(OSError):
            say(f"error: {_describe(error) if isinstance(error, OSError) else error}")
        sys.exit(1)


def _describe(error: OSError) -> str:
    cause = error.strerror or str(error)
    if error.filename:
        cause = f"{error.filename}: {cause}"
    if error.errno in (errno.ENOSPC, errno.EDQUOT):
        return f"{cause}. Free some space, then run the command again."
    if error.errno in (errno.EACCES, errno.EROFS, errno.ENOTDIR, errno.EEXIST):
        return f"{cause}. Check that path. If it is the data folder, --data names another."
    return f"{cause}."


def _drop_unwritable_output() -> None:
    """Python flushes standard output once more as it exits, and would complain again."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
