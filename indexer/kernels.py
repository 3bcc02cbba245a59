"""How Numba kernels are compiled and cached.

Kernels release the GIL and run without Numba's reference counting, which costs more than most of
their inner loops. So a kernel never allocates: its caller passes every array that it fills.
"""

import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, TypeAlias, TypeVar, cast

import numba
import numpy as np
from numba.core.caching import FunctionCache
from numpy.typing import NDArray
from platformdirs import user_cache_path
from xxhash import xxh3_64_hexdigest

Array: TypeAlias = NDArray[Any]
Hash: TypeAlias = Any  # a uint64
_F = TypeVar("_F", bound=Callable[..., Any])

# Numba makes a float of uint64 + int64, so kernels cast whatever they load or hash.
as_int = cast(Callable[[Any], int], np.int64)
as_hash = cast(Callable[[Any], Hash], np.uint64)
# An unsigned index also spares the test for a negative one, which blocks vectorisation.
as_index = cast(Callable[[Any], int], np.uint64)

_ROOT = Path(__file__).parent.parent
_OWN_IMPORT = re.compile(r"^from (indexer|searcher|pagestore)(?:\.| import )(\w+)", re.MULTILINE)
_OPTIONS = {"nogil": True, "_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


class _KernelCache(FunctionCache):  # type: ignore[misc]
    """Numba readies its whole compiler before it loads anything, which takes longer than importing
    it. Kernels that are already compiled and use none of its runtime have no need of that.
    """

    def load_overload(self, signature: object, context: object) -> object:
        return self._load_overload(signature, context)


def kernel(function: _F) -> _F:
    """Compile a function that Python calls."""
    dispatcher = numba.njit(**_OPTIONS)(function)
    # Numba reads the folder once, here; restoring it leaves the host program's kernels alone.
    usual, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(_cache_folder(function.__module__))
    try:
        dispatcher._cache = _KernelCache(function)
    finally:
        numba.config.CACHE_DIR = usual
    return cast(_F, dispatcher)


def inline(function: _F) -> _F:
    """Compile a function into the kernels that call it."""
    return cast(_F, numba.njit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)(function))


@contextmanager
def first_compile(module: str, what: str) -> Iterator[bool]:
    """Yield True, after saying so, if the kernels that `module` uses are not compiled yet."""
    done = _cache_folder(module) / "compiled"
    needed = not done.exists()
    if needed:
        print(
            f"Compiling {what} for this machine: up to a minute, once.", file=sys.stderr, flush=True
        )
    yield needed
    if needed:
        try:
            done.parent.mkdir(parents=True, exist_ok=True)
            done.touch()
        except OSError:
            pass  # With a read-only home, Numba finds another place for its cache.


@cache
def stamp(module: str) -> str:
    """A checksum of the source of a module and of all that it imports from this project."""
    source = (_ROOT / f"{module.replace('.', '/')}.py").read_text("utf-8")
    imported = "".join(stamp(".".join(name)) for name in _OWN_IMPORT.findall(source))
    return xxh3_64_hexdigest((source + imported).encode())


def _cache_folder(module: str) -> Path:
    # Numba tracks a kernel's own file only, and would keep stale copies of inlined functions.
    build = (stamp(module), _ROOT, numba.__version__, sys.version, numba.config.BOUNDSCHECK)
    return user_cache_path("firkin") / "kernels" / xxh3_64_hexdigest(repr(build).encode())
