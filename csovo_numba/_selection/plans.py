"""Each kind of candidate as a plan: trials to run, answers for held-out rows, and a final fit."""

from collections.abc import Hashable
from dataclasses import dataclass

from .._core.configurable import settings_key
from .._core.decoder import Decoder
from .._core.estimator import Estimator
from .._core.job import Fitted, Job
from .._core.learner import Trainer
from .._core.regrets import Regrets
from .._core.trials import Trial, Trials
from .._deciding.plan import RiskPlan
from .._probability.plan import learner_for_chances
from .._reductions.reduction import BaseReduction
from .._runtime.arrays import Array


@dataclass(frozen=True)
class ReductionTrial(Trial):
    """Trains a reduction, and reads its answers."""

    method: BaseReduction
    regrets: Regrets
    classes: Array

    @property
    def task(self) -> Hashable:
        inner = self.method.learner if isinstance(self.method.learner, BaseReduction) else None
        return settings_key(self.method._with(learner=inner))

    def fit(self, trainer: Trainer, entries: Array) -> Decoder:
        return self.method._train(trainer, self.regrets.take(entries), self.classes)

    def read(self, trainer: Trainer, model: Decoder, entries: Array) -> Array:
        return trainer.answers(model, self.regrets.rows[entries])


class ReductionPlan:
    """As `RiskPlan`, for a reduction."""

    def __init__(self, method: BaseReduction, job: Job) -> None:
        learner = method._learner_for(job)
        self.learners = [learner]
        self.trials = [ReductionTrial(learner, job.features(learner), method, job.regrets, job.targets.classes)]

    def held_out_answers(self, trials: Trials) -> Array:
        return trials.held_out(self.trials)[0]

    def refit(self, trials: Trials) -> Fitted:
        return Fitted(trials.fitted(self.trials)[0], self.learners[0], trials.capped)


Plan = ReductionPlan | RiskPlan


def plan_for(candidate: Estimator, job: Job) -> Plan:
    if isinstance(candidate, BaseReduction):
        return ReductionPlan(candidate, job)
    return RiskPlan(candidate._given_learners(), job)


def with_a_learner(candidate: Estimator, job: Job) -> Estimator:
    """The candidate, with the default learner written in where it has none."""
    if isinstance(candidate.learner, BaseReduction):
        return candidate._with(learner=with_a_learner(candidate.learner, job))
    if candidate.learner is not None:
        return candidate
    learner = candidate._learner_for(job) if isinstance(candidate, BaseReduction) else learner_for_chances(None, job)
    return candidate._with(learner=learner)
