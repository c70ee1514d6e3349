"""Aligned allocation, and refusing a job that cannot fit before it starts."""

import contextlib
import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from .arrays import Array
from .limits import free_memory

BLOCK_BYTES = 1 << 24  # the size of a temporary that is worked on piece by piece
CACHE_VALUES = 1 << 19  # the cells in a block that several passes go over in turn
_ALWAYS_FITS = 1 << 24  # bytes that are not worth asking the system about


def aligned_empty(shape: tuple[int, ...], dtype: Any = np.float32) -> Array:
    """`np.empty` starting on a cache line, so that no vector load straddles two."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    raw = np.empty(size + 64, np.uint8)
    start = -raw.__array_interface__["data"][0] % 64
    return raw[start : start + size].view(dtype).reshape(shape)


def spans(total: int, size: int) -> list[slice]:
    """Cut `range(total)` into consecutive pieces of at most `size`."""
    size = max(1, size)
    return [slice(start, min(start + size, total)) for start in range(0, total, size)]


def affordable(n_bytes: int, share: float) -> int:
    """As many of `n_bytes` as fit in that share of the free memory, for work that can also do with fewer."""
    return n_bytes if n_bytes <= _ALWAYS_FITS else int(min(n_bytes, share * free_memory()))


def require_memory(n_bytes: float, what: str, instead: str) -> None:
    """Raise MemoryError, with the size and a way out, if `n_bytes` more than are in use cannot be had."""
    if n_bytes > _ALWAYS_FITS and n_bytes > free_memory():
        raise _refusal(n_bytes, what, instead)


def require_table_memory(n_rows: int, width: int) -> None:
    """The same for X as dense float64."""
    require_memory(8 * n_rows * width, f"A table of {n_rows:,} x {width:,} cells", "Pass it in batches.")


@contextlib.contextmanager
def explaining_memory_errors() -> Iterator[None]:
    """Within it, an array that NumPy cannot allocate is refused in the same words, though no estimate foresaw it."""
    try:
        yield
    except MemoryError as error:
        shape, dtype = getattr(error, "shape", None), getattr(error, "dtype", None)
        if shape is None or dtype is None:
            raise
        what = f"A working array of {' x '.join(f'{length:,}' for length in shape)} values"
        instead = "Use fewer rows or classes at once, or a linear learner such as SGDSVM."
        raise _refusal(math.prod(shape) * dtype.itemsize, what, instead) from error


def _refusal(n_bytes: float, what: str, instead: str) -> MemoryError:
    return MemoryError(f"{what} needs about {_size(n_bytes)}, but only {_size(free_memory())} is free. {instead}")


def _size(n_bytes: float) -> str:
    return f"{n_bytes / 2**30:,.2f} GiB"
