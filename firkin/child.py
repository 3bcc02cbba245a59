"""A `firkin` command as a child process that does not outlive its parent.

A child has its own session, so that it gets Ctrl-C once: from the parent, not the terminal.
"""

import fcntl
import os
import select
import signal
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress

_PATIENCE = 30  # seconds


class Child(subprocess.Popen[bytes]):
    def __init__(self, arguments: Sequence[str], quiet: bool = False) -> None:
        command = [sys.executable, "-P", "-m", __name__, *arguments]
        messages = subprocess.DEVNULL if quiet else None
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
        self.kill()
        self.wait()


def _end_with_parent() -> None:
    """The parent's end of the pipe closes however it dies, and that raises SIGIO here.

    A thread could wait for the same, but the indexer forks only where there are none.
    """

    def check(*signalled: object) -> None:
        if select.select([0], [], [], 0)[0]:
            os.killpg(0, signal.SIGKILL)

    signal.signal(signal.SIGIO, check)
    fcntl.fcntl(0, fcntl.F_SETOWN, os.getpid())
    fcntl.fcntl(0, fcntl.F_SETFL, os.O_ASYNC)
    check()


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell ignores it for `command &`
    _end_with_parent()

    from firkin.cli import main

    sys.exit(main())
