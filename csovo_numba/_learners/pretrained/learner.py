"""`Pretrained`: a learner that only calibrates scores from elsewhere."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, NoReturn

import numpy as np

from ..._assigning.capacity import within_capacity
from ..._core.learner import Abilities, Learner, Trainer
from ..._core.round import Round
from ..._core.scorer import Encoded, Scorer
from ..._features.batch import Batch
from ..._features.curves import interpolate
from ..._features.untouched import UntouchedView
from ..._features.views import Features
from ..._records.record import expect_array, expect_positions
from ..._runtime.arrays import Array
from ..._runtime.compiler import compiled
from ..._runtime.workers import Demand, Workers
from ..._tables.arrays import as_array
from ..._tables.raw import is_keyed
from ..._targets.numbers import as_counts
from .curves import of_class_scores, of_one_score
from .scores import WHOLE_ROW, ScoreFeatures, ScoresView, rank_agreement, scoring_method

_NEVER = -1000.0  # the log-probability of a class without rows
_CLEARLY = 2  # standard errors
_BORROWED_ROWS = 2  # what the rows without a score take from the classes' shares


@dataclass(eq=False, repr=False)
class Pretrained(Learner):
    """A model that is already fitted, or just its scores, as the learner of `MinimumRisk` or `CostSensitiveCV`.

    It never trains. `fit` only calibrates the scores on your labels, so give it rows that the model has not learnt
    from. One score gets a monotone curve, whichever way it runs. The answers are then bands of the score, whose
    cut-offs the fitted estimator prints.

    Parameters
    ----------
    model : fitted model or callable, default=None
        Any model with `predict_proba` or `decision_function`, a LightGBM or XGBoost booster, or a function of X. It
        gets X as you give it, and is neither copied nor changed. With None, X itself holds one score, or a probability
        or logit for each class, and the estimator can be saved and exported.

    Examples
    --------
    >>> from csovo_numba import MinimumRisk, Pretrained
    >>> score, y = [520, 560, 600, 620, 640, 680, 720], ["bad", "bad", "good", "bad", "good", "good", "good"]
    >>> costs = {"bad": {"approve": 10, "decline": 0}, "good": {"approve": 0, "decline": 2}}
    >>> model = MinimumRisk(Pretrained(), cost_matrix=costs).fit(score, y)
    >>> model.predict([550, 750]).tolist()
    ['decline', 'approve']
    """

    model: object = None

    @property
    def _abilities(self) -> Abilities:
        if self.model is None:
            return Abilities(ScoresView(), probabilities=True, pretrained=True)
        scoring_method(self.model)
        return Abilities(ScoresView(self.model, UntouchedView()), probabilities=True, pretrained=True)

    def _bind(self, features: Features, workers: Workers, seed: int) -> Calibrator:
        return Calibrator(self, features, workers, seed)

    def _parts(self) -> dict[str, Any]:
        return {}  # the model's settings are not ours to change

    def __sklearn_clone__(self) -> Pretrained:
        return self._with()


def holds_scores(learner: Any) -> bool:
    """Whether X itself holds the scores for this learner, or for one in a list."""
    if isinstance(learner, list | tuple):
        return any(map(holds_scores, learner))
    return isinstance(learner, Pretrained) and learner.model is None


def as_table(X: Any, learner: Any, names: tuple[str, ...] | None = None) -> Any:
    """One score, or one text for a model, may come as a plain column or alone. It then gets the first of `names`."""
    if not (holds_scores(learner) or isinstance(learner, Pretrained)) or is_keyed(X):
        return X
    X = [X] if np.isscalar(X) else X
    if not (len(X) > 0 and not np.ndim(X[0]) if isinstance(X, list | tuple) else np.ndim(X) == 1):
        return X
    name = names[0] if names else getattr(X, "name", None) if holds_scores(learner) else WHOLE_ROW
    return {name: X} if name and isinstance(name, str) else as_array("X", X).reshape(-1, 1)


@dataclass(frozen=True, eq=False)
class Calibrated(Scorer, tag="calibrated"):
    """Each class's log-probability, up to a constant in each row, as a curve of one of the scores."""

    columns: Array  # (n_classes,)
    knots: Array
    heights: Array  # (n_classes, n_knots)
    blank: Array  # (n_classes,), for a row that lacks a score

    @property
    def n_problems(self) -> int:
        return len(self.columns)

    def demand(self, length: int) -> Demand:
        return Demand(work=16 * self.n_problems, width=2 * self.n_problems)

    def scores(self, batch: Batch) -> Array:
        out = batch.empty(self.n_problems)
        batch.run(follow_curves, batch.X, self.columns, self.knots, self.heights, self.blank, out)
        return out

    def check(self, n_features: int) -> None:
        expect_positions(self.columns, n_features, "the calibration")
        expect_array(self.knots, np.float64, (max(1, self.knots.size),), "the calibration")
        expect_array(self.heights, np.float64, (self.n_problems, self.knots.size), "the calibration")
        expect_array(self.blank, np.float64, (self.n_problems,), "the calibration")


