"""The candidates that `CostSensitiveCV` tries when the user lists none. The first is the favourite."""

from typing import Any

from .._core.estimator import Estimator
from .._core.job import CompletedTargets, Job
from .._core.learner import Learner
from .._core.trials import Trials
from .._deciding.minimum_risk import MinimumRisk
from .._learners.linear.online import SGDSVM
from .._learners.outside.learner import as_learner
from .._reductions.csovo import CSOVO
from .._reductions.default import Defaults
from .._reductions.filter_tree import FilterTree
from .._reductions.pairs import n_pairs
from .families import Families


def default_candidates(given: Any, trials: Trials) -> list[Estimator]:
    job = trials.job
    if given is not None:
        learner = as_learner(given)
        return [MinimumRisk(given), MinimumRisk([])] if learner._abilities.pretrained else _around(learner, job)
    if isinstance(job.targets, CompletedTargets):
        return [MinimumRisk(), CSOVO(), MinimumRisk([])]

    chosen = Families(trials)
    families = [family for family in (chosen.kernels, chosen.trees, chosen.linear) if family]
    candidates: list[Estimator] = [MinimumRisk(chosen.members)]
    if len(families) > 1:  # each family alone takes no more fits
        candidates += [MinimumRisk(family) for family in families]
    by_cost = Defaults(job, job.regrets, n_pairs(job.regrets.n_classes))
    if by_cost.is_ruinous():  # no probability is ever small enough here, and a close fit could win by luck
        candidates.append(CSOVO(by_cost.bold_learner()))
    elif by_cost.is_thin:
        candidates.append(CSOVO(SGDSVM()))
    elif chosen.kernels and job.targets.has_labels and chosen.is_small_for_kernels:
        candidates.append(CSOVO(chosen.defaults.kernel))
    return [*candidates, MinimumRisk([])]


def _around(learner: Learner, job: Job) -> list[Estimator]:
    """Combined probabilities; then reductions along the learner's path, and the best constant answer."""
    path = learner._path()
    middle = path[len(path) // 2]
    candidates: list[Estimator] = [MinimumRisk(path)]
    candidates += [CSOVO(step) for step in path]
    candidates.append(CSOVO(middle, blend=0.5))
    candidates += [CSOVO(step, blend=1.0) for step in path]
    if job.regrets.n_classes > 2:
        candidates.append(FilterTree(middle))
    return [*candidates, MinimumRisk([])]
