"""A log as a form of costs: as it comes, and once the costs of the other answers have been estimated."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from .._core.decoder import Decoder
from .._core.job import CompletedTargets, IncompleteTargets, Job
from .._core.regrets import Regrets
from .._features.views import Views
from .._reductions import rules_of_thumb as rules
from .._runtime.arrays import Array
from .._runtime.memory import require_memory
from .._tables.schema import NOT_AT_ALL
from .._tables.table import RowLabels
from .._targets.folding import Folding, Split, by_first_row
from .._targets.folds import each_held_once
from .correction import best_cap, corrected

if TYPE_CHECKING:  # these bring in the learners, so they are imported only once there is a log
    from .cost_model import CostModel
    from .propensity import Logger

MOST_UNSUPPORTED = 0.05  # of the rows; beyond it, the cost of their answers would be mostly the model's guess

_PENALTY = 30  # standard deviations of the outcomes
_MIXED = 0.25  # of the disagreement among answers that are drawn apart


@dataclass(frozen=True, eq=False, kw_only=True)
class LoggedTargets(IncompleteTargets):
    """Its table is one row of zeros. The taken answers stand for true classes, so that folds share them out."""

    taken: Array
    outcome: Array
    propensity: Array | None  # as it was given
    logger: Logger | None = None  # if it was studied on a whole log, of which this is a part

    @classmethod
    def of(cls, classes: Array, taken: Array, paid: Array, propensity: Array | None, weight: Array) -> LoggedTargets:
        table, index = np.zeros((1, len(classes))), np.zeros(len(taken), np.intp)
        return cls(
            classes=classes, table=table, index=index, weight=weight, taken=taken, outcome=paid, propensity=propensity
        )

    def true_classes(self) -> tuple[Array, Array]:
        return self.classes, self.taken

    def truth(self) -> None:
        return None

    @property
    def has_labels(self) -> bool:
        return False

    def observed(self) -> tuple[Array, Array]:
        return self.taken, self.outcome

    def supported(self) -> Array | None:
        return None if self.logger is None else self.logger.is_supported

    def paid(self, answers: Array) -> Array:
        raise ValueError("costs is a log, whose other answers' costs must be estimated from X. Use score or compare.")

    def take(self, rows: Array) -> LoggedTargets:
        propensity = None if self.propensity is None else self.propensity[rows]
        logger = None if self.logger is None else self.logger.take(rows)
        part = super().take(rows)
        return replace(part, taken=self.taken[rows], outcome=self.outcome[rows], propensity=propensity, logger=logger)

    def with_logger(self, job: Job) -> LoggedTargets:
        return replace(self, logger=self._studied(job))

    def _studied(self, job: Job) -> Logger:
        """Rows that were decided one by one are held out so, since their groups may have driven the choices."""
        from .propensity import study_logger

        own_job, _ = self._cross_fitting(job, self._are_decided_alone(job))
        return study_logger(own_job, self.propensity)

    def completed(self, job: Job) -> Job:
        from .cost_model import fit_cost_model

        logger, rows = self.logger or self._studied(job), job.regrets.rows
        # Estimated propensities are not exact, so the costs' model must help to undo a group's part in the choices.
        own_job, splits = self._cross_fitting(job, logger.is_estimated and self._are_decided_alone(job))
        model = fit_cost_model(own_job, self.taken[rows], self.outcome[rows], logger.propensity[rows], splits)
        expected = np.zeros(logger.is_supported.shape)
        expected[rows] = model.held_out
        targets = EstimatedTargets(
            classes=self.classes,
            table=expected,
            index=np.arange(len(expected)),
            weight=self.weight,
            places=None,
            log=replace(self, logger=logger),
            model=model,
            expected=expected,
            unbiased=corrected(expected, self.taken, self.outcome, logger.propensity),
        )
        targets = targets.capped(targets.best_cap(rules.FINENESS))
        labelled = replace(job.views.table, labels=RowLabels(*targets.true_classes()))
        views = replace(job.views, table=labelled, asked=job.views.folding, _made={})
        return replace(job, views=views, targets=targets, regrets=Regrets.of(targets))

    def _are_decided_alone(self, job: Job) -> bool:
        """Whether the rows of a group or a day differ in their answers, as they do not if all share one choice."""
        rows = job.regrets.rows
        taken, firsts = self.taken[rows], by_first_row(job.views.folding.groups_of(rows))
        by_chance = 1 - ((np.bincount(taken) / len(rows)) ** 2).sum()
        n_later = np.count_nonzero(firsts != np.arange(len(rows)))
        return np.count_nonzero(taken != taken[firsts]) > _MIXED * by_chance * n_later

    def _cross_fitting(self, job: Job, by_rows: bool) -> tuple[Job, list[Split]]:
        """A job whose steps all hold out the same folds, and those folds of its entries."""
        views, rows, n_rows = job.views, job.regrets.rows, len(self.taken)
        if views.table.schema.reading == NOT_AT_ALL:
            raise ValueError("costs is a log, which is modelled from X's columns, so no learner may take X untouched.")
        what = f"Estimating {n_rows:,} x {len(self.classes):,} costs from a log"
        require_memory(200 * n_rows * len(self.classes), what, "Use a sample, or fewer answers.")
        asked = Folding() if by_rows else views.folding
        asked = asked if asked.groups is None else replace(asked, clock=None)
        splits = each_held_once(asked, n_rows, rows, by_first_row(self.taken[rows]), rules.LOG_FOLDS, job.seed)
        given = [(rows[kept], rows[held]) for kept, held in splits]
        folding = Folding(asked.groups_of(np.arange(n_rows)), given, knows_copies=True)
        views = Views(views.table, views.weight, True, views.workers, views._moments, folding)
        return replace(job, views=views, targets=self), splits


@dataclass(frozen=True, eq=False, kw_only=True)
class EstimatedTargets(CompletedTargets):
    """It trains by the capped correction, and charges by the unbiased one. Its fields follow the rows of the table."""

    log: LoggedTargets
    model: CostModel
    expected: Array  # by models that held the row out
    unbiased: Array  # the same with the whole correction

    @property
    def logger(self) -> Logger:
        assert self.log.logger is not None
        return self.log.logger

    def best_cap(self, fineness: float) -> float:
        rows = np.flatnonzero(self.weight)
        log = self.log.take(rows)
        return best_cap(self.expected[rows], log.taken, log.outcome, self.logger.propensity[rows], log.weight, fineness)

    def capped(self, cap: float, is_penalised: bool = False) -> EstimatedTargets:
        """With the table to train on, in which no answer without support looks cheap."""
        table = corrected(self.expected, self.log.taken, self.log.outcome, self.logger.propensity, cap)
        dearest = table.max(axis=1, keepdims=True, where=self.logger.is_supported, initial=-np.inf)
        return replace(self, table=np.where(self.logger.is_supported, table, dearest + is_penalised * self.penalty))

    @property
    def penalty(self) -> float:
        """For a model that cannot be guarded. With it, an answer without support costs far more than it could save."""
        return _PENALTY * self.model.unit

    def paid(self, answers: Array) -> Array:
        return self.unbiased[self.index, answers]

    def stands_for(self, answers: Array) -> Array:
        """For how many rows each one's outcome speaks: 1 / propensity if it took its answer, and else none."""
        return (answers == self.log.taken[self.index]) / self.logger.propensity[self.index]

    def lacks_support(self, answers: Array) -> Array:
        """A row whose propensity is 1 could have got no other answer."""
        rows = self.index
        was_impossible = (self.logger.propensity[rows] == 1) & (answers != self.log.taken[rows])
        return ~self.logger.is_supported[rows, answers] | was_impossible

    def supported(self) -> Array:
        return self.logger.is_supported[self.index]

    def penalised(self, answers: Array) -> Array:
        """What the rows pay, with the `penalty`."""
        return self.paid(answers) + self.penalty * ~self.logger.is_supported[self.index, answers]

    def mean_cost(self, answers: Array) -> float:
        unseen = self.mean(self.lacks_support(answers) * (1 - self.stands_for(answers)))
        if unseen > MOST_UNSUPPORTED:
            raise ValueError(
                f"costs is a log that cannot judge this model: {unseen:.0%} of the rows get an answer that was never, "
                "or hardly ever, tried on rows like them."
            )
        return super().mean_cost(answers)

    def guarded(self, decoder: Decoder) -> Decoder:
        from .support import Supported

        return decoder if self.logger.support is None else Supported(decoder, self.logger.support)

    def anew_on(self, job: Job, entries: Array) -> Job:
        """A job of only some entries, whose estimates know no other row's outcome."""
        part = job.part(entries, job.regrets.weight[entries])
        return self.log.take(self.index[job.regrets.rows[entries]]).completed(part)
