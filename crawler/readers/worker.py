"""Slow readers run in processes of their own, where a hang or a crash costs only that file."""

import atexit
import resource
import signal
import subprocess
from contextlib import suppress
from queue import Empty, LifoQueue

from msgspec import msgpack
from scrapy.http import Response
from scrapy.utils.misc import load_object

from crawler.pipes import answer_all, receive, send, spawn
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
        send(worker.stdin, msgpack.encode((reader, response.url, declared, response.body, options)))
    if not (answer := receive(worker.stdout)):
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
    return spawn(__name__, subprocess.PIPE, subprocess.PIPE, subprocess.DEVNULL)


def _retire(worker: subprocess.Popen[bytes]) -> None:
    with suppress(BrokenPipeError), worker:
        worker.kill()


@atexit.register
def _retire_all() -> None:
    while not _idle.empty():
        _retire(_idle.get())


def serve() -> None:
    for limit, value in (resource.RLIMIT_DATA, MEMORY_BYTES), (resource.RLIMIT_CORE, 0):
        with suppress(ValueError, OSError):  # It is lower already.
            resource.setrlimit(limit, (value, value))
    answer_all(_read)


def _read(message: bytes) -> bytes:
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
    return msgpack.encode(result)
