"""`WeightedBinary`: two classes, one of which matters more."""

from dataclasses import KW_ONLY, dataclass, replace
from typing import ClassVar, Literal

import numpy as np

from .._core.decoder import Decoder, Guarantee
from .._core.learner import Trainer
from .._core.regrets import Regrets
from .._core.round import Round
from .._core.scorer import Scorer, check_scorer
from .._features.batch import Batch
from .._help.estimators import describe_settings
from .._help.types import Label
from .._records.record import expect
from .._runtime import settings
from .._runtime.arrays import Array
from .._runtime.compiler import compiled
from .._targets.forms import Targets
from .._targets.labels import positive_position, show
from .margins import all_margins, weighted_errors
from .pairs import all_pairs, pair_names
from .reduction import BaseReduction
from .resampling import copies, repeated_rows
from .transform import signed_pair_weights
from .voting import pair_scores


@compiled()
def count_lead(margins: Array, out: Array) -> None:
    """The first class's lead, as a share of the voters. The summed margin adds less than a vote, to break ties."""
    for row in range(len(margins)):
        lead = 0
        summed = 0.0
        for margin in margins[row]:
            lead += 1 if margin >= 0 else -1
            summed += margin
        out[row, 0] = (lead + summed / (1 + abs(summed)) / 2) / margins.shape[1]


@dataclass(frozen=True, eq=False)
class Majority(Decoder, tag="majority"):
    """Each problem votes for the first class with a score of zero or more."""

    scorer: Scorer

    def scores(self, batch: Batch, allowed: Array | None) -> Array:
        margins = all_margins(self.scorer, batch)
        if margins.shape[1] > 1:
            lead = batch.empty(1)
            batch.run(count_lead, margins, lead)
            margins = lead
        return pair_scores(batch, margins, 2, "hard", allowed)

    def guarantee(self, classes: Array) -> Guarantee:
        n_voters = self.scorer.n_problems

        def errors(costs: Array, batch: Batch) -> Array:
            return weighted_errors(signed_pair_weights(costs), all_margins(self.scorer, batch))

        if n_voters == 1:
            return Guarantee("regret = weight x [wrong]", pair_names(classes, *all_pairs(2)), errors)
        return Guarantee(
            "regret <= 2 x the voters' mean weighted error",
            [f"voter {number}" for number in range(n_voters)],
            lambda costs, batch: errors(costs, batch) * (2 / n_voters),
        )

    def check(self, n_features: int, n_classes: int) -> None:
        expect(n_classes == 2, "the number of classes")
        check_scorer(self.scorer, n_features, max(1, self.scorer.n_problems))


def _require_binary(classes: Array) -> None:
    if len(classes) > 2:
        raise ValueError(f"Only binary classification is supported, but y has the classes {show(classes)}.")


@describe_settings
@dataclass(eq=False, repr=False)
class WeightedBinary(BaseReduction):
    """Two classes, where missing a positive costs `alpha` and a false alarm costs 1.

    Parameters
    ----------
    learner, cost_matrix, classes, categorical, columns, time, standardize
    n_jobs, random_state, verbose, executor
    alpha : float or "balanced", default=None
        What a missed positive costs: a positive number, or "balanced" for the ratio of negatives to positives. With
        None the costs come from `cost_matrix` or from `fit`.
    pos_label : label, default=None
        The positive class. A number for `alpha` needs it, unless the labels are 0/1, -1/1 or booleans.
    strategy : {"weight", "subsample", "oversample", "costing"}, default="weight"
        How the costs reach the learner. "weight" weights the rows. "subsample" drops cheap rows at random. "oversample"
        repeats dear ones, as whole-number weights if the learner takes weights. "costing" lets several subsamples vote
        (Zadrozny, Langford and Abe, 2003).
    n_estimators : int, default=11
        The number of voters in costing.

    Attributes
    ----------
    classes_, decisions_, n_features_in_, feature_names_in_, columns_, learner_, converged_

    Examples
    --------
    >>> from csovo_numba import WeightedBinary
    >>> X, y = [[1], [1], [1], [9]] * 20, ["well", "well", "ill", "well"] * 20
    >>> WeightedBinary(alpha=20, pos_label="ill").fit(X, y).predict([[1], [9]]).tolist()
    ['ill', 'well']
    """

    _: KW_ONLY
    alpha: float | Literal["balanced"] | None = None
    pos_label: Label | None = None
    strategy: Literal["weight", "subsample", "oversample", "costing"] = "weight"
    n_estimators: int = 11

    _multiclass: ClassVar[bool] = False

    def _sets_own_costs(self) -> bool:
        return self.alpha is not None

    def _own_targets(self, targets: Targets) -> Targets:
        _require_binary(targets.classes)
        if self.pos_label is not None:
            positive_position(targets.classes, self.pos_label)
        if self.alpha is None or len(targets.classes) < 2:
            return targets
        if self.cost_matrix is not None or targets.matrix is None:
            raise ValueError("Both alpha and other costs were given; pass one kind only.")
        missed = np.ones(2)
        if isinstance(self.alpha, str):
            settings.choice("alpha", self.alpha, ["balanced"])
            mass = np.bincount(targets.index, targets.weight, 2)
            dear = mass.argmin() if self.pos_label is None else positive_position(targets.classes, self.pos_label)
            missed[dear] = mass[1 - dear] / mass[dear] if mass.all() else 1
        elif settings.positive("alpha", self.alpha) != 1:
            missed[positive_position(targets.classes, self.pos_label)] = self.alpha
        return replace(targets, table=targets.table * missed[:, None])

    def _train(self, trainer: Trainer, regrets: Regrets, classes: Array) -> Majority:
        _require_binary(classes)
        strategy = settings.choice("strategy", self.strategy, ["weight", "subsample", "oversample", "costing"])
        n_voters = settings.whole("n_estimators", self.n_estimators) if strategy == "costing" else 1
        signed = (regrets.table[:, 1] - regrets.table[:, 0])[regrets.index]
        if strategy == "weight" or not signed.any():
            return Majority(trainer.fit(regrets.round(regrets.table, *all_pairs(2))))
        rng = np.random.default_rng([trainer.seed, 2])
        entries = np.arange(len(signed))
        size = abs(signed)
        lightest = size[size > 0].min()
        if strategy != "oversample":
            columns = np.column_stack([copies(size / size.max(), rng) for _ in range(n_voters)])
        elif trainer.learner._abilities.weights:
            columns = lightest * copies(size / lightest, rng)[:, None]
        else:
            columns = np.ones((len(signed), 1))
            entries = repeated_rows(size / lightest, rng)
        columns *= np.sign(signed)[:, None]
        return Majority(trainer.fit(Round.listed(columns, entries, regrets.rows[entries], regrets.weight[entries])))
