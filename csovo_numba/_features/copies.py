"""Finding rows that are copies of one another. Held out from each other, they would flatter any model."""

from dataclasses import replace

import numpy as np

from .._inputs.folding import Folding, by_first_row
from .._inputs.table import Table
from .._runtime.arrays import Array
from .._runtime.errors import warn_about_input
from .._runtime.memory import CACHE_VALUES, spans
from .._runtime.simd.rows import Matrix, Sparse, dense

_NOTICEABLE = 0.02  # of the rows; fewer copies could not move a cost by much
_NARROW = 64  # columns; a sparse table of so few may be discrete
_SAMPLE_CELLS = 1 << 22


def with_copies(folding: Folding, table: Table, labels: Array) -> Folding:
    """Copies become groups. If the user has said how to split, and that parts them, they get a warning."""
    if folding.knows_copies:
        return folding
    folding = replace(folding, knows_copies=True)
    copies = _copies(table.values, labels)
    if copies is None:
        return folding
    if folding.given is not None:
        name, parted = "cv", np.concatenate([np.isin(copies[held], copies[kept]) for kept, held in folding.given])
    elif folding.groups is not None:
        name, parted = "groups", folding.groups != folding.groups[copies]
    else:
        return replace(folding, groups=copies)
    if parted.mean() > _NOTICEABLE:
        warn_about_input(
            f"X has repeated rows, and {name} parts {parted.mean():.0%} of the rows from their duplicates, "
            "so cross-validated costs will be too low. Keep them together, or drop the repeats."
        )
    return folding


def _copies(values: Matrix, labels: Array) -> Array | None:
    """For each row, the first one that it is a copy of; or None if rows repeat no more than is natural.

    Repeats are natural if they disagree on the label, if one row makes up much of the table, or if rows repeat
    nearly as often once each column has been shuffled on its own, as they do with a few discrete columns.
    """
    n_rows, width = values.shape
    if not width:
        return None
    if isinstance(values, Sparse) and width <= _NARROW:
        values = dense(values)
    hashes = _row_hashes(values)
    if _n_repeats(hashes) <= _NOTICEABLE * n_rows:
        return None
    firsts = by_first_row(hashes)
    rows = np.arange(n_rows)
    firsts = np.where(np.bincount(firsts)[firsts] > max(2, n_rows / 5), rows, firsts)
    is_repeat = firsts != rows
    if is_repeat.mean() <= _NOTICEABLE:
        return None
    disagreeing = np.mean((labels != labels[firsts])[is_repeat])
    by_chance = 1 - ((np.bincount(labels) / n_rows) ** 2).sum()
    if disagreeing > by_chance / 4:
        return None
    if not isinstance(values, Sparse) and _repeats_when_shuffled(values, hashes):
        return None
    return firsts


def _repeats_when_shuffled(values: Array, hashes: Array) -> bool:
    rng = np.random.default_rng(0)
    rows = np.sort(rng.permutation(len(values))[: max(4096, _SAMPLE_CELLS // values.shape[1])])
    return _n_repeats(_row_hashes(rng.permuted(values[rows], axis=0))) > _n_repeats(hashes[rows]) / 4


def _n_repeats(hashes: Array) -> int:
    return int(np.count_nonzero(np.diff(np.sort(hashes)) == 0))


def _row_hashes(values: Matrix) -> Array:
    factors = np.random.default_rng(0).integers(2**64, size=values.shape[1], dtype=np.uint64) | np.uint64(1)
    if isinstance(values, Sparse):
        running = np.append(np.uint64(0), np.cumsum(_scrambled(values.data) * factors[values.columns]))
        return np.diff(running[values.starts])
    blocks = spans(len(values), 1 + CACHE_VALUES // values.shape[1])
    return np.concatenate([_scrambled(values[span]) @ factors for span in blocks])


def _scrambled(values: Array) -> Array:
    """Well-mixed bits, the same for 0.0 and -0.0, and for all blanks. Those of zero are zero."""
    bits = np.where(values == values, values.astype(np.float64) + 0.0, np.nan).view(np.uint64)
    bits = (bits ^ bits >> np.uint64(32)) * np.uint64(0x9E3779B97F4A7C15)
    return bits ^ bits >> np.uint64(29)
