"""The rule that picks a learner when the user names none: its kind by size, and its C by noise."""

from typing import Any

import numpy as np

from .._core.job import Job
from .._core.learner import Learner
from .._features.views import Features
from .._runtime.arrays import Array
from .._runtime.memory import aligned_empty
from .._runtime.simd.lanes import LANES
from .._runtime.simd.panels import n_panels, new_tile, pack
from .._runtime.workers import Workers
from .kernel.function import KERNEL_VIEW, KernelFunction, kernel_rows
from .kernel.nystroem import Nystroem
from .kernel.svm import KernelSVM
from .linear.online import SGDSVM
from .linear.smooth import LinearSVM
from .outside.learner import as_learner

_EXACT_ROWS = 16_384  # the Gram matrix fills the default memory budget
_EXACT_WORK = 2e11  # problems x rows^2
_CONVERGED_WORK = 2e8  # problems x rows x components
_APPROXIMATE_WORK = 6e11  # multiply-adds
_ASKED_ROWS, _NEIGHBOUR_ROWS = 512, 4096


def learner_or_default(given: Any, job: Job, n_problems: int) -> Learner:
    return default_learner(job, n_problems) if given is None else as_learner(given)


def default_learner(job: Job, n_problems: int) -> Learner:
    """An exact kernel while it is quick, then the widest approximation that is, then a linear model."""
    features = job.views.features(KERNEL_VIEW)
    if features.sparse:  # too wide to fill in
        return SGDSVM()
    n_rows = len(job.regrets.rows)

    def suited_c() -> float:
        """Clean classes repay a close fit; overlapping ones punish it."""
        noise = _noise(features, job.targets.labels(), job.workers)
        return float(f"{np.clip(2 * (1 - noise) / max(noise, 0.01), 1.2, 20):.2g}")

    if n_rows <= _EXACT_ROWS and n_problems * n_rows**2 <= _EXACT_WORK:
        return KernelSVM(C=suited_c())
    if n_problems * n_rows * 1000 <= _CONVERGED_WORK:
        return Nystroem(LinearSVM(C=suited_c() / 2, tol=1e-3))
    if approximation := widest_approximation(n_rows, features.width, n_problems):
        n_components, epochs = approximation
        alpha = float(f"{0.25 / suited_c() / n_rows:.1g}")
        return Nystroem(SGDSVM(epochs, alpha=alpha), n_components=n_components)
    return SGDSVM()


def widest_approximation(n_rows: int, n_features: int, n_problems: int) -> tuple[int, int] | None:
    """The components and epochs of the widest `Nystroem(SGDSVM)` that the budget allows, if it allows one."""
    for width in (3000, 2500, 2000, 1500, 1000, 500, 250):
        features_are_kept = 4 * n_rows * width <= 1 << 30  # else they are made again in each epoch
        epochs = 15 if features_are_kept else 10
        n_builds = 1 if features_are_kept else epochs
        work_per_feature = n_builds * (n_features + width / 2) + 2 * epochs * n_problems
        if n_rows * width * work_per_feature <= _APPROXIMATE_WORK:
            return width, epochs
    return None


def _noise(features: Features, labels: Array, workers: Workers) -> float:
    """How often a row's nearest other point has another label, over how often a random row has."""
    rows = np.flatnonzero(features.weight)
    if len(rows) > _ASKED_ROWS:  # a fixed sample, so that C does not depend on random_state
        rows = np.random.default_rng(0).permutation(rows)[:_NEIGHBOUR_ROWS]
    weight = features.weight[rows] / features.weight[rows].sum()
    n_asked = min(_ASKED_ROWS, len(rows))

    panels = pack(features.take(rows, workers))
    closeness = aligned_empty((n_asked, len(panels) * LANES))
    code = KernelFunction("perceptron", gamma=1.0, degree=1, coef0=0.0).code
    kernel_rows(code, panels[: n_panels(n_asked)], panels, np.arange(n_asked), new_tile(), closeness)
    closeness[closeness == 0] = -np.inf  # itself, and its repeats
    nearest = rows[closeness[:, : len(rows)].argmax(axis=1)]

    differs = labels[rows[:n_asked]] != labels[nearest]
    by_chance = 1 - (np.bincount(labels[rows], weight) ** 2).sum()
    return float(np.average(differs, weights=weight[:n_asked] + 1e-300) / max(by_chance, 1e-9))
