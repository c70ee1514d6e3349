"""Checking and converting labels, costs, weights and folds. No other layer checks them again."""
