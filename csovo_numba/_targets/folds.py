"""Splitting entries into folds, and the standard error of what is measured on them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .._runtime.arrays import Array
from .folding import Folding, Split, by_first_row

_NEVER_HELD = 0.4  # of the rows, in time order; a model of fewer would be too unlike the final one


def splits_for(folding: Folding, rows: Array, labels: Array, n_folds: int, seed: int) -> list[Split]:
    """The splits of some entries: the user's, as far as any reach them; else `n_folds`, in time or by groups."""
    if given := folding.given_for(rows):
        return given
    groups = None if folding.groups is None else folding.groups[rows]
    if folding.clock is not None and (splits := forward(folding.clock[rows], groups, n_folds)):
        return splits
    if groups is not None and np.ptp(groups):
        return _by_groups(groups, labels, n_folds, seed)
    _, firsts, places = np.unique(rows, return_index=True, return_inverse=True)  # a row may be several entries
    if folding.given is None or len(firsts) == 1:
        splits = stratified(labels[firsts], n_folds, seed)
    else:
        splits = _in_runs(labels[firsts], n_folds)
    return [(np.flatnonzero(np.isin(places, kept)), np.flatnonzero(np.isin(places, held))) for kept, held in splits]


def forward(clock: Array, groups: Array | None, n_folds: int) -> list[Split]:
    """Cut the later rows into blocks of whole days. Each is held out from the earlier rows of other groups."""
    ordered = np.sort(clock)
    shares = _NEVER_HELD + (1 - _NEVER_HELD) * np.arange(n_folds) / n_folds
    starts = ordered[(shares * len(clock)).astype(int)]
    second_day = ordered[np.searchsorted(ordered, ordered[0], side="right") :][:1]
    starts = np.unique(np.maximum(starts, second_day)) if len(second_day) else second_day
    splits = []
    for start, end in zip(starts, [*starts[1:], np.inf]):
        kept, held = np.flatnonzero(clock < start), np.flatnonzero((clock >= start) & (clock < end))
        splits.append((kept if groups is None else kept[~np.isin(groups[kept], groups[held])], held))
    return [(kept, held) for kept, held in splits if len(kept) and len(held)]


def each_held_once(folding: Folding, n_rows: int, rows: Array, labels: Array, n_folds: int, seed: int) -> list[Split]:
    """For cross-fitting, which needs a held-out value for every one of the `rows`, the earliest too."""
    if folding.clock is not None and (splits := _in_blocks(folding.clock[rows], n_folds)):
        return splits
    return splits_for(Folding(folding.kin(n_rows)), rows, labels, n_folds, seed)


def _in_blocks(clock: Array, n_folds: int) -> list[Split]:
    """Blocks of whole days, the latest last. Each is held out from all the others."""
    fold = np.searchsorted(np.sort(clock), clock) * n_folds // len(clock)
    return _from_numbers(fold) if fold.any() else []


def stratified(labels: Array, n_folds: int, seed: int) -> list[Split]:
    """Deal each class's rows round the folds in random order. A small class is in as many folds as it has rows."""
    order = np.random.default_rng([seed, 3]).permutation(len(labels))
    if len(labels) == 1:  # nothing can be held out
        return [(order, order)]
    return _from_numbers(_dealt(order[labels[order].argsort(kind="stable")], n_folds))


def _by_groups(groups: Array, labels: Array, n_folds: int, seed: int) -> list[Split]:
    """Deal whole groups: by the rarest class that they hold, and within that the largest first."""
    _, places, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    labels = by_first_row(labels)
    rarity = np.full(len(sizes), np.iinfo(np.int64).max)
    np.minimum.at(rarity, places, np.bincount(labels)[labels] * len(labels) + labels)
    chance = np.random.default_rng([seed, 3]).permutation(len(sizes))
    return _from_numbers(_dealt(np.lexsort((chance, -sizes, rarity)), n_folds)[places])


