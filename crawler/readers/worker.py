"""Slow readers run in processes of their own, where a hang or a crash costs only that file.

Each message on a worker's pipes is a length of 8 bytes and then MessagePack.
"""

import atexit
import os
import resource
import signal
import subprocess
import sys
from contextlib import suppress
from queue import Empty, LifoQueue
from typing import IO

from msgspec import msgpack
from scrapy.http import Response
from scrapy.utils.misc import load_object

from crawler.readers.document import Document, ReadOptions, UnreadableError

MEMORY_BYTES = 2 << 30

_Job = tuple[str, str, bytes, bytes, ReadOptions]  # reader, URL, Content-Type, body, options
_idle: LifoQueue[subprocess.Popen[bytes]] = LifoQueue()


def read_apart(reader: str, response: Response, options: ReadOptions) -> Document:
    """Blocks until the worker answers or dies. Threads that call at once get a worker each."""
    worker = _take()
    assert worker.stdin and worker.stdout
    declared = response.headers.get(b"Content-Type") or b""
    with suppress(BrokenPipeError):
        _send(worker.stdin, (reader, response.url, declared, response.body, options))
    if not (answer := _receive(worker.stdout)):
        _retire(worker)
        if worker.returncode == -signal.SIGPROF:
            raise UnreadableError(f"reading it took over READ_TIMEOUT ({options.seconds:g} s)")
        raise UnreadableError("it crashed its reader, and may be damaged or need too much memory")
    _idle.put(worker)
    result: Document | str = msgpack.decode(answer, type=Document | str)
    if isinstance(result, str):
        raise UnreadableError(result)
    return result


def _take() -> subprocess.Popen[bytes]:
    with suppress(Empty):
        while (worker := _idle.get_nowait()).poll() is not None:
            _retire(worker)
        return worker
    return subprocess.Popen(
        [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "OPENBLAS_NUM_THREADS": "1"},
        start_new_session=True,  # or Ctrl-C would pass for a damaged file
    )


def _retire(worker: subprocess.Popen[bytes]) -> None:
    with suppress(BrokenPipeError), worker:
        worker.kill()


@atexit.register
def _retire_all() -> None:
    while not _idle.empty():
        _retire(_idle.get())


def _send(pipe: IO[bytes], message: object) -> None:
    payload = msgpack.encode(message)
    pipe.write(len(payload).to_bytes(8) + payload)
    pipe.flush()


def _receive(pipe: IO[bytes]) -> bytes:
    """Empty if the other side has gone."""
    length = int.from_bytes(pipe.read(8))
    return payload if len(payload := pipe.read(length)) == length else b""


def serve() -> None:
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # so that nothing a library prints gets into an answer
    for limit, value in (resource.RLIMIT_DATA, MEMORY_BYTES), (resource.RLIMIT_CORE, 0):
        with suppress(ValueError, OSError):  # It is lower already.
            resource.setrlimit(limit, (value, value))
    while message := _receive(sys.stdin.buffer):
        path, url, declared, body, options = msgpack.decode(message, type=_Job)
        reader = load_object(path)
        # Processor time, which load does not stretch. The signal ends the process even in C code.
        signal.setitimer(signal.ITIMER_PROF, options.seconds)
        try:
            result = reader(Response(url, headers={"Content-Type": declared}, body=body), options)
        except UnreadableError as error:
            result = str(error)
        except MemoryError:
            result = f"reading it needs more than {MEMORY_BYTES >> 30} GB of memory"
        except Exception as error:
            result = f"it is damaged, or too much for its reader ({type(error).__name__}: {error})"
        signal.setitimer(signal.ITIMER_PROF, 0)
        _send(answers, result)
