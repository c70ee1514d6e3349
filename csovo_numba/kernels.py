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
from ._export.rows import answer_rows as _answer_rows
from ._help.glossary import glossary as _glossary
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

_describe_answering = _glossary("""
exported : Exported
    What a fitted model's `export()` returns.
X : ndarray of shape (n_rows, n_features)
    What the model's `encode(table)` returns. For a model without categories, that is just the unscaled numbers.
allowed : ndarray of bool, default=None
    Which answers may be given: a mask of shape (n_classes,) or (n_rows, n_classes). None allows all.
costs : ndarray, default=None
    For a model with probabilities, the costs to decide by in place of the fitted ones: a matrix of shape
    (n_true_classes, n_classes), or one such for each row.
""")

_describe_training = _glossary("""
X : ndarray of shape (n_rows, n_features)
    The training rows.
signed : ndarray of shape (n_rows, n_problems)
    Each row's label as a sign and its weight as a size, as from `pair_weights`. Zero leaves the row out.
order : ndarray of int
    The positions of the rows to learn from, in turn. They may repeat.
state : ndarray
    What `new_state(n_problems, n_features)` returned. It is updated in place, and left whole after an error.
""")


@_describe_answering
@_compiled()
def predict(
    exported: _Exported, X: Array, out: Array, allowed: Array | None = None, costs: Array | None = None
) -> None:
    """Write the position of each row's answer among an exported model's `classes_`, or its `decisions_` if it has any.

    Parameters
    ----------
    exported, X
    out : ndarray of int of shape (n_rows,)
        Receives the positions.
    allowed, costs

    Raises
    ------
    ValueError
        If a row cannot be answered. It and the later rows get -1. Inside `prange` Numba may lose that error and skip a
        thread's other calls, so fill `out` with -1 first, and check it afterwards.

    Examples
    --------
    >>> import numpy as np
    >>> from csovo_numba import CSOVO, kernels
    >>> model = CSOVO().fit([[1], [5], [9]], ["low", "mid", "high"])
    >>> out = np.empty(2, np.int64)
    >>> kernels.predict(model.export(), np.array([[2.0], [8.0]]), out)
    >>> model.classes_[out].tolist()
    ['low', 'high']
    """
    if out.ndim != 1:
        raise ValueError("out must have one dimension, with a place for each row of X.")
    else:
        _answer_rows(exported, X, allowed, costs, out, None)


@_describe_answering
@_compiled()
def scores(exported: _Exported, X: Array, out: Array, allowed: Array | None = None, costs: Array | None = None) -> None:
    """Write an exported model's score for every answer. The highest is that of the answer that it gives.

    Parameters
    ----------
    exported, X
    out : ndarray of shape (n_rows, n_classes)
        Receives the scores of `decision_function`. For two classes, that method returns the second less the first.
    allowed, costs

    Raises
    ------
    ValueError
        If a row cannot be answered.

    Examples
    --------
    >>> import numpy as np
    >>> from csovo_numba import CSOVO, kernels
    >>> model = CSOVO().fit([[1], [5], [9]], ["low", "mid", "high"])
    >>> X, out = np.array([[2.0], [8.0]]), np.empty((2, 3))
    >>> kernels.scores(model.export(), X, out)
    >>> np.array_equal(out, model.decision_function(X))
    True
    """
    if out.ndim != 2:
        raise ValueError("out must have shape (n_rows, exported.n_classes).")
    else:
        _answer_rows(exported, X, allowed, costs, None, out)


@_compiled(allocates=True)
def new_state(n_problems: int, n_features: int) -> Array:
    """The state of an untrained linear model, for `train_perceptron` or `train_sgd_svm`.

    Parameters
    ----------
    n_problems : int
        The number of two-class problems to learn side by side, such as the pairs of classes.
    n_features : int
        The number of columns of X.

    Returns
    -------
    ndarray
        One float64 array, which you may copy or store. `averaged_weights` reads the model from it.

    Examples
    --------
    >>> from csovo_numba import kernels
    >>> state = kernels.new_state(n_problems=3, n_features=2)
    >>> state.dtype.name, bool(state.any())
    ('float64', False)
    """
    if n_problems < 1 or n_features < 1:
        raise ValueError("n_problems and n_features must be at least 1.")
    return np.zeros((n_problems + 1, 2 * (n_features + 1) + _rule.N_SCALARS))  # row 0 counts the rows seen


