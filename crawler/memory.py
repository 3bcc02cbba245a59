"""Memory habits that suit reading one page after another."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

_KEPT_BYTES = 16 << 20
# Once and for good, since searching them for garbage would slow the exit too.
_freeze_modules = cache(gc.freeze)


@contextmanager
def crawling_memory() -> Iterator[None]:
    """Collect garbage seldom, and keep one page's memory for the next."""
    # Once it has freed a block this large, glibc stops handing smaller ones back to the kernel.
    bytes(_KEPT_BYTES)
    thresholds = gc.get_threshold()
    _freeze_modules()
    gc.set_threshold(50_000, 5, 10)
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)
