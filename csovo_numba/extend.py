"""Your own reduction or learner.

Subclass `Pairwise` to change what pairs of classes learn, `Reduction` to pose any two-class problems, or
`BinaryLearner` to solve them. `check` tests your class against what the library counts on.

What is built on these classes works in `compare`, in `CostSensitiveCV`, with scikit-learn and with `save`.
`CSOVO`, `WeightedAllPairs` and `OneVsOne` are built on them too.

Examples
--------
>>> import numpy as np
>>> from csovo_numba import extend
>>> class RootCSOVO(extend.Pairwise):
...     def pair_values(self, costs):
...         return np.sqrt(costs)
>>> extend.check(RootCSOVO())  # it raises ValueError at a fault
"""

from ._contract import check
from ._learners.own import BinaryLearner
from ._reductions.hooks import Pairwise, Reduction

__all__ = ["BinaryLearner", "Pairwise", "Reduction", "check"]
