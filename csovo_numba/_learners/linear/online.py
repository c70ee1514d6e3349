"""The online learners: `Perceptron` and `SGDSVM`."""

import math
from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from operator import methodcaller
from typing import Any

import numpy as np

from ..._core.learner import Abilities, Learner, Trainer
from ..._core.round import NEGATIVE, POSITIVE, Round
from ..._core.scorer import Scorer
from ..._features.standardising import StandardisedView
from ..._features.views import Features
from ..._help.learners import describe_learner
from ..._records.record import expect, expect_array
from ..._runtime import settings
from ..._runtime.arrays import Array
from ..._runtime.compiler import compiled
from ..._runtime.memory import BLOCK_BYTES, require_memory, spans
from ..._runtime.simd.lanes import LANES
from ..._runtime.simd.rows import Matrix
from ..._runtime.workers import Workers
from .online_entries import Entries, flat_table, shuffled
from .online_rule import HEAVIEST, N_SCALARS, PACE, RATE, SCALE, STRETCH, TOTAL, Rule, averages, new_states, widened
from .online_shares import ByRow, Share, layout_for
from .scorer import Linear


class OnlineLearner(Learner):
    epochs: int

    _abilities = Abilities(StandardisedView(tails="clip", sparse_levels=True, keep_constant=True), online=True)

    @abstractmethod
    def _rule(self, problems: Round, pace: float) -> Rule:
        """The rule for these problems, over features for which `pace` is a natural step."""

    def _bind(self, features: Features, workers: Workers, seed: int) -> "OnlineTrainer":
        return OnlineTrainer(self, features, workers, seed)


@describe_learner
class Perceptron(OnlineLearner):
    """The weighted, averaged perceptron (Freund and Schapire, 1999), as an estimator's `learner`.

    A mistake adds the row times its signed weight. So that one freak weight cannot undo the rest, a row heavier than
    the fifth heaviest goes no further past the boundary than that one could. It takes sparse X of any width, and allows
    `partial_fit`.

    Parameters
    ----------
    epochs

    Examples
    --------
    >>> from csovo_numba import CSOVO, Perceptron
    >>> model = CSOVO(Perceptron()).fit([[1], [2], [8], [9]], ["low", "low", "high", "high"])
    >>> model.predict([[0], [10]]).tolist()
    ['low', 'high']
    """

    def __init__(self, epochs: int = 10) -> None:
        self.epochs = epochs

    def _rule(self, problems: Round, pace: float) -> Rule:
        return Rule(hinge=False, alpha=0.0, step=1.0, ceiling=_ceiling(problems))


@describe_learner
class SGDSVM(OnlineLearner):
    """A linear SVM by averaged stochastic gradient descent, as an estimator's `learner`.

    It minimises `alpha / 2 * (|w|^2 + b^2) + mean(weight * max(0, 1 - y * (w.x + b)))`. Steps are importance-aware, and
    each problem's rate falls with its own gradients, so any weights are safe. It takes sparse X of any width, and
    allows `partial_fit`.

    Parameters
    ----------
    epochs
    alpha : float, default=1e-5
        The strength of the penalty, from 0 to 1e6. A larger one gives a simpler model.

    Examples
    --------
    >>> from csovo_numba import CSOVO, SGDSVM
    >>> model = CSOVO(SGDSVM()).fit([[1], [2], [8], [9]], ["low", "low", "high", "high"])
    >>> model.predict([[0], [10]]).tolist()
    ['low', 'high']
    """

    def __init__(self, epochs: int = 10, *, alpha: float = 1e-5) -> None:
        self.epochs = epochs
        self.alpha = alpha

    def _path(self) -> list["SGDSVM"]:
        alpha = settings.number("alpha", self.alpha, 0, 1e6)
        return [self._with(alpha=float(f"{alpha * factor:.6g}")) for factor in (1000, 30, 1)]

    def _rule(self, problems: Round, pace: float) -> Rule:
        alpha = settings.number("alpha", self.alpha, 0, 1e6)
        return Rule(hinge=True, alpha=alpha, step=PACE * pace, ceiling=_ceiling(problems))


@dataclass(frozen=True, eq=False)
class OnlineScorer(Linear, tag="online_scorer"):
    """A linear scorer that can go on learning."""

    states: Array  # see `online_rule`
    sides: Array  # see `Round.sides`
    seen: int
    unit: float  # the entry weight that counts as 1
    pace: float

    @cached_property
    def weights(self) -> Array:  # type: ignore[override]
        weights = averages(self.states)
        weights[self.sides != POSITIVE + NEGATIVE] = 0  # nothing to learn, so the score is constant
        weights[self.sides == POSITIVE, -1] = 1
        weights[self.sides == NEGATIVE, -1] = -1
        return weights

    @property
    def n_problems(self) -> int:
        return len(self.states)

    @classmethod
    def join(cls, parts: Sequence["OnlineScorer"]) -> "OnlineScorer":
        states = np.concatenate([part.states for part in parts])
        sides = np.concatenate([part.sides for part in parts])
        return replace(parts[0], states=states, sides=sides)

    def check(self, n_features: int) -> None:
        expect_array(self.states, np.float32, (len(self.states), 2 * n_features + 2 + N_SCALARS), "the SGD state")
        expect_array(self.sides, np.uint8, (len(self.states),), "the SGD state")
        expect((self.states[:, -N_SCALARS:][:, [SCALE, TOTAL, RATE]] > 0).all(), "the SGD state")
        expect(0 < self.seen < 2**56 and self.unit > 0 and self.pace > 0, "the SGD state")


