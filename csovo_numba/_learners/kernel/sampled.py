"""A kernel machine on more rows than it can afford: it trains on a sample that favours the hard ones."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ..._core.learner import Learner, Trainer
from ..._core.priority import priority_sample
from ..._core.round import Round
from ..._core.scorer import Encoded
from ..._features.views import Features
from ..._runtime.arrays import Array
from ..._runtime.memory import BLOCK_BYTES, spans
from ..._runtime.workers import Workers
from .scorer import KernelScorer

_EASIEST = 0.02  # a row far beyond every margin is still drawn this often, against 1 for a row on the wrong side
_FEWEST_PILOT_ROWS = 256
_FEWEST_OF_A_CLASS = 20  # rows that it can expect in a sample, if there is room
_SURE = 1e30


class SampledTrainer(Trainer):
    """Rows beyond the margin do not shape an SVM. So a small pilot finds those, and most of them are left out.

    The rows that are drawn count for those left out, as in local case-control sampling (Fithian and Hastie, 2014).
    With one row too many, one easy row goes: neither cost nor time jumps.
    """

    def __init__(
        self,
        learner: Learner,
        features: Features,
        workers: Workers,
        seed: int,
        exact: Callable[..., Trainer],
        most: int,
    ) -> None:
        super().__init__(learner, features, workers, seed)
        self.exact = exact
        self.most = most

    def fit(self, problems: Round) -> Encoded:
        return self.encoded(self._fit(problems))  # the exact trainers use the executor

    def _fit(self, problems: Round) -> KernelScorer:
        size = np.zeros(len(problems.table))
        for span in spans(len(size), BLOCK_BYTES // (8 * problems.n_problems)):
            size[span] = abs(problems.signed(span)).sum(axis=1)
        size = self._by_row(problems, size[problems.index])
        n_spare = int(np.count_nonzero(size)) - self.most
        if n_spare > 0:
            pilot = self._on_sample(problems, size, min(self.most // 4 + 1, _FEWEST_PILOT_ROWS + n_spare))
            size = self._by_row(problems, self._hardness(problems, pilot))
        return self._on_sample(problems, size, self.most)

    def _by_row(self, problems: Round, values: Array) -> Array:
        return np.bincount(problems.rows, values * (problems.weight / problems.weight.max()), self.features.n_rows)

    def _hardness(self, problems: Round, pilot: KernelScorer) -> Array:
        """Each entry's weights, summed over the problems, each by how close it is to being a support vector."""
        hardness = np.empty(len(problems.rows))
        for span, batch in self.batches(problems.rows, pilot):
            signed = problems.signed(problems.index[span])
            margin = np.sign(signed) * pilot.scores(batch)
            hardness[span] = (abs(signed) * np.clip(1.25 - margin, _EASIEST, 1)).sum(axis=1)
        return hardness

    def _fair_to_classes(self, size: Array, most: int) -> Array:
        """The sizes, raised so that no class gets far less than an equal share of the sample, or none of it."""
        labels = self.features.table.labels
        if labels is None or np.count_nonzero(size) <= most:
            return size
        totals = np.bincount(labels.places, size)
        n_classes = np.count_nonzero(totals)
        if self.most < n_classes:
            raise ValueError(f"max_rows is {self.most}, but a sample needs a row of each of the {n_classes} classes.")
        least = totals.sum() * min(1, _FEWEST_OF_A_CLASS * n_classes / most) / n_classes
        size = size * np.maximum(1, np.divide(least, totals, out=np.ones(len(totals)), where=totals > 0))[labels.places]
        by_class = np.lexsort((size, labels.places))
        largest = by_class[np.diff(labels.places[by_class], append=-1) != 0]
        size[largest] *= _SURE  # each class's weightiest row stands for itself alone
        return size

    def _on_sample(self, problems: Round, size: Array, most: int) -> KernelScorer:
        rows, factors = priority_sample(self._fair_to_classes(size, most), most, self.seed)
        if not len(rows):  # no problem has any weight
            rows, factors = problems.rows[:1], np.ones(1)
        kept = np.isin(problems.rows, rows)
        places = np.searchsorted(rows, problems.rows[kept])
        sample = replace(
            problems, index=problems.index[kept], rows=places, weight=problems.weight[kept] * factors[places]
        )
        trainer = self.exact(self.learner, self.features.subset(rows), self.workers, self.seed)
        trainer.capped = self.capped
        scorer = trainer.fit(sample).inner
        assert isinstance(scorer, KernelScorer)
        return replace(scorer, rows=rows[scorer.rows])
