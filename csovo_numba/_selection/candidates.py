"""The candidates that `CostSensitiveCV` tries when the user lists none. The first is the favourite."""

from typing import Any

from .._core.estimator import Estimator
from .._core.job import Job
from .._core.learner import Learner
from .._learners.kernel.function import KernelFunction
from .._learners.kernel.svm import KernelSVM
from .._learners.linear.online import SGDSVM
from .._learners.linear.smooth import Logistic
from .._learners.outside.learner import as_learner
from .._learners.trees.forest import RandomForest
from .._probability.evidence import Labelled
from .._probability.minimum_risk import MinimumRisk
from .._probability.plan import cost_blind_defaults
from .._probability.prices import PriceTable
from .._reductions.csovo import CSOVO
from .._reductions.default import FEWEST_FOR_TREES, Defaults, boosting_for
from .._reductions.filter_tree import FilterTree
from .screening import SAMPLE_ROWS, worth_their_time

_MOST_BOOSTED_CLASSES = 50
_SAMPLED_KERNEL_ROWS = 8192


def default_candidates(given: Any, job: Job) -> list[Estimator]:
    if given is not None:
        learner = as_learner(given)
        return _around(learner, learner._path(), job)
    defaults = cost_blind_defaults(job)
    if defaults.features.sparse:  # too wide for kernels and trees
        return _around(SGDSVM(), SGDSVM()._path()[-2:] + _linear(), job)

    families = [family for family in _families(defaults, job) if family]
    candidates: list[Estimator] = [MinimumRisk([learner for family in families for learner in family])]
    if len(families) > 1:  # each family alone takes no more fits
        candidates += [MinimumRisk(family) for family in families]
    if len(job.regrets.rows) <= 2 * SAMPLE_ROWS and job.targets.has_labels:
        candidates.append(CSOVO(defaults.kernel))
    return [*candidates, MinimumRisk([])]


def _around(learner: Learner, sources: list[Learner], job: Job) -> list[Estimator]:
    """Combined probabilities; then reductions along the learner's path, and the best constant answer."""
    path = learner._path()
    middle = path[len(path) // 2]
    candidates: list[Estimator] = [MinimumRisk(sources)]
    candidates += [CSOVO(step) for step in path]
    candidates.append(CSOVO(middle, blend=0.5))
    candidates += [CSOVO(step, blend=1.0) for step in path]
    if job.regrets.n_classes > 2:
        candidates.append(FilterTree(middle))
    return [*candidates, MinimumRisk([])]


def _linear() -> list[Learner]:
    return [Logistic(C, tol=1e-3) for C in (0.03, 1.0)]


def _families(defaults: Defaults, job: Job) -> list[list[Learner]]:
    """The kernels, the trees and the linear models that this job repays."""
    data = Labelled.of(job)
    n_rows = len(data.rows)
    kernels, linear = _kernels(defaults), _linear()
    forest: list[Learner] = [RandomForest()]
    boosting: list[Learner] = []
    if not job.targets.has_labels and PriceTable(job, data, linear).needs_direct_estimate():
        # Which answer is cheapest says little here, so the time goes to the forest's estimate of the costs.
        return [[defaults.kernel] if n_rows <= 2 * SAMPLE_ROWS else [], [RandomForest(300)], linear[:1]]
    if n_rows >= FEWEST_FOR_TREES and len(data.truths) <= _MOST_BOOSTED_CLASSES:
        boosting = [boosting_for(n_rows)._with(n_folds=3)]
    if n_rows <= 2 * SAMPLE_ROWS or len(data.truths) < 2:
        return [kernels, boosting + forest, linear]

    kept = worth_their_time(kernels + boosting + forest + linear, job)
    kernels = [learner for learner in kept if learner in kernels][:3]
    if n_rows > defaults.most_rows:  # each then draws a sample of its own, and they share no work
        kernels = [kernel._with(max_rows=min(defaults.most_rows, _SAMPLED_KERNEL_ROWS)) for kernel in kernels[:2]]
    # Trees gain most from the other rows, so a sample is no reason to do without any.
    trees = boosting + forest if forest[0] in kept or not boosting else boosting
    return [kernels, trees, [learner for learner in kept if learner in linear][:1]]


def _kernels(defaults: Defaults) -> list[Learner]:
    """Several shapes and widths, most of them once smooth and once close-fitting."""
    gamma = KernelFunction.of(KernelSVM("rbf"), defaults.features).gamma
    return [
        *(KernelSVM("perceptron", C=C) for C in (2, 16)),
        *(KernelSVM("laplacian", C=C) for C in (2, 32)),
        *(KernelSVM("rbf", C=C, gamma=float(f"{gamma / 4:.3g}")) for C in (4, 64)),
        *(KernelSVM("rbf", C=C) for C in (2, 32)),
        KernelSVM("rbf", C=4, gamma=float(f"{gamma * 4:.3g}")),
    ]
