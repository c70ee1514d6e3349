"""The search on a log. The estimated costs have seen every row's outcome, so each fold estimates its own."""

import numpy as np

from .._core.decoder import Decoder
from .._core.estimator import Estimator
from .._core.job import Fitted
from .._core.model import over_batches
from .._core.trials import Trials
from .._deciding.logged import modelled
from .._deciding.minimum_risk import MinimumRisk
from .._deciding.risk import Risk
from .._features.batch import Batch
from .._logs.targets import EstimatedTargets
from .._runtime.arrays import Array


def held_out_answers(candidates: list[Estimator], targets: EstimatedTargets, trials: Trials) -> Array:
    """(n_candidates, n_cases), by models that no outcome of the case's fold has reached."""
    job = trials.job

    def answers(decoder: Decoder, rows: Array, is_guarded: bool) -> Array:
        allowed = targets.logger.is_supported[rows]

        def decide(batch: Batch, span: slice) -> Array:
            return decoder.decide(batch, allowed[span].copy() if is_guarded else None)

        return np.concatenate(over_batches(decoder, allowed.shape[1], job.views.table.take(rows), job.workers, decide))

    def in_fold(split: tuple[Array, Array]) -> list[Array]:
        part, rows = targets.anew_on(job, split[0]), job.regrets.rows[split[1]]
        return [answers(each._fit(part).decoder, rows, each._is_guarded) for each in candidates]

    return np.hstack(job.workers.map(in_fold, trials.folds.splits, stage="folds", threaded=False))


def refit(winner: Estimator, targets: EstimatedTargets, trials: Trials) -> tuple[Fitted, Risk | None]:
    """The winner; and the model of the costs, unless the winner has expected costs that differ by row."""
    if isinstance(winner, MinimumRisk) and winner._given_learners():
        return winner._fit(trials.job), None
    companion = modelled(targets).decoder
    assert isinstance(companion, Risk)
    return winner._fit(trials.job), companion
