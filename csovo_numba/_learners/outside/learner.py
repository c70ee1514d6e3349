"""Training another library's classifier, on standardised numbers or, in `Untouched`, on the user's own table."""

from __future__ import annotations

import inspect
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..._core.configurable import fresh, has_params, is_prefitted
from ..._core.learner import Abilities, Learner, Trainer
from ..._core.round import Round, constant_answer
from ..._core.scorer import Encoded
from ..._features.standardising import StandardisedView
from ..._features.untouched import UntouchedView
from ..._features.views import Features, View, Views
from ..._help.types import Classifier
from ..._runtime.arrays import Array
from ..._runtime.workers import Workers
from .labelling import (
    acts_as_alone,
    balances_classes,
    fit_on_labels,
    frozen_parts,
    has_threshold,
    holds_frozen_classifier,
    labels_of_classes,
    labels_of_sides,
    names_categories,
    require_no_frozen_classifier,
    require_no_lost_settings,
)
from .scorers import OutsideLogChances, OutsideMargins, OutsideVotes, as_theirs
from .threads import asks_for_threads, limited_pools, set_one_thread
from .voter import Voter

_COSTING_VOTERS = 11
_MOST_COPIES = 100
_CHECKED_ROWS = 256


class Outside(Learner):
    """Any classifier that is given as a learner. It reads standardised float64 numbers."""

    def __init__(self, classifier: Classifier) -> None:
        self.classifier = classifier

    def _view(self) -> View:
        if is_prefitted(self.classifier):
            names = getattr(self.classifier, "feature_names_in_", None)
            return _BareNumbers(None if names is None else tuple(names))
        as_given = names_categories(self.classifier) or frozen_parts(self.classifier)
        return UntouchedView() if as_given else StandardisedView(double=True)

    @property
    def _abilities(self) -> Abilities:
        _require_classifier(self.classifier, "The classifier in Untouched")
        if is_prefitted(self.classifier):
            from ..pretrained.scores import ScoresView  # not at the top, so that a reduction starts sooner

            return Abilities(ScoresView(self.classifier, self._view()), probabilities=True, pretrained=True)
        return Abilities(
            view=self._view(),
            weights="sample_weight" in inspect.signature(self.classifier.fit).parameters,
            multiclass=True,
            probabilities=hasattr(self.classifier, "predict_proba"),
            skewed=balances_classes(self.classifier) or holds_frozen_classifier(self.classifier),
            thread_safe=False,
        )

    @property
    def _name(self) -> str:
        return type(self.classifier).__name__

    def _path(self) -> list[Any]:
        return [self.classifier]

    def _bind(self, features: Features, workers: Workers, seed: int) -> Trainer:
        if is_prefitted(self.classifier):
            from ..pretrained.learner import Calibrator

            return Calibrator(self, features, workers, seed)
        return OutsideTrainer(self, features, workers, seed)


