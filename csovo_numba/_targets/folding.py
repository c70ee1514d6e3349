"""`cv` and `groups`: which rows may be held out from which."""

import numbers
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import Any, NamedTuple

import numpy as np

from .._runtime import settings
from .._runtime.arrays import Array
from .._runtime.errors import warn_about_input
from .._tables.arrays import as_array
from .._tables.cells import loose_spelling
from .labels import as_labels

Split = tuple[Array, Array]  # what is kept for training, and what is held out

_MOST_INNER_FOLDS = 5
_FEWEST_BAGGED_GROUPS = 30  # with fewer, a tree's share of the rows varies too much
_CV_FORMS = "a number of folds, a splitter, a list of (train, test) rows, or a fold number for each row"


@dataclass(frozen=True, eq=False)
class Folding:
    """What every step of a fit that holds rows out must respect."""

    groups: Array | None = None  # for each row of X; rows with the same number stay together
    given: list[Split] | None = None  # the user's own splits of the rows
    knows_copies: bool = False  # whether rows that are copies of one another have been looked for
    clock: Array | None = None  # for each row of X, its day; rows are held out from those of earlier ones
    dated_by: Any = None  # the column that is the clock, or whose days are in the groups

    def groups_of(self, rows: Array) -> Array:
        """Rows of one group are not independent, nor are those of one day. Without either, each row stands alone."""
        if self.groups is not None:
            return self.groups[rows]
        return rows if self.clock is None else self.clock[rows]

    def given_for(self, rows: Array) -> list[Split]:
        """The user's splits as places in `rows`, but for those that are left with an empty side."""
        splits = [
            (np.flatnonzero(np.isin(rows, kept)), np.flatnonzero(np.isin(rows, held)))
            for kept, held in self.given or ()
        ]
        return [(kept, held) for kept, held in splits if len(kept) and len(held)]

    def take(self, rows: Array) -> "Folding":
        groups = None if self.groups is None else by_first_row(self.groups[rows])
        given = None if self.given is None else at_most(_MOST_INNER_FOLDS, self.given_for(rows))
        return replace(self, groups=groups, given=given, clock=None if self.clock is None else self.clock[rows])

    @cached_property
    def bags(self) -> Array | None:
        """The groups, if there are enough of them for a forest to draw in place of rows."""
        has_enough = self.groups is not None and len(np.unique(self.groups)) >= _FEWEST_BAGGED_GROUPS
        return self.groups if has_enough else None

    @property
    def allows_out_of_bag(self) -> bool:
        return self.given is None and self.clock is None and (self.groups is None or self.bags is not None)

    def describe(self) -> str:
        """How it splits, to follow "The folds"."""
        if self.given is not None:
            return "are those of cv"
        if self.clock is not None:
            return f"test on later rows than they train on, by column {self.dated_by!r}"
        if self.dated_by is not None:
            return f"are random, but keep each day of column {self.dated_by!r} together"
        return "are random" if self.groups is None else "are random, but keep groups or copies of a row together"

    def kin(self, n_rows: int) -> Array:
        """A number for each row, such that rows with the same one are never tested on each other."""
        if self.groups is not None:
            return self.groups
        if self.clock is not None:
            return by_first_row(self.clock)
        kin = np.arange(n_rows)
        for _, held in self.given or ():
            kin[held] = held[0]
        return kin


class Rows(NamedTuple):
    """What a splitter is shown, and the rows' weights."""

    X: Any
    labels: Array
    weight: Array


def by_first_row(labels: Array) -> Array:
    """Each label as the place where it first occurs, so that folds do not depend on what anything is called."""
    if labels.dtype.kind == "O":  # they may have no order
        first_places: dict[Any, int] = {}
        return np.array([first_places.setdefault(label, row) for row, label in enumerate(labels.tolist())])
    _, firsts, places = np.unique(labels, return_index=True, return_inverse=True)
    return firsts[places]


