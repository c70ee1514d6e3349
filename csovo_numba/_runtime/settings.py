"""Checks of single settings."""

import math
import numbers
from collections.abc import Collection, Iterable
from typing import Any

import numpy as np


def whole(name: str, value: Any, least: int = 1) -> int:
    if not isinstance(value, numbers.Integral) or isinstance(value, bool) or int(value) < least:
        raise ValueError(f"{name} must be a whole number of at least {least}, got {value!r}.")
    return int(value)


def number(name: str, value: Any, low: float = -math.inf, high: float = math.inf) -> float:
    real = isinstance(value, numbers.Real) and not isinstance(value, bool)
    if not (real and math.isfinite(value) and low <= value <= high):
        limits = f" from {low:g} to {high:g}" if high < math.inf else f" of at least {low:g}"
        raise ValueError(f"{name} must be a finite number{limits * (low > -math.inf)}, got {value!r}.")
    return float(value)


def positive(name: str, value: Any) -> float:
    """A positive number that can be squared, and multiplied by a weight, without overflow."""
    if isinstance(value, numbers.Real) and value <= 0:
        raise ValueError(f"{name} must be positive, got {value!r}.")
    return number(name, value, 1e-30, 1e30)


def share(name: str, value: Any) -> float:
    return number(name, positive(name, value), 0, 1)


def choice(name: str, value: Any, options: Collection[str]) -> str:
    if not isinstance(value, str) or value not in options:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, options))}, got {value!r}.")
    return value


def flag(name: str, value: Any) -> bool:
    if not isinstance(value, numbers.Integral | np.bool_):
        raise ValueError(f"{name} must be True or False, got {value!r}.")
    return bool(value)


def jobs(n_jobs: Any) -> int | None:
    if n_jobs is not None and (not isinstance(n_jobs, numbers.Integral) or n_jobs == 0):
        raise ValueError(f"n_jobs must be None or a non-zero whole number (-1: all cores), got {n_jobs!r}.")
    return None if n_jobs is None else int(n_jobs)


def seed(random_state: Any) -> int:
    """One integer from which every random choice of a call follows. None is the seed 0."""
    if isinstance(random_state, np.random.Generator | np.random.RandomState):
        return int.from_bytes(random_state.bytes(4), "little")
    return 0 if random_state is None else whole("random_state", random_state, 0)


def class_counts(n_classes: Any) -> list[int]:
    """One number of classes, or several, in rising order."""
    listed = n_classes if isinstance(n_classes, Iterable) else [n_classes]
    counts = sorted({whole("n_classes", count, 2) for count in listed})
    if not counts:
        raise ValueError("n_classes is empty.")
    return counts
