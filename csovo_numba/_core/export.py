"""A model's tape as plain arrays, which `_embedding` plays in compiled code.

The `program` lists the calls. Each is its length, its step's key, whether it is a check, and then its arguments.
A number is itself, or its bits if it is a float, and a tuple is its members. An array is whether it lies in the
scratch or among the `constants`, the byte at which it starts there, and its shape.
"""

import zlib
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from .._runtime.arrays import Array, read_only
from .._runtime.cache import source_hash
from .._runtime.memory import aligned_empty
from .._tables.schema import AS_NUMBERS, Schema
from .decoder import Decoder
from .recording import record

LENGTH, KEY, IS_CHECK, ARGUMENTS = range(4)
ALIGNMENT = 64
BUILD = int(source_hash()[:15], 16)


class Exported(NamedTuple):
    """A fitted model as plain arrays, for `kernels.predict` and `kernels.scores`. A model's `export()` returns it.

    All models have the same Numba type, so your compiled function serves any of them. It may be pickled for another
    process with the same version of this library. For keeping, `save` the model.

    Attributes
    ----------
    n_features : int
        The number of columns that X must have.
    n_classes : int
        The number of answers, which is the number of columns of the scores.
    build, scratch_size, row_start, allowed_start, scores_start, program, constants : int or ndarray
        The library's own. They are not for you to read, and may change in any release.

    Examples
    --------
    >>> from csovo_numba import CSOVO
    >>> exported = CSOVO().fit([[1], [5], [9]], ["low", "mid", "high"]).export()
    >>> exported.n_features, exported.n_classes
    (1, 3)
    """

    n_features: int
    n_classes: int
    build: int  # of the library that made it
    scratch_size: int  # this and the next three are in bytes
    row_start: int
    allowed_start: int
    scores_start: int
    program: Array  # int64
    constants: Array  # uint8

    def __repr__(self) -> str:
        size = self.program.nbytes + self.constants.nbytes
        return f"<Exported model of {self.n_features} features and {self.n_classes} classes, {size:,} bytes>"

    def __reduce__(self) -> tuple[Any, ...]:
        return _sealed, tuple(self)  # a plain copy would be writable, and so of another type


def _sealed(*fields: Any) -> Exported:
    """With arrays of its own, which are aligned and cannot be written."""
    *numbers, program, constants = fields
    return Exported._make([*numbers, _frozen([program], np.int64), _frozen([constants], np.uint8)])


def step_key(step: Callable[..., Any], kinds: Iterable[tuple[str, int]]) -> int:
    """Names a step, given the dtype and the dimensions of each argument. No step can then get wrong ones."""
    return zlib.crc32(repr((step.__module__, step.__name__, list(kinds))).encode())


def export(decoder: Decoder, schema: Schema, n_classes: int) -> Exported:
    may_be_blank = np.full(schema.width, schema.reading != AS_NUMBERS)
    recording = record(decoder, schema, n_classes, may_be_blank)
    scratch, constants = _Layout(recording.tape.scratch), _Layout([])
    program = []
    for step, arguments, is_check in recording.tape.calls:
        values = [np.asarray(value) for value in _flattened(arguments)]
        words = [word for value in values for word in _words(value, scratch, constants)]
        key = step_key(step, [(value.dtype.name, value.ndim) for value in values])
        program += [ARGUMENTS + len(words), key, is_check, *words]
    return Exported(
        n_features=schema.width,
        n_classes=n_classes,
        build=BUILD,
        scratch_size=scratch.size,
        row_start=scratch.place_of(recording.row),
        allowed_start=scratch.place_of(recording.allowed),
        scores_start=scratch.place_of(recording.scores),
        program=_frozen([np.array(program, np.int64)], np.int64),
        constants=_frozen(constants.arrays, np.uint8),
    )


def _flattened(arguments: tuple[Any, ...]) -> Iterator[Any]:
    for argument in arguments:
        if isinstance(argument, tuple):
            yield from _flattened(argument)
        else:
            yield argument


class _Layout:
    """Arrays laid end to end, each from the start of a cache line."""

    def __init__(self, arrays: list[Array]) -> None:
        self.arrays: list[Array] = []
        self.size = 0
        self._places: list[tuple[int, int, int]] = []  # each array's first address, its last, and its start here
        for array in arrays:
            self.add(array)

    def add(self, array: Array) -> int:
        start = self.size
        self.arrays.append(array)
        self._places.append((array.ctypes.data, array.ctypes.data + array.nbytes, start))
        self.size += _padded_size(array)
        return start

    def place_of(self, array: Array) -> int:
        """The start of an array, which is added if it is not here yet."""
        start = self.start_of(array)
        return self.add(array) if start is None else start

    def start_of(self, array: Array) -> int | None:
        """Of one of the arrays, or of a view of one."""
        address = array.ctypes.data
        for first, last, start in reversed(self._places):
            if first <= address < last and address + array.nbytes <= last:
                return start + address - first
        return None


def _words(value: Array, scratch: _Layout, constants: _Layout) -> list[int]:
    if not value.ndim:
        return [int(value.view(np.int64))]
    if (start := scratch.start_of(value)) is not None:
        return [True, start, *value.shape]
    return [False, constants.place_of(np.ascontiguousarray(value)), *value.shape]


def _padded_size(array: Array) -> int:
    return array.nbytes + -array.nbytes % ALIGNMENT


def _frozen(arrays: list[Array], dtype: Any) -> Array:
    """The bytes of some arrays, as `_Layout` places them, without padding at the end."""
    starts = np.cumsum([0, *map(_padded_size, arrays)])
    joined = aligned_empty((int(starts[-2]) + arrays[-1].nbytes,), np.uint8)
    joined.fill(0)
    for start, array in zip(starts, arrays):
        joined[start : start + array.nbytes] = array.reshape(-1).view(np.uint8)
    assert joined.base is not None
    joined.base.flags.writeable = False
    return read_only(joined.view(dtype))
