"""Finding the binary problems whose very dear rows lie clearly apart from the others.

Beside such rows, the others weigh too little to overcome a learner's penalty, so it gives the safe answer everywhere.
That is right if the next dear row could be anywhere. But if a flag or a wide gap marks them, the rest can be learnt.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from .._runtime.arrays import Array
from .._targets.folding import Folding, at_most
from .._targets.folds import splits_for
from .round import GIANT_GAP, Round

FEWEST_DEAR_ROWS = 20  # fewer may lie together by chance in every fold
_FOLDS = 3


def own_units(problems: Round, margins_of: Callable[[Round, Array], Array], folding: Folding, seed: int) -> Array:
    """For each problem, its ordinary gap if held-out rows show that its dear rows lie apart, and else 0.

    `margins_of` fits some problems, and scores some rows.
    """
    units = np.zeros(problems.n_problems)
    for p in range(problems.n_problems) if _may_have_dear_rows(problems.table) else ():
        units[p] = _ordinary_gap(_gaps(problems, p))
    doubtful = np.flatnonzero(units)
    if not len(doubtful):
        return units
    is_dear = np.column_stack([abs(_gaps(problems, p)) >= GIANT_GAP * units[p] for p in doubtful.tolist()])
    share = is_dear.mean(axis=0)
    signed = np.where(is_dear, 0.5 / share, -0.5 / (1 - share))
    dear_or_not = Round.listed(signed, np.arange(len(signed)), problems.rows, problems.weight)
    dear_or_not = replace(dear_or_not, units=np.zeros(len(doubtful)))
    splits = at_most(_FOLDS, splits_for(folding, problems.rows, is_dear[:, 0].astype(np.intp), _FOLDS, seed))
    margins = np.concatenate([margins_of(dear_or_not.take(kept), problems.rows[held]) for kept, held in splits])
    is_dear = is_dear[np.concatenate([held for _, held in splits])]
    units[doubtful] *= [_lie_apart(own[dear], own[~dear]) for own, dear in zip(margins.T, is_dear.T)]
    return units


def _may_have_dear_rows(table: Array) -> bool:
    """A quick look at some rows, which spares most rounds a pass for each problem."""
    sample = abs(np.nan_to_num(table[:: 1 + len(table) // 4096]))
    if not sample.any():
        return False
    return bool(np.nanmax(abs(table)) >= GIANT_GAP * np.quantile(sample[sample > 0], 0.1, method="lower"))


def _gaps(problems: Round, p: int) -> Array:
    return np.nan_to_num(problems.table[:, problems.second[p]] - problems.table[:, problems.first[p]])[problems.index]


def _ordinary_gap(gaps: Array) -> float:
    """The median on the lighter side, if each of many dear rows outweighs all the ordinary ones together; else 0."""
    if not gaps.min() < 0 < gaps.max():
        return 0.0
    ordinary = float(min(np.median(gaps[gaps > 0]), -np.median(gaps[gaps < 0])))
    size = abs(gaps)
    is_dear = size >= GIANT_GAP * ordinary
    return ordinary if is_dear.sum() >= FEWEST_DEAR_ROWS and np.median(size[is_dear]) > size[~is_dear].sum() else 0.0


def _lie_apart(dear: Array, others: Array) -> bool:
    """Whether no dear row's margin is a third of the way from that of a typical one to that of a typical other row."""
    if len(dear) < FEWEST_DEAR_ROWS or not len(others):
        return False
    return bool(dear.min() > max(0, (2 * np.median(dear) + np.median(others)) / 3))
