"""The guarantees of the reductions, as functions that return both sides.

A guarantee bounds the *regret*, which is what a prediction costs above the cheapest class, by the mistakes of
the two-class problems. The functions take one example, or a table with one a row, and any answers to those
problems. These are *margins*, in which zero or more is the first class of a pair, or the left side of a node.
Predictions come from the same code that fitted models use. `certificate` evaluates a fitted model's own
guarantee on data, and `check_bound` tests a bound of your own.
"""

from ._certificate import Certificate, certificate
from ._conjecture import Verdict, check_bound
from ._other_bounds import (
    all_pairs_filter_tree_bound,
    cost_tree_identity,
    filter_tree_bound,
    label_tree_bound,
    minimum_risk_bound,
    one_vs_all_bound,
    sampling_identity,
    secoc_bound,
)
from ._pair_bounds import (
    cost_equivalence,
    csovo_bound,
    mixture_entropy,
    one_vs_one_bound,
    pair_losses,
    soft_vote_bound,
    transformation_identity,
    wap_bound,
    wap_values,
)
from ._sides import Sides

__all__ = [
    "Certificate",
    "Sides",
    "Verdict",
    "all_pairs_filter_tree_bound",
    "certificate",
    "check_bound",
    "cost_equivalence",
    "cost_tree_identity",
    "csovo_bound",
    "filter_tree_bound",
    "label_tree_bound",
    "minimum_risk_bound",
    "mixture_entropy",
    "one_vs_all_bound",
    "one_vs_one_bound",
    "pair_losses",
    "sampling_identity",
    "secoc_bound",
    "soft_vote_bound",
    "transformation_identity",
    "wap_bound",
    "wap_values",
]
