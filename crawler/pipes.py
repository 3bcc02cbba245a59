"""Processes that answer messages on their standard input and output.

Each message comes after its length. This module loads nothing heavy.
"""

import os
import sys
from collections.abc import Callable
from contextlib import suppress
from struct import Struct
from subprocess import Popen
from typing import IO

LENGTH = Struct("<Q")


def spawn(module: str, stdin: int, stdout: int, stderr: int | None = None) -> Popen[bytes]:
    """Run the module's `serve`, from the same code as this process."""
    return Popen(
        [sys.executable, "-P", "-c", f"from {module} import serve; serve()"],
        stdin=stdin,
        stdout=stdout,
        stderr=stderr,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "OPENBLAS_NUM_THREADS": "1"},
        start_new_session=True,  # so that Ctrl-C reaches the parent alone
    )


def send(pipe: IO[bytes], message: bytes) -> None:
    pipe.write(LENGTH.pack(len(message)) + message)
    pipe.flush()


def receive(pipe: IO[bytes]) -> bytes:
    """Empty if the other side has gone."""
    if len(head := pipe.read(LENGTH.size)) < LENGTH.size:
        return b""
    [length] = LENGTH.unpack(head)
    return message if len(message := pipe.read(length)) == length else b""


def answer_all(answer: Callable[[bytes], bytes]) -> None:
    """Until the parent has gone."""
    with suppress(ConnectionError), os.fdopen(os.dup(1), "wb") as answers:
        os.dup2(2, 1)  # so that nothing a library prints gets into an answer
        while message := receive(sys.stdin.buffer):
            send(answers, answer(message))
