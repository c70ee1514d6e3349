"""The pairs of K classes, which always run (0, 1), (0, 2), ..., (1, 2), ..."""

import math

import numpy as np
from numba.extending import register_jitable

from .._runtime.arrays import Array
from .._runtime.memory import require_memory


@register_jitable
def n_pairs(n_classes: int) -> int:
    return n_classes * (n_classes - 1) // 2


def n_classes_of(pair_count: int) -> int:
    """The inverse of `n_pairs`."""
    return math.isqrt(2 * pair_count) + 1


def require_pairs(n_classes: int) -> None:
    what = f"One problem for each of the {n_pairs(n_classes):,} pairs of {n_classes:,} classes"
    require_memory(256 * n_pairs(n_classes), what, "FilterTree and CostTree need only K - 1 problems.")


def all_pairs(n_classes: int) -> tuple[Array, Array]:
    """Each pair's first class, and its second."""
    require_pairs(n_classes)
    classes = np.arange(n_classes)
    first, second = (classes[:, None] < classes).nonzero()
    return first.copy(), second.copy()


def pair_names(classes: Array, first: Array, second: Array) -> list[str]:
    labels = classes.tolist()
    return [f"{labels[i]} vs {labels[j]}" for i, j in zip(first, second)]
