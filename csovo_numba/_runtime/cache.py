"""The disk cache of machine code.

Numba's own cache hashes only a function's own file, keeps an index that two processes can
corrupt, and raises where it cannot write. Here an entry is one checksummed file, named by the
hash of every source file of the package, and any trouble with it is a cache miss.
A function whose source that hash does not cover is never cached.
"""

import contextlib
import functools
import hashlib
import importlib.resources
import os
import pickle
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numba
import numpy as np

from .. import __version__

_PACKAGE = __name__.partition(".")[0]


def attach_cache(dispatcher: Any, function: Callable[..., Any]) -> None:
    # No writable folder, or Numba moved these private names: run uncached.
    with contextlib.suppress(ImportError, AttributeError, RuntimeError, OSError):
        from numba.core.caching import FunctionCache

        cache = FunctionCache(function)
        if hasattr(cache, "_cache_file"):
            cache._cache_file = _Entries(Path(cache.cache_path), function)
            cache._guard_against_spurious_io_errors = lambda: contextlib.suppress(OSError)
            dispatcher._cache = cache


def is_hashed(function: Callable[..., Any]) -> bool:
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
