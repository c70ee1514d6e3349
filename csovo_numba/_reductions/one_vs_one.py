"""`OneVsOne`: the cost-blind all-pairs reduction."""

from dataclasses import dataclass
from typing import ClassVar

from .._help.estimators import describe_reduction, describe_settings
from .._runtime.arrays import Array
from . import incremental
from .hooks import Pairwise
from .pairwise import OneVsOneRule


@describe_settings
@dataclass(eq=False, repr=False)
class OneVsOne(Pairwise):
    """One-versus-one, or all-versus-all: each pair of classes learns from its own rows, and the pairs vote.

    It ignores the costs in training, and is scored with them. So it shows what ignoring them would cost you.

    Parameters
    ----------
    learner, cost_matrix, classes, categorical, columns, time, standardize
    n_jobs, random_state, verbose, executor, voting

    Attributes
    ----------
    classes_, decisions_, n_features_in_, feature_names_in_, columns_, learner_, converged_
    blend : float
        Always 1, which says that training treats all mistakes alike. It is not a setting here.

    Examples
    --------
    It predicts the likelier class, however dear it is to miss the other.

    >>> from csovo_numba import OneVsOne
    >>> X, y = [[1], [1], [1], [9]] * 20, [0, 0, 1, 1] * 20
    >>> model = OneVsOne(cost_matrix=[[0, 1], [20, 0]]).fit(X, y)
    >>> model.predict([[1], [9]]).tolist(), model.score(X, y)
    ([0, 1], -5.0)
    """

    blend: ClassVar[float] = 1.0  # type: ignore[misc]
    _cost_blind: ClassVar[bool] = True

    partial_fit = incremental.partial_fit

    @describe_reduction
    def pair_values(self, costs: Array) -> Array:
        """The values that each pair compares: the costs themselves, which in training are 1 for every mistake.

        Parameters
        ----------
        costs

        Returns
        -------
        ndarray of shape (n_rows, n_classes)
            The costs, unchanged.
        """
        return costs

    @describe_reduction
    def regret_bound(self, costs: Array, margins: Array) -> Array:
        """The pairs' weighted errors; under soft votes, twice their weights times their confidence in the wrong.

        A certificate applies it to costs of 1 for every mistake.

        Parameters
        ----------
        costs, margins

        Returns
        -------
        shares
        """
        return self._built_in_rule().shares(self.pose_problems(costs), margins)

    def _built_in_rule(self) -> OneVsOneRule:
        return OneVsOneRule(self.voting)
