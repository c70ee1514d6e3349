"""Measures of predictions: cost, and precision, recall and F."""

from ._costs import CostScorer, mean_cost
from ._counts import Contingency, confusion_matrix, contingency_table, f_beta, precision, recall

__all__ = [
    "Contingency",
    "CostScorer",
    "confusion_matrix",
    "contingency_table",
    "f_beta",
    "mean_cost",
    "precision",
    "recall",
]
