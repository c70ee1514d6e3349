"""Dropping hopeless learners early, on a sample of a large table."""

import numpy as np

from .._core.job import Job
from .._core.learner import Learner
from .._core.priority import priority_sample
from .._core.trials import Trials
from .._probability.evidence import Labelled
from .._probability.plan import ChancePlan

SAMPLE_ROWS = 3000
_FOLDS = 3


def say_on_a_sample(learners: list[Learner], job: Job) -> dict[Learner, float]:
    """Each one's share of the weights when all are combined on a sample, the weightiest first."""
    plan = ChancePlan(learners, _sample(job))
    trials = Trials(plan.job, _FOLDS, hasty=True, stage="folds of a sample")
    weights = plan.calibration(trials, np.arange(len(plan.data.rows))).weights
    return {learners[place]: weights[place] / (weights.sum() or 1) for place in np.argsort(-weights, kind="stable")}


def _sample(job: Job) -> Job:
    """Rare classes are drawn more often, and weigh less for it."""
    data = Labelled.of(job)
    entries, factors = priority_sample(data.weight / np.sqrt(data.mass[data.labels]), SAMPLE_ROWS, job.seed)
    weight = data.weight[entries] * factors
    return job.part(entries, weight * (data.weight.mean() / weight.mean()))
