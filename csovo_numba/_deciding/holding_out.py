"""Which rows prove the promises. The test needs rows that are independent of the model, and of one another."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .._features.copies import with_copies
from .._runtime.arrays import Array
from .._tables.table import Table
from .._targets.folding import Folding, joined_groups
from .._targets.shares import ANY_CLASS, Promise
from .binomial import fewest_rows, most_events

_ENOUGH_EVENTS = 400  # at the limit; with so many, the rate that is reached is within a tenth of it
_LEEWAY = 1.1  # so many times more rows are held out if the test then allows another event
_MOST_HELD = 0.8  # of a class
_PRICING_SHARE, _PRICING_ROWS = 0.1, 2000  # of any class, to find what the promises cost
_FEWEST_BLOCKS = 10
_MOST_COPIES, _MOST_COPIED_SHARE = 10, 0.02  # of one row; more than both are separate cases that look alike


def independent_groups(groups: Array | None, table: Table, labels: Array) -> Folding:
    """The user's groups, joined where they part copies of a row.

    Equal rows are no copies if their labels differ, or if there are very many of them. To count those once would prove
    the rate of other rows than will come. Where they are the rule, as with a whole-numbered score, none are copies.
    """
    rows = np.arange(len(labels))
    stand_alone = groups is not None and np.array_equal(groups, rows)
    if not stand_alone and (firsts := with_copies(Folding(), table, labels).groups) is not None:
        sizes = np.bincount(firsts)[firsts]
        is_mixed = np.bincount(firsts, labels != labels[firsts])[firsts] > 0
        are_alike = is_mixed | (sizes > max(_MOST_COPIES, _MOST_COPIED_SHARE * len(rows)))
        if 2 * are_alike.sum() < (sizes > 1).sum():
            copies = np.where(are_alike, rows, firsts)
            groups = copies if groups is None else joined_groups(copies, groups)
    return Folding(groups, knows_copies=True)


@dataclass(frozen=True)
class Sample:
    """The training rows of positive weight."""

    labels: Array
    weight: Array
    groups: Array  # rows of one group are not independent
    blocks: Array  # groups, or whole days, which are held out together
    seed: int

    def members(self, promise: Promise) -> Array:
        return np.flatnonzero((self.labels == promise.truth) | (promise.truth == ANY_CLASS))

    def witnesses(self, promise: Promise) -> Array:
        """The rows that may count in a promise's test: one of each group, drawn by weight."""
        rows = self.members(promise)
        if not len(rows):
            return rows
        rng = np.random.default_rng([self.seed, 12, promise.truth - ANY_CLASS])
        weight = self.weight[rows]
        order = np.argsort(rng.exponential(size=len(rows)) / weight)
        _, firsts, places = np.unique(self.groups[rows[order]], return_index=True, return_inverse=True)
        typical = np.bincount(places, weight[order]) / np.bincount(places)
        return np.sort(rows[order[firsts[rng.random(len(firsts)) <= typical / typical.max()]]])

    @cached_property
    def turn(self) -> Array:
        """For each row, the place of its block in a random order, from 0 to 1."""
        few_days = len(np.unique(self.blocks)) < _FEWEST_BLOCKS
        blocks, places = np.unique(self.groups if few_days else self.blocks, return_inverse=True)
        return np.random.default_rng([self.seed, 13]).permutation(len(blocks))[places] / len(blocks)

    def with_all_classes(self, rows: Array) -> Array:
        """Weights for some rows, with which the classes that they have weigh as in the whole."""
        labels, weight = self.labels[rows], self.weight[rows]
        return weight * np.bincount(self.labels, self.weight)[labels] / np.bincount(labels, weight)[labels]

    def require(self, promise: Promise, n_tested: int, risk: float, share: float) -> None:
        """Raise ValueError unless so many rows, which are that share of the witnesses, can prove the promise."""
        n_needed = fewest_rows(0, promise.limit, risk)
        if n_tested >= n_needed:
            return
        n_members, n_witnesses = len(self.members(promise)), len(self.witnesses(promise))
        what = "rows" if promise.truth == ANY_CLASS else "rows of that class"
        message = f"{promise.name} needs {n_needed:,} {what} to prove it"
        if share < 1 or n_witnesses < n_members:
            n_in_all = max(math.ceil(n_needed / share * max(1, n_members / max(1, n_witnesses))), n_members + 1)
            message += f", and so about {n_in_all:,} {'with those to train on' if share < 1 else 'in all'}"
        message += f", but there are {n_members:,}."
        if n_witnesses < n_members:
            message += f" Only {n_witnesses:,} count, since a group counts once, and a row by its weight."
        raise ValueError(f"{message} Give more rows, a higher limit or a lower confidence.")


def hold_out(sample: Sample, promises: list[Promise], risk: float, share: float) -> tuple[Array, list[Array]]:
    """A mask of the rows to keep from training, and each promise's witnesses among them: up to about that share."""
    turn = sample.turn
    is_held = turn < min(_PRICING_SHARE, _PRICING_ROWS / len(turn))
    witnesses = [sample.witnesses(promise) for promise in promises]
    if any(promise.truth == ANY_CLASS for promise in promises):
        # Its rows must be drawn blind to their labels. So only those that are never held out say how many it takes.
        rates = [max(1, int((turn[rows] >= share).sum())) / (1 - share) for rows in witnesses]
        is_held |= turn < min(share, max(_enough(each, risk) / rate for each, rate in zip(promises, rates)))
        tested = [rows[is_held[rows]] for rows in witnesses]
        for promise, rows in zip(promises, tested):
            sample.require(promise, len(rows), risk, share)
        return is_held, tested
    tested = []
    for promise, rows in zip(promises, witnesses):
        sample.require(promise, int(_MOST_HELD * len(rows)), risk, _MOST_HELD)
        n_rows = int(min(_LEEWAY * share * len(rows), _MOST_HELD * len(rows), _enough(promise, risk)))
        n_rows = fewest_rows(max(0, most_events(n_rows, promise.limit, risk)), promise.limit, risk)
        last = np.sort(turn[rows])[n_rows - 1]
        is_held |= (turn <= last) & np.isin(turn, turn[sample.members(promise)])
        tested.append(rows[turn[rows] <= last])
    if is_held.all():
        raise ValueError("at_most needs some rows to train on and others to prove it, but the groups leave none.")
    return is_held, tested


def _enough(promise: Promise, risk: float) -> float:
    return max(_ENOUGH_EVENTS / promise.limit, fewest_rows(0, promise.limit, risk))
