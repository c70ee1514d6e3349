"""Choosing among learners of the logistic loss by that loss on held-out rows.

Where a few rows bear most of the costs, the held-out cost hangs on which side those few happen to fall. The loss also
counts how near they came to the wrong side, so it is far steadier.
"""

from dataclasses import dataclass

import numpy as np

from .._core.job import Job
from .._core.learner import Learner, Trainer
from .._core.round import Round
from .._core.scorer import Scorer
from .._core.trials import Trial, Trials
from .._runtime.arrays import Array
from .pairs import all_pairs

_FOLDS = 4
_CHEAP_SHARE = 0.2  # of a side's weight; the rows that bear the rest are its dear ones


@dataclass(frozen=True)
class _PairsTrial(Trial):
    """Fits the problem of each pair of answers, and reads the margins."""

    pairs: Round

    @property
    def task(self) -> str:
        return "pairs"

    def fit(self, trainer: Trainer, entries: Array) -> Scorer:
        return trainer.fit(self.pairs.take(entries))

    def read(self, trainer: Trainer, model: Scorer, entries: Array) -> Array:
        return trainer.scores(model, self.pairs.rows[entries])


def least_log_loss(learners: list[Learner], job: Job) -> Learner:
    """Each pair of answers has the same say."""
    pairs = job.regrets.round(job.regrets.table, *all_pairs(job.regrets.n_classes))
    trials = Trials(job, _FOLDS, stage="trial to choose the default learner")
    margins = np.array(trials.held_out([_PairsTrial(learner, job.features(learner), pairs) for learner in learners]))
    cases = trials.folds.cases
    signed, weight = pairs.signed(pairs.index[cases]), pairs.weight[cases, None]
    losses = np.zeros((len(learners), pairs.n_problems))
    for side in (1, -1):
        own = np.maximum(side * signed, 0)
        # A few dear rows may lie together by chance. So the loss allows for one more, which could be any row.
        one_more = _least_dear(own * weight) / weight.sum()
        losses += ((own + one_more) * weight * np.logaddexp(0, -side * margins)).sum(axis=1)
    return learners[int(np.log(losses + 1e-300).sum(axis=1).argmin())]


def _least_dear(loads: Array) -> Array:
    """In each column, the lightest of the few rows that bear most of it."""
    ordered = np.sort(loads, axis=0)
    running = ordered.cumsum(axis=0)
    return ordered[(running >= _CHEAP_SHARE * running[-1]).argmax(axis=0), np.arange(loads.shape[1])]
