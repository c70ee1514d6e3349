"""Whether a column says anything about the rows that were held out from it.

The column is cut into bins, and each bin's mean target predicts the held-out rows. That is tried alone, and within the
bins of each other column, so that it also finds what the column says only together with another.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from .._runtime.arrays import Array
from .._runtime.compiler import compiled
from .._runtime.simd.rows import dense
from .._tables.table import Table
from .._targets.folding import Split, by_first_row
from .._targets.forms import Targets

FEWEST_JUDGED = 40  # rows; fewer could show nothing

_MOST_CELLS = 1 << 20  # of the targets
_MOST_PARTNERS = 16
_BINS_ALONE = (3, 8, 24)
_BINS_OF_PARTNER = 4
# A gain must be so many standard errors, and so many times a row's variance. Few rows would understate the former.
_BAR_ALONE, _BAR_IN_PAIRS = np.array([1.5, 4.0]), np.array([2.5, 7.0])
_SHRINKAGE = 10  # rows
_EVEN_SHARE = 0.6


class Lesson(NamedTuple):
    """What derived columns are learnt from: row n counts `weight[n] * shares[kind[n], k]` for the class k."""

    shares: Array
    kind: Array
    weight: Array

    @classmethod
    def of(cls, targets: Targets, regrets: Array) -> "Lesson":
        """The true classes or, under per-example costs, what each answer saves against a random one."""
        weight = targets.weight / targets.weight.max()
        if (observed := targets.observed()) is not None:
            return cls._of_log(*observed, weight)
        if targets.follow_the_class:
            present, index = np.unique(targets.true_classes()[1], return_inverse=True)
            return cls(np.eye(len(present)), index, weight)
        table = np.sqrt(regrets[targets.index])  # so that dear rows count, but a column may also serve the others
        savings = np.maximum(table.mean(axis=1, keepdims=True) - table, 0)
        stakes = savings.sum(axis=1)
        return cls(savings / np.maximum(stakes, 1e-300)[:, None], np.arange(len(table)), weight * stakes)

    @classmethod
    def _of_log(cls, taken: Array, paid: Array, weight: Array) -> "Lesson":
        """Each answer is two classes: cheaper than its mean, and dearer.

        Most of a row's share goes evenly to all answers, or the luck of the logger's draw would drown its outcome. The
        rest goes to the taken answer, so that what drove that choice counts too.
        """
        present, taken = np.unique(taken, return_inverse=True)
        means = np.bincount(taken, weight * paid) / np.maximum(np.bincount(taken, weight), 1e-300)
        n_answers = len(present)
        own = np.eye(2 * n_answers)
        even = np.kron(1 - np.eye(n_answers), np.full((2, 2), 0.5)) + own
        return cls(_EVEN_SHARE * even / n_answers + (1 - _EVEN_SHARE) * own, 2 * taken + (paid > means[taken]), weight)


def is_clear_gain(gains: Array, groups: Array, caution: float, least: float = 0) -> bool:
    """Whether the rows' gains sum to `least`, and to `caution` standard errors if only the groups are independent."""
    sums, sizes = np.bincount(groups, gains), np.bincount(groups)
    n_groups, total = np.count_nonzero(sizes), sums.sum()
    variance = ((sums - sizes * total / len(gains)) ** 2).sum() * n_groups / max(n_groups - 1, 1)
    return bool(total > max(least, caution * variance**0.5))


