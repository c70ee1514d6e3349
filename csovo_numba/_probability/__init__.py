"""Probabilities, and the decision of least expected cost."""