@compiled()
def follow_curves(scores: Array, columns: Array, knots: Array, heights: Array, blank: Array, out: Array) -> None:
    for row in range(len(out)):
        is_blank = False
        for score in scores[row]:
            is_blank |= score != score
        for k, column in enumerate(columns):
            out[row, k] = blank[k] if is_blank else interpolate(scores[row, column], knots, heights[k])


class Calibrator(Trainer):
    features: ScoreFeatures

    def _fit(self, problems: Round) -> NoReturn:
        raise ValueError(
            "learner is already fitted, so it cannot learn a reduction's problems. "
            "Use its probabilities instead, in MinimumRisk(Pretrained(model))."
        )

    def fit_probabilities(self, rows: Array, labels: Array, weight: Array, names: Array) -> Encoded:
        scores, n_classes = self.features.scores[rows], len(names)
        weight = as_counts(weight)
        is_blank = np.isnan(scores).any(axis=1)
        blank = np.bincount(labels, weight * (is_blank + _BORROWED_ROWS / weight.sum()), n_classes)
        blank = np.log(blank, out=np.full(n_classes, _NEVER), where=blank > 0)
        scores, weight = scores[~is_blank], weight[~is_blank]
        present, labels = np.unique(labels[~is_blank], return_inverse=True)
        columns = np.zeros(n_classes, np.int64)
        if len(present) < 2:
            return self.encoded(Calibrated(columns, np.zeros(1), blank[:, None].copy(), blank))
        if scores.shape[1] == 1:
            knots, curves = of_one_score(scores[:, 0], labels, weight, self.workers)
        else:
            sign, places = _likeliest_reading(scores, present, labels, self.features.places)
            columns[present] = np.maximum(places, 0)
            own = np.where(places < 0, np.nan, sign * scores[:, places])
            knots, curves = of_class_scores(own, labels, weight, self.seed, self.workers)
            knots, curves = sign * knots[::sign], curves[:, ::sign]
        heights = np.full((n_classes, len(knots)), _NEVER)
        heights[present] = curves
        return self.encoded(Calibrated(columns, knots, heights, blank))


def _likeliest_reading(scores: Array, present: Array, labels: Array, places: Array | None) -> tuple[int, Array]:
    """1 if high scores speak for a class, or -1 if low ones do; and the column of each class that is present.

    Without `places`, each has its own place. It takes clear evidence to depart from that, or from 1.
    """
    agreement, classes, width = rank_agreement(scores, labels), np.arange(len(present)), scores.shape[1]
    readings = []
    for sign in (1, -1):
        merit = sign * (agreement + _CLEARLY / 2)
        if places is None:
            merit[classes, present] += _CLEARLY
            own = within_capacity(-merit, np.ones(width, np.int64), np.arange(width))[0]
        else:
            own = places[present]
        readings.append((merit[classes, own] @ (own >= 0), sign, own))
    return max(readings, key=lambda reading: reading[0])[1:]
