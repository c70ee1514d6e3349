"""The candidates that `CostSensitiveCV` tries when the user lists none. The first is the favourite."""

from typing import Any

from .._core.estimator import Estimator
from .._core.job import Job
from .._core.learner import Learner
from .._deciding.minimum_risk import MinimumRisk
from .._deciding.prices import PriceTable
from .._learners.kernel.function import KernelFunction
from .._learners.kernel.svm import KernelSVM
from .._learners.linear.online import SGDSVM
from .._learners.linear.smooth import Logistic
from .._learners.outside.learner import as_learner
from .._learners.trees.boosting import GradientBoosting
from .._learners.trees.forest import RandomForest
from .._probability.evidence import Labelled
from .._probability.plan import cost_blind_defaults
from .._reductions.csovo import CSOVO
from .._reductions.default import FEWEST_FOR_TREES, Defaults, boosting_for
from .._reductions.filter_tree import FilterTree
from .._reductions.pairs import n_pairs
from .screening import SAMPLE_ROWS, say_on_a_sample

_MOST_BOOSTED_CLASSES = 50
_SAMPLED_KERNEL_ROWS = 8192
_MOST_UNSCREENED = 2 * SAMPLE_ROWS
_QUICK_KERNEL_ROWS = 2000
_OVERLAPPING = 0.5  # how often a nearest neighbour has another label, over how often a random row has
_CLOSE_FIT = 10  # a C
_SOME_SAY, _MOST_SAY = 0.05, 0.5  # shares of the weights on a sample


def default_candidates(given: Any, job: Job) -> list[Estimator]:
    if given is not None:
        learner = as_learner(given)
        if learner._abilities.pretrained:
            return [MinimumRisk(given), MinimumRisk([])]
        return _around(learner, learner._path(), job)
    defaults = cost_blind_defaults(job)
    if defaults.is_too_wide:
        return _around(SGDSVM(), SGDSVM()._path()[-2:] + _linear(job), job)

    families = [family for family in _families(defaults, job) if family]
    candidates: list[Estimator] = [MinimumRisk([learner for family in families for learner in family])]
    if len(families) > 1:  # each family alone takes no more fits
        candidates += [MinimumRisk(family) for family in families]
    by_cost = Defaults(job, job.regrets, n_pairs(job.regrets.n_classes))
    if by_cost.is_ruinous():  # no probability is ever small enough here, and a close fit could win by luck
        candidates.append(CSOVO(by_cost.bold_learner()))
    elif len(job.regrets.rows) <= _MOST_UNSCREENED and job.targets.has_labels:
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


def _linear(job: Job) -> list[Learner]:
    return [Logistic(job.for_weights(C), tol=1e-3) for C in (0.03, 1.0)]


def _families(defaults: Defaults, job: Job) -> list[list[Learner]]:
    """The kernels, the trees and the linear models that this job repays."""
    data = Labelled.of(job)
    n_rows = len(data.rows)
    kernels, linear = _kernels(defaults), _linear(job)
    forest: list[Learner] = [RandomForest()]
    boosting: list[Learner] = []
    if not job.targets.has_labels and PriceTable(job, data, linear).needs_direct_estimate():
        # Which answer is cheapest says little here, so the time goes to the forest's estimate of the costs.
        return [[defaults.kernel] if n_rows <= _MOST_UNSCREENED else [], [RandomForest(100)]]
    if n_rows >= FEWEST_FOR_TREES and len(data.truths) <= _MOST_BOOSTED_CLASSES:
        boosting = [_patient(boosting_for(n_rows))]
    if n_rows <= _MOST_UNSCREENED or len(data.truths) < 2:
        if n_rows > _QUICK_KERNEL_ROWS and defaults.noise.overall > _OVERLAPPING:
            close = job.for_weights(_CLOSE_FIT)  # such kernels are slow here, and hopeless
            kernels = [kernel for kernel in kernels if kernel._place_on_path() < close]
        return [kernels, boosting + forest, linear]

    say = say_on_a_sample(kernels + boosting + forest + linear, job)
    kernels, forest, linear = ([one for one in say if one in family] for family in (kernels, forest, linear))
    if n_rows <= defaults.most_rows or not boosting:
        forest = _heard(forest, say, _SOME_SAY if boosting else 0)
        kernels = _heard(kernels, say, _SOME_SAY)[:3]
    else:  # boosting gains most from the other rows, so the slow learners must lead on the sample
        forest = _heard(forest, say, _MOST_SAY)
        kernels = _heard(kernels, say, _SOME_SAY) if sum(say[kernel] for kernel in kernels) >= _MOST_SAY else []
        boosting = _close_and_cautious(boosting[0], defaults.features.n_columns)
    if n_rows > defaults.most_rows:  # each then draws a sample of its own, and they share no work
        kernels = [kernel._with(max_rows=min(defaults.most_rows, _SAMPLED_KERNEL_ROWS)) for kernel in kernels[:2]]
    return [kernels, boosting + forest, _heard(linear, say, _SOME_SAY)[:1]]


def _heard(learners: list[Learner], say: dict[Learner, float], least: float) -> list[Learner]:
    return [learner for learner in learners if say[learner] >= least]


def _patient(boosting: GradientBoosting) -> Learner:
    """Steps half as long, and more rows for each model. Its bins are fine, so that it finds sharp thresholds."""
    rate = boosting.learning_rate / 2
    return boosting._with(n_trees=2 * boosting.n_trees, learning_rate=rate, n_bins=255, n_differences=10, n_folds=5)


def _close_and_cautious(boosting: Learner, n_columns: int) -> list[Learner]:
    """One for clean classes, and one for noisy ones."""
    few_columns = round(max(0.01, min(0.35, 2 / n_columns**0.5)), 2)
    return [boosting._with(min_rows=3), boosting._with(l2=10, column_share=few_columns)]


def _kernels(defaults: Defaults) -> list[Learner]:
    """Several shapes and widths, most of them once smooth and once close-fitting."""
    gamma = KernelFunction.of(KernelSVM("rbf"), defaults.features).gamma
    kernels = [
        *(KernelSVM("perceptron", C=C) for C in (2, 16)),
        *(KernelSVM("laplacian", C=C) for C in (2, 32)),
        *(KernelSVM("rbf", C=C, gamma=float(f"{gamma / 4:.3g}")) for C in (4, 64)),
        *(KernelSVM("rbf", C=C) for C in (2, 32)),
        KernelSVM("rbf", C=4, gamma=float(f"{gamma * 4:.3g}")),
    ]
    return [kernel._with(tol=0.01, C=defaults.job.for_weights(kernel.C)) for kernel in kernels]
