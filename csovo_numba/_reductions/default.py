"""The learner that is used when the user names none: a kernel machine, trees or a linear model, by the data."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from .._core.apart import FEWEST_DEAR_ROWS
from .._core.decoder import Decoder
from .._core.job import CompletedTargets, Job
from .._core.learner import Learner, Trainer
from .._core.priority import priority_sample
from .._core.regrets import Regrets, without_lone_giants
from .._features.bins import MOST_BINS, usual_bins
from .._features.views import NARROW, Features
from .._learners.kernel.nystroem import Nystroem
from .._learners.kernel.svm import KernelSVM
from .._learners.linear.online import SGDSVM
from .._learners.linear.smooth import Logistic
from .._learners.neighbours import Noise, neighbour_noise
from .._learners.trees.boosting import GradientBoosting
from .._learners.trees.forest import RandomForest
from .._runtime.arrays import Array
from .._tables.table import Table
from .._targets.folding import at_most, by_first_row
from .._targets.folds import Folds, mean_and_error
from . import rules_of_thumb as rules
from .log_loss import least_log_loss
from .pairs import all_pairs
from .stakes import Stakes

Train = Callable[[Trainer, Regrets], Decoder]


class Contender(NamedTuple):
    learner: Learner
    quick: Learner  # a version for the trial


class Defaults:
    """The contenders for a job. `regrets` are the costs that the method trains with."""

    def __init__(self, job: Job, regrets: Regrets, n_problems: int) -> None:
        self.job = job
        self.regrets = regrets
        self.n_problems = n_problems
        table = job.views.table
        self.is_thin = table.sparse and table.row_length <= rules.THIN * table.shape[1]
        self.most_columns = _most_columns(table)
        self.labels = regrets.cheapest()
        self.most_rows = _most_rows(regrets, n_problems)
        self.affords_a_kernel = self.most_rows >= min(len(self.labels), rules.KERNEL_ROWS_A_CLASS * regrets.n_classes)
        self.stakes = Stakes.of(regrets)
        self.n_dear = self.stakes.evenness * int(np.count_nonzero(self.stakes.each))  # the effective rows

    @property
    def features(self) -> Features:
        return self.job.features(KernelSVM(max_columns=self.most_columns))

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
        return self.affordable(KernelSVM(C=C))

    def affordable(self, kernel: KernelSVM) -> KernelSVM:
        max_rows = self.most_rows if len(self.labels) > self.most_rows else None
        tol = rules.ROUGH_TOLERANCE if self.n_problems > rules.BOOSTED_PROBLEMS else rules.TOLERANCE
        return kernel._with(tol=tol, max_rows=max_rows, max_columns=self.most_columns)

    def _stakes_for_kernel(self) -> Stakes:
        """One or two very dear rows call for no caution if they lie among their own kind."""
        weight = without_lone_giants(self.regrets.weight, self.stakes.each)
        if weight is self.regrets.weight or self._noise(self.stakes.each).overall > rules.CLEAN:
            return self.stakes
        return Stakes.of(replace(self.regrets, weight=weight))

    def _C(self, closeness: float, stakes: Stakes) -> float:
        """That under which a dear row is fitted so closely, whatever the costs and the weights."""
        return self.job.for_weights(float(f"{closeness / stakes.dear_weight:.2g}"))

    def best(self, train: Train) -> Learner:
        """A look at the data names a favourite, and a trial of the method `train` may overturn it."""
        if isinstance(self.job.targets, CompletedTargets) and len(self.labels) >= rules.FEWEST_FOR_TREES:
            return self._for_estimated_costs()
        if self.is_ruinous():
            return self.bold_learner()
        trees = self._trees()
        if self._rests_on_few_rows() and (self.is_thin or not self._distances_serve()):
            best = least_log_loss(self._smooth_path() + [trees.quick] * self._may_boost(), self._sample())
            return trees.learner if best is trees.quick else best
        favourite, *rivals = self._contenders(trees)
        if not rivals:
            return favourite.learner
        saving, doubt = self._trial(train, [contender.quick for contender in (favourite, *rivals)])
        lead = saving - (rules.THIN_CAUTION if self.is_thin else rules.CAUTION) * doubt
        return rivals[lead.argmax()].learner if lead.max() > 0 else favourite.learner

    def _for_estimated_costs(self) -> Learner:
        """Trees made most of those. A trial would only show which learner copies them best, however wrong they are."""
        if self.is_thin:
            return SGDSVM()
        if self.n_problems > rules.LOG_PROBLEMS:
            return RandomForest(max_columns=self.most_columns)
        return self.boosting()._with(**rules.LOG_BOOSTING)

    def _contenders(self, trees: Contender) -> list[Contender]:
        """The favourite, and then any that a trial could show to be better."""
        n_rows, linear = len(self.labels), [Contender(SGDSVM(), SGDSVM())] * self.job.views.table.sparse
        if self.is_thin:
            return linear + [trees] * (n_rows >= rules.FEWEST_FOR_TREES)
        if not self.affords_a_kernel:
            return [trees, *linear * (n_rows >= rules.FEWEST_FOR_TRIAL)]
        kernel = Contender(self.kernel, self.kernel._with(max_rows=self._trial_rows))
        favourite, other = (trees, kernel) if self._favours_trees() else (kernel, trees)
        if n_rows < rules.FEWEST_FOR_TRIAL:
            return [favourite]
        # Trees gain from rows that the kernel cannot afford, which a trial on a sample would not show.
        is_settled = favourite is trees and n_rows > rules.SETTLED_ROWS
        return [favourite, *[other] * (not is_settled), *linear]

    def boosting(self, is_alone: bool = True) -> GradientBoosting:
        """Its bins are fine, so that it finds sharp thresholds. Very many rows allow fewer and longer steps."""
        haste = round(min(rules.MOST_HASTE, max(1, (len(self.labels) / rules.HASTE_FROM) ** 0.5)), 1)
        n_columns = self.most_columns or self.job.views.table.shape[1]
        by_rows = len(self.labels) // rules.ROWS_A_BIN if is_alone else MOST_BINS  # other learners would smooth it
        finest = min(MOST_BINS, by_rows, rules.BINS_IN_ALL // n_columns)
        n_bins = max(usual_bins(len(self.labels)), finest)
        n_differences = rules.DIFFERENCES if n_columns <= rules.DIFFERENCE_COLUMNS else 0
        fine = GradientBoosting(n_bins=n_bins, n_differences=n_differences, max_columns=self.most_columns)
        fine = fine._with(column_share=rules.THIN_COLUMN_SHARE) if self.is_thin else fine
        return fine._with(n_trees=round(1000 / haste**2), learning_rate=round(0.1 * haste, 2))

    def _trees(self) -> Contender:
        if self.n_problems > rules.BOOSTED_PROBLEMS:
            forest = RandomForest(max_columns=self.most_columns)
            return Contender(forest, forest._with(n_trees=50, min_rows=2))
        boosting = self.boosting()
        return Contender(boosting, boosting._with(**rules.QUICK_BOOSTING))

    def _distances_serve(self) -> bool:
        """Whether they part the classes cleanly, or far better than any one column does."""
        return self.noise.overall <= max(rules.CLEAN, self.noise.best_column / rules.BEYOND_ONE_COLUMN)

    def _one_dear_row(self) -> float:
        """Its stake, as a share of all that the best constant answer pays."""
        total = self.regrets.totals().min() / self.regrets.weight.mean()
        return self.stakes.dear / total if total else 0.0

    def _may_boost(self) -> bool:
        has_rows = self.n_dear >= FEWEST_DEAR_ROWS and len(self.labels) >= rules.FEWEST_FOR_TREES
        return has_rows and self.n_problems <= rules.BOOSTED_PROBLEMS

    def is_ruinous(self) -> bool:
        """Whether one dear mistake undoes any saving, and there are enough dear rows to show where none would come."""
        return self._may_boost() and self._one_dear_row() > rules.RUINOUS

    def bold_learner(self) -> Learner:
        """Then the kernel machine if it finds the dear rows clearly apart; else boosting, which stops at a bad sign."""
        if self.regrets.n_classes <= rules.SMOOTH_CLASSES and self._distances_serve():
            kernel = self.kernel._with(max_rows=rules.TRIAL_ROWS)
            pairs = self.regrets.round(self.regrets.table, *all_pairs(self.regrets.n_classes))
            if self.job.trainer(kernel).own_units(pairs).any():
                return self.kernel
        return self.boosting()._with(n_bins=None, n_differences=0)  # finer splits would cut too close to the dear rows

    def _favours_trees(self) -> bool:
        """Not if a single dear row could undo the savings. Trees draw tight boxes round the few that they have seen."""
        if len(self.labels) < rules.FEWEST_FOR_TREES or self._one_dear_row() > rules.FRAGILE:
            return False
        return self._has_unlike_columns() or not self._distances_serve()

    def _has_unlike_columns(self) -> bool:
        """Then a distance adds up things of which only a few matter."""
        views = self.job.views
        n_unlike = 0 if self.most_columns else len(views.table.schema.categories) + len(views.tails)
        return n_unlike >= rules.UNLIKE_COLUMNS * self.features.n_columns

    def _rests_on_few_rows(self) -> bool:
        """Then a hinge loss finds nothing unless it fits those rows closely, and trees have too little to split."""
        is_uneven = self.stakes.evenness < rules.UNEVEN and self.n_dear < rules.FEW_DEAR_ROWS
        return (
            is_uneven and len(self.labels) >= rules.FEWEST_FOR_TREES and self.regrets.n_classes <= rules.SMOOTH_CLASSES
        )

    def _smooth_path(self) -> list[Learner]:
        """Logistic models, with a kernel if one suits, from nearly the best constant to a close fit of dear rows."""
        path: list[Learner] = [Logistic(self._C(fit, self.stakes), tol=1e-3) for fit in rules.SMOOTH_FITS]
        is_linear = self.is_thin or self.most_columns
        return path if is_linear else [Nystroem(step, n_components=rules.SMOOTH_COMPONENTS) for step in path]

    def _sample(self) -> Job:
        """A sample with all the dear rows, and the weight of the whole."""
        drawn, factors = priority_sample(
            (self.stakes.each + 1e-9) * self.regrets.weight, rules.TRIAL_ROWS, self.job.seed
        )
        return replace(self.job, regrets=self.regrets).part(drawn, self.regrets.weight[drawn] * factors)

    @property
    def _trial_rows(self) -> int:
        has_kernel = self.affords_a_kernel and not self.is_thin
        return min(rules.TRIAL_ROWS, self.most_rows // 3 + 1) if has_kernel else rules.TRIAL_ROWS

    def _trial(self, train: Train, learners: list[Learner]) -> tuple[Array, Array]:
        """What each later learner saves against the first on a held-out quarter of the rows, and the standard errors.

        An error allows for one more dear row, on which they differ.
        """
        folding = self.job.views.folding
        folds = Folds.of(folding, self.regrets.rows, by_first_row(self.labels), 4, self.job.seed)
        is_random = folding.given is None and folding.clock is None
        kept, held = folds.splits[0] if is_random else at_most(4, folds.splits)[-1]  # the latest, in time
        training, test = self._dearer_rows(kept, self._trial_rows), self._dearer_rows(held, rules.TRIAL_ROWS)
        job, groups = self.job, folding.groups_of(test.rows)
        if self.is_thin:  # trees would fill in the zeros of all rows, and may well lose
            rows = np.union1d(training.rows, test.rows)
            entries = np.searchsorted(self.regrets.rows, rows)
            job = job.part(entries, self.regrets.weight[entries])
            training, test = (replace(part, rows=np.searchsorted(rows, part.rows)) for part in (training, test))

        def paid(trainer: Trainer) -> Array:
            return test.table[test.index, trainer.answers(train(trainer, training), test.rows)]

        costs = []
        for learner in learners:
            trainer = job.trainer(learner)
            costs += trainer.workers.map(paid, [trainer], stage="trial to choose the default learner")
        saving, doubt = mean_and_error(costs[0] - np.array(costs[1:]), test.weight, groups)
        return saving, np.hypot(doubt, 2 * self.stakes.dear / len(held))

    def _dearer_rows(self, entries: Array, most: int) -> Regrets:
        part = self.regrets.take(entries)
        drawn, factors = priority_sample((self.stakes.each[entries] + 1e-9) * part.weight, most, self.job.seed)
        return replace(part.take(drawn), weight=part.weight[drawn] * factors / factors.mean())


def _most_rows(regrets: Regrets, n_problems: int) -> int:
    """As many as the kernel can afford. A row takes no part in a pair whose costs tie."""
    table = regrets.table[regrets.index[:: 1 + len(regrets.index) // 256]]
    tied = np.diff(np.sort(table, axis=1), axis=1) == 0
    presence = min(1, 2 * (1 - tied.mean()))  # about the share of the pairs that a row is in
    by_work = math.isqrt(int(rules.KERNEL_WORK / max(n_problems * presence**2, 1)))
    return min(rules.KERNEL_ROWS, by_work, int(rules.KERNEL_WEIGHTS / max(n_problems, 1)))


def _most_columns(table: Table) -> int | None:
    """As many as may be filled in, or None for all."""
    by_memory = max(int(rules.FILLED_CELLS / table.shape[0]), int(table.row_length / rules.THIN))
    most = min(NARROW, rules.FILLING_IN * table.row_length, by_memory)
    return most if table.sparse and table.shape[1] > most else None
