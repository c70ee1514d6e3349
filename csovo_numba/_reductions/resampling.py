"""Random copies of rows, with given expectations."""

import numpy as np

from .._runtime import settings
from .._runtime.arrays import Array, Seed
from .._runtime.memory import require_memory


def copies(expected: Array, random_state: Seed) -> Array:
    """Whole numbers, as floats: the floor, and one more with the chance of the rest."""
    whole = np.floor(expected)
    draws = np.random.default_rng(settings.seed(random_state)).random(len(expected))
    return whole + (draws < expected - whole)


def repeated_rows(expected: Array, random_state: Seed) -> Array:
    """Row numbers, in order, each as often as `copies` says."""
    require_memory(16 * expected.sum(), f"A sample of {expected.sum():,.0f} rows", "Weight the rows instead.")
    return np.arange(len(expected)).repeat(copies(expected, random_state).astype(np.intp))
