"""Newton's method with conjugate gradients, for linear models with a smooth loss.

It minimises `|W|^2 / 2 + loss(X W' + b)` in float64, with the bias b unpenalised, and reads X only
through two products, so one solver serves dense and sparse rows, and one or many outputs.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ..._runtime.arrays import Array
from ..._runtime.compiler import compiled
from ..._runtime.memory import spans
from ..._runtime.simd.rows import Matrix, row_add, row_dot, row_entry, row_length, row_places
from ..._runtime.workers import SLICE_WORK, Workers


class LossExpansion(NamedTuple):
    """A loss at some scores (n_rows, n_outputs), with its first and second derivatives there."""

    value: float
    slope: Array
    diagonal: Array  # of the second derivative
    bend: Callable[[Array], Array]  # the second derivative times a change of the scores


Loss = Callable[[Array], LossExpansion]


class _Products:
    def __init__(self, X: Matrix, rows: Array, n_outputs: int, workers: Workers) -> None:
        self.X = X
        self.rows = rows
        self.workers = workers
        self.pieces = spans(len(rows), SLICE_WORK // (4 * n_outputs * (row_length(X) + 16)))

    def forward(self, weights: Array) -> Array:
        scores = np.empty((len(self.rows), len(weights)))
        for span in self.pieces:
            self.workers.check()
            _forward(self.X, self.rows[span], weights, scores[span])
        return scores

    def backward(self, factors: Array, start: Array, squared: bool = False) -> Array:
        """`start` plus the rows, or their squares, summed with the given factors."""
        add_rows = _backward_squares if squared else _backward
        for span in self.pieces:
            add_rows(self.X, self.rows[span], factors[span], start)
        return start


def _inner(a: Array, b: Array) -> float:
    return float((a * b).sum())  # not BLAS, whose threads would compete with ours


def minimise(
    X: Matrix, rows: Array, loss: Loss, start: Array, tol: float, max_iter: int, workers: Workers
) -> tuple[Array, bool]:
    """The weights (n_outputs, n_features + 1), and whether they converged.

    It has converged when the gradient's norm is at most `tol` times the sum of the rows' absolute slopes.
    That measure follows the scale of C and of the weights, and one huge weight does not loosen it.
    """
    products = _Products(X, rows, len(start), workers)
    weights = start.copy()
    penalised = np.append(np.ones(X.shape[1]), 0.0)
    scores = products.forward(weights)
    here = loss(scores)
    for iteration in range(max_iter + 1):
        gradient = products.backward(here.slope, penalised * weights)
        error = _inner(gradient, gradient) ** 0.5 / max(float(abs(here.slope).sum()), 1e-300)
        if error <= tol or iteration == max_iter:
            break
        accuracy = min(0.1, max(error, tol / error / 2) ** 0.5)
        direction = _direction(products, here, gradient, penalised, accuracy)
        change = products.forward(direction)
        descent = _inner(gradient, direction)
        objective = here.value + _inner(penalised * weights, weights) / 2
        for length in 0.5 ** np.arange(60):
            trial = weights + length * direction
            there = loss(scores + length * change)
            reached = there.value + _inner(penalised * trial, trial) / 2
            if reached <= objective + 1e-4 * length * descent + 1e-14 * abs(objective):
                break
        else:
            break
        weights = trial
        scores = scores + length * change
        here = there
    return weights, error <= tol


def _direction(products: _Products, here: LossExpansion, gradient: Array, penalised: Array, accuracy: float) -> Array:
    """Solve `Hessian . direction = -gradient` roughly, preconditioned by the Hessian's diagonal."""
    diagonal = products.backward(here.diagonal, np.zeros_like(gradient) + penalised, squared=True)
    floor = 1e-10 * diagonal[:, -1:] + 1e-300  # the bias may have no curvature at all
    # An entry that one heavy row dominates says little about the others, so blend in the identity.
    diagonal = np.minimum(diagonal, 100 * np.median(diagonal) + 1) + floor
    direction = np.zeros_like(gradient)
    residual = -gradient
    search = residual / diagonal
    size = _inner(residual, search)
    goal = accuracy**2 * _inner(residual, residual)
    for _ in range(min(2 * gradient.size + 10, 500)):
        bent = products.backward(here.bend(products.forward(search)), (penalised + 1e-12) * search)
        curvature = _inner(search, bent)
        if not curvature > 0:
            break
        direction += size / curvature * search
        residual -= size / curvature * bent
        if _inner(residual, residual) <= goal:
            break
        scaled = residual / diagonal
        earlier = size
        size = _inner(residual, scaled)
        search = scaled + size / earlier * search
    return direction


@compiled()
def _forward(X: Any, rows: Array, weights: Array, scores: Array) -> None:
    for e in range(len(rows)):
        row = rows[e]
        for k in range(len(weights)):
            scores[e, k] = row_dot(X, row, weights[k]) + weights[k, -1]


@compiled()
def _backward(X: Any, rows: Array, factors: Array, out: Array) -> None:
    for e in range(len(rows)):
        row = rows[e]
        for k in range(len(out)):
            factor = factors[e, k]
            if factor != 0:
                row_add(X, row, factor, out[k])
                out[k, -1] += factor


@compiled()
def _backward_squares(X: Any, rows: Array, factors: Array, out: Array) -> None:
    for e in range(len(rows)):
        for k in range(len(out)):
            sums, factor = out[k], factors[e, k]
            for place in range(*row_places(X, rows[e])):
                column, value = row_entry(X, rows[e], place)
                sums[column] += factor * value * value
            sums[-1] += factor
