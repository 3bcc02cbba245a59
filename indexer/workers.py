"""The processes that run a build's tasks on this machine."""

import ctypes
import gc
import multiprocessing
import os
import platform
import signal
import sys
import threading
from concurrent.futures import Executor, ProcessPoolExecutor

_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def local_workers(count: int) -> Executor:
    # A fork inherits Numba already loaded, but is safe only on Linux and without threads.
    forkable = sys.platform == "linux" and threading.active_count() == 1
    context = multiprocessing.get_context("fork" if forkable else "spawn")
    return ProcessPoolExecutor(count, context, initializer=_follow_parent)


def _follow_parent() -> None:
    """Leave Ctrl-C to the parent, and end with it, so that no orphan holds the index lock."""
    # Tasks make few cycles, and collections would touch, and so copy, all that the fork inherited.
    gc.freeze()
    gc.set_threshold(1_000_000)
    _keep_freed_memory()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_after_parent, daemon=True).start()


def _keep_freed_memory() -> None:
    """Or else glibc returns each large array to the system, which must clear it for the next."""
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_MMAP_MAX, 0)
        mallopt(_M_TRIM_THRESHOLD, -1)


def _exit_after_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
