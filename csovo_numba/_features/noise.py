"""Random numbers that depend only on a seed and on a row's own values, so never on its batch."""

import numpy as np

from .._runtime.arrays import Array
from .._runtime.simd.rows import Matrix, Sparse


def row_noise(X: Matrix, seed: int, width: int) -> Array:
    """Uniform numbers (n_rows, width), the same for a sparse row as for its dense twin."""
    values, columns = (X.data, X.columns) if isinstance(X, Sparse) else (X, np.arange(X.shape[1]))
    bits = _scramble(_scramble(columns.astype(np.uint64)) ^ values.astype(np.float64).view(np.uint64))
    bits[values == 0] = 0
    if isinstance(X, Sparse):
        running = np.concatenate([np.zeros(1, np.uint64), bits.cumsum()])
        keys = np.diff(running[X.starts])
    else:
        keys = bits.sum(axis=1)
    salts = np.random.default_rng(seed).integers(2**64, size=width, dtype=np.uint64)
    return _scramble(keys[:, None] ^ salts) / 2.0**64


def _scramble(bits: Array) -> Array:
    """The mixing function of SplitMix64 (Steele, Lea and Flood, 2014)."""
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        bits = (bits ^ (bits >> np.uint64(shift))) * np.uint64(factor)
    return bits ^ (bits >> np.uint64(31))
