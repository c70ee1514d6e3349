"""The linear learners that run to convergence: `Logistic` and `LinearSVM`."""

from abc import abstractmethod
from functools import partial

import numpy as np

from ..._core.learner import Abilities, Learner, LearnerWithC, Trainer
from ..._core.round import Round, constant_answer
from ..._core.scorer import Encoded
from ..._features.standardising import StandardisedView
from ..._features.views import Features
from ..._help.learners import describe_newton
from ..._runtime import settings
from ..._runtime.arrays import Array
from ..._runtime.memory import require_memory
from ..._runtime.workers import Workers
from .newton import Loss, LossExpansion, minimise
from .scorer import LinearScorer

_VIEW = StandardisedView(tails="clip", sparse_levels=True)


class SmoothLearner(LearnerWithC):
    def __init__(self, C: float = 1.0, *, tol: float = 1e-6, max_iter: int = 200) -> None:
        self.C = C
        self.tol = tol
        self.max_iter = max_iter

    @property
    def _abilities(self) -> Abilities:
        return Abilities(_VIEW)

    @staticmethod
    @abstractmethod
    def _loss(label: Array, weight: Array, scores: Array) -> LossExpansion: ...

    def _bind(self, features: Features, workers: Workers, seed: int) -> "SmoothTrainer":
        return SmoothTrainer(self, features, workers, seed)


@describe_newton
class Logistic(SmoothLearner):
    """Logistic regression, as an estimator's `learner`.

    It minimises `|w|^2 / 2 + C * sum(weight * log(1 + exp(-y * (w.x + b))))` by Newton's method, and takes sparse X of
    any width. Under `MinimumRisk` and `CostTransform` it is one multinomial model.

    Parameters
    ----------
    C, tol, max_iter

    Examples
    --------
    >>> from csovo_numba import Logistic, MinimumRisk
    >>> model = MinimumRisk(Logistic()).fit([[1], [2], [8], [9]], ["low", "low", "high", "high"])
    >>> model.predict_proba([[5]]).round(2).tolist()
    [[0.5, 0.5]]
    """

    @property
    def _abilities(self) -> Abilities:
        return Abilities(_VIEW, multiclass=True, probabilities=True)

    @staticmethod
    def _loss(label: Array, weight: Array, scores: Array) -> LossExpansion:
        margin = label * scores
        small = np.exp(-abs(margin))
        wrong = np.where(margin > 0, small, 1.0) / (1 + small)
        curvature = weight * small / (1 + small) ** 2
        value = float((weight * (np.log1p(small) - np.minimum(margin, 0))).sum())
        return LossExpansion(value, -weight * label * wrong, curvature, lambda change: curvature * change)


@describe_newton
class LinearSVM(SmoothLearner):
    """A linear SVM that is solved to convergence, as an estimator's `learner`.

    It minimises `|w|^2 / 2 + C * sum(weight * max(0, 1 - y * (w.x + b))^2)` by Newton's method, and takes sparse X of
    any width. The loss is the squared hinge, as in LIBLINEAR's default, but the bias is not penalised.
    `KernelSVM("linear")` solves the plain hinge.

    Parameters
    ----------
    C, tol, max_iter

    Examples
    --------
    >>> from csovo_numba import CSOVO, LinearSVM
    >>> model = CSOVO(LinearSVM(C=10)).fit([[1], [2], [8], [9]], ["low", "low", "high", "high"])
    >>> model.predict([[4], [6]]).tolist()
    ['low', 'high']
    """

    @staticmethod
    def _loss(label: Array, weight: Array, scores: Array) -> LossExpansion:
        weight = np.minimum(weight, 1e9)  # already a hard constraint; more only loses digits
        slack = np.maximum(1 - label * scores, 0)
        curvature = 2 * weight * (slack > 0)
        value = float((weight * slack**2).sum())
        return LossExpansion(value, -2 * weight * label * slack, curvature, lambda change: curvature * change)


def log_softmax(scores: Array) -> Array:
    shifted = scores - np.ascontiguousarray(scores.T).max(axis=0).T[..., None]
    return shifted - np.log(row_sums(np.exp(shifted)))


def row_sums(table: Array) -> Array:
    """As a column. `sum` takes many times as long over short rows, and so does `max`."""
    return np.einsum("...k->...", table)[..., None]


