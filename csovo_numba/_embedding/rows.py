"""Answering the caller's rows with an exported model, one at a time."""

import numpy as np

from .._core.export import BUILD, Exported
from .._runtime.arrays import Array
from .._runtime.compiler import compiled
from .linking import STACK_BYTES, dtype_kind, play_by_address, stack_bytes

_BOOLEAN, _FLOAT, _INTEGERS = ord("b"), ord("f"), (ord("i"), ord("u"))


@compiled(allocates=True)
def answer_rows(model: Exported, X: Array, allowed: Array | None, answers: Array | None, scores: Array | None) -> None:
    """Write the `answers` or the `scores`."""
    if X.ndim != 2:
        raise ValueError("X must have two dimensions; pass one row as X[i : i + 1].")
    else:  # Numba drops the branch that cannot run, and with it what it could not type
        _check(model, X, allowed, answers, scores)
        scratch = stack_bytes() if model.scratch_size <= STACK_BYTES else np.empty(model.scratch_size, np.uint8)
        row = scratch[model.row_start : model.row_start + 8 * model.n_features].view(np.float64)
        mask = scratch[model.allowed_start : model.allowed_start + model.n_classes]
        own = scratch[model.scores_start : model.scores_start + 8 * model.n_classes].view(np.float64)
        for n in range(len(X)):
            for column in range(len(row)):
                row[column] = X[n, column]
            _fill_mask(allowed, n, mask)
            if not play_by_address(model.program, model.constants, scratch):
                raise ValueError("X contains inf, a value too large to use, or a blank that this model cannot take.")
            if answers is not None:
                answers[n] = _first_highest(own)
            if scores is not None:
                for k in range(len(own)):
                    scores[n, k] = own[k]


@compiled(inline=True)
def _check(model: Exported, X: Array, allowed: Array | None, answers: Array | None, scores: Array | None) -> None:
    if model.build != BUILD:
        raise ValueError("exported comes from another version of csovo_numba; load the model and export it again.")
    if X.shape[1] != model.n_features:
        raise ValueError("X must have exported.n_features columns.")
    if allowed is not None:
        is_for_each_row = allowed.ndim == 2 and len(allowed) == len(X)
        if allowed.shape[-1] != model.n_classes or not (allowed.ndim == 1 or is_for_each_row):
            raise ValueError("allowed must have shape (exported.n_classes,) or (n_rows, exported.n_classes).")
        if dtype_kind(allowed) != _BOOLEAN:
            raise ValueError("allowed must be a mask of booleans.")
    if answers is not None:
        if len(answers) != len(X):
            raise ValueError("out must have a place for each row of X.")
        if dtype_kind(answers) not in _INTEGERS or model.n_classes > 2.0 ** (8 * answers.itemsize - 1):
            raise ValueError("out must hold integers, of a type that is wide enough for the number of classes.")
    if scores is not None:
        if scores.shape != (len(X), model.n_classes):
            raise ValueError("out must have shape (n_rows, exported.n_classes).")
        if dtype_kind(scores) != _FLOAT:
            raise ValueError("out must hold floats.")


@compiled(inline=True)
def _fill_mask(allowed: Array | None, n: int, mask: Array) -> None:
    n_allowed = 0
    for k in range(len(mask)):
        mask[k] = True if allowed is None else _cell(allowed, n, k)
        n_allowed += mask[k]
    if not n_allowed:
        raise ValueError("allowed has a row without any allowed class.")


@compiled(inline=True)
def _cell(allowed: Array, n: int, k: int) -> bool:
    if allowed.ndim == 2:
        return allowed[n, k]
    return allowed[k] if allowed.ndim == 1 else False


@compiled(inline=True)
def _first_highest(scores: Array) -> int:
    best = 0
    for k in range(1, len(scores)):
        best = k if scores[k] > scores[best] else best
    return best
