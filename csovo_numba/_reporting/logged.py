"""A comparison on a log: the models that charge the answers, and what the simple rules and other libraries get."""

from typing import Any

import numpy as np

from .._core.estimator import Estimator
from .._logs.targets import MOST_UNSUPPORTED, EstimatedTargets, LoggedTargets
from .._runtime.arrays import Array
from .._tables.table import Table
from .._targets.folding import Folding
from .._targets.forms import MatrixTargets, Targets
from .._targets.targets import zero_one
from .methods import Fold, ours_in


class LogStudy:
    """`reader` lends its settings to the models of the whole log, which only charge the methods' answers."""

    def __init__(self, log: LoggedTargets, reader: Estimator, table: Table, asked: Folding) -> None:
        self.reader, self.table = reader, table
        answers_alone = MatrixTargets.of(zero_one(log.classes), log.taken, log.weight)
        self.log = log.with_logger(reader._job_on(table, answers_alone, asked, reader._workers()))
        self.charged = self._estimated(table, self.log, asked)

    def _estimated(self, table: Table, log: Targets, asked: Folding) -> EstimatedTargets:
        targets = self.reader._job_on(table, log, asked, self.reader._workers()).completed().targets
        assert isinstance(targets, EstimatedTargets)
        return targets

    def fold_for(self, method: Any, fold: Fold) -> Fold:
        """Another library's classifier gets costs that are estimated from the kept rows alone."""
        if ours_in(method):
            return fold
        return fold._replace(training=self._estimated(self.table.take(fold.kept), fold.training, fold.folding))

    def mean_costs(self, rows: Array) -> Array:
        """Of each answer, by the rows that took it, weighted to stand for all; inf if there are none."""
        log, n_answers = self.log.take(rows), len(self.log.classes)
        weight = log.weight / log.weight.max() / self.charged.logger.propensity[rows]
        sums, masses = (np.bincount(log.taken, each, n_answers) for each in (weight * log.outcome, weight))
        return np.divide(sums, masses, out=np.full(n_answers, np.inf), where=masses > 0)

    def constant(self, costs: Array, rows: Array, is_limited: bool) -> Array:
        """What the best constant says of rows, given their folds' `mean_costs`.

        Only an answer that all rows could get competes, if there is one. Under limits, any does where it has support.
        """
        is_supported = self.charged.logger.is_supported[rows]
        if is_limited:
            return np.where(is_supported, np.minimum(costs, costs[np.isfinite(costs)].max()), np.inf)
        is_for_all = is_supported.mean(axis=0) >= 1 - MOST_UNSUPPORTED
        return np.where(is_for_all | ~is_for_all.any(), costs, np.inf).argmin(axis=1)
