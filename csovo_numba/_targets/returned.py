"""What a user's own function gives back."""

from typing import Any

import numpy as np

from .._runtime.arrays import Array
from .._tables.arrays import as_numbers, refuse


def as_returned(function: Any, value: Any, shape: tuple[int | str, ...]) -> Array:
    """A finite float64 copy of the `value` that `function` returned. A name in `shape` stands for any size but 0."""
    name = f"The result of {function_name(function)}"
    wanted = str(shape).replace("'", "")
    if value is None:
        raise ValueError(f"{name} must be an array of shape {wanted}, got None.")
    array = np.array(as_numbers(name, value), np.float64, order="C")
    fits = [size > 0 if isinstance(asked, str) else size == asked for size, asked in zip(array.shape, shape)]
    if array.ndim != len(shape) or not all(fits):
        raise ValueError(f"{name} must have shape {wanted}, got {array.shape}.")
    refuse(name, ~np.isfinite(array), "NaN or inf")
    return array


def function_name(function: Any) -> str:
    name = getattr(function, "__name__", None) or repr(function)
    return f"{type(function.__self__).__name__}.{name}" if hasattr(function, "__self__") else name
