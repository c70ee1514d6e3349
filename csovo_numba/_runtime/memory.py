"""Aligned allocation, and refusing a job that cannot fit before it starts."""

import contextlib
import math
import os
from pathlib import Path
from typing import Any

import numpy as np

from .arrays import Array

BLOCK_BYTES = 1 << 24  # the size of a temporary that is worked on piece by piece
CACHE_VALUES = 1 << 19  # the cells in a block that several passes go over in turn
_ALWAYS_FITS = 1 << 26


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


def memory_limit() -> float:
    """The bytes this process may use: the least of RAM, its container's cap and its own limits."""
    limits = [math.inf]
    with contextlib.suppress(AttributeError, ValueError, OSError):
        limits.append(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
    for name in ("memory.max", "memory/memory.limit_in_bytes"):
        with contextlib.suppress(ValueError, OSError):
            limits.append(int(Path("/sys/fs/cgroup", name).read_text()))
    with contextlib.suppress(ImportError):
        import resource

        limits += [resource.getrlimit(kind)[0] for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA)]
    return min(limit for limit in limits if limit > 0)


def require_memory(n_bytes: float, what: str, instead: str) -> None:
    """Raise MemoryError, with the size and a way out, if `n_bytes` cannot be had."""
    if n_bytes > _ALWAYS_FITS and n_bytes > (limit := memory_limit()):
        raise MemoryError(
            f"{what} needs about {n_bytes / 2**30:,.1f} GiB, but this process may use "
            f"{limit / 2**30:,.1f} GiB. {instead}"
        )