def _multinomial_loss(mass: Array, scores: Array) -> LossExpansion:
    """`mass[n, k]` is the weight with which row n has the label k."""
    logs = log_softmax(scores)
    chance = np.exp(logs)
    expected = row_sums(mass) * chance

    def bend(change: Array) -> Array:
        return expected * (change - row_sums(chance * change))

    return LossExpansion(-float((mass * logs).sum()), expected - mass, expected * (1 - chance), bend)


class SmoothTrainer(Trainer):
    learner: SmoothLearner

    def __init__(self, learner: SmoothLearner, features: Features, workers: Workers, seed: int) -> None:
        super().__init__(learner, features, workers, seed)
        self.C = settings.positive("C", learner.C)
        self.tol = settings.positive("tol", learner.tol)
        self.max_iter = settings.whole("max_iter", learner.max_iter)
        self.warm: dict[tuple[int, int], Array] | None = None

    def prepare(self) -> None:
        self.features.whole(self.workers)

    def with_learner(self, learner: Learner) -> Trainer:
        """Starts each problem from its last solution along this chain of trainers."""
        other = super().with_learner(learner)
        if isinstance(other, SmoothTrainer):
            other.warm = {} if self.warm is None else self.warm
        return other

    def _fit(self, problems: Round) -> LinearScorer:
        n_problems, width = problems.n_problems, self.features.width
        self._require_memory(len(problems.rows), n_problems, 1)
        weights = np.zeros((n_problems, width + 1), np.float32)

        def solve(p: int) -> None:
            rows, signed = problems.problem(p)
            if (answer := constant_answer(signed)) is not None:
                weights[p, -1] = answer
                return
            loss = partial(self.learner._loss, np.sign(signed)[:, None], self.C * abs(signed)[:, None])
            weights[p] = self._minimise((n_problems, p), rows, loss, 1)[0]

        self.features.whole(self.workers)
        size = len(problems.rows) * self.features.row_length
        # On small problems the time goes to Python, where threads only get in each other's way.
        self.workers.map(solve, range(n_problems), 200 * size, "binary problems", threaded=size > 100_000)
        return LinearScorer(weights)

    def fit_probabilities(self, rows: Array, labels: Array, weight: Array, names: Array) -> Encoded:
        self._require_memory(len(rows), len(names), len(np.unique(labels)))
        mass = np.zeros((len(rows), len(names)))
        mass[np.arange(len(rows)), labels] = weight
        return self.fit_multiclass(rows, mass)

    def fit_multiclass(self, rows: Array, mass: Array) -> Encoded:
        """One multinomial logistic model."""
        present = np.flatnonzero(mass.any(axis=0))
        self._require_memory(len(rows), mass.shape[1], len(present))
        weights = np.zeros((mass.shape[1], self.features.width + 1), np.float32)
        weights[:, -1] = -1e4  # a label with no mass gets the probability 0
        # Two outputs w / 2 and -w / 2 pay half the binary penalty; halving C keeps its usual meaning.
        loss = partial(_multinomial_loss, self.C * (0.5 if len(present) == 2 else 1) * mass[:, present])
        self.workers.report("multinomial model", 0, 1)
        if len(present) > 1:
            weights[present] = self._minimise((len(present), -1), rows, loss, len(present))
        else:
            weights[present] = 0
        self.workers.report("multinomial model", 1, 1)
        return self.encoded(LinearScorer(weights))

    def _require_memory(self, n_rows: int, n_outputs: int, n_together: int) -> None:
        """For the weights, and Newton's method on `n_together` outputs, which holds about ten arrays of each size."""
        width = self.features.width
        size = (4 if self.warm is None else 12) * n_outputs * width + 80 * n_together * (n_rows + width)
        what = f"A linear model of {n_outputs:,} outputs, {n_rows:,} rows and {width:,} features"
        require_memory(size, what, "Use SGDSVM, or FilterTree, which needs only K - 1 problems.")

    def _minimise(self, key: tuple[int, int], rows: Array, loss: Loss, n_outputs: int) -> Array:
        X = self.features.whole(self.workers)
        warm = {} if self.warm is None else self.warm
        start = warm.get(key, np.zeros((n_outputs, self.features.width + 1)))
        warm[key], converged = minimise(X, rows, loss, start, self.tol, self.max_iter, self.workers)
        if not converged:
            name = self.learner._name
            self.capped.append(f"{name} stopped short of tol; lower C, or raise tol or max_iter={self.max_iter}")
        return warm[key]