class Untouched(Outside):
    """Hand another library's classifier the rows of X as you gave them, with their names, categories and blanks.

    Without it, such a classifier gets standardised numbers, with categories and blanks already encoded. With it, as in
    `MinimumRisk(Untouched(LGBMClassifier()))`, the model must be asked with the same kind of table that it was fitted
    on. A two-class problem or a fold trains on only some rows, so the classifier must cope with levels that it has not
    seen.

    Parameters
    ----------
    classifier : classifier
        Any classifier with `fit` and `predict`, such as LightGBM's or a scikit-learn pipeline. Copies of it are fitted.

    Examples
    --------
    >>> from csovo_numba import CSOVO, Untouched
    >>> class Lookup:
    ...     def fit(self, X, y):
    ...         self.seen = dict(zip(X["city"], y))
    ...     def predict(self, X):
    ...         return [self.seen[city] for city in X["city"]]
    >>> model = CSOVO(Untouched(Lookup())).fit({"city": ["Oslo", "Rome"]}, ["cold", "warm"])
    >>> model.predict({"city": ["Rome"]}).tolist()
    ['warm']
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
        if views.standardize or schema.coded or schema.derived or schema.blanks.size:
            raise ValueError(
                "learner is frozen, so it must get X as it was fitted on it: write MinimumRisk(Pretrained(learner))."
            )
        if self.names is not None and schema.names not in (None, self.names):  # it sees a bare array, so cannot check
            raise ValueError(
                f"The frozen learner was fitted on the columns {self.names}, but X has {schema.names}. "
                "The feature names must be the same, and in the same order."
            )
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
        self.classifier: Any = learner.classifier
        self.takes_weights = learner._abilities.weights

    def _fit(self, problems: Round) -> OutsideMargins:
        require_no_frozen_classifier(self.classifier)
        truth = self.features.table.labels
        require_no_lost_settings(self.classifier, truth)
        as_alone = acts_as_alone(self.classifier, truth)

        def solve(p: int) -> tuple[Voter, ...] | float:
            rows, signed = problems.problem(p)
            if (answer := constant_answer(signed)) is not None:
                return answer
            names = labels_of_sides(self.classifier, truth, rows, signed)
            voters = self._voters(rows, (signed > 0).astype(np.intp), names, abs(signed), problems.offset + p)
            return tuple(self._with_threshold(voter, rows) for voter in voters) if as_alone else voters

        self.features.whole(self.workers)
        threaded = self.workers.n_jobs is not None  # its thread safety is the user's call
        voters = self.workers.map(solve, range(problems.n_problems), stage="binary problems", threaded=threaded)
        return OutsideMargins(tuple(voters))

    def fit_multiclass(self, rows: Array, mass: Array) -> Encoded:
        """Each row is copied once for each of its labels."""
        require_no_frozen_classifier(self.classifier)
        truth = self.features.table.labels
        names = np.arange(mass.shape[1])
        if truth is not None and len(truth.names) == len(names):
            names = labels_of_classes(self.classifier, truth.names)
        entries, places = mass.nonzero()
        return self.encoded(OutsideVotes(self._multiclass_voters(rows[entries], places, names, mass[entries, places])))

    def fit_probabilities(self, rows: Array, labels: Array, weight: Array, names: Array) -> Encoded:
        if names.dtype.kind not in "biuU":
            names = labels_of_classes(self.classifier, names)
        return self.encoded(OutsideLogChances(self._multiclass_voters(rows, labels, names, weight)))

    def _multiclass_voters(self, rows: Array, places: Array, names: Array, weight: Array) -> tuple[Voter, ...]:
        self.workers.report("multiclass model", 0, 1)
        voters = self._voters(rows, places, names, weight)
        self.workers.report("multiclass model", 1, 1)
        return voters

    def _voters(self, rows: Array, places: Array, names: Array, weight: Array, salt: int = 0) -> tuple[Voter, ...]:
        """Copies of the classifier, fitted on the labels `names[places]`: one, or by costing several."""
        rng = np.random.default_rng([self.seed, salt])
        if self.takes_weights and not (frozen_parts(self.classifier) and (weight == 1).all()):  # those warn of weights
            return (self._voter(rows, places, names, rng, sample_weight=weight),)
        if weight.min() == weight.max():
            return (self._voter(rows, places, names, rng),)
        # Rejection sampling against the very largest weight would leave little beside a few heavy rows.
        # So those are repeated instead.
        expected = weight / max(np.sort(weight)[-min(5, len(weight))], weight.max() / _MOST_COPIES)
        voters = []
        for _ in range(_COSTING_VOTERS):
            copies = np.floor(expected + rng.random(len(rows))).astype(np.intp)
            voters.append(self._voter(rows.repeat(copies), places.repeat(copies), names, rng))
        return tuple(voters)

    def _voter(self, rows: Array, places: Array, names: Array, rng: np.random.Generator, **weights: Array) -> Voter:
        if (places == places[0]).all():
            return Voter(None, names, only=int(places[0]))
        params = self.classifier.get_params() if has_params(self.classifier) else {}
        unseeded = [name for name, value in params.items() if name.split("__")[-1] == "random_state" and value is None]
        seeds = {name: int(rng.integers(2**31)) for name in unseeded}

        def fit(labels: Array) -> Any:
            model = fresh(self.classifier)
            if seeds:
                model.set_params(**seeds)
            set_one_thread(model)
            with limited_pools(asks_for_threads(model)):
                model.fit(as_theirs(self.features.whole(self.workers), rows), labels, **weights)
            return model

        return fit_on_labels(self.classifier, fit, names, places)

    def _with_threshold(self, voter: Voter, rows: Array) -> Voter:
        """Asking for answers beside scores takes twice as long, so it is done only if they may differ."""
        if not has_threshold(self.classifier):
            sample = rows[:: 1 + len(rows) // _CHECKED_ROWS]
            if voter.follows_its_scores(as_theirs(self.features.whole(self.workers), sample), len(sample)):
                return voter
        return replace(voter, has_threshold=True)
