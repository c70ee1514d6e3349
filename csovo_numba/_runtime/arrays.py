"""Names for annotations, and the form in which compiled functions get their arrays."""

from typing import Any, TypeAlias

import numpy as np

Array: TypeAlias = np.ndarray[Any, Any]
Seed: TypeAlias = "int | np.random.Generator | np.random.RandomState | None"

# Casts for kernels. An unsigned index needs no test for wrapping round. Unsigned sums would turn into floats beside
# signed ones, and a bare constant would make its callee compile once more.
int64: Any = np.int64
uint64: Any = np.uint64

_NATIVE = (np.dtype(np.float64), np.dtype(np.float32), np.dtype(np.uint8))


def read_only(array: Array) -> Array:
    """A read-only view. Compiled functions get their inputs so, because each variant would compile again."""
    view = array.view()
    view.flags.writeable = False
    return view


def native(array: Array) -> Array:
    """Users' numbers, read-only and C-ordered, in one of the few dtypes that are compiled for."""
    dtype = array.dtype if array.dtype in _NATIVE else np.float64
    return read_only(np.ascontiguousarray(array, dtype))