class Relevance:
    """Judges on `rows`, a sample of the table. `partners` are the positions of columns that the learners get anyway."""

    def __init__(self, table: Table, lesson: Lesson, partners: Sequence[int]) -> None:
        self.table = table
        self.partners = partners[:: 1 + (len(partners) - 1) // _MOST_PARTNERS] if partners else []
        rows = np.flatnonzero(lesson.weight)
        most = max(5000, _MOST_CELLS // lesson.shares.shape[1])
        self.rows = rows if len(rows) <= most else np.sort(np.random.default_rng(0).choice(rows, most, replace=False))
        self.weight = lesson.weight[self.rows] / lesson.weight[self.rows].mean() if len(rows) else np.zeros(0)
        self.shares = lesson.shares[lesson.kind[self.rows]]

    @property
    def can_judge(self) -> bool:
        return len(self.rows) >= FEWEST_JUDGED

    @cached_property
    def labels(self) -> Array:
        return by_first_row(self.shares.argmax(axis=1))

    @cached_property
    def _targets(self) -> Array:
        """On like scales, so that a rare class counts too."""
        centred = self.shares - np.average(self.shares, axis=0, weights=self.weight)
        variance = np.average(centred**2, axis=0, weights=self.weight)
        n_classes = centred.shape[1]  # of two, one repeats the other
        return np.ascontiguousarray(centred * np.sqrt((1 - 1 / n_classes) / (variance + 0.005)))

    @cached_property
    def _partner_bins(self) -> list[Array]:
        categories = {levels.position for levels in self.table.schema.categories}
        found = []
        for position in self.partners:
            values = dense(self.table.values)[self.rows, position].astype(np.float64)
            if position in categories:  # the commonest levels, and all the others
                _, places, counts = np.unique(values, return_inverse=True, return_counts=True)
                found.append(np.minimum((-counts).argsort(kind="stable").argsort(), _BINS_OF_PARTNER)[places])
            else:
                found.append(_bins(values, np.sort(values), _BINS_OF_PARTNER))
        return found

    def says_something(self, values: Array, splits: list[Split], groups: Array, strictness: float = 1) -> bool:
        """The first three arguments are of the sample's rows. `strictness` multiplies the gain that is asked for."""
        if not splits:
            return False
        ordered = [np.sort(values[kept]) for kept, _ in splits]  # a value beyond these falls into the last bin
        _, groups = np.unique(groups[np.concatenate([held for _, held in splits])], return_inverse=True)

        def gains(partner: Array, bins: list[Array], n_bins: int) -> Array:
            room = np.empty((_BINS_OF_PARTNER + 1, n_bins + 2, self._targets.shape[1] + 1))
            found = [np.empty(len(held)) for _, held in splits]
            for (kept, held), own, out in zip(splits, bins, found):
                _held_out_gains(partner, own, self._targets, self.weight, kept, held, room, out)
            return np.concatenate(found)

        alone = np.zeros(len(values), np.int64)
        for n_bins in _BINS_ALONE:
            bins = [_bins(values, seen, n_bins) for seen in ordered]
            if is_clear_gain(gains(alone, bins, n_bins), groups, *strictness * _BAR_ALONE):
                return True
        bins = [_bins(values, seen, _BINS_ALONE[1]) for seen in ordered]
        bar = strictness * _BAR_IN_PAIRS
        return any(is_clear_gain(gains(own, bins, _BINS_ALONE[1]), groups, *bar) for own in self._partner_bins)


def _bins(values: Array, ordered: Array, n_bins: int) -> Array:
    """Numbers from 0 to `n_bins`, which is that of blanks. The bins are even among the `ordered` values."""
    ordered = ordered[: np.searchsorted(ordered, np.nan)]
    edges = ordered[1:][np.diff(ordered) > 0]
    if len(edges) >= n_bins:
        edges = ordered[np.arange(1, n_bins) * len(ordered) // n_bins]
    return np.where(np.isnan(values), n_bins, np.searchsorted(edges, values, side="right")).astype(np.int64)


@compiled()
def _held_out_gains(
    partner: Array, bins: Array, targets: Array, weight: Array, kept: Array, held: Array, room: Array, gains: Array
) -> None:
    """By how much each held-out row's squared error falls if its bin is known, and not only its partner's bin.

    `room[partner, bin]` takes the sums of the targets and of the weights, and `room[partner, -1]` those of all bins.
    """
    n_targets = targets.shape[1]
    room[:] = 0
    for row in kept:
        own, whole = room[partner[row], bins[row]], room[partner[row], -1]
        for k in range(n_targets):
            own[k] += weight[row] * targets[row, k]
            whole[k] += weight[row] * targets[row, k]
        own[n_targets] += weight[row]
        whole[n_targets] += weight[row]
    for at, row in enumerate(held):
        own, whole = room[partner[row], bins[row]], room[partner[row], -1]
        gain = 0.0
        for k in range(n_targets):
            without = whole[k] / (whole[n_targets] + 1e-9)
            within = (own[k] + _SHRINKAGE * without) / (own[n_targets] + _SHRINKAGE)
            gain += (targets[row, k] - without) ** 2 - (targets[row, k] - within) ** 2
        gains[at] = weight[row] * gain
