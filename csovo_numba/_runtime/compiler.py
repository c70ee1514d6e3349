"""The one decorator of compiled functions: compile options and the disk cache.

Numba's own cache hashes only a function's own file, keeps an index that two processes can
corrupt, and raises where it cannot write. Here an entry is one checksummed file, named by the
hash of every source file of the package, and any trouble with it is a cache miss.
A function whose source that hash does not cover is never cached.
"""

import contextlib
import functools
import hashlib
import importlib.resources
import math
import os
import pickle
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar

import numba
import numpy as np
from numba.core import event

from .. import __version__
from .interrupts import holding_ctrl_c

F = TypeVar("F", bound=Callable[..., Any])

_PACKAGE = __name__.partition(".")[0]


def compiled(*, reorder: bool = False, allocates: bool = False, inline: bool = False) -> Callable[[F], F]:
    """Compile a function lazily, without the GIL, with a safe disk cache.

    `reorder` lets the compiler regroup sums; it is for feature arithmetic, never for costs or
    votes. Unless it `allocates` or returns an array, a function counts no references, which makes
    array views free. `inline` is for small helpers of inner loops.
    """

    def decorate(function: F) -> F:
        dispatcher = numba.njit(
            nogil=True,
            fastmath={"reassoc", "contract"} if reorder else False,  # unset, it would be inherited
            error_model="numpy",
            forceinline=inline,
            no_cfunc_wrapper=True,
            _nrt=allocates,
        )(function)
        if dispatcher is not function:  # they are the same under NUMBA_DISABLE_JIT
            dispatcher.compile = holding_ctrl_c(dispatcher.compile)
            if _is_hashed(function):
                _attach_cache(dispatcher, function)
        return dispatcher

    return decorate


class _Notice(event.Listener):
    def __init__(self, say: Callable[[str], None]) -> None:
        self.say = say
        self.last_end = -math.inf
        self.depth = 0

    def on_start(self, _: Any) -> None:
        if not self.depth and time.perf_counter() - self.last_end > 1:
            self.say("compiling; this happens once, and later runs load the result")
        self.depth += 1

    def on_end(self, _: Any) -> None:
        self.depth -= 1
        self.last_end = time.perf_counter()


def announcing_compilation(say: Callable[[str], None]) -> contextlib.AbstractContextManager[Any]:
    """Within it, each spell of compiling is announced once. Loading from the cache is not."""
    return event.install_listener("numba:compile", _Notice(say))


def _attach_cache(dispatcher: Any, function: Callable[..., Any]) -> None:
    # No writable folder, or Numba moved these private names: run uncached.
    with contextlib.suppress(ImportError, AttributeError, RuntimeError, OSError):
        from numba.core.caching import FunctionCache

        cache = FunctionCache(function)
        if hasattr(cache, "_cache_file"):
            cache._cache_file = _Entries(Path(cache.cache_path), function)
            cache._guard_against_spurious_io_errors = lambda: contextlib.suppress(OSError)
            dispatcher._cache = cache


def _is_hashed(function: Callable[..., Any]) -> bool:
    """Not if it is someone else's, or if the package was installed without its source files."""
    return str(function.__module__).startswith(f"{_PACKAGE}.") and bool(_source_digests())


@functools.cache
def source_hash() -> str:
    return hashlib.sha256(b"".join([__version__.encode(), *_source_digests()])).hexdigest()[:16]


@functools.cache
def _source_digests() -> list[bytes]:
    return [hashlib.sha256(source).digest() for source in _sources(importlib.resources.files(_PACKAGE))]


def _sources(folder: Any) -> Iterator[bytes]:
    """The folder may be in a zip file."""
    for entry in sorted(folder.iterdir(), key=lambda entry: entry.name):
        if entry.name.endswith(".py") and entry.is_file():
            yield entry.read_bytes()
        elif entry.name != "__pycache__" and entry.is_dir():
            yield from _sources(entry)


class _Entries:
    """The cached machine code of one function: a file for each signature, and no index."""

    def __init__(self, folder: Path, function: Callable[..., Any]) -> None:
        self.folder = folder
        self.stem = f"{function.__module__}.{function.__qualname__}-"
        self.prefix = self.stem + source_hash()

    def _path(self, key: Any) -> Path:
        toolchain = (numba.__version__, np.__version__, numba.config.PYVERSION, numba.config.BOUNDSCHECK)
        name = hashlib.sha256(repr((key, toolchain)).encode()).hexdigest()[:24]
        return self.folder / f"{self.prefix}-{name}.nbc"

    def load(self, key: Any) -> Any:
        path = self._path(key)
        try:
            stored = path.read_bytes()
            if stored[:32] == hashlib.sha256(path.name.encode() + stored[32:]).digest():
                return pickle.loads(stored[32:])
        except Exception:
            pass
        return None

    def save(self, key: Any, data: Any) -> None:
        path = self._path(key)
        body = numba.core.serialize.dumps(data)
        draft = path.with_suffix(f".{os.urandom(6).hex()}.tmp")
        try:
            draft.write_bytes(hashlib.sha256(path.name.encode() + body).digest() + body)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
        for old in self.folder.glob(f"{self.stem}*"):
            if not old.name.startswith(self.prefix):
                old.unlink(missing_ok=True)

    def flush(self) -> None:
        for path in self.folder.glob(f"{self.stem}*"):
            path.unlink(missing_ok=True)
