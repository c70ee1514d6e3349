"""The disk cache of machine code.

Numba's own cache hashes only a function's own file, keeps an index that two processes can corrupt, and reads no folder
that it cannot write to. Here an entry is one file, `place/build/processor/function-signature.nbc`, and any trouble with
it is a miss. The build is named by the hash of every source file of the package, and of the toolchain. A function whose
source that hash does not cover is never cached.
"""

import contextlib
import functools
import hashlib
import importlib.resources
import pickle
import re
import shutil
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import llvmlite
import numba
import numpy as np

from .. import __version__
from .notice import is_ours
from .places import Place, places
from .processors import Processor

INDEX = "index"  # `python -m csovo_numba compile` writes it last, so it marks a processor's folder as full
_MOST_BUILDS = 4  # in one place, which several environments may share


class Entry(NamedTuple):
    """What it takes to compile an entry again, for another processor."""

    module: str
    function: str
    signature: Any


class Store:
    """Where a process looks for entries: in the folder of each label in turn. New ones go under the last label."""

    def __init__(self, places: list[Place], labels: list[str]) -> None:
        self.places = places
        self.labels = labels
        self.used: dict[str, Entry] = {}

    def find(self, name: str) -> bytes | None:
        found = (place.read(f"{_build()}/{label}/{name}") for label in self.labels for place in self.places)
        return next((body for body in found if body is not None), None)

    def keep(self, name: str, body: bytes) -> None:
        """In the first place that can be written to. Raises the last one's OSError if there is none."""
        for place in self.places:
            try:
                is_new = not (place.folder / _build()).exists()
                place.write(f"{_build()}/{self.labels[-1]}/{name}", body)
            except OSError:
                if place is self.places[-1]:
                    raise
            else:
                if is_new:
                    _remove_stale(place)
                return


@functools.cache
def store() -> Store:
    """That of this process: the places up to the first writable one, and any that the command has filled.

    Sums that may be regrouped round differently on each processor. So the choice between this processor and a standard
    level is made once, for all functions, and never rests on what earlier runs happened to compile. What a level lacks
    is kept apart, since it may hold copies of the level's functions.
    """
    usual, own = [], Processor.own()
    for place in places():
        usual.append(place)
        if not place.why_unwritable():
            break
    for processor in [own, *own.usable_levels()]:
        if full := [place for place in places() if Store([place], [processor.label]).find(INDEX) is not None]:
            labels = [own.label] if processor == own else [processor.label, f"{processor.label}+{own.label}"]
            return Store(list(dict.fromkeys(usual + full)), labels)
    return Store(usual, [own.label])


def attach_cache(dispatcher: Any, function: Callable[..., Any]) -> Callable[[tuple[Any, ...]], bool]:
    """Returns the test of whether the cache holds that function for some types of arguments."""
    dispatcher._cache = cache = _FunctionCache(function)
    return cache.holds


def is_hashed(function: Callable[..., Any]) -> bool:
    """Not if it is someone else's, or if the package was installed without its source files."""
    return is_ours(function) and bool(_source_digests())


class _FunctionCache:
    """What a dispatcher asks of its cache. The calls into Numba are private ones; if they move, we run uncached."""

    cache_path = None

    def __init__(self, function: Any) -> None:
        self.function = function

    def holds(self, signature: Any) -> bool:
        with contextlib.suppress(Exception):
            return store().find(self._name(signature)) is not None
        return False

    def load_overload(self, signature: Any, context: Any) -> Any:
        with contextlib.suppress(Exception):
            name = self._name(signature)
            if (body := store().find(name)) is not None:
                # Machine code needs only Numba's runtime. Its own cache loads the whole compiler here, and SciPy.
                numba.core.runtime.rtsys.initialize(context)
                result = numba.core.compiler.CompileResult._rebuild(context, *pickle.loads(body))
                self._note(name, signature)
                return result
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        with contextlib.suppress(OSError, AttributeError, ImportError):
            if not result.library.has_dynamic_globals:  # addresses, which hold only in this process
                name = self._name(signature)
                self._note(name, signature)
                store().keep(name, numba.core.serialize.dumps(result._reduce()))

    def flush(self) -> None:
        """An entry is never out of date, since its name covers the source."""

    def _name(self, signature: Any) -> str:
        function = self.function
        cells = [numba.core.serialize.dumps(cell.cell_contents) for cell in function.__closure__ or ()]
        key = (function.__module__, function.__qualname__, function.__code__.co_code, cells, signature)
        return f"{function.__name__.strip('<>')}-{_digest(key, 24)}.nbc"

    def _note(self, name: str, signature: Any) -> None:
        store().used[name] = Entry(self.function.__module__, self.function.__qualname__, signature)


@functools.cache
def source_hash() -> str:
    return hashlib.sha256(b"".join([__version__.encode(), *_source_digests()])).hexdigest()[:16]


@functools.cache
def _source_digests() -> list[bytes]:
    package = importlib.resources.files(__name__.partition(".")[0])
    return [hashlib.sha256(source).digest() for source in _sources(package)]


def _sources(folder: Any) -> Iterator[bytes]:
    """The folder may be in a zip file."""
    for entry in sorted(folder.iterdir(), key=lambda entry: entry.name):
        if entry.name.endswith(".py") and entry.is_file():
            yield entry.read_bytes()
        elif entry.name != "__pycache__" and entry.is_dir():
            yield from _sources(entry)


def _build() -> str:
    """Worked out each time, since Numba's settings may change while a process runs."""
    config = numba.config
    versions = (numba.__version__, llvmlite.__version__, np.__version__, config.PYVERSION, Processor.own().triple)
    options = (bool(config.BOUNDSCHECK), config.OPT, config.USING_SVML)
    return f"{source_hash()}-{_digest((versions, options), 8)}"


def _digest(value: Any, length: int) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:length]


def _remove_stale(place: Place) -> None:
    """Keep the latest builds. Inside the package, those of another source are of use to nobody."""
    with contextlib.suppress(OSError):
        others = [path for path in place.folder.iterdir() if re.fullmatch("[0-9a-f]{16}-[0-9a-f]{8}", path.name)]
        others = sorted((path for path in others if path.name != _build()), key=lambda path: -path.stat().st_mtime)
        for age, path in enumerate(others, 1):
            if age >= _MOST_BUILDS or (place.is_in_package and not path.name.startswith(source_hash())):
                shutil.rmtree(path, ignore_errors=True)
