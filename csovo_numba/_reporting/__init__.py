"""Comparing methods, as a table and as plots."""
