"""Compiled functions on plain arrays, to call from Python or from your own `@njit` code.

They release the GIL, keep no global state, and write to buffers that you pass. They check shapes and row
numbers and raise ValueError, but do not convert: pass float arrays, C-ordered for speed.

Any fitted model answers through `predict`:

    exported = model.export()
    predict(exported, X, out)

The others train and apply a linear model inside your own loop:

    state = new_state(n_pairs, n_features)
    pair_weights(costs, signed)
    train_sgd_svm(X, signed, order, state)
    averaged_weights(state, coef, intercept)
    linear_scores(X, coef, intercept, margins)
    vote(margins, scores)

Numba does not notice when a function that a cached one calls has changed. If you compile your callers
with `cache=True`, clear that cache when you upgrade this library.
"""

import numpy as np

from ._core.export import Exported as _Exported
from ._embedding.rows import answer_rows as _answer_rows
from ._learners.linear import online_rule as _rule
from ._reductions.transform import minimum_shift, mixture_weights, pair_weights, split
from ._reductions.voting import soft_vote, vote
from ._runtime.arrays import Array
from ._runtime.compiler import compiled as _compiled
from ._runtime.simd.rows import row_dot as _row_dot
from ._runtime.simd.rows import row_square as _row_square

__all__ = [
    "averaged_weights",
    "linear_scores",
    "minimum_shift",
    "mixture_weights",
    "new_state",
    "pair_weights",
    "predict",
    "scores",
    "soft_vote",
    "split",
    "train_perceptron",
    "train_sgd_svm",
    "vote",
]


@_compiled()
def predict(exported: _Exported, X: Array, out: Array, allowed: Array | None = None) -> None:
    """Write to `out` (n,) the position of each row's answer among the model's `classes_`, or `decisions_`.

    `exported` comes from `model.export()`. X (n, n_features) is what `model.encode(table)` returns: for a model
    without categories, just the unscaled numbers. `allowed` is a boolean mask, (n_classes,) or (n, n_classes).

    A row that cannot be answered raises ValueError, and it and the later rows get -1. Inside `prange` Numba may
    lose that error and skip a thread's other calls, so fill `out` with -1 first, and check it afterwards.
    """
    if out.ndim != 1:
        raise ValueError("out must have one dimension, with a place for each row of X.")
    else:
        _answer_rows(exported, X, allowed, out, None)


@_compiled()
def scores(exported: _Exported, X: Array, out: Array, allowed: Array | None = None) -> None:
    """As `predict`, but write to `out` (n, n_classes) every answer's score: highest for the one that is given.

    They are those of `decision_function`, which for two classes returns the second less the first.
    """
    if out.ndim != 2:
        raise ValueError("out must have shape (n_rows, exported.n_classes).")
    else:
        _answer_rows(exported, X, allowed, None, out)


@_compiled(allocates=True)
def new_state(n_problems: int, n_features: int) -> Array:
    """The state of an untrained online learner: one float64 array, which you may copy or store."""
    if n_problems < 1 or n_features < 1:
        raise ValueError("n_problems and n_features must be at least 1.")
    return np.zeros((n_problems + 1, 2 * (n_features + 1) + _rule.N_SCALARS))  # row 0 counts the rows seen


@_compiled()
def train_perceptron(X: Array, signed: Array, order: Array, state: Array) -> None:
    """Update `state` by the weighted, averaged perceptron, for the rows of X (n, d) numbered in `order`.

    `signed` (n, n_problems) holds each row's label as a sign and its weight as a size; zero is absent.
    """
    _train(X, signed, order, state, _rule.Rule(False, 0.0, 1.0, _rule.HEAVIEST))


@_compiled()
def train_sgd_svm(X: Array, signed: Array, order: Array, state: Array, alpha: float = 1e-5) -> None:
    """As `train_perceptron`, by the rule of `SGDSVM`. Its rate suits features of about unit variance."""
    if not 0 <= alpha <= 1e6:
        raise ValueError("alpha must be from 0 to 1e6.")
    _train(X, signed, order, state, _rule.Rule(True, np.float64(alpha), _rule.PACE / (X.shape[1] + 1), _rule.HEAVIEST))


@_compiled()
def _check_state(state: Array, n_problems: int, n_features: int) -> None:
    if len(state) != n_problems + 1 or state.shape[1] != 2 * (n_features + 1) + _rule.N_SCALARS:
        raise ValueError("state must come from new_state(n_problems, n_features) for these arrays.")


@_compiled()
def _train(X: Array, signed: Array, order: Array, state: Array, rule: _rule.Rule) -> None:
    _check_state(state, signed.shape[1], X.shape[1])
    if len(signed) != len(X):
        raise ValueError("signed must have one row for each row of X.")
    for row in order:  # before any change, so that an error leaves the state whole
        if not 0 <= row < len(X):
            raise ValueError("order holds a number that is not a row of X.")
        if not _row_square(X, row) + _row_square(signed, row) < np.inf:
            raise ValueError("X or signed holds NaN, inf or a value too large to square.")
    states = state[1:]
    seen = int(state[0, 0])
    if not seen:
        for p in range(len(states)):
            states[p, _rule.SCALE - _rule.N_SCALARS] = 1
            states[p, _rule.RATE - _rule.N_SCALARS] = rule.step
    for start in range(0, len(order), _rule.STRETCH):
        rows = order[start : start + _rule.STRETCH]
        for row in rows:
            inverse_square = 1 / (_row_square(X, row) + 1)
            for p in range(len(states)):
                if signed[row, p] != 0:
                    _rule.learn_row(X, row, inverse_square, signed[row, p], states[p], rule)
        _rule.end_stretch(states, len(rows), seen + start + len(rows), rule)
    state[0, 0] = seen + len(order)


@_compiled()
def averaged_weights(state: Array, coef: Array, intercept: Array) -> None:
    """Write the model that `state` holds to `coef` (n_problems, d) and `intercept` (n_problems,)."""
    n_problems, n_features = coef.shape
    _check_state(state, n_problems, n_features)
    if len(intercept) != n_problems:
        raise ValueError("intercept must have one value for each row of coef.")
    for p in range(n_problems):
        v = state[p + 1]
        s = state[p + 1, n_features + 1 :]
        scalars = state[p + 1, -_rule.N_SCALARS :]
        mass = scalars[_rule.MASS]
        total = max(scalars[_rule.TOTAL], 1.0)
        for k in range(n_features):
            coef[p, k] = (s[k] + mass * v[k]) / total
        intercept[p] = (s[n_features] + mass * v[n_features]) / total


@_compiled()
def linear_scores(X: Array, coef: Array, intercept: Array, out: Array) -> None:
    """Write `X @ coef.T + intercept` to `out` (n, n_problems). A model's `linear_weights()` fit here."""
    if coef.shape[1] != X.shape[1] or len(intercept) != len(coef) or out.shape != (len(X), len(coef)):
        raise ValueError("The shapes must be X (n, d), coef (p, d), intercept (p,) and out (n, p).")
    for row in range(len(X)):
        for p in range(len(coef)):
            out[row, p] = _row_dot(X, row, coef[p]) + intercept[p]