def _in_runs(labels: Array, n_folds: int) -> list[Split]:
    """Cut each class into runs of rows. Whatever made the user split by hand, rows that belong together lie close."""
    by_class = labels.argsort(kind="stable")
    ordered = labels[by_class]
    rank = np.arange(len(labels)) - np.searchsorted(ordered, ordered)
    progress = np.empty(len(labels))
    progress[by_class] = (rank + 0.5) / np.bincount(labels)[ordered]
    return _from_numbers(progress.argsort(kind="stable").argsort() * n_folds // len(labels))


def _dealt(order: Array, n_folds: int) -> Array:
    fold = np.empty(len(order), np.intp)
    fold[order] = np.arange(len(order)) % n_folds
    return fold


def _from_numbers(fold: Array) -> list[Split]:
    return [(np.flatnonzero(fold != k), np.flatnonzero(fold == k)) for k in np.flatnonzero(np.bincount(fold))]


@dataclass(frozen=True, eq=False)
class Folds:
    """Splits, and their cases. A *case* is one entry held out in one split; an entry may be several cases, or none."""

    splits: list[Split]
    groups: Array  # of the entries; without groups, each is its own

    @classmethod
    def of(cls, folding: Folding, rows: Array, labels: Array, n_folds: int, seed: int) -> "Folds":
        return cls(splits_for(folding, rows, labels, n_folds, seed), folding.groups_of(rows))

    @cached_property
    def cases(self) -> Array:
        """The entry of each case, split after split."""
        return np.concatenate([held for _, held in self.splits])

    @property
    def are_entwined(self) -> bool:
        """Whether the first and the last split each train on rows that the other holds out. Those in time do not."""
        (first_kept, first_held), (last_kept, last_held) = self.splits[0], self.splits[-1]
        return bool(np.isin(first_held, last_kept).any() and np.isin(last_held, first_kept).any())

    def were_taught(self, labels: Array) -> Array:
        """For each case, whether its split trains on any entry with the same label."""
        return np.concatenate([np.isin(labels[held], labels[kept]) for kept, held in self.splits])

    def cross_fitting(self) -> list[tuple[Array, Array, Array]]:
        """For a step on top of held-out results: the entries and cases it may learn from, and the cases it answers.

        It is fitted on cases of rows that the split trains on or, if none were ever held out, on any others.
        """
        cases = np.arange(len(self.cases))
        groups = self.groups[self.cases]
        ends = np.cumsum([len(held) for _, held in self.splits])
        parts = []
        for (kept, _), own in zip(self.splits, np.split(cases, ends[:-1])):
            usable = np.isin(self.cases, kept)
            if not usable.any():
                usable = ~np.isin(groups, groups[own])
            if usable.any():
                parts.append((kept, cases[usable], own))
            else:  # a lone split, whose halves serve each other
                halves = _by_groups(groups[own], np.zeros(len(own), np.intp), 2, 0)
                parts += [(kept, own[one], own[other]) for one, other in halves]
        return parts

    def mean_and_error(self, values: Array, weight: Array) -> tuple[Array, Array]:
        """Of values for the cases, given the entries' weights."""
        return mean_and_error(values, weight[self.cases], self.groups[self.cases])


def mean_and_error(values: Array, weight: Array, groups: Array) -> tuple[Array, Array]:
    """The weighted mean along the last axis, and its standard error if only the groups are independent."""
    share = weight / weight.sum()
    with np.errstate(invalid="ignore"):  # a forbidden answer makes the mean inf, and its error NaN
        mean = (values * share).sum(axis=-1)
        order = groups.argsort(kind="stable")
        starts = np.unique(groups[order], return_index=True)[1]
        deviations = np.add.reduceat(((values - mean[..., None]) * share)[..., order], starts, axis=-1)
        return mean, np.hypot.reduce(deviations, axis=-1, initial=0)
