"""The candidates that `CostSensitiveCV` tries when the user lists none."""

from typing import Any

from .._core.estimator import Estimator
from .._core.job import Job
from .._core.learner import Learner
from .._learners.linear.smooth import Logistic
from .._probability.minimum_risk import MinimumRisk, cost_blind_defaults, learner_for_chances
from .._reductions.csovo import CSOVO
from .._reductions.filter_tree import FilterTree


def _searched_learner(given: Any, job: Job) -> Learner:
    """The exact kernel while it can afford all rows, since its relatives share their work."""
    if given is None:
        defaults = cost_blind_defaults(job)
        if not defaults.features.sparse and defaults.kernel.max_rows is None:
            return defaults.kernel
    return learner_for_chances(given, job)


def default_candidates(given: Any, job: Job) -> list[Estimator]:
    """First the combined probabilities, which win most often; then reductions, and the best constant answer."""
    learner = _searched_learner(given, job)
    path = learner._path()
    middle = path[len(path) // 2]
    sources = path
    if given is None:
        sources = learner._relatives(job.views) + [Logistic(C, tol=1e-3) for C in (0.03, 1.0)]

    candidates: list[Estimator] = [MinimumRisk(sources)]
    candidates += [CSOVO(step) for step in path]
    candidates.append(CSOVO(middle, blend=0.5))
    candidates += [CSOVO(step, blend=1.0) for step in path]
    if job.regrets.n_classes > 2:
        candidates.append(FilterTree(middle))
    if given is None:
        candidates.append(CSOVO(Logistic(0.1, tol=1e-3)))
    candidates.append(MinimumRisk([]))
    return candidates
