"""Checking X and reading it as numbers, with one reader for each kind of column. No other layer checks it again."""
