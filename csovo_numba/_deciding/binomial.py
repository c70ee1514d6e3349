"""The exact binomial test, which shows from `k` events in `n` rows that their rate is at most a limit."""

import bisect
import math

import numpy as np

from .._runtime.arrays import Array


def most_events(n: int, limit: float, risk: float) -> int:
    """The largest k that a rate above the limit gives, or fewer, with a chance of at most `risk`; or -1."""
    return int(np.searchsorted(_log_tails(int(n * limit), n, limit), math.log(risk), side="right")) - 1


def fewest_rows(k: int, limit: float, risk: float) -> int:
    """Among which k events pass the test."""
    plenty = math.ceil((2 * k + 2 - 8 * math.log(risk)) / limit)  # by Chernoff's bound
    return bisect.bisect_left(range(plenty), True, k + 1, key=lambda n: _passes(k, n, limit, risk))


def upper_bound(k: int, n: int, limit: float, risk: float) -> float:
    """The least rate at which k events still pass (Clopper and Pearson, 1934), given that they do at `limit`."""
    low, high = k / n, limit
    for _ in range(30):
        middle = (low + high) / 2
        low, high = (low, middle) if _passes(k, n, middle, risk) else (middle, high)
    return high


def _passes(k: int, n: int, rate: float, risk: float) -> bool:
    return bool(_log_tails(k, n, rate)[-1] <= math.log(risk))


def _log_tails(most: int, n: int, rate: float) -> Array:
    """The logarithm of the chance of at most 0, 1, ..., `most` events."""
    k = np.arange(1, most + 1)
    steps = np.log((n - k + 1) / k * (rate / (1 - rate)))
    return np.logaddexp.accumulate(n * math.log1p(-rate) + np.append(0, steps.cumsum()))
