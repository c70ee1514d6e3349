"""`OneVsAll`: one problem for each class."""

from dataclasses import KW_ONLY, dataclass
from typing import ClassVar

import numpy as np

from .._core.decoder import Decoder, Guarantee, masked
from .._core.learner import Trainer
from .._core.regrets import Regrets
from .._core.round import Round
from .._core.scorer import Scorer, check_scorer
from .._features.batch import Batch
from .._features.noise import draw_salts, row_noise
from .._help.estimators import describe_settings
from .._help.types import Voting
from .._records.record import expect
from .._runtime import settings
from .._runtime.arrays import Array
from .._runtime.compiler import compiled
from .._tables.table import Table
from . import incremental
from .margins import all_margins
from .reduction import BaseReduction
from .voting import VOTING


@compiled()
def count_claims(noise: Array, margins: Array) -> None:
    """Replace each margin by its vote, plus less than a vote of noise."""
    for row in range(len(margins)):
        for k in range(margins.shape[1]):
            margins[row, k] = (margins[row, k] > 0) + noise[row, k] / 2


@dataclass(frozen=True, eq=False)
class OneVsAllVote(Decoder, tag="one_vs_all_vote"):
    """Problem k claims a row for class k with a positive score."""

    scorer: Scorer
    voting: str
    seed: int

    def scores(self, batch: Batch, allowed: Array | None) -> Array:
        margins = all_margins(self.scorer, batch)
        if self.voting == "hard":
            rows = self.scorer.features(batch)
            noise = batch.empty(margins.shape[1])
            salts = draw_salts(self.seed, margins.shape[1])
            batch.run(row_noise, margins if isinstance(rows, Table) else rows, salts, noise)
            batch.run(count_claims, noise, margins)
        return masked(batch, margins, allowed)

    def shares(self, wrong: Array, margins: Array) -> Array:
        """Each classifier's mistakes, given 0/1 costs."""
        return ((margins > 0) == (wrong > 0)).astype(np.float64)

    def guarantee(self, classes: Array) -> Guarantee:
        statement = "error <= the number of wrong classifiers, K x their mean error"
        if self.voting == "hard":
            statement += " ((K - 1) x holds only on average over the tie-breaking seed)"
        return Guarantee(
            statement,
            [f"{label} vs rest" for label in classes.tolist()],
            lambda wrong, batch: self.shares(wrong, all_margins(self.scorer, batch)),
            counts_errors=True,
        )

    def check(self, n_features: int, n_classes: int) -> None:
        expect(self.voting in VOTING and self.seed >= 0, "the voting rule")
        check_scorer(self.scorer, n_features, n_classes)


@describe_settings
@dataclass(eq=False, repr=False)
class OneVsAll(BaseReduction):
    """One-versus-all: each class learns to tell its rows from the rest.

    It ignores the costs in training, and is scored with them.

    Parameters
    ----------
    learner, cost_matrix, classes, categorical, columns, time, standardize
    n_jobs, random_state, verbose, executor
    voting : {"soft", "hard"}, default="soft"
        "soft" picks the class with the highest score. "hard" picks at random among the classes that claim the row, or
        among all if none does; the draw depends only on the seed and the row.

    Attributes
    ----------
    classes_, decisions_, n_features_in_, feature_names_in_, columns_, learner_, converged_

    Examples
    --------
    >>> from csovo_numba import OneVsAll
    >>> model = OneVsAll().fit([[1], [2], [5], [6], [9]], ["low", "low", "mid", "mid", "high"])
    >>> model.predict([[1.5], [5.5], [10]]).tolist()
    ['low', 'mid', 'high']
    """

    _: KW_ONLY
    voting: Voting = "soft"

    _cost_blind: ClassVar[bool] = True

    partial_fit = incremental.partial_fit

    def _n_problems(self, n_classes: int) -> int:
        return n_classes

    def _train(self, trainer: Trainer, regrets: Regrets, classes: Array) -> OneVsAllVote:
        settings.choice("voting", self.voting, VOTING)
        wrong = regrets.zero_one()
        signed = (1 - 2 * wrong) * wrong.any(axis=1, keepdims=True)  # a row with no wrong answer is absent
        scorer = trainer.fit(Round.listed(signed, regrets.index, regrets.rows, regrets.weight))
        return OneVsAllVote(scorer, self.voting, trainer.seed)
