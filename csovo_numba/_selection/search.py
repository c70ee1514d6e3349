"""`CostSensitiveCV`: learners combined, and methods compared, by cross-validated cost."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from .._core.configurable import fresh
from .._core.estimator import Estimator
from .._core.job import Fitted, Job
from .._core.model import Model
from .._core.trials import Plan, Trial, Trials
from .._deciding.estimator import RiskEstimator
from .._deciding.minimum_risk import MinimumRisk
from .._deciding.plan import RiskPlan
from .._deciding.proving import Proof
from .._deciding.risk import Risk
from .._help.estimators import describe_data, describe_new_costs, describe_settings
from .._help.types import PriorsLike, TableLike
from .._learners.linear.smooth import Logistic
from .._logs.targets import MOST_UNSUPPORTED, EstimatedTargets
from .._runtime import settings
from .._runtime.arrays import Array
from .._showing.text import digits_for, figure, html_table
from .._targets.folding import Folding, Rows, require_several_groups
from .._targets.labels import MOST_PAIRED_CLASSES, positions
from . import logged
from .candidates import default_candidates
from .selected import Selected

_MOST_COUPLED_CLASSES = 50  # beyond this, a companion's pairs could take far longer than the search did


@describe_settings
@dataclass(eq=False, repr=False)
class CostSensitiveCV(RiskEstimator):
    """Combine kernels, trees and linear models by cross-validation, check that against rivals, and refit.

    It usually pays the least of all the estimators. It starts from the cheap learners, and adds a dear one only if an
    early look at held-out rows shows that it helps. The first candidate is `MinimumRisk` over those learners, weighted
    by how well they predict held-out rows (their likelihood). Its rivals are each family alone, the best constant
    answer and, where it is quick, `CSOVO`. Costs are heavy-tailed, so the lowest of many cross-validated costs is
    mostly luck. The first candidate therefore stays unless another is cheaper by `caution` standard errors of their
    paired difference.

    If a reduction or a tree wins, it answers plain calls of `predict`. Probabilities, expected costs, and answers on
    other terms then come from the best `MinimumRisk`, which is fitted beside it. With `at_most`, only those take part.

    On a log (`costs.logged`), the candidates are `MinimumRisk`, `CSOVO` and the best constant answer. Each fold
    estimates the missing costs anew, and is charged by a doubly robust estimate.

    Parameters
    ----------
    learner : learner or classifier, default=None
        If given, the default candidates use only this learner, at several strengths of regularisation.
    cost_matrix, classes, categorical, columns, time, standardize
    n_jobs, random_state, verbose, executor, n_folds, cv, at_most, confidence
    candidates : list of estimators, default=None
        Your own list of reductions, `MinimumRisk`s and `PolicyTree`s, without costs, over this library's learners or
        others. They use this estimator's costs, classes, reading of the columns, `standardize`, folds and seed, and its
        learner if they lack one. The first is the one to beat.
    caution : float, default=2.0
        By how many standard errors a rival must be cheaper than the first candidate. With 0, the plain minimum wins.

    Attributes
    ----------
    best_estimator_ : estimator
        The chosen candidate, fitted.
    best_index_ : int
        Its place in `cv_results_`.
    cv_results_ : dict
        Each "candidate" with its held-out "mean_cost" and that cost's "standard_error", ready for a data frame.
    classes_ : ndarray of shape (n_classes,)
        The columns of `predict_proba`. If every true class is an answer, they are the answers, and one such as "review"
        has the probability 0. Else they are the true classes.
    decisions_, n_features_in_, feature_names_in_, columns_, learner_, converged_, promises_, bands_

    Examples
    --------
    Missing a fault costs five false alarms, so the model already warns where a fault is less likely than not.

    >>> import numpy as np
    >>> from csovo_numba import CostSensitiveCV
    >>> rng = np.random.default_rng(0)
    >>> heat = rng.normal(size=300)
    >>> y = np.where(heat + rng.normal(size=300) > 1, "fault", "ok")
    >>> costs = {"ok": {"ok": 0, "fault": 1}, "fault": {"ok": 5, "fault": 0}}
    >>> search = CostSensitiveCV(cost_matrix=costs).fit({"heat": heat}, y)
    >>> search.predict({"heat": [-2, 0.5]}).tolist()
    ['ok', 'fault']
    """

    _: KW_ONLY
    candidates: Sequence[Estimator] | None = None
    caution: float = 2.0

    if TYPE_CHECKING:  # a fit sets them
        best_estimator_: Estimator = field(init=False)
        best_index_: int = field(init=False)
        cv_results_: dict[str, Any] = field(init=False)

    def _listed(self) -> list[Estimator]:
        listed = self.candidates
        is_list = isinstance(listed, list | tuple)
        if not (
            is_list and listed and all(isinstance(c, Estimator) and not isinstance(c, CostSensitiveCV) for c in listed)
        ):
            raise ValueError("candidates must be a non-empty list of reductions, MinimumRisk or PolicyTree.")
        if any(c.cost_matrix is not None or c._sets_own_costs() for c in listed):
            raise ValueError("candidates must have no costs of their own; give cost_matrix to CostSensitiveCV.")
        for name in ("classes", "categorical", "columns", "time", "cv", "at_most"):
            if any(getattr(c, name, None) is not None for c in listed):
                raise ValueError(f"candidates must have no {name} of their own; give {name} to CostSensitiveCV.")
        listed = [
            c._with(learner=self.learner) if c.learner is None and "learner" in c._defaults() else c for c in listed
        ]
        return [fresh(c._with(random_state=None)) for c in listed]

    def _given_learners(self) -> list[Any]:
        if self.candidates is None:
            return [self.learner]
        return [learner for candidate in self._listed() for learner in candidate._given_learners()]

    def _most_classes(self) -> int:
        return MOST_PAIRED_CLASSES if self.candidates is None else min(c._most_classes() for c in self._listed())

    def _folding(self, groups: Any, rows: Rows) -> Folding:
        folding = super()._folding(groups, rows)
        require_several_groups(folding, rows.weight)
        return folding

    def _fit(self, job: Job, proof: Proof | None = None) -> Fitted:
        caution = settings.number("caution", self.caution, 0)
        trials = self._trials(job)
        candidates = default_candidates(self.learner, trials) if self.candidates is None else self._listed()
        if isinstance(job.targets, EstimatedTargets):
            return _on_log(candidates, job.targets, trials, caution)
        if proof is not None:
            candidates = self._able_to_promise(candidates)
        candidates = [candidate._with_a_learner(job) for candidate in candidates]
        plans = [candidate._plan(job) for candidate in candidates]
        every_trial: list[Trial] = [trial for plan in plans for trial in plan.trials]
        trials.held_out(every_trial)  # all at once, so that they share their work
        answers = np.array([plan.held_out_answers(trials) for plan in plans])

        folds, regrets = trials.folds, job.regrets
        paid = regrets.table[regrets.index[folds.cases], answers]  # finite, so that inf can be weighed too
        ranking = _ranking(paid, trials, caution)
        best = ranking[0]
        plan = plans[best]
        winner = (plan.refit(trials, proof) if isinstance(plan, RiskPlan) else plan.refit(trials)).decoder
        companion = _companion([plans[place] for place in ranking], trials)
        charged = job.targets.take(regrets.rows[folds.cases])
        mean_cost, error = folds.mean_and_error(charged.paid(answers), regrets.weight)
        selected = Selected(winner, tuple(map(fresh, candidates)), best, mean_cost, error, companion)
        return Fitted(selected, candidates[best].learner, trials.capped)

    def _able_to_promise(self, candidates: list[Estimator]) -> list[Estimator]:
        """It takes probabilities, and those of the constant answer tell no rows apart."""
        able = [each for each in candidates if isinstance(each, MinimumRisk)]
        if self.candidates is not None and len(able) < len(candidates):
            raise ValueError("candidates must all be MinimumRisk, since no other can keep at_most.")
        return [each for each in able if each._given_learners()] or candidates

    def _risk(self, model: Model) -> Risk:
        risk = _risk_of(_selected(model))
        if risk is None:
            raise ValueError("This search is from release 1.0, and its winner has no probabilities; fit it again.")
        return risk

    def _has_risk(self, model: Model) -> bool:
        return _risk_of(_selected(model)) is not None

    def _deciding_risk(self, model: Model) -> Risk | None:
        chosen = _selected(model).chosen
        return chosen if isinstance(chosen, Risk) else None

    @describe_data
    @describe_new_costs
    def predict_proba(self, X: "TableLike", *, priors: "PriorsLike | None" = None) -> Array:
        """Estimate the probability of each class or, after a fit on costs without labels, of its being the cheapest.

        Parameters
        ----------
        X
        priors

        Returns
        -------
        ndarray of shape (n_rows, n_classes)
            The probabilities, in the order of `classes_`. An answer that is never a true class has the probability 0.

        Examples
        --------
        >>> from csovo_numba import CostSensitiveCV, Logistic
        >>> X, y = [[size] for size in range(20)], ["small"] * 10 + ["large"] * 10
        >>> search = CostSensitiveCV(Logistic(), classes=["small", "large"]).fit(X, y)
        >>> search.predict_proba([[0], [19]]).round().tolist()
        [[1.0, 0.0], [0.0, 1.0]]
        """
        model = self._fitted()
        classes = _classes(model)
        chances = super().predict_proba(X, priors=priors)
        spread = np.zeros((len(chances), len(classes)))
        spread[:, positions("classes_", self._risk(model).truths, classes)] = chances
        return spread

    def _repr_html_(self) -> str:
        if not self.__sklearn_is_fitted__():
            return super()._repr_html_()
        selected = _selected(self._fitted())
        digits = digits_for(selected.mean_cost)
        rows = [["candidate", "mean cost", "std. error", ""]]
        for place, candidate in enumerate(selected.candidates):
            cost, error = selected.mean_cost[place], selected.standard_error[place]
            rows.append(
                [_name(candidate), figure(cost, digits), figure(error, 2), "chosen" if place == selected.best else ""]
            )
        note = "Costs are cross-validated. The first candidate stays unless another is clearly cheaper."
        return html_table(rows, [note], title=repr(self)) + self._sections_in_html()

    def _attributes(self, model: Model) -> dict[str, Any]:
        selected = _selected(model)
        best = selected.candidates[selected.best]
        shared = ["cost_matrix", "classes", "categorical", "columns", "time", "standardize", "n_jobs", "random_state"]
        if isinstance(best, MinimumRisk):
            shared += ["n_folds", "cv", "at_most", "confidence"]
        best = best._with(**{name: getattr(self, name) for name in shared if name in best._defaults()})
        best._adopt(replace(model, decoder=selected.chosen, learner=best.learner))
        results = {
            "candidate": [_name(candidate) for candidate in selected.candidates],
            "mean_cost": selected.mean_cost,
            "standard_error": selected.standard_error,
        }
        return {
            **super()._attributes(model),
            "classes_": _classes(model),
            "learner_": best.learner,
            "best_estimator_": best,
            "best_index_": selected.best,
            "cv_results_": results,
        }


def _ranking(paid: Array, trials: Trials, caution: float) -> list[int]:
    """The candidates by what they surely save against the first."""
    saving, doubt = trials.folds.mean_and_error(paid[0] - paid, trials.job.regrets.weight)
    return np.argsort(caution * doubt - saving, kind="stable").tolist()


def _on_log(candidates: list[Estimator], targets: EstimatedTargets, trials: Trials, caution: float) -> Fitted:
    answers, cases = logged.held_out_answers(candidates, targets, trials), trials.job.regrets.rows[trials.folds.cases]
    charged = targets.take(cases)
    best = _ranking(charged.penalised(answers), trials, caution)[0]
    winner, companion = logged.refit(candidates[best], targets, trials)
    mean_cost, error = trials.folds.mean_and_error(charged.paid(answers), trials.job.regrets.weight)
    is_a_guess = [charged.mean(charged.lacks_support(own)) > MOST_UNSUPPORTED for own in answers]
    mean_cost[is_a_guess], error[is_a_guess] = np.nan, np.inf
    selected = Selected(winner.decoder, tuple(map(fresh, candidates)), best, mean_cost, error, companion)
    return winner._replace(decoder=selected)


def _companion(ranked: list[Plan], trials: Trials) -> Risk | None:
    """Unless the winner has probabilities: those of the best candidate that does, or else of the winner's learner."""
    informed = [plan for plan in ranked if isinstance(plan, RiskPlan) and plan.learners]
    learners = [learner for plan in ranked for learner in plan.learners]
    if informed[:1] == ranked[:1] or (not learners and isinstance(ranked[0], RiskPlan)):
        return None
    if not informed:
        linear = Logistic(trials.job.for_weights(1), tol=1e-3)
        learner, n_truths = next(iter(learners), linear), len(trials.job.targets.true_classes()[0])
        if n_truths > _MOST_COUPLED_CLASSES and learner._abilities.view.reads_cells:
            learner = learner if learner._abilities.probabilities else linear
        informed = [RiskPlan([learner], trials.job)]
    risk = informed[0].refit(trials).decoder
    assert isinstance(risk, Risk)
    return risk


def _selected(model: Model) -> Selected:
    if not isinstance(model.decoder, Selected):
        raise ValueError("the model is inconsistent with its estimator")
    return model.decoder


def _risk_of(selected: Selected) -> Risk | None:
    return selected.companion or (selected.chosen if isinstance(selected.chosen, Risk) else None)


def _classes(model: Model) -> Array:
    risk = _risk_of(_selected(model))
    if risk is None or set(risk.truths.tolist()) <= set(model.classes.tolist()):
        return model.classes
    return risk.truths


def _name(candidate: Estimator) -> str:
    """A list of learners is too long for a table, so it is counted by kind."""
    if not isinstance(candidate.learner, list):
        return repr(candidate)
    if not candidate.learner:
        return "best constant"
    kinds = Counter(type(learner).__name__ for learner in candidate.learner)
    if len(candidate.learner) == len(kinds) and len(repr(candidate.learner)) <= 60:
        return repr(candidate)
    listed = ", ".join(kind if count == 1 else f"{count} {kind}" for kind, count in kinds.items())
    return f"{type(candidate).__name__}({listed})"
