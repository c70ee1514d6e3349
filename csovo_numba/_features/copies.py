"""Finding rows that are copies of one another. Held out from each other, they would flatter any model."""

from dataclasses import replace

import numpy as np

from .._runtime.arrays import Array
from .._runtime.memory import spans
from .._runtime.simd.rows import Matrix, Sparse, dense
from .._tables.ids import saved_indexes, serials
from .._tables.table import Table
from .._tables.words import WordReader
from .._targets.folding import Folding, by_first_row, joined_groups, kept_apart

_NOTICEABLE = 0.02  # of the rows; fewer copies could not move a cost by much
_MANY = 0.25  # of the rows; it takes so many to keep together repeats that may be natural
_MOST_COPIES = 10  # of the average row
_NEARLY_ALL = 0.9
_FEW_KINDS = 100
_NARROW = 64  # columns; a sparse table of so few may be discrete
_SAMPLE_CELLS = 1 << 22
_HASHED_TOGETHER = 1 << 13  # cells, whose several temporaries stay in the cache


def with_copies(folding: Folding, table: Table, labels: Array, but_for_dates: bool = False) -> Folding:
    """The folding, such that no row is held out from its copies.

    Ids do not tell copies apart. Nor do dates, `but_for_dates`; but then only plain copies count.
    """
    if folding.knows_copies:
        return folding
    folding = replace(folding, knows_copies=True)
    if folding.groups is not None and len(np.unique(folding.groups)) == len(labels):
        return folding  # the user vouches that each row stands alone
    has_words = any(isinstance(reader, WordReader) for reader in table.schema.columns)
    must_be_plain = but_for_dates or has_words
    skipped = _not_compared(table, but_for_dates)
    firsts = _unlikely_repeats(table.values, skipped, has_words)
    if firsts is None or (has_words and table.values.shape[1] - len(skipped) == 1 and _recur(firsts, labels)):
        return folding
    is_repeat = firsts != np.arange(len(firsts))
    n_distinct = len(firsts) - np.count_nonzero(is_repeat)
    disagreeing = np.mean((labels != labels[firsts])[is_repeat])
    by_chance = 1 - ((np.bincount(labels) / len(labels)) ** 2).sum()
    are_plain = disagreeing <= by_chance / 4 and len(labels) <= _MOST_COPIES * n_distinct
    if not are_plain and (must_be_plain or n_distinct <= _FEW_KINDS or disagreeing > 0.75 * by_chance):
        return folding  # a few kinds of row, such as products; or repeats that give little away

    if not are_plain and is_repeat.mean() <= _MANY:
        return folding
    if folding.given is None:
        return replace(folding, groups=firsts if folding.groups is None else joined_groups(firsts, folding.groups))
    apart = kept_apart(folding.given, firsts)
    if not all(len(kept) for kept, _ in apart):
        raise ValueError(
            "X has repeated rows, and a split of cv holds out a copy of every row that it trains on. "
            "Leave out cv or, if they are separate cases, say so with groups=range(n_rows)."
        )
    return replace(folding, given=apart)


def _recur(firsts: Array, labels: Array) -> bool:
    """Whether the texts of a table that has nothing else repeat as the names of merchants do, and will again.

    Some of those are common, and they are in any class. Copying gives each text as many rows, or is done to one class.
    """
    counts = np.bincount(firsts)
    repeated = np.flatnonzero(counts > 1)
    shares = np.bincount(labels[repeated]) / len(repeated)
    lone = labels[counts[firsts] == 1]
    is_one_class = shares.max() > _NEARLY_ALL and 2 * np.count_nonzero(lone == shares.argmax()) <= len(lone)
    return bool(np.bincount(counts[repeated]).max() < _NEARLY_ALL * len(repeated) and not is_one_class)


def _not_compared(table: Table, but_for_dates: bool) -> list[int]:
    schema = table.schema
    left_out = [reader.position for reader in schema.columns if not reader.is_read]
    dates = [reader.position for reader in schema.dates if but_for_dates]
    ids = [serial.position for serial in serials(table) if serial.is_id]
    return sorted({*left_out, *dates, *ids, *saved_indexes(table)})


def _unlikely_repeats(values: Matrix, skipped: list[int], has_words: bool) -> Array | None:
    """For each row, the first one that equals it; or None if rows repeat no more than is natural.

    Repeats are natural if one row makes up much of the table, or if rows repeat nearly as often once each column has
    been shuffled on its own, as they do with a few discrete columns. Free text does not repeat in that way.
    """
    n_rows, width = values.shape
    if width == len(skipped):
        return None
    if isinstance(values, Sparse) and width <= _NARROW:
        values = dense(values)
    hashes = _row_hashes(values, skipped)
    if _n_repeats(hashes) <= _NOTICEABLE * n_rows:
        return None
    firsts = by_first_row(hashes)
    rows = np.arange(n_rows)
    firsts = np.where(np.bincount(firsts)[firsts] > max(2, n_rows / 5), rows, firsts)
    if np.mean(firsts != rows) <= _NOTICEABLE:
        return None
    if not (isinstance(values, Sparse) or has_words) and _repeats_when_shuffled(values, skipped, hashes):
        return None
    return firsts


def _repeats_when_shuffled(values: Array, skipped: list[int], hashes: Array) -> bool:
    rng = np.random.default_rng(0)
    rows = np.sort(rng.permutation(len(values))[: max(4096, _SAMPLE_CELLS // values.shape[1])])
    return _n_repeats(_row_hashes(rng.permuted(values[rows], axis=0), skipped)) > _n_repeats(hashes[rows]) / 4


def _n_repeats(hashes: Array) -> int:
    return int(np.count_nonzero(np.diff(np.sort(hashes)) == 0))


def _row_hashes(values: Matrix, skipped: list[int]) -> Array:
    if isinstance(values, Sparse):
        running = np.append(np.uint64(0), np.cumsum(_scrambled(values.data) * _odd_factors(values.columns)))
        return np.diff(running[values.starts])
    factors = _odd_factors(np.arange(values.shape[1]))
    factors[skipped] = 0
    blocks = spans(len(values), 1 + _HASHED_TOGETHER // values.shape[1])
    return np.concatenate([_scrambled(values[span]) @ factors for span in blocks])


def _odd_factors(columns: Array) -> Array:
    return _scrambled(np.sqrt(columns + 0.5)) | np.uint64(1)


def _scrambled(values: Array) -> Array:
    """Well-mixed bits, the same for 0.0 and -0.0, and for all blanks. Those of zero are zero."""
    bits = np.where(values == values, values.astype(np.float64) + 0.0, np.nan).view(np.uint64)
    bits = (bits ^ bits >> np.uint64(32)) * np.uint64(0x9E3779B97F4A7C15)
    return bits ^ bits >> np.uint64(29)
