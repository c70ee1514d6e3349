"""Dropping hopeless learners early, on a sample of a large table."""

import numpy as np

from .._core.job import Job
from .._core.learner import Learner
from .._core.priority import priority_sample
from .._core.trials import Trials
from .._probability.evidence import Labelled
from .._probability.plan import RiskPlan

SAMPLE_ROWS = 3000
_FOLDS = 3
_LEAST_SAY = 0.05  # of the weights in the combination


def worth_their_time(learners: list[Learner], job: Job) -> list[Learner]:
    """Those that have a say when all are combined on a sample, the weightiest first."""
    plan = RiskPlan(learners, _sample(job))
    weights = plan.combiner(Trials(plan.job, _FOLDS)).calibration.weights
    return [learners[place] for place in np.argsort(-weights) if weights[place] >= _LEAST_SAY * weights.sum()]


def _sample(job: Job) -> Job:
    """Rare classes are drawn more often, and weigh less for it."""
    data = Labelled.of(job)
    entries, factors = priority_sample(data.weight / np.sqrt(data.mass[data.labels]), SAMPLE_ROWS, job.seed)
    weight = data.weight[entries] * factors
    return job.part(entries, weight / weight.mean())
