"""`CostTransform`: Lin's methodology, TSEW (training set expansion and weighting)."""

from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

from .._core.decoder import Decoder, Guarantee, Wrapper, masked
from .._core.learner import Trainer
from .._core.regrets import Regrets
from .._core.round import giants_rule
from .._core.scorer import Scorer, check_scorer
from .._features.batch import Batch
from .._help.estimators import describe_settings
from .._learners.outside.learner import as_learner
from .._runtime.arrays import Array
from .._runtime.memory import require_memory
from .._targets.labels import MOST_PAIRED_CLASSES
from .margins import all_margins
from .one_vs_one import OneVsOne
from .reduction import BaseReduction
from .transform import mixture_weights

_INSTEAD = "CSOVO solves the same pairs without it."


@dataclass(frozen=True, eq=False)
class HighestScore(Decoder, tag="highest_score"):
    """The scorer has one score for each class."""

    scorer: Scorer

    def scores(self, batch: Batch, allowed: Array | None) -> Array:
        return masked(batch, all_margins(self.scorer, batch), allowed)

    def check(self, n_features: int, n_classes: int) -> None:
        check_scorer(self.scorer, n_features, n_classes)


@dataclass(frozen=True, eq=False)
class Mixture(Wrapper, tag="mixture"):
    """Any decoder that was trained on split costs. Its guarantee is the transformation's, not its own."""

    inner: Decoder

    @property
    def wrapped(self) -> Decoder:
        return self.inner

    def guarantee(self, classes: Array) -> Guarantee:
        def shares(costs: Array, batch: Batch) -> Array:
            """The regret, charged to the mixture's heaviest label."""
            rows = np.arange(len(costs))
            charged = np.zeros(costs.shape)
            charged[rows, costs.argmin(axis=1)] = costs[rows, self.decide(batch, None)] - costs.min(axis=1)
            return charged

        statement = "regret = the weighted error on the mixture, less the least possible"
        return Guarantee(statement, [f"label {label} missed" for label in classes.tolist()], shares)


@describe_settings
@dataclass(eq=False, repr=False)
class CostTransform(BaseReduction):
    """Turn each row's costs into weighted labels, and train any weighted multiclass learner on those.

    The costs are shifted and split as by `costs.mixture_weights`. Lin (2014) calls this training set expansion and
    weighting (TSEW).

    Parameters
    ----------
    learner : estimator, learner or classifier, default=None
        What learns the weighted labels: one of this library's reductions, such as `OneVsAll(SGDSVM())`; `Logistic`,
        `GradientBoosting` or `RandomForest`, which fit one multiclass model here; another of its learners, which is
        used one-versus-one; or another library's multiclass classifier. Only the last is given copies of the rows. None
        picks a kernel machine or trees by the data.
    cost_matrix, classes, categorical, columns, time, standardize
    n_jobs, random_state, verbose, executor, blend

    Attributes
    ----------
    classes_, decisions_, n_features_in_, feature_names_in_, columns_, learner_, converged_

    Examples
    --------
    >>> from csovo_numba import CostTransform, OneVsAll
    >>> X, y = [[1], [1], [1], [9]] * 20, [0, 0, 1, 0] * 20
    >>> CostTransform(OneVsAll(), cost_matrix=[[0, 1], [5, 0]]).fit(X, y).predict([[1], [9]]).tolist()
    [1, 0]
    """

    _: KW_ONLY
    blend: float = 0.0

    def _given_learners(self) -> list[Any]:
        if not isinstance(self.learner, BaseReduction):
            return [self.learner]
        for name in ("cost_matrix", "categorical", "columns", "time"):
            if getattr(self.learner, name) is not None:
                raise ValueError(f"learner has a {name} of its own; give it to CostTransform instead.")
        return self.learner._given_learners()

    def _most_classes(self) -> int:
        if isinstance(self.learner, BaseReduction):
            return self.learner._most_classes()
        is_paired = self.learner is None or not as_learner(self.learner)._abilities.multiclass
        return MOST_PAIRED_CLASSES if is_paired else super()._most_classes()

    def _train(self, trainer: Trainer, regrets: Regrets, classes: Array) -> Mixture:
        what = f"Splitting {len(regrets.rows):,} rows into {len(classes):,} labels"
        require_memory(16 * len(regrets.rows) * len(classes), what, _INSTEAD)
        table = np.empty_like(regrets.table)
        mixture_weights(regrets.blended(self.blend).table, table)
        sizes = table.max(axis=1)[regrets.index]
        if giants_rule(np.average(sizes, weights=regrets.weight), sizes.max()):  # as `Round.problem` does
            table /= sizes.max()
        mass = table[regrets.index] * regrets.weight[:, None]
        if not mass.any():  # every answer costs the same
            mass[:, 0] = 1
        inner = self.learner if isinstance(self.learner, BaseReduction) else None
        if inner is None and trainer.learner._abilities.multiclass:
            return Mixture(HighestScore(trainer.fit_multiclass(regrets.rows, mass)))
        require_memory(96 * int(np.count_nonzero(mass)), what, _INSTEAD)
        entries, labels = mass.nonzero()
        labelled = Regrets(
            table=1 - np.eye(len(classes)),
            index=labels.copy(),
            rows=regrets.rows[entries],
            weight=mass[entries, labels],
            truth=np.arange(len(classes)),
        )
        return Mixture((inner or OneVsOne())._train(trainer, labelled, classes))
