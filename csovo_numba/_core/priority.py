"""Priority sampling (Duffield, Lund and Thorup, 2007): a fixed number of items, large ones first, without bias."""

from typing import NamedTuple

import numpy as np

from .._runtime.arrays import Array


class Drawn(NamedTuple):
    items: Array  # ascending
    factors: Array  # on their weights, so that every weighted sum is right on average


def priority_sample(size: Array, most: int, seed: int) -> Drawn:
    """At most that many of the items that have a size. If all fit, the factors are 1, and nearly 1 if nearly all do."""
    items = np.flatnonzero(size > 0)
    if len(items) <= most:
        return Drawn(items, np.ones(len(items)))
    size = size[items] / size.max()
    priority = size / (1 - np.random.default_rng([seed, 6]).random(len(items)))
    order = np.argpartition(-priority, most)
    kept = np.sort(order[:most])
    return Drawn(items[kept], np.maximum(1, priority[order[most]] / size[kept]))
