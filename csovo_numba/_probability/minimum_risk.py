"""`MinimumRisk`: probabilities, and the decision of least expected cost."""

from dataclasses import dataclass
from typing import Any

from .._core.job import Fitted, Job
from .._core.model import Model
from .deciding import RiskEstimator
from .plan import RiskPlan
from .risk import Risk


@dataclass(eq=False, repr=False)
class MinimumRisk(RiskEstimator):
    """Estimate each class's probability, and give the answer whose expected cost is least.

    The columns of the cost matrix need not be classes: "refer to a person" is an answer like any other.
    After per-example costs, the matrix is each class's mean cost, with a linear trend in the features where the
    costs show one. If the learners are the default or include trees, forests add what that trend misses and, where
    the class says little about the costs, estimate them directly.

    Parameters
    ----------
    learner : `Logistic`, `GradientBoosting` and outside classifiers with `predict_proba` give their own
        probabilities, and those of `RandomForest` are calibrated out of bag. Any other learner is trained
        one-versus-one, and calibrated on out-of-fold margins. A list of learners, ours or others', is combined in
        that calibration, and an empty list gives the best constant answer.
    n_folds, cv : the number of folds for calibration, or your own folds.

    Attributes
    ----------
    classes_ : the true classes, which are the columns of `predict_proba`.
    decisions_ : the answers, which are the columns of `expected_costs`, `decision_function` and `allowed`.
    """

    def _given_learners(self) -> list[Any]:
        return list(self.learner) if isinstance(self.learner, list | tuple) else [self.learner]

    def _fit(self, job: Job) -> Fitted:
        trials = self._trials(job)
        return RiskPlan(self._given_learners(), job).refit(trials)

    def _risk(self, model: Model) -> Risk:
        if not isinstance(model.decoder, Risk):
            raise ValueError("the model is inconsistent with its estimator")
        return model.decoder

    def _attributes(self, model: Model) -> dict[str, Any]:
        return {**super()._attributes(model), "classes_": self._risk(model).truths, "decisions_": model.classes}
