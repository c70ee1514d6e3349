"""`CostSensitiveCV`: the method, blend and regularisation picked by cross-validated cost."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any

import numpy as np

from .._core.configurable import fresh
from .._core.decoder import Decoder, Wrapper
from .._core.estimator import Estimator
from .._core.folds import Split, Trial, gathered, mean_and_error, run_trials, stratified
from .._core.job import Fitted, Job
from .._core.learner import Trainer
from .._core.model import Model
from .._core.regrets import Regrets
from .._inputs import settings
from .._probability.minimum_risk import MinimumRisk, RiskPlan, labelled, learner_for_chances
from .._records.record import expect
from .._reductions.reduction import Reduction
from .._runtime.arrays import Array
from .candidates import default_candidates


@dataclass(frozen=True)
class ReductionTrial(Trial):
    """Trains a reduction. It returns the answers for the held-out entries."""

    method: Reduction
    regrets: Regrets
    classes: Array

    @property
    def task(self) -> str:
        inner = self.method.learner if isinstance(self.method.learner, Reduction) else None
        return repr(self.method._with(learner=inner))

    def run(self, trainer: Trainer, kept: Array, held: Array) -> Array:
        decoder = self.method._train(trainer, self.regrets.take(kept), self.classes)
        return trainer.answers(decoder, self.regrets.rows[held])


class ReductionPlan:
    """As `RiskPlan`, for a reduction."""

    def __init__(self, method: Reduction, job: Job) -> None:
        self.method = method
        self.job = job
        learner = method._learner_for(job)
        self.trials = [ReductionTrial(learner, job.features(learner), method, job.regrets, job.targets.classes)]

    def held_out_answers(self, results: list[list[Any]], splits: Sequence[Split]) -> Array:
        return gathered(results[0], splits)

    def refit(self) -> Fitted:
        return self.method._fit(self.job)


@dataclass(frozen=True, eq=False)
class Selected(Wrapper, tag="selected"):
    chosen: Decoder
    candidates: tuple[Estimator, ...]
    best: int
    mean_cost: Array
    standard_error: Array

    @property
    def wrapped(self) -> Decoder:
        return self.chosen

    def check(self, n_features: int, n_classes: int) -> None:
        expect(0 <= self.best < len(self.candidates), "the chosen candidate")
        for column in (self.mean_cost, self.standard_error):
            expect(column.dtype == np.float64 and column.shape == (len(self.candidates),), "the table of results")
        self.chosen.check(n_features, n_classes)


def _with_a_learner(candidate: Estimator, job: Job) -> Estimator:
    """The candidate, with the default learner written in where it has none."""
    if isinstance(candidate.learner, Reduction):
        return candidate._with(learner=_with_a_learner(candidate.learner, job))
    if candidate.learner is not None:
        return candidate
    learner = candidate._learner_for(job) if isinstance(candidate, Reduction) else learner_for_chances(None, job)
    return candidate._with(learner=learner)


def _plan(candidate: Estimator, job: Job) -> ReductionPlan | RiskPlan:
    if isinstance(candidate, Reduction):
        return ReductionPlan(candidate, job)
    return RiskPlan(candidate._given_learners(), job)


@dataclass(eq=False, repr=False)
class CostSensitiveCV(Estimator):
    """Pick the method, the blend and the regularisation by stratified cross-validated cost, and refit.

    Costs are heavy-tailed, so the lowest of many cross-validated costs is mostly luck. The first candidate
    therefore stays unless another is cheaper by `caution` standard errors of their paired difference. By default
    it is `MinimumRisk` over several kernels and a linear model, weighted by out-of-fold likelihood; its rivals
    are `CSOVO` along C and `blend`, `FilterTree`, and the best constant answer.

    Parameters
    ----------
    learner : if given, the default candidates use only this learner, at several strengths of regularisation.
    candidates : your own list of reductions and `MinimumRisk`s, without costs, over our learners or
        other libraries'. They use this estimator's costs, classes, `categorical`, `standardize` and seed, and its
        learner if they have none.
    n_folds : the number of folds. Classes may have fewer rows than that.
    caution : with 0, the plain minimum wins.

    Attributes
    ----------
    best_estimator_ : the chosen candidate, fitted.
    best_index_ : its place in `cv_results_`.
    cv_results_ : a dict of "candidate", "mean_cost" and "standard_error", ready for a data frame.
    """

    _: KW_ONLY
    candidates: Sequence[Estimator] | None = None
    n_folds: int = 5
    caution: float = 2.0

    def _listed(self) -> list[Estimator]:
        listed = self.candidates
        if not (
            isinstance(listed, list | tuple) and listed and all(isinstance(c, Reduction | MinimumRisk) for c in listed)
        ):
            raise ValueError("candidates must be a non-empty list of this library's reductions or MinimumRisk.")
        if any(c.cost_matrix is not None or getattr(c, "alpha", None) is not None for c in listed):
            raise ValueError("candidates must have no costs of their own; give cost_matrix to CostSensitiveCV.")
        for name in ("classes", "categorical"):
            if any(getattr(c, name) is not None for c in listed):
                raise ValueError(f"candidates must have no {name} of their own; give {name} to CostSensitiveCV.")
        return [
            fresh(c._with(learner=c.learner if c.learner is not None else self.learner, random_state=None))
            for c in listed
        ]

    def _given_learners(self) -> list[Any]:
        if self.candidates is None:
            return [self.learner]
        return [learner for candidate in self._listed() for learner in candidate._given_learners()]

    def _fit(self, job: Job) -> Fitted:
        caution = settings.number("caution", self.caution, 0)
        regrets = job.regrets
        splits = stratified(labelled(job).labels, settings.whole("n_folds", self.n_folds, 2), job.seed)
        candidates = default_candidates(self.learner, job) if self.candidates is None else self._listed()
        candidates = [_with_a_learner(candidate, job) for candidate in candidates]
        plans = [_plan(candidate, job) for candidate in candidates]

        trials: list[Trial] = [trial for plan in plans for trial in plan.trials]
        results, capped = run_trials(trials, splits, job.workers, job.seed)
        answers = np.empty((len(plans), len(regrets.rows)), np.intp)
        for position, plan in enumerate(plans):
            answers[position] = plan.held_out_answers(results[: len(plan.trials)], splits)
            del results[: len(plan.trials)]

        paid = regrets.table[regrets.index, answers]
        saving, doubt = mean_and_error(paid[0] - paid, regrets.weight)
        best = int((saving - caution * doubt).argmax())
        winner = plans[best].refit()
        with np.errstate(invalid="ignore"):  # a forbidden answer makes the mean inf, and its error NaN
            mean_cost, error = mean_and_error(job.targets.table[regrets.index, answers], regrets.weight)
        selected = Selected(winner.decoder, tuple(map(fresh, candidates)), best, mean_cost, error)
        return Fitted(selected, candidates[best].learner, capped + winner.capped)

    def _attributes(self, model: Model) -> dict[str, Any]:
        selected = model.decoder
        if not isinstance(selected, Selected):
            raise ValueError("the model is inconsistent with its estimator")
        shared = ("cost_matrix", "classes", "categorical", "standardize", "n_jobs", "random_state")
        best = selected.candidates[selected.best]._with(**{name: getattr(self, name) for name in shared})
        best._adopt(replace(model, decoder=selected.chosen, learner=best.learner))
        names = ["best constant" if candidate.learner == [] else repr(candidate) for candidate in selected.candidates]
        results = {"candidate": names, "mean_cost": selected.mean_cost, "standard_error": selected.standard_error}
        return {
            **super()._attributes(model),
            "learner_": best.learner,
            "best_estimator_": best,
            "best_index_": selected.best,
            "cv_results_": results,
        }
