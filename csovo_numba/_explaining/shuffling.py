"""Permutation importance (Breiman, 2001), in the units of the costs."""

from collections.abc import Callable

import numpy as np

from .._runtime.arrays import Array
from .._runtime.memory import BLOCK_BYTES, spans
from .._tables.table import Table
from .importance import Importance
from .mixing import Mixer

FEWEST_ROWS = 10
_ENOUGH_MIXES, _ENOUGH_IN_ALL, _MOST_SHUFFLES = 5000, 200_000, 30  # the first is for one column
_Z = 1.96


def importance(paid: Callable[[Table, Array], Array], mixer: Mixer) -> Importance:
    """`paid` is what a table is charged whose rows stand for some of X's.

    A row counts in the interval twice: as the one that is charged, and as the one that lends its cell to another.
    """
    n_rows, schema = len(mixer.own), mixer.schema
    if n_rows < FEWEST_ROWS:
        raise ValueError(f"importance needs at least {FEWEST_ROWS} rows to shuffle, but X has {n_rows}.")
    order = np.random.default_rng(0).permutation(n_rows)
    enough = min(_ENOUGH_MIXES, _ENOUGH_IN_ALL // schema.n_features)
    n_shuffles = min(_MOST_SHUFFLES, n_rows - 1, -(-enough // n_rows))
    rows = np.tile(order, n_shuffles)
    lenders = np.concatenate([np.roll(order, 1 + turn) for turn in range(n_shuffles)])  # never the row itself
    usual = paid(mixer.own.table, np.arange(n_rows))
    mean, error = np.zeros((2, schema.n_features))
    for column in np.flatnonzero(mixer.is_heard):
        parts = []
        for span in spans(len(rows), BLOCK_BYTES // (8 * schema.width)):
            is_own = np.ones((len(rows[span]), schema.n_features), bool)
            is_own[:, column] = False
            parts.append(paid(mixer.table(rows[span], lenders[span], is_own), rows[span]))
        shuffled = np.concatenate(parts)
        with np.errstate(invalid="ignore"):  # an infinite cost makes the mean inf, and its error NaN
            extra = np.where(shuffled == usual[rows], 0, shuffled - usual[rows]) / len(rows)
            mean[column] = extra.sum()
            as_charged, as_lender = (np.bincount(own, extra - extra.mean()) for own in (rows, lenders))
            error[column] = np.hypot.reduce(as_charged + as_lender)
    error[~np.isfinite(mean)] = 0
    columns = [schema.key(position) for position in range(schema.n_features)]
    return Importance(columns, mean, mean - _Z * error, mean + _Z * error, float((usual / n_rows).sum()))
