"""The learner that is used when the user names none: a kernel machine or trees, by the data and the costs."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

import numpy as np

from .._core.apart import FEWEST_DEAR_ROWS
from .._core.decoder import Decoder
from .._core.job import Job
from .._core.learner import Learner, Trainer
from .._core.priority import priority_sample
from .._core.regrets import Regrets, without_lone_giants
from .._features.views import Features, is_too_wide
from .._learners.kernel.function import KERNEL_VIEW
from .._learners.kernel.nystroem import Nystroem
from .._learners.kernel.svm import KernelSVM
from .._learners.linear.online import SGDSVM
from .._learners.linear.smooth import Logistic
from .._learners.neighbours import Noise, neighbour_noise
from .._learners.trees.boosting import GradientBoosting
from .._learners.trees.forest import RandomForest
from .._runtime.arrays import Array
from .._targets.folding import at_most, by_first_row
from .._targets.folds import Folds, mean_and_error
from .log_loss import least_log_loss
from .pairs import all_pairs
from .stakes import Stakes

Train = Callable[[Trainer, Regrets], Decoder]

_KERNEL_ROWS = 16_384  # the Gram matrix fills the default memory budget
_KERNEL_WORK = 2.5e10  # the sum over the problems of their rows, squared
_BOOSTED_PROBLEMS = 100  # a forest's work does not grow with the pairs
_CLEAN = 0.2  # how often a nearest neighbour has another label, over how often a random row has
_FRAGILE, _RUINOUS = 0.07, 1.0  # one dear row's share of what the best constant answer pays
FEWEST_FOR_TREES = 100  # rows; with fewer, early stopping is a guess
_FEWEST_FOR_TRIAL = 1000  # rows; a quarter of fewer could not tell two learners apart
_TRIAL_ROWS = 4096  # to train on, and as many to hold out
_UNEVEN, _FEW_DEAR_ROWS = 0.2, 200  # the effective share of the rows, and their effective number
_MOST_SMOOTH_CLASSES = 6
_SMOOTH_FITS = (0.1, 1, 10, 100)
_SMOOTH_COMPONENTS = 200
_CAUTION = 1.5  # standard errors by which the favourite must lose


class Defaults:
    """The contenders for a job. `regrets` are the costs that the method trains with."""

    def __init__(self, job: Job, regrets: Regrets, n_problems: int) -> None:
        self.job = job
        self.regrets = regrets
        self.n_problems = n_problems
        self.is_too_wide = is_too_wide(job.views.table)
        self.labels = regrets.cheapest()
        self.most_rows = _most_rows(regrets, n_problems)
        self.stakes = Stakes.of(regrets)
        self.n_dear = self.stakes.evenness * int(np.count_nonzero(self.stakes.each))  # the effective rows

    @property
    def features(self) -> Features:
        return self.job.views.features(KERNEL_VIEW)

    @cached_property
    def noise(self) -> Noise:
        return self._noise(np.sqrt(self.stakes.each))  # so that a few dear rows count, but not alone

    def _noise(self, stakes: Array) -> Noise:
        kin = self.job.views.folding.kin(self.features.n_rows)[self.regrets.rows]
        size = stakes * self.regrets.weight
        return neighbour_noise(self.features, self.regrets.rows, self.labels, size, kin, self.job.workers)

    @cached_property
    def kernel(self) -> KernelSVM:
        """Clean classes repay a close fit; overlapping ones punish it, and so do costs that rest on a few rows."""
        closeness = np.clip(2 * (1 - self.noise.overall) / max(self.noise.overall, 0.01), 0.5, 20)
        C = self._C(closeness, self._stakes_for_kernel())
        return KernelSVM(C=C, tol=0.01, max_rows=self.most_rows if len(self.labels) > self.most_rows else None)

    def _stakes_for_kernel(self) -> Stakes:
        """One or two very dear rows call for no caution if they lie among their own kind."""
        weight = without_lone_giants(self.regrets.weight, self.stakes.each)
        if weight is self.regrets.weight or self._noise(self.stakes.each).overall > _CLEAN:
            return self.stakes
        return Stakes.of(replace(self.regrets, weight=weight))

    def _C(self, closeness: float, stakes: Stakes) -> float:
        """That under which a dear row is fitted so closely, whatever the costs and the weights."""
        return self.job.for_weights(float(f"{closeness / stakes.dear_weight:.2g}"))

    def best(self, train: Train) -> Learner:
        """A look at the data names a favourite, and a trial of the method `train` may overturn it."""
        if self.is_too_wide:
            return SGDSVM()
        trees, quick_trees = _trees(len(self.labels), self.n_problems)
        if self.is_ruinous():
            return self.bold_learner()
        if self._rests_on_few_rows() and not self._distances_serve():
            best = least_log_loss(self._smooth_path() + [quick_trees] * self._may_boost(), self._sample())
            return trees if best is quick_trees else best
        use_trees = self._favours_trees()
        # Trees gain from rows that the kernel cannot afford, which a trial on a sample would not show.
        is_settled = use_trees and len(self.labels) > 2 * _KERNEL_ROWS
        if len(self.labels) >= _FEWEST_FOR_TRIAL and not is_settled:
            saving, doubt = self._trial(train, quick_trees)
            if abs(saving) > _CAUTION * doubt:
                use_trees = saving > 0
        return trees if use_trees else self.kernel

    def _distances_serve(self) -> bool:
        """Whether they part the classes cleanly, or far better than any one column does."""
        return self.noise.overall <= max(_CLEAN, self.noise.best_column / 1.5)

    def _one_dear_row(self) -> float:
        """Its stake, as a share of all that the best constant answer pays."""
        total = self.regrets.totals().min() / self.regrets.weight.mean()
        return self.stakes.dear / total if total else 0.0

    def _may_boost(self) -> bool:
        has_rows = self.n_dear >= FEWEST_DEAR_ROWS and len(self.labels) >= FEWEST_FOR_TREES
        return has_rows and self.n_problems <= _BOOSTED_PROBLEMS

    def is_ruinous(self) -> bool:
        """Whether one dear mistake undoes any saving, and there are enough dear rows to show where none would come."""
        return not self.is_too_wide and self._may_boost() and self._one_dear_row() > _RUINOUS

    def bold_learner(self) -> Learner:
        """Then the kernel machine if it finds the dear rows clearly apart; else boosting, which stops at a bad sign."""
        if self.regrets.n_classes <= _MOST_SMOOTH_CLASSES and self._distances_serve():
            kernel = self.kernel._with(max_rows=_TRIAL_ROWS)
            pairs = self.regrets.round(self.regrets.table, *all_pairs(self.regrets.n_classes))
            if self.job.trainer(kernel).own_units(pairs).any():
                return self.kernel
        return boosting_for(len(self.labels))

    def _favours_trees(self) -> bool:
        """Not if a single dear row could undo the savings. Trees draw tight boxes round the few that they have seen."""
        is_fragile = self._one_dear_row() > _FRAGILE
        return len(self.labels) >= FEWEST_FOR_TREES and not (self._distances_serve() or is_fragile)

    def _rests_on_few_rows(self) -> bool:
        """Then a hinge loss finds nothing unless it fits those rows closely, and trees have too little to split."""
        is_uneven = self.stakes.evenness < _UNEVEN and self.n_dear < _FEW_DEAR_ROWS
        return is_uneven and len(self.labels) >= FEWEST_FOR_TREES and self.regrets.n_classes <= _MOST_SMOOTH_CLASSES

    def _smooth_path(self) -> list[Learner]:
        """Kernel logistic regression, from nearly the best constant to a close fit of the dear rows."""
        return [
            Nystroem(Logistic(self._C(fit, self.stakes), tol=1e-3), n_components=_SMOOTH_COMPONENTS)
            for fit in _SMOOTH_FITS
        ]

    def _sample(self) -> Job:
        """A sample with all the dear rows, and the weight of the whole."""
        drawn, factors = priority_sample((self.stakes.each + 1e-9) * self.regrets.weight, _TRIAL_ROWS, self.job.seed)
        return replace(self.job, regrets=self.regrets).part(drawn, self.regrets.weight[drawn] * factors)

    def _trial(self, train: Train, trees: Learner) -> tuple[float, float]:
        """What trees save against the kernel on a held-out quarter of the rows, and the standard error of that.

        The error allows for one more dear row, on which they differ.
        """
        folding = self.job.views.folding
        folds = Folds.of(folding, self.regrets.rows, by_first_row(self.labels), 4, self.job.seed)
        is_random = folding.given is None and folding.clock is None
        kept, held = folds.splits[0] if is_random else at_most(4, folds.splits)[-1]  # the latest, in time
        training = self._dearer_rows(kept, min(_TRIAL_ROWS, self.most_rows // 3 + 1))
        test = self._dearer_rows(held, _TRIAL_ROWS)
        kernel = self.kernel._with(max_rows=len(training.rows))

        def paid(trainer: Trainer) -> Array:
            return test.table[test.index, trainer.answers(train(trainer, training), test.rows)]

        costs = []
        for learner in (kernel, trees):
            trainer = self.job.trainer(learner)
            costs += trainer.workers.map(paid, [trainer], stage="trial to choose the default learner")
        saving, doubt = mean_and_error(costs[0] - costs[1], test.weight, folding.groups_of(test.rows))
        return float(saving), math.hypot(doubt, 2 * self.stakes.dear / len(held))

    def _dearer_rows(self, entries: Array, most: int) -> Regrets:
        part = self.regrets.take(entries)
        drawn, factors = priority_sample((self.stakes.each[entries] + 1e-9) * part.weight, most, self.job.seed)
        return replace(part.take(drawn), weight=part.weight[drawn] * factors / factors.mean())


def _most_rows(regrets: Regrets, n_problems: int) -> int:
    """As many as the kernel can afford. A row takes no part in a pair whose costs tie."""
    table = regrets.table[regrets.index[:: 1 + len(regrets.index) // 256]]
    tied = np.diff(np.sort(table, axis=1), axis=1) == 0
    presence = min(1, 2 * (1 - tied.mean()))  # about the share of the pairs that a row is in
    return min(_KERNEL_ROWS, math.isqrt(int(_KERNEL_WORK / max(n_problems * presence**2, 1))))


def _trees(n_rows: int, n_problems: int) -> tuple[Learner, Learner]:
    """The trees to use, and a quicker version for the trial."""
    if n_problems > _BOOSTED_PROBLEMS:
        return RandomForest(), RandomForest(50, min_rows=2)
    return boosting_for(n_rows), GradientBoosting(100, learning_rate=0.25, n_folds=3)


def boosting_for(n_rows: int) -> GradientBoosting:
    """Very many rows allow fewer and longer steps."""
    haste = round(min(3, max(1, (n_rows / 50_000) ** 0.5)), 1)
    return GradientBoosting(round(1000 / haste**2), learning_rate=round(0.1 * haste, 2))
