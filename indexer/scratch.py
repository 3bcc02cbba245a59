"""Large arrays that a worker reuses from task to task, since new memory is slow to touch."""

import threading

import numpy as np
from numpy.typing import DTypeLike

from indexer.kernels import Array

_kept = threading.local()


def scratch(name: str, count: int, dtype: DTypeLike) -> Array:
    """Uninitialised, and good until this thread asks for the same name again.

    Room that is never touched costs nothing, so `count` may be a generous bound.
    """
    buffers, size = vars(_kept), count * np.dtype(dtype).itemsize
    if name not in buffers or len(buffers[name]) < size:
        buffers[name] = np.empty(size + size // 4, np.uint8)
    array: Array = buffers[name][:size].view(dtype)
    return array
