"""`WeightedAllPairs` (WAP)."""

from .._help.estimators import describe_reduction, describe_settings
from .._runtime.arrays import Array
from . import incremental
from .hooks import Pairwise
from .pairwise import WAPRule
from .transform import wap_values


@describe_settings
class WeightedAllPairs(Pairwise):
    """Weighted all pairs (WAP): pairs of classes vote, and the dearer of a row's mistakes are weighted down.

    Each rise in a row's sorted costs is divided by the number of classes below it. Then, as in `CSOVO`, each pair
    learns which of its classes has the lower value, weighted by the difference. What a prediction costs above the
    cheapest class is at most twice the sum of the pairs' weighted errors.

    Parameters
    ----------
    learner, cost_matrix, classes, categorical, columns, time, standardize
    n_jobs, random_state, verbose, executor, voting, blend

    Attributes
    ----------
    classes_, decisions_, n_features_in_, feature_names_in_, columns_, learner_, converged_

    References
    ----------
    Beygelzimer, Dani, Hayes, Langford and Zadrozny, "Error limiting reductions between classification tasks", 2005.

    Examples
    --------
    >>> from csovo_numba import WeightedAllPairs
    >>> X, y = [[1], [1], [1], [5], [9]] * 10, [0, 0, 1, 1, 2] * 10
    >>> too_low_is_dear = [[0, 1, 2], [5, 0, 1], [10, 5, 0]]
    >>> WeightedAllPairs(cost_matrix=too_low_is_dear).fit(X, y).predict([[1], [9]]).tolist()
    [1, 2]
    """

    partial_fit = incremental.partial_fit

    @describe_reduction
    def pair_values(self, costs: Array) -> Array:
        """The values that each pair compares: going up a row's sorted costs, the r-th rise is divided by r.

        Parameters
        ----------
        costs

        Returns
        -------
        ndarray of shape (n_rows, n_classes)
            The values, which are 0 for a row's cheapest class.
        """
        return wap_values(costs)

    @describe_reduction
    def regret_bound(self, costs: Array, margins: Array) -> Array:
        """Twice the pairs' weighted errors; under soft votes, twice their weights times their confidence in the wrong.

        Parameters
        ----------
        costs, margins

        Returns
        -------
        shares
        """
        return self._built_in_rule().shares(self.pose_problems(costs), margins)

    def _built_in_rule(self) -> WAPRule:
        return WAPRule(self.voting, self._blend)
