"""What the all-pairs methods share: one problem for each pair of classes, and a vote."""

from dataclasses import dataclass

import numpy as np

from .._core.decoder import Decoder, Guarantee, masked
from .._core.learner import Trainer
from .._core.regrets import Regrets
from .._core.scorer import Scorer, check_scorer
from .._features.batch import Batch
from .._inputs import settings
from .._records.record import expect
from .._runtime.arrays import Array
from .margins import all_margins, weighted_errors
from .pairs import all_pairs, n_classes_of, n_pairs, pair_names
from .transform import pair_weights, wap_values
from .voting import VOTING, soft_vote, vote


def fit_pairs(
    trainer: Trainer, regrets: Regrets, table: Array, voting: str, theorem: str | None = None
) -> "Tournament":
    """Each pair learns which of its two columns of `table` is the lower, weighted by their difference."""
    settings.choice("voting", voting, VOTING)
    scorer = trainer.fit(regrets.round(table, *all_pairs(regrets.n_classes)))
    return Tournament(scorer, voting, theorem)


def pair_scores(margins: Array, voting: str, allowed: Array | None = None) -> Array:
    """Class scores from the margins of all pairs."""
    if margins.shape[1] == 1:  # so that the decision function of two classes is the plain margin
        return masked(margins * np.array([0.5, -0.5]), allowed)
    scores = np.empty((len(margins), n_classes_of(margins.shape[1])))
    count_votes = vote if voting == "hard" else soft_vote
    count_votes(margins, scores, allowed)
    return scores


def signed_pair_weights(costs: Array) -> Array:
    signed = np.empty((len(costs), n_pairs(costs.shape[1])))
    pair_weights(np.ascontiguousarray(costs), signed)
    return signed


@dataclass(frozen=True, eq=False)
class Tournament(Decoder, tag="tournament"):
    scorer: Scorer
    voting: str
    theorem: str | None = None  # "csovo", "wap" or "one_vs_one": whose weights the pairs were trained with

    def scores(self, batch: Batch, allowed: Array | None) -> Array:
        return pair_scores(self.scorer.scores(batch), self.voting, allowed)

    def shares(self, costs: Array, margins: Array) -> Array:
        """Each pair's part of the bound."""
        is_wap = self.theorem == "wap"
        signed = signed_pair_weights(wap_values(costs) if is_wap else costs)
        if self.voting == "soft":
            confidence_in_wrong = np.exp(-np.logaddexp(0, np.sign(signed) * margins))
            return 2 * abs(signed) * confidence_in_wrong
        errors = weighted_errors(signed, margins)
        return 2 * errors if is_wap else errors

    def guarantee(self, classes: Array) -> Guarantee | None:
        if self.theorem is None:
            return None
        counts_errors = self.theorem == "one_vs_one"
        left = "error" if counts_errors else "regret"
        factor = "2 x " if self.voting == "soft" or self.theorem == "wap" else ""
        weight = "WAP weight" if self.theorem == "wap" else "weight"
        loss = "confidence in the wrong class" if self.voting == "soft" else "[wrong]"
        return Guarantee(
            f"{left} <= {factor}sum over pairs of {weight} x {loss} ({self.voting} voting)",
            pair_names(classes, *all_pairs(len(classes))),
            lambda costs, batch: self.shares(costs, all_margins(self.scorer, batch)),
            counts_errors,
        )

    def check(self, n_features: int, n_classes: int) -> None:
        expect(self.voting in VOTING and self.theorem in (None, "csovo", "wap", "one_vs_one"), "the voting rule")
        check_scorer(self.scorer, n_features, n_pairs(n_classes))
