"""A reduction as a candidate of the search."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass

from .._core.decoder import Decoder
from .._core.job import Fitted
from .._core.learner import Trainer
from .._core.regrets import Regrets
from .._core.trials import Plan, Trial, Trials
from .._runtime.arrays import Array


@dataclass(frozen=True)
class ReductionTrial(Trial):
    """Trains a reduction, and reads its answers."""

    settings: Hashable  # of the method, but for its learner
    train: Callable[[Trainer, Regrets, Array], Decoder]
    regrets: Regrets
    classes: Array

    @property
    def task(self) -> Hashable:
        return self.settings

    def fit(self, trainer: Trainer, entries: Array) -> Decoder:
        return self.train(trainer, self.regrets.take(entries), self.classes)

    def read(self, trainer: Trainer, model: Decoder, entries: Array) -> Array:
        return trainer.answers(model, self.regrets.rows[entries])


class ReductionPlan(Plan):
    def __init__(self, trial: ReductionTrial) -> None:
        self.learners, self.trials = [trial.learner], [trial]

    def held_out_answers(self, trials: Trials) -> Array:
        return trials.held_out(self.trials)[0]

    def refit(self, trials: Trials) -> Fitted:
        return Fitted(trials.fitted(self.trials)[0], self.learners[0], trials.capped)
