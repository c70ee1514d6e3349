"""Your own reduction or learner.

    class RootCSOVO(extend.Pairwise):
        def pair_values(self, costs):
            return np.sqrt(costs)

    extend.check(RootCSOVO())

What is built on these classes works in `compare`, in `CostSensitiveCV`, with scikit-learn and with `save`.
`CSOVO`, `WeightedAllPairs` and `OneVsOne` are built on them too.
"""

from ._contract import check
from ._learners.own import BinaryLearner
from ._reductions.pairwise import Pairwise
from ._reductions.posed import Reduction

__all__ = ["BinaryLearner", "Pairwise", "Reduction", "check"]