@_describe_training
@_compiled()
def train_perceptron(X: Array, signed: Array, order: Array, state: Array) -> None:
    """Train `state` on some rows, by the rule of `Perceptron`: the weighted, averaged perceptron.

    Parameters
    ----------
    X, signed, order, state

    Examples
    --------
    >>> import numpy as np
    >>> from csovo_numba import kernels
    >>> X, signed = np.array([[-1.0], [1.0]]), np.array([[-1.0], [1.0]])
    >>> state, coef, intercept = kernels.new_state(1, 1), np.empty((1, 1)), np.empty(1)
    >>> kernels.train_perceptron(X, signed, np.array([0, 1, 0, 1]), state)
    >>> kernels.averaged_weights(state, coef, intercept)
    >>> np.sign(X @ coef.T + intercept).tolist()
    [[-1.0], [1.0]]
    """
    _train(X, signed, order, state, _rule.Rule(False, 0.0, 1.0, _rule.HEAVIEST))


@_describe_training
@_compiled()
def train_sgd_svm(X: Array, signed: Array, order: Array, state: Array, alpha: float = 1e-5) -> None:
    """Train `state` on some rows, by the rule of `SGDSVM`. Its rate suits features of about unit variance.

    Parameters
    ----------
    X, signed, order, state
    alpha : float, default=1e-5
        The strength of the penalty on the weights, from 0 to 1e6.

    Examples
    --------
    >>> import numpy as np
    >>> from csovo_numba import kernels
    >>> X, signed = np.array([[-1.0], [1.0]]), np.array([[-1.0], [1.0]])
    >>> state, coef, intercept = kernels.new_state(1, 1), np.empty((1, 1)), np.empty(1)
    >>> kernels.train_sgd_svm(X, signed, np.array([0, 1, 0, 1]), state)
    >>> kernels.averaged_weights(state, coef, intercept)
    >>> np.sign(X @ coef.T + intercept).tolist()
    [[-1.0], [1.0]]
    """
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
            for p in range(len(states)):
                if signed[row, p] != 0:
                    _rule.learn_row(X, row, signed[row, p], states[p], rule)
        _rule.end_stretch(states, len(rows), seen + start + len(rows), rule)
    state[0, 0] = seen + len(order)


@_compiled()
def averaged_weights(state: Array, coef: Array, intercept: Array) -> None:
    """Write the linear model that a state holds. Training can go on afterwards.

    Parameters
    ----------
    state : ndarray
        A state from `new_state`, trained by `train_perceptron` or `train_sgd_svm`.
    coef : ndarray of shape (n_problems, n_features)
        Receives each problem's weights.
    intercept : ndarray of shape (n_problems,)
        Receives each problem's bias.

    Examples
    --------
    An untrained state holds the model that scores every row 0.

    >>> import numpy as np
    >>> from csovo_numba import kernels
    >>> coef, intercept = np.empty((1, 2)), np.empty(1)
    >>> kernels.averaged_weights(kernels.new_state(1, 2), coef, intercept)
    >>> coef.tolist(), intercept.tolist()
    ([[0.0, 0.0]], [0.0])
    """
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
    """Write the margins of a linear model, `X @ coef.T + intercept`.

    Parameters
    ----------
    X : ndarray of shape (n_rows, n_features)
        The rows to score.
    coef : ndarray of shape (n_problems, n_features)
        Each problem's weights, from `averaged_weights` or from a model's `linear_weights()`.
    intercept : ndarray of shape (n_problems,)
        Each problem's bias.
    out : ndarray of shape (n_rows, n_problems)
        Receives the margins.

    Examples
    --------
    >>> import numpy as np
    >>> from csovo_numba import kernels
    >>> out = np.empty((1, 1))
    >>> kernels.linear_scores(np.array([[1.0, 2]]), np.array([[3.0, 4]]), np.array([0.5]), out)
    >>> out.tolist()
    [[11.5]]
    """
    if coef.shape[1] != X.shape[1] or len(intercept) != len(coef) or out.shape != (len(X), len(coef)):
        raise ValueError("The shapes must be X (n, d), coef (p, d), intercept (p,) and out (n, p).")
    for row in range(len(X)):
        for p in range(len(coef)):
            out[row, p] = _row_dot(X, row, coef[p]) + intercept[p]
