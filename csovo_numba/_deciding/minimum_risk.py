"""`MinimumRisk`: probabilities, and the decision of least expected cost."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from .._core.job import Fitted, Job
from .._core.learner import Learner
from .._core.model import Model
from .._help.estimators import describe_settings
from .._help.types import Classifier
from .._learners.outside.labelling import require_no_overruled_settings
from .._logs.targets import EstimatedTargets
from .._probability.plan import learner_for_chances
from .estimator import RiskEstimator
from .logged import modelled
from .plan import RiskPlan
from .proving import Proof
from .risk import Risk


@describe_settings
@dataclass(eq=False, repr=False)
class MinimumRisk(RiskEstimator):
    """Estimate each class's probability, and give the answer whose expected cost is least.

    The answers, which are the columns of the cost matrix, need not be classes: "refer to a person" is an answer like
    any other. A fitted model takes new costs, new class rates, and limits on its answers, without refitting.

    After costs that differ from row to row, the matrix is each class's mean cost, with a linear trend in the features
    where the costs show one. If the learners are the default or include trees, forests add what that trend misses and,
    where the class says little about the costs, estimate them directly. On a log (`costs.logged`), the
    default regresses the costs on X, and there are no probabilities.

    Parameters
    ----------
    learner : learner, classifier or list of them, default=None
        What estimates the probabilities. `Logistic`, `GradientBoosting` and other libraries' classifiers with
        `predict_proba` give their own, and those of `RandomForest` and `Pretrained` are calibrated. Any other learner
        is trained one-versus-one, and calibrated on the scores of held-out folds. A list of learners is combined in
        that calibration, and an empty list gives the best constant answer. None picks one by the data.
    cost_matrix, classes, categorical, columns, time, standardize
    n_jobs, random_state, verbose, executor, n_folds, cv, at_most, confidence

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The true classes, in the order of the columns of `predict_proba`.
    decisions_, n_features_in_, feature_names_in_, columns_, learner_, converged_, promises_, bands_

    Examples
    --------
    >>> from csovo_numba import Logistic, MinimumRisk
    >>> X, y = [[1], [2], [3], [7], [8], [9]], ["bad", "bad", "bad", "good", "good", "good"]
    >>> costs = {"bad": {"accept": 10, "reject": 0, "review": 2}, "good": {"accept": 0, "reject": 10, "review": 2}}
    >>> model = MinimumRisk(Logistic(), cost_matrix=costs).fit(X, y)
    >>> model.predict([[0], [5], [10]]).tolist()
    ['reject', 'review', 'accept']
    """

    learner: Learner | Classifier | Sequence[Learner | Classifier] | None = None  # type: ignore[assignment]

    def _given_learners(self) -> list[Any]:
        return list(self.learner) if isinstance(self.learner, list | tuple) else [self.learner]

    def _fit(self, job: Job, proof: Proof | None = None) -> Fitted:
        for learner in self._given_learners():
            require_no_overruled_settings(getattr(learner, "classifier", learner))  # which `Untouched` holds
        trials = self._trials(job)
        if self.learner is None and isinstance(job.targets, EstimatedTargets):
            return modelled(job.targets)
        return self._plan(job).refit(trials, proof)

    def _with_a_learner(self, job: Job) -> "MinimumRisk":
        return self if self.learner is not None else self._with(learner=learner_for_chances(None, job))

    def _plan(self, job: Job) -> RiskPlan:
        return RiskPlan(self._given_learners(), job)

    def _risk(self, model: Model) -> Risk:
        if not isinstance(model.decoder, Risk):
            raise ValueError("the model is inconsistent with its estimator")
        return model.decoder

    def _attributes(self, model: Model) -> dict[str, Any]:
        risk = self._risk(model)
        return {**super()._attributes(model), "classes_": model.classes if risk.is_logged else risk.truths}
