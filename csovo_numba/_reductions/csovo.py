"""`CSOVO`: cost-sensitive one-versus-one."""

from .._help.estimators import describe_reduction, describe_settings
from .._runtime.arrays import Array
from . import incremental
from .hooks import Pairwise
from .pairwise import CSOVORule


@describe_settings
class CSOVO(Pairwise):
    """Cost-sensitive one-versus-one: each pair of classes learns which of the two is cheaper, and the pairs vote.

    A pair learns from every row, weighted by the difference of its two costs. What a prediction costs above the
    cheapest class is at most the sum of the pairs' weighted errors. With `blend=1` it is `OneVsOne`. The pairs grow
    with the square of the classes, so beyond a few hundred classes use `FilterTree`.

    Parameters
    ----------
    learner, cost_matrix, classes, categorical, columns, time, standardize
    n_jobs, random_state, verbose, executor, voting, blend

    Attributes
    ----------
    classes_, decisions_, n_features_in_, feature_names_in_, columns_, learner_, converged_

    References
    ----------
    H.-T. Lin, "Reduction from cost-sensitive multiclass classification to one-versus-one binary classification", 2014.

    Examples
    --------
    One in three web payments is a fraud. Missing one costs 20 and a false alarm 1, so it pays to stop them all.

    >>> from csovo_numba import CSOVO
    >>> X = {"channel": ["web", "web", "web", "shop"] * 20}
    >>> y = ["ok", "ok", "fraud", "ok"] * 20
    >>> costs = {"ok": {"ok": 0, "fraud": 1}, "fraud": {"ok": 20, "fraud": 0}}
    >>> CSOVO(cost_matrix=costs).fit(X, y).predict({"channel": ["web", "shop"]}).tolist()
    ['fraud', 'ok']
    """

    partial_fit = incremental.partial_fit

    @describe_reduction
    def pair_values(self, costs: Array) -> Array:
        """The values that each pair compares, which here are the costs themselves.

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

        Parameters
        ----------
        costs, margins

        Returns
        -------
        shares
        """
        return self._built_in_rule().shares(self.pose_problems(costs), margins)

    def _built_in_rule(self) -> CSOVORule:
        return CSOVORule(self.voting, self._blend)
