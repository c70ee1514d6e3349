"""Kernel functions, computed a register tile at a time."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ..._features.standardising import StandardisedView
from ..._features.views import Features, too_wide
from ..._records.record import Record, expect
from ..._runtime import settings
from ..._runtime.arrays import Array
from ..._runtime.compiler import compiled
from ..._runtime.simd.lanes import LANES, exp, filled, load, multiply_add, root, store
from ..._runtime.simd.sweep import DOT, MANHATTAN_DISTANCE, SQUARED_DISTANCE, sweep
from ..._runtime.simd.tile import tile_dot, tile_manhattan_distance, tile_squared_distance

KERNEL_VIEW = StandardisedView(tails="rank", needs_dense=True)
KERNELS = ("perceptron", "rbf", "laplacian", "linear", "poly")
_PERCEPTRON, _RBF, _LAPLACIAN, _LINEAR, _POLY = range(5)


class Code(NamedTuple):
    """A kernel function, as compiled code takes it."""

    kind: int
    gamma: float
    degree: int
    coef0: float


@dataclass(frozen=True)
class KernelFunction(Record, tag="kernel_function"):
    name: str
    gamma: float
    degree: int
    coef0: float

    @classmethod
    def of(cls, learner: Any, features: Features) -> "KernelFunction":
        """The function that a learner's settings ask for, on these features."""
        if features.sparse:
            raise too_wide(features.width, f"{type(learner).__name__} takes")
        name = settings.choice("kernel", learner.kernel, KERNELS)
        if isinstance(learner.gamma, str):
            settings.choice("gamma", learner.gamma, ["scale"])
            spread = features.scale.spread or 1.0
            if spread < 1e-30:
                raise ValueError("X varies by too little for float32; leave standardize on, or rescale it.")
            typical = {"perceptron": math.sqrt(2 * spread), "laplacian": math.sqrt(spread * features.n_columns)}
            gamma = 1 / typical.get(name, spread)
        else:
            gamma = settings.positive("gamma", learner.gamma)
        degree = int(settings.number("degree", settings.whole("degree", learner.degree), 1, 100))
        return cls(name, gamma, degree, settings.number("coef0", learner.coef0))

    @property
    def code(self) -> Code:
        return Code(KERNELS.index(self.name), self.gamma, self.degree, self.coef0)

    @property
    def can_overflow(self) -> bool:
        return self.name in ("linear", "poly")

    def check(self) -> None:
        expect(self.name in KERNELS and self.gamma > 0 and 1 <= self.degree <= 100, "the kernel")


def refuse_overflow(values: Array) -> None:
    if not np.isfinite(values).all():
        raise ValueError("The kernel overflows float32 on X; standardise X, or lower gamma or degree.")


@compiled()
def all_finite(values: Array) -> bool:
    n_finite = 0
    for row in range(len(values)):
        for column in range(values.shape[1]):
            n_finite += abs(values[row, column]) < np.inf
    return n_finite == values.size


@compiled(inline=True)
def measure_of(code: Code) -> int:
    """The sum over the features that the kernel is a function of."""
    if code.kind == _PERCEPTRON or code.kind == _RBF:
        return SQUARED_DISTANCE
    return MANHATTAN_DISTANCE if code.kind == _LAPLACIAN else DOT


@compiled()
def kernel_tile(code: Code, left: Array, right: Array, out: Array) -> None:
    """`out[r, c]` is the kernel of column r of the panel `left` and column c of the panel `right`."""
    if measure_of(code) == MANHATTAN_DISTANCE:
        tile_manhattan_distance(left, right, out)
    elif measure_of(code) == SQUARED_DISTANCE:
        tile_squared_distance(left, right, out)
    else:
        tile_dot(left, right, out)
    finish_kernel(code, out, LANES)


@compiled()
def kernel_row(code: Code, X: Array, panels: Array, out: Array) -> None:
    """`out[p, c]` is the kernel of the first row of X and column c of panel p."""
    if measure_of(code) == MANHATTAN_DISTANCE:
        sweep(MANHATTAN_DISTANCE, X, panels, out)
    elif measure_of(code) == SQUARED_DISTANCE:
        sweep(SQUARED_DISTANCE, X, panels, out)
    else:
        sweep(DOT, X, panels, out)
    finish_kernel(code, out, len(panels))


@compiled(inline=True)
def finish_kernel(code: Code, out: Array, n_rows: int) -> None:
    """Turn distances, or products, into the kernel's values."""
    if code.kind == _LINEAR:
        return
    if code.kind == _PERCEPTRON:
        for row in range(n_rows):
            store(out, row, -code.gamma * root(load(out, row)))
    elif code.kind == _RBF or code.kind == _LAPLACIAN:
        for row in range(n_rows):
            store(out, row, exp(-code.gamma * load(out, row)))
    elif code.kind == _POLY:
        for row in range(n_rows):
            base = multiply_add(load(out, row), code.gamma, code.coef0)
            power = filled(1.0)
            for _ in range(code.degree):
                power = power * base
            store(out, row, power)


@compiled()
def kernel_rows(code: Code, left: Array, right: Array, places: Array, tile: Array, out: Array) -> None:
    """Row i of `left` against all of `right`, both packed, into `out[places[i]]`."""
    group = max(1, 8192 // right.shape[1])  # panels of `right` that stay in the cache together
    for first in range(0, len(right), group):
        for i in range(len(left)):
            for j in range(first, min(first + group, len(right))):
                kernel_tile(code, left[i], right[j], tile)
                for row in range(min(LANES, len(places) - i * LANES)):
                    store(out[places[i * LANES + row]], j * LANES, load(tile, row))