def joined_groups(first: Array, second: Array) -> Array:
    """The smallest groups that split no group of either kind. Each is named by its first row, as those are."""
    joined = first
    while True:
        before = joined
        for groups in (second, first):
            least = np.arange(len(groups))
            np.minimum.at(least, groups, joined)
            joined = least[groups]
        np.minimum.at(joined, before, joined.copy())
        joined = joined[joined]
        if np.array_equal(joined, before):
            return joined


def at_most(n_splits: int, splits: list[Split]) -> list[Split]:
    """Fewer splits that are as strict. Those of the first pass over the rows are merged with their neighbours."""
    if len(splits) <= n_splits:
        return splits
    was_held = np.zeros(1 + max(held.max() for _, held in splits), bool)
    first_pass = []
    for kept, held in splits:
        if was_held[held].any():
            break
        was_held[held] = True
        first_pass.append((kept, held))
    if len(first_pass) <= n_splits:
        return splits[:n_splits]
    merged = []
    for run in np.array_split(np.arange(len(first_pass)), n_splits):
        kepts, helds = zip(*(first_pass[number] for number in run))
        merged.append((reduce(np.intersect1d, kepts), np.sort(np.concatenate(helds))))
    return [(kept, held) for kept, held in merged if len(kept)] or splits[:n_splits]


def fold_count(cv: Any, n_folds: Any) -> int:
    """As in scikit-learn, a whole number in `cv` is the number of folds."""
    n_folds = settings.whole("n_folds", n_folds, 2)
    return settings.whole("cv", cv, 2) if isinstance(cv, numbers.Number) else n_folds


def as_folding(cv: Any, groups: Any, rows: Rows) -> Folding:
    folding = Folding(None if groups is None else _as_groups(groups, len(rows.weight)))
    return with_cv(folding, cv, groups, rows)


def with_cv(folding: Folding, cv: Any, groups: Any, rows: Rows) -> Folding:
    """With the splits of `cv`, if it has any. A splitter is shown the `groups`."""
    if cv is None or isinstance(cv, numbers.Number):
        return folding
    splits = _as_splits(cv, groups, rows)
    if folding.groups is not None:
        splits = _without_shared_groups(splits, folding.groups)
    folding = replace(folding, given=splits)
    if not folding.given_for(np.flatnonzero(rows.weight)):
        raise ValueError("cv has no split with rows of positive weight on both sides.")
    return folding


def require_several_groups(folding: Folding, weight: Array) -> None:
    """For a held-out cost that is reported. A step that only tunes may hold the rows of a lone group out."""
    if folding.groups is not None and not np.ptp(folding.groups[weight > 0]):
        raise ValueError("groups has only one group, so no cost on new groups can be measured. Leave groups out.")


def _as_column(name: str, value: Any, n_rows: int) -> Array:
    if isinstance(value, str):
        raise ValueError(f"{name} must have a value for each row, but is {value!r}; pass the column itself.")
    column = as_labels(name, value)
    if len(column) != n_rows:
        raise ValueError(f"{name} has {len(column):,} values, but X has {n_rows:,} rows.")
    if column.dtype.kind in "mM" and np.isnat(column).any():
        raise ValueError(f"{name} contains a missing date at row {np.isnat(column).argmax()}.")
    return column


def _as_groups(value: Any, n_rows: int) -> Array:
    """Names that differ only by case or spaces are one group. If they were two, no cost is the less honest for it."""
    column = _as_column("groups", value, n_rows)
    groups = by_first_row(column)
    if column.dtype.kind in "UO":
        firsts = np.unique(groups)
        names = [loose_spelling(name) if isinstance(name, str) else name for name in column[firsts].tolist()]
        groups = firsts[by_first_row(np.fromiter(names, object, len(names)))][np.searchsorted(firsts, groups)]
    return groups


