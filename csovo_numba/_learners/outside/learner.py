"""Training another library's classifier, on standardised numbers or, in `Untouched`, on the user's own table."""

import inspect
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..._core.configurable import fresh, has_params, is_prefitted
from ..._core.learner import Abilities, Learner, Trainer
from ..._core.round import Round, constant_answer
from ..._core.scorer import Encoded
from ..._features.standardising import StandardisedView
from ..._features.untouched import UntouchedView
from ..._features.views import Features, View, Views
from ..._inputs.raw import aligned, as_raw
from ..._runtime.arrays import Array
from ..._runtime.workers import Workers
from .scorers import OneLabel, OutsideLogChances, OutsideMargins, OutsideVotes, as_theirs

_COSTING_VOTERS = 11
_MOST_COPIES = 100
_PREFITTED = (
    "learner is frozen, so it can serve only for its probabilities: in MinimumRisk(Untouched(learner)) or, "
    "on complete numbers, in MinimumRisk(learner, standardize=False)."
)


class Outside(Learner):
    """Any classifier that is given as a learner. It reads standardised float64 numbers."""

    def __init__(self, classifier: Any) -> None:
        self.classifier = classifier

    def _view(self) -> View:
        if is_prefitted(self.classifier):
            names = getattr(self.classifier, "feature_names_in_", None)
            return _BareNumbers(None if names is None else tuple(names))
        return StandardisedView(double=True)

    @property
    def _abilities(self) -> Abilities:
        _require_classifier(self.classifier, "The classifier in Untouched")
        return Abilities(
            view=self._view(),
            weights="sample_weight" in inspect.signature(self.classifier.fit).parameters,
            multiclass=True,
            probabilities=hasattr(self.classifier, "predict_proba"),
            thread_safe=False,
        )

    def _path(self) -> list[Any]:
        return [self.classifier]

    def _bind(self, features: Features, workers: Workers, seed: int) -> "OutsideTrainer":
        return OutsideTrainer(self, features, workers, seed)


class Untouched(Outside):
    """Hands another library's classifier the rows of X as you gave them, with their names, categories and blanks.

    Without it, such a classifier gets standardised numbers, with categories and blanks already encoded.

    Parameters
    ----------
    classifier : any classifier with `fit` and `predict`, such as LightGBM's or a scikit-learn pipeline.

    Examples
    --------
    ``MinimumRisk(Untouched(LGBMClassifier()), cost_matrix=M).fit(frame, y)``
    """

    def _view(self) -> View:
        return UntouchedView()

    def _path(self) -> list[Any]:
        return [self]


@dataclass(frozen=True)
class _BareNumbers(View):
    """The view of a classifier that is already fitted: it must see the very numbers that it was fitted on."""

    names: tuple[str, ...] | None

    def fit(self, views: Views) -> Features:
        schema = views.table.schema
        if views.standardize or schema.non_numeric or schema.blanks.size:
            raise ValueError(_PREFITTED)
        if self.names is not None:  # it will see a bare array, and cannot check them itself
            aligned(as_raw(views.table.original), len(self.names), self.names, "the frozen learner")
        return views.features(StandardisedView(double=True))


def as_learner(learner: Any) -> Learner:
    if isinstance(learner, Learner):
        return learner
    _require_classifier(learner, "learner")
    return Outside(learner)


def _require_classifier(given: Any, name: str) -> None:
    if isinstance(given, type):
        raise ValueError(f"{name} must be an instance, not a class: write {given.__name__}().")
    if isinstance(given, Learner):
        raise ValueError(f"{name} must be another library's; {given!r} reads raw tables by itself.")
    if not (callable(getattr(given, "fit", None)) and callable(getattr(given, "predict", None))):
        raise ValueError(
            f"{name} must be one of this library's, or have fit and predict methods; got a {type(given).__name__}."
            " Costs go in cost_matrix=."
        )


class OutsideTrainer(Trainer):
    def __init__(self, learner: Outside, features: Features, workers: Workers, seed: int) -> None:
        super().__init__(learner, features, workers, seed)
        self.classifier = learner.classifier
        self.takes_weights = learner._abilities.weights
        self.prefitted = is_prefitted(learner.classifier)

    def _fit(self, problems: Round) -> OutsideMargins:
        if self.prefitted:
            raise ValueError(_PREFITTED)

        def solve(p: int) -> tuple[Any, ...]:
            rows, signed = problems.problem(p)
            if (answer := constant_answer(signed)) is not None:
                return (answer,)
            return self._voters(rows, (signed > 0).astype(np.intp), abs(signed), problems.offset + p)

        self.features.whole(self.workers)
        threaded = self.workers.n_jobs is not None  # its thread safety is the user's call
        voters = self.workers.map(solve, range(problems.n_problems), stage="binary problems", threaded=threaded)
        return OutsideMargins(tuple(voters))

    def fit_multiclass(self, rows: Array, mass: Array) -> Encoded:
        """Each row is copied once for each of its labels."""
        if self.prefitted:
            raise ValueError(_PREFITTED)
        entries, labels = mass.nonzero()
        voters = self._voters(rows[entries], labels.copy(), mass[entries, labels])
        return self.encoded(OutsideVotes(voters, np.arange(mass.shape[1])))

    def fit_probabilities(self, rows: Array, labels: Array, weight: Array, names: Array) -> Encoded:
        if self.prefitted:  # it already knows the real labels
            return self.encoded(OutsideLogChances((self.classifier,), names))
        if names.dtype.kind not in "biuU":
            names = np.arange(len(names))
        return self.encoded(OutsideLogChances(self._voters(rows, names[labels], weight), names))

    def _voters(self, rows: Array, labels: Array, weight: Array, salt: int = 0) -> tuple[Any, ...]:
        """Fitted copies of the classifier: one, or by costing several."""
        rng = np.random.default_rng([self.seed, salt])
        if self.takes_weights:
            return (self._fit_copy(rows, labels, rng, sample_weight=weight),)
        if weight.min() == weight.max():
            return (self._fit_copy(rows, labels, rng),)
        # Rejection sampling against the very largest weight would leave nothing beside a freak one.
        # So the few rows above this bound are repeated instead.
        bound = np.sort(weight)[-min(5, len(weight))]
        expected = np.minimum(weight / bound, _MOST_COPIES)
        voters = []
        for _ in range(_COSTING_VOTERS):
            copies = np.floor(expected + rng.random(len(rows))).astype(np.intp)
            voters.append(self._fit_copy(rows.repeat(copies), labels.repeat(copies), rng))
        return tuple(voters)

    def _fit_copy(self, rows: Array, labels: Array, rng: np.random.Generator, **weights: Array) -> Any:
        if (labels == labels[0]).all():
            return OneLabel(labels[0])
        model = fresh(self.classifier)
        params = model.get_params() if has_params(model) else {}
        for name, value in params.items():
            if name.split("__")[-1] == "random_state" and value is None:
                model.set_params(**{name: int(rng.integers(2**31))})
        model.fit(as_theirs(self.features.whole(self.workers), rows), labels, **weights)
        return model
