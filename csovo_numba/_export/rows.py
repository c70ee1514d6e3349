"""Answering the caller's rows with an exported model, one at a time."""

from typing import Any

import numpy as np

from .._runtime.arrays import Array
from .._runtime.cache import source_hash
from .._runtime.compiler import compiled
from .player import play
from .scratch import STACK_BYTES, dtype_kind, floats_at, stack_bytes

BUILD = int(source_hash()[:15], 16)
# A program's header: where its calls lie among the words; and in bytes, its scratch's size and the places in that.
_FIRST, _END, SCRATCH_SIZE, _ROW, _ALLOWED, _COSTS, _SCORES, HEADER_SIZE = range(8)
_BOOLEAN, _FLOAT, _SIGNED, _UNSIGNED = map(ord, "bfiu")


@compiled(inline=True)
def answer_rows(
    model: Any, X: Array, allowed: Array | None, costs: Array | None, answers: Array | None, scores: Array | None
) -> None:
    """Write the `answers` or the `scores` of an `Exported` model."""
    if X.ndim != 2:
        raise ValueError("X must have two dimensions; pass one row as X[i : i + 1].")
    else:  # Numba drops the branch that cannot run, and with it what it could not type
        _check(model, X, allowed, costs, answers, scores)
        if _scratch_size(model, costs) <= STACK_BYTES:
            _answer(model, X, allowed, costs, answers, scores, stack_bytes())
        else:
            _answer_on_the_heap(model, X, allowed, costs, answers, scores)


@compiled(inline=True)
def _scratch_size(model: Any, costs: Array | None) -> int:
    return model.programs[SCRATCH_SIZE + (0 if costs is None else HEADER_SIZE)]


@compiled(allocates=True)
def _answer_on_the_heap(
    model: Any, X: Array, allowed: Array | None, costs: Array | None, answers: Array | None, scores: Array | None
) -> None:
    """Apart from its caller, which then counts no references."""
    _answer(model, X, allowed, costs, answers, scores, np.empty(_scratch_size(model, costs), np.uint8))


@compiled(inline=True)
def _answer(
    model: Any,
    X: Array,
    allowed: Array | None,
    costs: Array | None,
    answers: Array | None,
    scores: Array | None,
    scratch: Array,
) -> None:
    header = model.programs[0 if costs is None else HEADER_SIZE :]
    row = floats_at(scratch, header[_ROW], model.n_features)
    mask = scratch[header[_ALLOWED] : header[_ALLOWED] + model.n_classes]
    own = floats_at(scratch, header[_SCORES], model.n_classes)
    for n in range(len(X)):
        for column in range(len(row)):
            row[column] = X[n, column]
        if costs is not None:
            _fill_costs(costs, n, floats_at(scratch, header[_COSTS], model.n_true_classes * model.n_classes))
        if not _fill_mask(allowed, n, mask):
            _give_up(n, answers, scores)
            raise ValueError("allowed has a row without any allowed class.")
        if not play(model.programs[header[_FIRST] : header[_END]], model.constants, scratch):
            _give_up(n, answers, scores)
            raise ValueError(
                "X contains inf, a value too large to use, a blank that this model cannot take, "
                "or a category that is not a number from model.encode; or allowed leaves no answer that keeps at_most; "
                "or costs contains NaN, -inf, or only inf for some true class."
            )
        if answers is not None:
            answers[n] = _first_highest(own)
        if scores is not None:
            for k in range(len(own)):
                scores[n, k] = own[k]


@compiled(inline=True)
def _check(
    model: Any, X: Array, allowed: Array | None, costs: Array | None, answers: Array | None, scores: Array | None
) -> None:
    if model.build != BUILD:
        raise ValueError(
            "exported comes from another version of csovo_numba; load the model and export it again. "
            "If the calling function has cache=True, that cache may be the older one: clear it."
        )
    if X.shape[1] != model.n_features:
        raise ValueError("X must have exported.n_features columns.")
    if allowed is not None:
        is_for_each_row = allowed.ndim == 2 and len(allowed) == len(X)
        if allowed.shape[-1] != model.n_classes or not (allowed.ndim == 1 or is_for_each_row):
            raise ValueError("allowed must have shape (exported.n_classes,) or (n_rows, exported.n_classes).")
        if dtype_kind(allowed) != _BOOLEAN:
            raise ValueError("allowed must be a mask of booleans.")
    if costs is not None:
        if not model.n_true_classes:
            raise ValueError("costs cannot change the answers of this model, which has no probabilities.")
        is_for_each_row = costs.ndim == 3 and len(costs) == len(X)
        if costs.shape[-2:] != (model.n_true_classes, model.n_classes) or not (costs.ndim == 2 or is_for_each_row):
            raise ValueError(
                "costs must have shape (exported.n_true_classes, exported.n_classes), or one such for each row of X."
            )
    if answers is not None:
        if len(answers) != len(X):
            raise ValueError("out must have a place for each row of X.")
        is_wide = model.n_classes <= 2.0 ** (8 * answers.itemsize - 1)
        if (dtype_kind(answers) != _SIGNED and dtype_kind(answers) != _UNSIGNED) or not is_wide:
            raise ValueError("out must hold integers, of a type that is wide enough for the number of classes.")
    if scores is not None:
        if scores.shape != (len(X), model.n_classes):
            raise ValueError("out must have shape (n_rows, exported.n_classes).")
        if dtype_kind(scores) != _FLOAT:
            raise ValueError("out must hold floats.")


@compiled(inline=True)
def _fill_costs(costs: Array, n: int, out: Array) -> None:
    n_answers = costs.shape[-1]
    for truth in range(len(out) // n_answers):
        for k in range(n_answers):
            if costs.ndim == 3:
                out[truth * n_answers + k] = costs[n, truth, k]
            elif costs.ndim == 2:
                out[truth * n_answers + k] = costs[truth, k]


@compiled(inline=True)
def _fill_mask(allowed: Array | None, n: int, mask: Array) -> bool:
    """Returns whether any class is allowed."""
    n_allowed = 0
    for k in range(len(mask)):
        mask[k] = True if allowed is None else _cell(allowed, n, k)
        n_allowed += mask[k]
    return n_allowed > 0


@compiled()
def _give_up(first: int, answers: Array | None, scores: Array | None) -> None:
    """Mark the rows that get no answer, since `prange` may lose an error."""
    if answers is not None:
        for n in range(first, len(answers)):
            answers[n] = -1
    if scores is not None:
        for n in range(first, len(scores)):
            for k in range(scores.shape[1]):
                scores[n, k] = np.nan


@compiled(inline=True)
def _cell(allowed: Array, n: int, k: int) -> bool:
    if allowed.ndim == 2:
        return allowed[n, k]
    return allowed[k] if allowed.ndim == 1 else False


@compiled(inline=True)
def _first_highest(scores: Array) -> int:
    best, highest = 0, scores[0]
    for k in range(1, len(scores)):
        best += (k - best) * (scores[k] > highest)  # a branch here would often be mispredicted
        highest = max(highest, scores[k])
    return best
