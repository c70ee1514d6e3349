"""The learners that the default search combines: the cheap ones, and the dear ones that an early look shows to help."""

from typing import Any

from .._core.learner import Learner
from .._core.trials import Trials
from .._deciding.prices import PriceTable
from .._learners.kernel.function import KernelFunction
from .._learners.kernel.svm import KernelSVM
from .._learners.linear.online import SGDSVM
from .._learners.linear.smooth import Logistic
from .._learners.trees.boosting import GradientBoosting
from .._learners.trees.forest import RandomForest
from .._probability.evidence import Labelled
from .._probability.plan import cost_blind_defaults
from .._reductions import rules_of_thumb as rules
from .racing import helps


class Families:
    """Making it chooses the members. Their results on the folds stay in `trials`, for the candidates to use."""

    def __init__(self, trials: Trials) -> None:
        self.trials, self.job = trials, trials.job
        self.defaults, self.data = cost_blind_defaults(self.job), Labelled.of(self.job)
        self.n_rows = len(self.data.rows)
        self.size = self.n_rows * max(1, self.job.views.table.row_length / rules.CHEAP_COLUMNS)
        self.is_small_for_kernels = self.size <= rules.KERNELS_ROWS
        self.kernels: list[Learner] = []
        self.trees: list[Learner] = []
        self.linear: list[Learner] = []
        if self._costs_say_more_than_classes():  # so the time goes to the forest's estimate of the costs
            self.kernels += [self.defaults.kernel] * (self.n_rows <= self.defaults.most_rows)
            self.trees.append(RandomForest(100, max_columns=self.defaults.most_columns))
            return
        in_turn = [self._add_boosting, self._add_forest, self._add_linear]
        for add in in_turn[::-1] if self.defaults.is_thin else in_turn:
            add()
        self._add_kernels()

    @property
    def members(self) -> list[Learner]:
        return self.kernels + self.trees + self.linear

    def _helps(self, quick: Learner, least_share: float) -> bool:
        return not self.members or helps(quick, self.members, least_share, self.trials)

    def _costs_say_more_than_classes(self) -> bool:
        """As where there are no labels, and which answer is cheapest tells little of the others' costs."""
        if self.job.targets.has_labels or self.defaults.is_thin:
            return False
        return PriceTable(self.job, self.data, [Logistic()]).needs_direct_estimate()

    def _add_linear(self) -> None:
        path: list[Learner] = [Logistic(self.job.for_weights(C), tol=3e-3) for C in rules.LINEAR_FITS]
        if self.size <= rules.LINEAR_ROWS or self._helps(path[-1], rules.LINEAR_GAIN):
            self.linear += path + SGDSVM()._path()[-2:] * self.defaults.is_thin

    def _add_forest(self) -> None:
        forest = RandomForest(max_columns=self.defaults.most_columns)
        if self.size <= rules.FOREST_ROWS or self._helps(forest._with(n_trees=rules.EARLY_TREES), rules.FOREST_GAIN):
            self.trees.append(forest)

    def _add_boosting(self) -> None:
        """With steps half as long as the default learner's. It trains on the search's folds, so one fit serves both."""
        if self.n_rows < rules.FEWEST_FOR_TREES or len(self.data.truths) > rules.BOOSTED_CLASSES:
            return
        usual = self.defaults.boosting(is_alone=False)
        if self._helps(usual._with(**rules.QUICK_BOOSTING), rules.BOOSTING_GAIN):
            patient = usual._with(n_trees=2 * usual.n_trees, learning_rate=usual.learning_rate / 2)
            n_folds = max(self.trials.n_folds, len(self.trials.folds.splits))
            patient = patient._with(n_folds=n_folds if n_folds <= rules.SHARED_FOLDS else 3)
            self.trees += [patient, self._cautious(patient)] if self.n_rows > rules.SECOND_BOOSTING_ROWS else [patient]

    def _cautious(self, boosting: GradientBoosting) -> GradientBoosting:
        n_columns = self.job.features(boosting).n_columns
        return boosting._with(l2=10, column_share=round(max(0.01, min(0.35, 2 / n_columns**0.5)), 2))

    def _add_kernels(self) -> None:
        """All of them on a small table. Else one after another, until they stop helping."""
        if not self.defaults.affords_a_kernel:
            return
        close, smooth = map(self._kernels, (rules.CLOSE_KERNELS, rules.SMOOTH_KERNELS))
        if self.is_small_for_kernels:
            self.kernels += close + smooth
            return
        is_overlapping = self.defaults.noise.overall > rules.OVERLAPPING
        chances_left = 1 if is_overlapping or self.defaults.is_thin else 2
        for kernel in smooth if is_overlapping else close:
            if self._helps(kernel._with(max_rows=min(self.defaults.most_rows, rules.TRIAL_ROWS)), rules.KERNELS_GAIN):
                self.kernels.append(kernel)
            else:
                chances_left -= 1
            if not chances_left or (kernel.max_rows and len(self.kernels) == rules.SAMPLED_KERNELS):
                return

    def _kernels(self, table: tuple[tuple[Any, float, float], ...]) -> list[KernelSVM]:
        usual = KernelFunction.of(KernelSVM("rbf"), self.defaults.features).gamma
        return [
            self.defaults.affordable(
                KernelSVM(
                    name, C=self.job.for_weights(C), gamma="scale" if factor == 1 else float(f"{usual * factor:.3g}")
                )
            )
            for name, factor, C in table
        ]
