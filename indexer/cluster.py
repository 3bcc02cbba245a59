"""A Dask cluster as the executor of a build. Tasks carry paths; the data stays in the folder."""

import logging
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Executor, Future
from contextlib import contextmanager
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any

from indexer.kernels import stamp
from pagestore.errors import FirkinError
from pagestore.folder import DataFolder

_CONNECT_SECONDS = 5
# A task may hold a whole barrel, so a worker runs one at a time however many threads it has.
_one_task = threading.Lock()


class Cluster(Executor):
    def __init__(self, client: Any, token: Path) -> None:
        self.size = len(client.nthreads())
        self._executor: Executor = client.get_executor(pure=False)
        self._terms = stamp("indexer.build"), token

    def submit(self, task: Callable[..., Any], /, *arguments: Any, **named: Any) -> Future[Any]:
        return self._executor.submit(_run, *self._terms, task, *arguments, **named)


def _run(version: str, token: Path, task: Callable[..., Any], *arguments: Any) -> Any:
    """Each task makes these checks, since a worker may join at any time."""
    if stamp("indexer.build") != version:
        raise FirkinError("A Dask worker has another version of Firkin. Install this one on all.")
    with _one_task:
        if not token.exists():  # It also goes with a failed build, whose tasks must not start.
            raise FirkinError(
                f"A Dask worker does not see {token.parent}. Mount it there on every machine."
            )
        return task(*arguments)


@contextmanager
def _token(folder: DataFolder) -> Iterator[Path]:
    """A file that only this build's folder has. That of a killed build is deleted by the next."""
    with folder.lock("build"):
        for path in folder.root.glob(".cluster-*"):
            path.unlink()
        with NamedTemporaryFile(dir=folder.root, prefix=".cluster-") as token:
            yield Path(token.name)


@contextmanager
def dask_cluster(address: str, folder: DataFolder) -> Iterator[Cluster]:
    try:
        from distributed import Client, KilledWorker
        from distributed.comm.addressing import resolve_address
        from distributed.utils import silence_logging_cmgr
    except ImportError:
        raise FirkinError("--cluster needs Dask: pip install '/path/to/firkin[cluster]'") from None
    try:
        resolve_address(address)  # a Client that fails on this cannot be closed
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise FirkinError(
            f"Cannot reach a Dask scheduler at {address}: {error}. "
            "Give the address that `dask scheduler` prints, such as tcp://HOST:8786."
        ) from None
    quiet = silence_logging_cmgr(logging.CRITICAL)  # Dask logs a lost scheduler with tracebacks
    with quiet, client, _token(folder) as token:
        if not (cluster := Cluster(client, token)).size:
            raise FirkinError(f"The cluster has no workers. Run `dask worker {address}`.")
        try:
            yield cluster
        except KilledWorker:
            raise FirkinError(
                "One step killed several Dask workers, perhaps for lack of memory. The last "
                "index still serves. See the workers' logs, and raise their --memory-limit."
            ) from None
        except Exception as error:
            if client.status == "running" and not isinstance(error, CancelledError):
                raise
            raise FirkinError(
                "The Dask scheduler went away. The last index still serves; run the command again."
            ) from None
