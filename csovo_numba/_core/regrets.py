"""Costs as training sees them: above each row's cheapest, finite, and in units of a typical one."""

from dataclasses import dataclass, replace

import numpy as np

from .._runtime import settings
from .._runtime.arrays import Array
from .._runtime.compiler import compiled
from .._runtime.memory import require_memory
from .._targets.forms import Targets
from .round import Round

_GIANT = 1e5  # a regret of more medians than this has no say in the unit
WIDEST_GAP = 1e9  # from one regret to the next higher; no data could show a mistake to be rarer than 1 in this
LARGEST_REGRET = float(np.finfo(np.float64).max / 2)  # so that two of them have a finite sum
_LARGEST = 1e15  # in the table; its square still fits float32


@dataclass(frozen=True)
class Regrets:
    """Entry e is the row `rows[e]` of X. Answering k costs it `weight[e] * table[index[e], k]`."""

    table: Array
    index: Array
    rows: Array
    weight: Array
    truth: Array | None  # the label of each row of the table, where it is known
    unit: float = 1.0  # half the cost that is 1 in the table; halving keeps 1e308 - -1e308 finite

    @classmethod
    def of(cls, targets: Targets, unit: float | None = None) -> "Regrets":
        _require_copies(3, targets.table)
        rows = (targets.weight != 0).nonzero()[0]
        table = targets.table * 0.5
        table -= table.min(axis=1, keepdims=True)
        mass = np.bincount(targets.index, targets.weight, len(table))
        values, masses = _positive(table, mass)
        median = _median(values, masses) if len(values) else unit or 0.5
        if unit is None:
            unit = _unit(table, mass / mass.max(), median) if len(values) else 0.5
        _bring_into_range(table, median, unit)
        return cls(table, targets.index[rows], rows, targets.weight[rows], targets.truth(), unit)

    @property
    def n_classes(self) -> int:
        return self.table.shape[1]

    def take(self, entries: Array) -> "Regrets":
        return replace(self, index=self.index[entries], rows=self.rows[entries], weight=self.weight[entries])

    def round(self, table: Array, first: Array, second: Array) -> Round:
        """Problems over these entries, from a table with a row for each row of ours."""
        return Round(table, self.index, self.rows, self.weight, np.array(first, np.intp), np.array(second, np.intp))

    def zero_one(self) -> Array:
        """The table of 0/1 costs. Where labels are unknown, every cheapest class is right."""
        if self.truth is None:
            return (self.table > 0).astype(np.float64)
        return (np.arange(self.n_classes) != self.truth[:, None]).astype(np.float64)

    def blended(self, blend: float) -> "Regrets":
        """Soft cost-sensitivity (Jan, Wang, Lin and Lin, 2012): `blend` parts 0/1 cost, the rest our own."""
        blend = settings.number("blend", blend, 0, 1)
        if blend == 0:
            return self
        _require_copies(2, self.table)
        table = (1 - blend) * self.table + blend * self.zero_one()
        return replace(self, table=table - table.min(axis=1, keepdims=True))

    def cheapest(self) -> Array:
        """Each entry's first cheapest answer."""
        return self.table.argmin(axis=1)[self.index]

    def totals(self) -> Array:
        """What each constant answer would cost."""
        return (np.bincount(self.index, self.weight, len(self.table))[:, None] * self.table).sum(axis=0)


def _bring_into_range(table: Array, median: float, unit: float) -> None:
    """Divide the regrets by the unit, and make them fit the learners' arithmetic.

    A regret that is `WIDEST_GAP` times the next lower one outweighs all lower ones together, so a wider gap would
    change no choice among answers. Wider gaps are closed to that, and inf is put that far above all.
    """
    largest = float(table.max())
    if largest / _GIANT <= median and largest / _LARGEST < unit:
        table /= unit
        return
    is_giant = table / _GIANT > median
    ordinary = float(table.max(where=~is_giant, initial=median))
    # Beside a safe answer, one that is giant on every row only has to lose.
    if len(table) > 1 and not is_giant.any(axis=0).all():
        table[:, is_giant.all(axis=0)] = min(10 * ordinary, LARGEST_REGRET)
        is_giant &= ~is_giant.all(axis=0)
    giants, places = np.unique(table[is_giant], return_inverse=True)
    np.divide(table, unit, out=table, where=~is_giant)
    gaps = np.diff(np.log(np.append(ordinary, giants)))
    start = np.log(ordinary) - np.log(unit)
    for widest in np.log(WIDEST_GAP) * np.array([1, 2 / 3, 1 / 2, 1 / 3]):  # several of them must share the range
        logs = start + np.minimum(gaps, widest).cumsum()
        if (excess := logs.max(initial=start) - np.log(_LARGEST)) <= 0:
            break
    table[is_giant] = 0
    if excess > 0:
        table *= np.exp(-excess)
    table[is_giant] = np.exp(logs - max(excess, 0))[places]


def without_lone_giants(weight: Array, size: Array) -> Array:
    """The weights, lowered for the one or two entries whose `weight * size` is over ten times that of any other.

    It is only for setting a penalty, which those alone must not make so strong that nothing is learnt from the rest.
    """
    load = weight * size
    limit = 10 * np.partition(load, -3)[-3] if len(load) > 3 else 0
    return weight * (limit / np.maximum(load, limit)) if 0 < limit < load.max() else weight


def _require_copies(count: float, table: Array) -> None:
    what = f"Working on {table.shape[0]:,} x {table.shape[1]:,} costs"
    require_memory(count * table.nbytes, what, "Use a sample, a cost matrix, or partial_fit on batches.")


def _positive(table: Array, mass: Array) -> tuple[Array, Array | None]:
    """The positive, finite regrets that occur, and their weights unless those are all equal."""
    kept = (table > 0) & (table < np.inf) & (mass > 0)[:, None]
    if mass.min() == mass.max():
        return table[kept], None
    _require_copies(5 * np.count_nonzero(kept) / kept.size, table)  # to sort them with their weights
    return table[kept], np.repeat(mass / mass.max(), kept.sum(axis=1))


def _median(values: Array, masses: Array | None) -> float:
    share = 0.5 - 1e-12  # an exact tie goes to the lower value, whatever the rounding
    if masses is None:
        rank = int(share * len(values))
        values.partition(rank)  # in place, since they may be very many
        return float(values[rank])
    order = values.argsort()
    running = masses[order].cumsum()
    return float(values[order[np.searchsorted(running, share * running[-1])]])


def _unit(table: Array, mass: Array, median: float) -> float:
    """The mean non-zero gap between two costs of a row, which is CSOVO's mean weight.

    Giant and infinite costs are left out, so that they cannot scale the others into nothing.
    """
    return median * _mean_gap(np.sort(table, axis=1), mass, median)


@compiled()
def _mean_gap(ordered: Array, mass: Array, median: float) -> float:
    gaps = 0.0
    n_gaps = 0.0
    for n in range(len(ordered)):
        n_cheaper = 0  # the row's costs that are below the present one
        sum_cheaper = 0.0
        running = 0.0
        for rank in range(1, ordered.shape[1]):
            value = ordered[n, rank] / median
            if value > _GIANT:
                break
            if ordered[n, rank] > ordered[n, rank - 1]:
                n_cheaper = rank
                sum_cheaper = running
            gaps += mass[n] * (n_cheaper * value - sum_cheaper)
            n_gaps += mass[n] * n_cheaper
            running += value
    return gaps / n_gaps
