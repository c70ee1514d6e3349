"""What goes into one fit, and what comes out."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from .._features.views import Features, Views
from .._inputs.targets import Targets
from .._runtime.workers import Workers
from .decoder import Decoder
from .learner import Learner, Trainer
from .regrets import Regrets


@dataclass(frozen=True)
class Job:
    """The checked inputs of one fit. It belongs to no learner, so any number of them can share it."""

    views: Views
    targets: Targets
    regrets: Regrets
    workers: Workers
    seed: int

    def features(self, learner: Learner) -> Features:
        return self.views.features(learner._abilities.view)

    def trainer(self, learner: Learner) -> Trainer:
        return learner._bind(self.features(learner), self.workers, self.seed)


class Fitted(NamedTuple):
    decoder: Decoder
    learner: Any  # what `learner_` shows if the user gave none
    capped: list[str]  # a line for each solver that stopped at its cap
