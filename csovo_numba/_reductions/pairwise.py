"""`extend.Pairwise`: what the all-pairs methods share. One problem for each pair of classes, and a vote."""

from abc import abstractmethod
from dataclasses import KW_ONLY, dataclass

import numpy as np

from .._core.regrets import Regrets
from .._core.round import Round
from .._features.batch import Batch
from .._help.estimators import describe_reduction, describe_settings
from .._help.types import Voting
from .._runtime import settings
from .._runtime.arrays import Array
from .._targets.labels import MOST_PAIRED_CLASSES
from .._targets.returned import as_returned
from .margins import weighted_errors
from .pairs import all_pairs, n_pairs, pair_names
from .posed import Reduction
from .transform import signed_pair_weights
from .voting import VOTING, pair_scores


@describe_settings
@dataclass(eq=False, repr=False)
class Pairwise(Reduction):
    """The base of your own method in which pairs of classes vote: define `pair_values`, and maybe `regret_bound`.

    `CSOVO` is such a method. The problems are the pairs (0, 1), (0, 2), ..., (1, 2), ..., and the positive label is the
    first class. Their weights are never stored, and the vote is compiled, so a fitted model can be exported. In
    training, `pair_values` is given the costs after `blend` is mixed in.

    Parameters
    ----------
    learner, cost_matrix, classes, categorical, columns, time, standardize
    n_jobs, random_state, verbose, executor, voting, blend

    Attributes
    ----------
    classes_, decisions_, n_features_in_, feature_names_in_, columns_, learner_, converged_

    Examples
    --------
    >>> import numpy as np
    >>> from csovo_numba import extend
    >>> class RootCSOVO(extend.Pairwise):
    ...     def pair_values(self, costs):
    ...         return np.sqrt(costs)
    >>> RootCSOVO().pose_problems(np.array([[0, 4, 9]])).tolist()
    [[2.0, 3.0, 1.0]]
    >>> RootCSOVO().fit([[1], [5], [9]], ["a", "b", "c"]).predict([[8]]).tolist()
    ['c']
    """

    _: KW_ONLY
    voting: Voting = "hard"
    blend: float = 0.0

    @describe_reduction
    @abstractmethod
    def pair_values(self, costs: Array) -> Array:
        """Turn the costs into the values that the pairs compare.

        Parameters
        ----------
        costs

        Returns
        -------
        ndarray of shape (n_rows, n_classes)
            A value for each cost. Each pair learns which of its two classes has the lower value, weighted by the
            difference.
        """

    @describe_reduction
    def pose_problems(self, costs: Array) -> Array:
        """The two-class problem of each pair of classes.

        Parameters
        ----------
        costs

        Returns
        -------
        ndarray of shape (n_rows, n_pairs)
            The second class's value less the first's. The sign is the row's label, and the size its weight.
        """
        return signed_pair_weights(self._values(np.asarray(costs, np.float64)))

    @describe_reduction
    def class_scores(self, margins: Array, n_classes: int) -> Array:
        """Count the votes of the pairs.

        Parameters
        ----------
        margins, n_classes

        Returns
        -------
        ndarray of shape (n_rows, n_classes)
            Each class's votes, by the rule `voting`. Two classes get plus and minus half of their one margin.
        """
        margins = np.ascontiguousarray(margins, np.float64)
        return self._votes(Batch(margins), margins, n_classes, None)

    @property
    def _blend(self) -> float:
        return self.blend

    def _values(self, costs: Array) -> Array:
        return as_returned(self.pair_values, self.pair_values(costs.copy()), costs.shape)

    def _votes(self, batch: Batch, margins: Array, n_classes: int, allowed: Array | None) -> Array:
        return pair_scores(batch, margins, n_classes, settings.choice("voting", self.voting, VOTING), allowed)

    @property
    def _poses_pairs(self) -> bool:
        return type(self).pose_problems is Pairwise.pose_problems

    @property
    def _decodes_in_steps(self) -> bool:
        return type(self).class_scores is Pairwise.class_scores

    def _n_problems(self, n_classes: int) -> int:
        return n_pairs(n_classes) if self._poses_pairs else super()._n_problems(n_classes)

    def _most_classes(self) -> int:
        return MOST_PAIRED_CLASSES

    def _round(self, regrets: Regrets) -> Round:
        regrets = regrets.blended(self.blend)
        if not self._poses_pairs:
            return super()._round(regrets)
        return regrets.round(self._values(regrets.table), *all_pairs(regrets.n_classes))

    def _scores(self, batch: Batch, margins: Array, n_classes: int, allowed: Array | None) -> Array:
        if not self._decodes_in_steps:
            return super()._scores(batch, margins, n_classes, allowed)
        return self._votes(batch, margins, n_classes, allowed)

    def _try_decoding(self, n_classes: int) -> None:
        settings.choice("voting", self.voting, VOTING)
        if not (self._poses_pairs and self._decodes_in_steps):
            super()._try_decoding(n_classes)

    def _problem_names(self, classes: Array) -> list[str]:
        if not self._poses_pairs:
            return super()._problem_names(classes)
        return pair_names(classes, *all_pairs(len(classes)))


def vote_bound(method: Pairwise, costs: Array, margins: Array, hard_factor: int) -> Array:
    """The pairs' shares of the bound of one of our own methods."""
    signed = method.pose_problems(costs)
    if method.voting == "hard":
        return hard_factor * weighted_errors(signed, margins)
    confidence_in_wrong = np.exp(-np.logaddexp(0, np.sign(signed) * margins))
    return 2 * abs(signed) * confidence_in_wrong


def vote_statement(method: Pairwise, left: str, weight: str, hard_factor: int) -> str:
    if method.voting == "soft":
        return f"{left} <= 2 x sum over pairs of {weight} x confidence in the wrong class (soft voting)"
    factor = "" if hard_factor == 1 else f"{hard_factor} x "
    return f"{left} <= {factor}sum over pairs of {weight} x [wrong] (hard voting)"
