"""Histogram trees, each of which serves a whole round: boosted, or bagged."""
