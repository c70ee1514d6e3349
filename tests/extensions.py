"""Reductions and a learner as a user would write them, with settings given in each of the two ways."""

from dataclasses import dataclass

import numpy as np

from csovo_numba import extend


@dataclass(kw_only=True)
class Powers(extend.Pairwise):
    power: float = 0.5

    def pair_values(self, costs):
        return costs**self.power


class AgainstMean(extend.Reduction):
    """Each class learns whether it costs less than the row's mean."""

    def __init__(self, learner=None, *, tilt=0.0, **settings):
        super().__init__(learner, **settings)
        self.tilt = tilt

    def pose_problems(self, costs):
        return costs.mean(axis=1, keepdims=True) - costs

    def class_scores(self, margins, n_classes):
        return margins - self.tilt * np.arange(n_classes)


@dataclass
class Centroids(extend.BinaryLearner):
    shrink: float = 0.0

    def fit_problem(self, X, signed, rng):
        positive, negative = (np.average(X, axis=0, weights=np.maximum(side * signed, 0)) for side in (1, -1))
        odds = signed[signed > 0].sum() / -signed[signed < 0].sum()
        return {"direction": positive - negative, "middle": (positive + negative) / 2, "lean": np.log(odds)}

    def margins(self, learnt, X):
        return ((X - learnt["middle"]) @ learnt["direction"] + learnt["lean"]) / (1 + self.shrink)
