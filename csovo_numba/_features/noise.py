"""Random numbers that depend only on a seed and on a row's own values, so never on its batch."""

from typing import Any

import numpy as np

from .._runtime.arrays import Array, uint64
from .._runtime.compiler import compiled
from .._runtime.simd.rows import row_entry, row_places


def draw_salts(seed: int, width: int) -> Array:
    return np.random.default_rng(seed).integers(2**64, size=width, dtype=np.uint64)


@compiled()
def row_noise(X: Any, salts: Array, out: Array) -> None:
    """Write a uniform number for each row and salt, the same for a sparse row as for its dense twin."""
    for row in range(len(out)):
        key = uint64(0)
        for place in range(*row_places(X, row)):
            column, value = row_entry(X, row, place)
            if value != 0:
                key = np.add(key, _scramble(_scramble(uint64(column)) ^ np.float64(value).view(np.uint64)))
        for k in range(len(salts)):
            out[row, k] = _scramble(key ^ salts[k]) / 2.0**64


@compiled(inline=True)
def _scramble(bits: Any) -> Any:
    """The mixing function of SplitMix64 (Steele, Lea and Flood, 2014)."""
    bits = np.multiply(bits ^ (bits >> uint64(30)), uint64(0xBF58476D1CE4E5B9))  # `*` would warn in plain Python
    bits = np.multiply(bits ^ (bits >> uint64(27)), uint64(0x94D049BB133111EB))
    return bits ^ (bits >> uint64(31))
