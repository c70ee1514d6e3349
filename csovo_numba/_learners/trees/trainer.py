"""What boosting and forests share: their view, their common settings, and where their work runs."""

import math
from abc import abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np

from ..._core.learner import Learner, Trainer
from ..._core.round import Round
from ..._core.scorer import Encoded
from ..._features.bins import MOST_BINS, BinnedFeatures, BinnedView
from ..._features.subset import on_commonest_columns
from ..._features.views import Features, View
from ..._runtime import settings
from ..._runtime.workers import Workers
from .histograms import Binned

R = TypeVar("R")

ROUND_BYTES = 1 << 28  # for all arrays of entries x problems; a larger round is fitted in blocks
_FEWEST_PROBLEMS = 8  # in a block


class TreeLearner(Learner):
    n_trees: int
    n_bins: int | None
    column_share: float | None
    max_columns: int | None

    def _view(self, n_differences: int = 0) -> View:
        n_bins = self.n_bins
        if n_bins is not None:
            n_bins = int(settings.number("n_bins", settings.whole("n_bins", n_bins, 2), 2, MOST_BINS))
        return on_commonest_columns(BinnedView(n_bins, n_differences), self.max_columns)

    @staticmethod
    @abstractmethod
    def _usual_columns(n_columns: int) -> float:
        """How many columns are drawn unless `column_share` is set."""


class TreeTrainer(Trainer):
    def __init__(self, learner: TreeLearner, features: Features, workers: Workers, seed: int) -> None:
        super().__init__(learner, features, workers, seed)
        self.n_trees = settings.whole("n_trees", learner.n_trees)
        assert isinstance(features, BinnedFeatures)
        self.folding = features.folding
        self.bins = features.encoding
        varies = self.bins.counts > 2
        varies[features.table.schema.blanks] = True
        varies[features.table.schema.unused] = False
        self.pool = np.flatnonzero(varies) if varies.any() else np.zeros(1, np.intp)
        self.n_drawn = math.ceil(learner._usual_columns(len(self.pool)))
        if learner.column_share is not None:
            self.n_drawn = math.ceil(settings.share("column_share", learner.column_share) * len(self.pool))

    def prepare(self) -> None:
        self.features.whole(self.workers)

    def binned(self) -> Binned:
        assert isinstance(self.features, BinnedFeatures)
        codes, has_blanks = self.features.whole(self.workers), self.features.has_blanks(self.workers)
        return Binned(codes, self.bins.counts, self.bins.is_category, has_blanks, self.pool, self.n_drawn)

    def fit(self, problems: Round) -> Encoded:
        return self.encoded(self._fit(problems))  # trees serve the whole round, so it is not cut up for an executor

    @staticmethod
    def blocks(problems: Round, problem_bytes: int) -> list[Round]:
        """The round in parts that fit the budget, each of which gets trees of its own."""
        return problems.blocks(max(_FEWEST_PROBLEMS, ROUND_BYTES // problem_bytes))

    def run(self, task: Callable[..., R], calls: Sequence[tuple[Any, ...]], stage: str) -> list[R]:
        """`task(*call, workers)` for each call: on the executor if there is one, else here and in turn."""
        if self.workers.executor is not None:
            return self.workers.submit(_run_alone, [(task, *call) for call in calls], stage)
        stage = stage if len(calls) > 1 else ""  # a lone task shows its own progress
        return self.workers.map(lambda call: task(*call, self.workers), calls, stage=stage, threaded=False)


def _run_alone(task: Callable[..., R], *arguments: Any) -> R:
    return task(*arguments, Workers(1))