def _as_splits(cv: Any, groups: Any, rows: Rows) -> list[Split]:
    n_rows = len(rows.labels)
    if isinstance(cv, type):
        raise ValueError(f"cv must be an instance, not a class: write {cv.__name__}().")
    if isinstance(cv, str | Mapping) or not (hasattr(cv, "split") or isinstance(cv, Iterable)):
        raise ValueError(f"cv must be {_CV_FORMS}, got {cv!r}. A model file keeps only the name of a splitter.")
    if hasattr(cv, "split"):
        X = np.empty((n_rows, 0)) if isinstance(rows.X, Mapping) or not hasattr(rows.X, "__len__") else rows.X
        # Most of scikit-learn's would warn that they ignore the groups, which we keep apart all the same.
        ignores_groups = type(cv).__module__.startswith("sklearn.") and "Group" not in type(cv).__name__
        groups = None if ignores_groups else groups
        try:
            listed = list(cv.split(X, rows.labels) if groups is None else cv.split(X, rows.labels, groups))
        except ValueError as error:
            raise ValueError(f"cv could not split the rows: {error}") from error
    else:
        listed = list(np.asarray(cv) if hasattr(cv, "__array__") else cv)
    if not listed:
        raise ValueError("cv gave no splits. If it is a generator, an earlier fit has used it up; pass a list.")
    if not isinstance(listed[0], list | tuple | np.ndarray) or len(listed[0]) == 1:
        return _from_fold_numbers(_as_column("cv", listed, n_rows))
    return [_as_split(number, pair, n_rows) for number, pair in enumerate(listed)]


def _from_fold_numbers(folds: Array) -> list[Split]:
    """As in scikit-learn's `PredefinedSplit`, a row of the fold -1 is never held out."""
    numbers = by_first_row(folds)
    is_held = [numbers == first for first in np.unique(numbers) if folds[first : first + 1].tolist() != [-1]]
    if len(is_held) > max(100, len(folds) // 20):
        raise ValueError(f"cv has {len(is_held):,} different fold numbers. If they are subjects, pass them as groups=.")
    return [(np.flatnonzero(~held), np.flatnonzero(held)) for held in is_held]


def _as_split(number: int, pair: Any, n_rows: int) -> Split:
    name = f"split {number} of cv"
    if not hasattr(pair, "__len__") or len(pair) != 2:
        raise ValueError(f"cv must be {_CV_FORMS}, but its item {number} is no pair.")
    sides = []
    for side in pair:
        rows = as_array(name, side)
        if rows.dtype == bool and rows.shape == (n_rows,):
            rows = np.flatnonzero(rows)
        if rows.ndim != 1 or not len(rows) or rows.dtype.kind not in "iu":
            raise ValueError(f"Each side of {name} must list some rows by position, or be a mask of all rows.")
        if rows.min() < 0 or rows.max() >= n_rows:
            row = rows.min() if rows.min() < 0 else rows.max()
            raise ValueError(f"{name} names row {row}, but the rows of X are 0 to {n_rows - 1}.")
        sides.append(np.unique(rows).astype(np.intp))
    kept, held = sides
    if len(shared := np.intersect1d(kept, held, assume_unique=True)):
        raise ValueError(f"{name} has row {shared[0]} on both sides.")
    return kept, held


def kept_apart(splits: list[Split], groups: Array) -> list[Split]:
    """A split in time, say, may cut through a group. Then its rows on the training side have to go."""
    return [(kept[~np.isin(groups[kept], groups[held])], held) for kept, held in splits]


def _without_shared_groups(splits: list[Split], groups: Array) -> list[Split]:
    apart = kept_apart(splits, groups)
    n_before, n_after = (sum(len(kept) for kept, _ in listed) for listed in (splits, apart))
    if not all(len(kept) for kept, _ in apart):
        raise ValueError("cv has a split that holds out some rows of every one of the groups; use GroupKFold, say.")
    if n_after < n_before:
        warn_about_input(
            f"cv puts rows of the same groups on both sides, so {1 - n_after / n_before:.0%} of the splits' training "
            "rows are left out. To avoid that, split by groups, or give only one of cv and groups."
        )
    return apart
