"""A `firkin` command as a child process that does not outlive its parent.

A child has its own session, so that it gets Ctrl-C once: from the parent, not the terminal.
"""

import os
import signal
import subprocess
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from typing import IO

_PATIENCE = 30  # seconds


class Child(subprocess.Popen[bytes]):
    def __init__(self, arguments: Sequence[str], messages: IO[bytes] | None = None) -> None:
        command = [sys.executable, "-P", "-m", __name__, *arguments]
        super().__init__(command, stdin=subprocess.PIPE, stderr=messages, start_new_session=True)

    def interrupt(self) -> None:
        if self.poll() is None:
            with suppress(ProcessLookupError):
                os.killpg(self.pid, signal.SIGINT)

    def close(self) -> None:
        """Wait for an interrupted child, and kill one that takes too long."""
        assert self.stdin
        with self.stdin, suppress(subprocess.TimeoutExpired):
            self.wait(_PATIENCE)
        self.wait()


def _end_with_parent() -> None:
    os.read(0, 1)  # returns when the parent's end of the pipe closes, however that happens
    os.killpg(0, signal.SIGKILL)


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell ignores it for `command &`
    threading.Thread(target=_end_with_parent, daemon=True).start()

    from firkin.cli import main

    sys.exit(main())