class OnlineTrainer(Trainer):
    learner: OnlineLearner

    def __init__(self, learner: OnlineLearner, features: Features, workers: Workers, seed: int) -> None:
        super().__init__(learner, features, workers, seed)
        self.epochs = settings.whole("epochs", learner.epochs)
        self.earlier: OnlineScorer | None = None

    def one_more_pass(self, earlier: Scorer | None) -> "OnlineTrainer":
        assert isinstance(earlier, OnlineScorer | None)
        local = Workers(self.workers.n_jobs, self.workers.verbose)  # the state is here, not on an executor
        trainer = OnlineTrainer(self.learner, self.features, local, self.seed)
        trainer.epochs = 1
        trainer.earlier = earlier
        return trainer

    def _fit(self, problems: Round) -> OnlineScorer:
        """Make the passes, from nothing or from the state of `earlier`, which is left as it is."""
        earlier = self.earlier
        n_problems, width = problems.n_problems, self.features.width
        if earlier:
            seen = earlier.seen
            unit = earlier.unit
            pace = earlier.pace
        else:
            seen = 0
            unit = _typical(problems.weight)
            pace = self.features.scale.reach / (min(self.features.scale.square, 1e30) + 1)
        whole = replace(problems.whole, weight=problems.weight / unit)
        rule = self.learner._rule(whole, pace)
        np.minimum(whole.weight, HEAVIEST, out=whole.weight)
        layout = layout_for(whole, self.features)
        self._require_memory(problems, layout is ByRow)

        work = len(problems.rows) * self.features.row_length * (n_problems + LANES)
        size = layout.grain * math.ceil(n_problems / (layout.grain * self.workers.threads_for(work)))
        states = widened(earlier.states, width) if earlier else new_states(n_problems, width, rule)
        table = np.empty(0) if layout is ByRow else flat_table(problems)

        def start(span: slice) -> Share:
            return layout(problems.part(span), table, states[span], rule, self.workers)

        shares = self._each(start, spans(n_problems, size), work=16 * n_problems * width)
        if not self.features.streamed:
            self.features.whole(self.workers)
        self.workers.report("epochs", 0, self.epochs)
        for epoch in range(self.epochs):
            order = shuffled(len(problems.rows), self.seed, seen)
            for X, entries in self._blocks(whole, order):
                self._each(methodcaller("learn", X, entries, seen), shares, work)
                seen += len(entries.rows)
            self.workers.report("epochs", epoch + 1, self.epochs)
        self._each(methodcaller("finish"), shares, work=16 * n_problems * width)
        sides = problems.sides() | (earlier.sides if earlier else 0)
        return OnlineScorer(states, sides, seen, unit, pace)

    def _each(self, task: Callable[[Any], Any], items: Sequence[Any], work: float) -> list[Any]:
        """On a small table, `Workers.map` would take as long as a pass."""
        return [task(items[0])] if len(items) == 1 else self.workers.map(task, items, work)

    def _require_memory(self, problems: Round, by_row: bool) -> None:
        """For the states and what is made of them, the shuffled entries, and the signed weights."""
        n_problems, n_entries, width = problems.n_problems, len(problems.rows), self.features.width
        size = 16 * n_problems * width + 40 * n_entries
        size += int(8 * len(problems.table) * problems.problems_per_entry) if by_row else 4 * problems.table.size
        what = f"A linear model of {n_problems:,} problems, {n_entries:,} rows and {width:,} features"
        require_memory(size, what, "Use partial_fit on batches, or FilterTree, which needs only K - 1 problems.")

    def _blocks(self, problems: Round, order: Array) -> Iterator[tuple[Matrix, Entries]]:
        rows, index, weight = problems.rows[order], problems.index[order], problems.weight[order]
        if not self.features.streamed:
            yield self.features.whole(self.workers), Entries(rows, index, weight)
            return
        for span in spans(len(rows), STRETCH * max(1, BLOCK_BYTES // (4 * STRETCH * self.features.width))):
            X = self.features.take(rows[span], self.workers)
            yield X, Entries(np.arange(X.shape[0]), index[span], weight[span])


def _ceiling(problems: Round) -> float:
    """The fifth heaviest of the entries' largest weights."""
    heaviest = np.zeros(5)
    _find_heaviest(problems.table, problems.index, problems.weight, np.empty(len(problems.table)), heaviest)
    return min(max(min(filter(None, heaviest.tolist()), default=1.0), 1e-6), HEAVIEST)


@compiled(compact=True)
def _find_heaviest(table: Array, index: Array, weight: Array, ranges: Array, heaviest: Array) -> None:
    """Fill `heaviest` in rising order. `ranges` is room for a value for each row of the table."""
    for line in range(len(table)):
        low, high = np.inf, -np.inf
        for value in table[line]:
            low = value if value < low else low  # so NaN is passed over
            high = value if value > high else high
        ranges[line] = high - low
    for e in range(len(index)):
        size, place = ranges[index[e]] * weight[e], 0
        if size > heaviest[0]:
            while place + 1 < len(heaviest) and heaviest[place + 1] < size:
                heaviest[place] = heaviest[place + 1]
                place += 1
            heaviest[place] = size


def _typical(weight: Array) -> float:
    return float(weight[0] if weight.min() == weight.max() else np.median(weight))
