"""The online learners: `Perceptron` and `SGDSVM`."""

import math
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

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
from ..._runtime.memory import BLOCK_BYTES, require_memory, spans
from ..._runtime.simd.lanes import LANES
from ..._runtime.simd.panels import n_panels, pack, padded, unpack
from ..._runtime.simd.rows import Matrix, Sparse, row_length
from ..._runtime.workers import SLICE_WORK, Workers
from .online_passes import Entries, Weights, dense_pass, new_scratch, row_pass, shuffled, sparse_pass
from .online_rule import HEAVIEST, N_SCALARS, PACE, RATE, SCALE, STRETCH, TOTAL, Rule, averages, new_states, widened
from .scorer import Linear


class OnlineLearner(Learner):
    epochs: int

    @property
    def _abilities(self) -> Abilities:
        return Abilities(StandardisedView(tails="clip", sparse_levels=True, keep_constant=True), online=True)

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
        by_row = whole.problems_per_entry <= 2.5 * (n_panels(whole.n_problems) + 1)
        self._require_memory(problems, by_row)

        work = len(problems.rows) * self.features.row_length * (n_problems + LANES)
        grain = 1 if by_row else LANES
        size = grain * math.ceil(n_problems / (grain * self.workers.threads_for(work)))
        states = widened(earlier.states, width) if earlier else new_states(n_problems, width, rule)

        def start(span: slice) -> _Share:
            return _Share(problems.part(span), states[span], rule, by_row, self.features.sparse, self.workers)

        shares = self.workers.map(start, spans(n_problems, size), work=16 * n_problems * width)
        if not self.features.streamed:
            self.features.whole(self.workers)
        self.workers.report("epochs", 0, self.epochs)
        for epoch in range(self.epochs):
            order = shuffled(len(problems.rows), self.seed, seen)
            for X, entries in self._blocks(whole, order):
                self.workers.map(partial(_Share.learn, X=X, entries=entries, seen=seen), shares, work)
                seen += len(entries.rows)
            self.workers.report("epochs", epoch + 1, self.epochs)
        self.workers.map(_Share.finish, shares, work=16 * n_problems * width)
        sides = problems.sides() | (earlier.sides if earlier else 0)
        return OnlineScorer(states, sides, seen, unit, pace)

    def _require_memory(self, problems: Round, by_row: bool) -> None:
        """For the states and the weights or panels that are made of them, the shuffled entries, and `Round.present`."""
        n_problems, n_entries, width = problems.n_problems, len(problems.rows), self.features.width
        size = 16 * n_problems * width + 40 * n_entries
        if by_row:
            size += int(16 * len(problems.table) * problems.problems_per_entry)
        what = f"A linear model of {n_problems:,} problems, {n_entries:,} rows and {width:,} features"
        require_memory(size, what, "Use partial_fit on batches, or FilterTree, which needs only K - 1 problems.")

    def _blocks(self, problems: Round, order: Array) -> Iterator[tuple[Matrix, Entries]]:
        rows, index, weight = problems.rows[order], problems.index[order], problems.weight[order]
        weight = np.minimum(weight, HEAVIEST, out=weight)
        if not self.features.streamed:
            yield self.features.whole(self.workers), Entries(rows, index, weight)
            return
        for span in spans(len(rows), STRETCH * max(1, BLOCK_BYTES // (4 * STRETCH * self.features.width))):
            X = self.features.take(rows[span], self.workers)
            yield X, Entries(np.arange(X.shape[0]), index[span], weight[span])


def _ceiling(problems: Round) -> float:
    """The fifth heaviest of the entries' largest weights."""
    heaviest = np.nan_to_num(np.fmax.reduce(problems.table, axis=1) - np.fmin.reduce(problems.table, axis=1))
    heaviest = heaviest[problems.index] * problems.weight
    heaviest = heaviest[heaviest > 0]
    if not len(heaviest):
        return 1.0
    rank = max(0, len(heaviest) - 5)
    return float(np.partition(heaviest, rank)[rank].clip(1e-6, HEAVIEST))


def _typical(weight: Array) -> float:
    return float(weight[0] if weight.min() == weight.max() else np.median(weight))


class _Share:
    """One thread's problems. It updates their `states`, through the layout of the pass that suits the round."""

    def __init__(
        self, problems: Round, states: Array, rule: Rule, by_row: bool, sparse: bool, workers: Workers
    ) -> None:
        self.states = states
        self.rule = rule
        self.by_row = by_row
        self.workers = workers
        if by_row:
            self.present = problems.present()
            self.load = 8 * (1 + int(problems.whole.problems_per_entry))
            return
        self.panels = pack(states)
        self.load = 8 * LANES if sparse else 2 * len(states)  # the multiply-adds for each value of a row
        is_small = 4 * len(problems.table) <= len(problems.rows) and len(problems.table) * len(states) <= 1 << 23
        signed = problems.signed(slice(None)) if is_small else np.empty((0, 0))
        ready = pack(np.ascontiguousarray(signed.T, np.float32))
        self.weights = Weights(problems.table, padded(problems.first), padded(problems.second), ready)
        n_features = (states.shape[1] - N_SCALARS) // 2 - 1
        self.scratch = new_scratch(0 if sparse else n_features)

    def learn(self, X: Matrix, entries: Entries, seen: int) -> None:
        size = STRETCH * max(1, SLICE_WORK // (STRETCH * self.load * (row_length(X) + 32)))

        def pieces() -> Iterator[tuple[Entries, int]]:
            for span in spans(len(entries.rows), size):
                self.workers.check()
                yield Entries(*(column[span] for column in entries)), seen + span.start

        if self.by_row:
            for piece, before in pieces():
                row_pass(X, piece, self.present, self.states, before, self.rule)
        elif isinstance(X, Sparse):
            for p, panel in enumerate(self.panels):
                for piece, before in pieces():
                    sparse_pass(X, piece, self.weights, p, panel, before, self.rule, self.scratch)
        else:
            for piece, before in pieces():
                dense_pass(X, piece, self.weights, self.panels, before, self.rule, self.scratch)

    def finish(self) -> None:
        if not self.by_row:
            unpack(self.panels, self.states)
