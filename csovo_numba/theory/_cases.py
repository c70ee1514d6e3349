"""The cases on which a conjecture is tried: all the small ones, and then others by a random climb."""

import itertools
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from .._runtime.arrays import Array
from .._runtime.memory import spans

# One strong margin outweighs all the weak ones of a class, up to 16 classes. So making each margin strong in
# turn hands the tie of a hard vote to each most-voted class.
WEAK, STRONG = 0.25, 8.0
_BLOCK_CASES = 1 << 15
_CLIMBERS = 200
_ROUNDING = 1e-11  # of the dearest cost


class Case(NamedTuple):
    """One example and one outcome of its two-class problems, with the two sides of the claim. A `Verdict` holds it.

    Attributes
    ----------
    costs : tuple of float
        What each prediction would cost. The least is 0.
    margins : tuple of float
        The score of each two-class problem.
    left : float
        The left side of the claim.
    right : float
        The right side, before it is multiplied by the constant.

    Examples
    --------
    >>> from csovo_numba import CSOVO, theory
    >>> case = theory.check_bound(CSOVO(), 0.5, n_classes=[2], n_random=0).counterexample
    >>> case.left, case.right
    (1.0, 1.0)
    """

    costs: tuple[float, ...]
    margins: tuple[float, ...]
    left: float
    right: float  # before the constant

    def __str__(self) -> str:
        costs, margins = (", ".join(f"{value:g}" for value in values) for values in (self.costs, self.margins))
        return f"the costs ({costs}) and margins ({margins}): left {self.left:g}, right {self.right:g}"


class Tried(NamedTuple):
    """Many cases, one a row."""

    costs: Array
    margins: Array
    left: Array
    right: Array

    def case(self, row: int) -> Case:
        costs, margins = (tuple(table[row].tolist()) for table in (self.costs, self.margins))
        return Case(costs, margins, float(self.left[row]), float(self.right[row]))

    def breaks(self, constant: float) -> Array:
        return self.left > constant * self.right + _ROUNDING * self.costs.max(axis=1)

    def ratios(self) -> Array:
        """The least constant that each case needs."""
        needs_any = self.breaks(0.0)
        ratios = np.divide(self.left, self.right, out=np.full(len(self.left), np.inf), where=self.right > 0)
        return np.where(needs_any, ratios, 0)


Evaluate = Callable[[Array, Array], Tried]


def n_enumerated(n_classes: int, n_problems: int, dearest: int) -> int:
    """The number of cases in `enumerated`, without making them."""
    n_costs = (dearest + 1) ** n_classes - 2 * dearest**n_classes + (dearest - 1) ** n_classes
    return n_costs * 2**n_problems * (n_problems + 2)


def enumerated(n_classes: int, n_problems: int, dearest: int) -> Iterator[tuple[Array, Array]]:
    """All whole costs whose least is 0 and largest is `dearest`, with every outcome at each of the `_sizes`."""
    vectors = itertools.product(range(dearest + 1), repeat=n_classes)
    costs = np.array([vector for vector in vectors if min(vector) == 0 and max(vector) == dearest], np.float64)
    signs = np.array(list(itertools.product([1.0, -1.0], repeat=n_problems)))
    sizes = _sizes(n_problems)
    counts = len(costs), len(sizes), len(signs)
    for span in spans(len(costs) * len(sizes) * len(signs), _BLOCK_CASES):
        cost, size, sign = np.unravel_index(np.arange(span.start, span.stop), counts)
        yield costs[cost], sizes[size] * signs[sign]


def _sizes(n_problems: int) -> Array:
    """All margins weak, each one strong in turn, and all strong."""
    is_strong = np.vstack([np.zeros(n_problems), np.eye(n_problems), np.ones(n_problems)])
    return np.where(is_strong, STRONG, WEAK)


def climbed(evaluate: Evaluate, n_classes: int, n_problems: int, n_cases: int, seed: int) -> Iterator[Tried]:
    """Random cases, each changed a little at a time. A change stays unless it lowers the constant that is needed."""
    rng = np.random.default_rng([seed, n_classes])
    scale = rng.choice([1e-3, 1, 1, 1e3], (_CLIMBERS, 1))  # not every bound scales with the costs
    is_whole = rng.random((_CLIMBERS, 1)) < 0.5

    def draw() -> tuple[Array, Array]:
        costs = rng.exponential(3, (_CLIMBERS, n_classes))
        sizes = rng.choice([0, 1e-3, WEAK, 1, 2, STRONG, 100], (_CLIMBERS, n_problems))
        return np.where(is_whole, np.floor(costs), costs) * scale, sizes * rng.choice([-1, 1], sizes.shape)

    def some_of(new: Array, old: Array) -> Array:
        return np.where(rng.random(old.shape) < 1 / (old.shape[1] + 1), new, old)

    costs, margins = draw()
    best = np.zeros(_CLIMBERS)
    for _ in spans(n_cases, _CLIMBERS):
        new_costs, new_margins = map(some_of, draw(), (costs, margins))
        tried = evaluate(new_costs - new_costs.min(axis=1, keepdims=True), new_margins)
        ratios = tried.ratios()
        stays = ratios >= best
        costs[stays], margins[stays], best[stays] = tried.costs[stays], tried.margins[stays], ratios[stays]
        yield tried


def size_of(case: Case) -> tuple[float, ...]:
    """Smaller cases have fewer classes, then whole costs, lower ones, and plainer margins."""
    n_broken = sum(cost % 1 > 0 for cost in case.costs)
    n_not_weak = sum(abs(margin) != WEAK for margin in case.margins)
    return len(case.costs), n_broken, max(case.costs), sum(case.costs), n_not_weak


def smallest_of(tried: Tried, rows: Array) -> Case:
    """Of some rows, the least by `size_of`."""
    costs, margins = tried.costs[rows], tried.margins[rows]
    keys = (abs(margins) != WEAK).sum(axis=1), costs.sum(axis=1), costs.max(axis=1), (costs % 1 > 0).sum(axis=1)
    return tried.case(rows[np.lexsort(keys)[0]])


def shrunk(evaluate: Evaluate, case: Case, constant: float) -> Case:
    """A counterexample made smaller, one change at a time, for as long as it stays one."""
    while True:
        costs, margins = np.array(case.costs), np.array(case.margins)
        plainer = [np.ceil(costs), np.floor(costs), np.floor(costs / 2), np.maximum(np.ceil(costs) - 1, 0)]
        other_costs = np.vstack([*plainer, *(np.where(np.eye(len(costs)), other, costs) for other in plainer)])
        other_margins = np.where(np.eye(len(margins)), np.where(margins >= 0, WEAK, -WEAK), margins)
        tried = evaluate(
            np.vstack([other_costs - other_costs.min(axis=1, keepdims=True), np.tile(costs, (len(margins), 1))]),
            np.vstack([np.tile(margins, (len(other_costs), 1)), other_margins]),
        )
        rows = np.flatnonzero(tried.breaks(constant))
        if not len(rows) or size_of(smaller := smallest_of(tried, rows)) >= size_of(case):
            return case
        case = smaller
