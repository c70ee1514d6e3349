"""`extend.check` passes sound classes, and names the fault of each unsound one."""

import numpy as np
import pytest

import csovo_numba as cs
from csovo_numba import extend

from common import each
from extensions import AgainstMean, Centroids, Powers

RNG = np.random.default_rng(0)


@each("sound", [Powers, AgainstMean(), Centroids, cs.CSOVO(voting="soft"), cs.WeightedAllPairs, cs.OneVsOne])
def test_sound_extensions_pass(sound):
    assert extend.check(sound, n_classes=[2, 4]) is None


def doubling_init(self, learner=None, *, tilt=1.0, **settings):
    AgainstMean.__init__(self, learner, tilt=2 * tilt, **settings)


def deriving_init(self, learner=None, *, tilt=1.0, **settings):
    AgainstMean.__init__(self, learner, tilt=tilt, **settings)
    self.half = tilt / 2


def remembering(self, X, signed, rng):
    self.learnt = Centroids.fit_problem(self, X, signed, rng)
    return {}


def unseeded(self, X, signed, rng):
    return Centroids.fit_problem(self, X, signed * RNG.uniform(1, 2, len(X)), rng)


def always_wrong(self, costs, margins):
    return np.zeros(len(costs))


FAULTS = [
    (extend.Reduction, {}, "every abstract method"),
    (AgainstMean, {"__init__": lambda self: AgainstMean.__init__(self)}, "constructor lacks learner"),
    (AgainstMean, {"__init__": doubling_init}, "constructor changes tilt"),
    (AgainstMean, {"__init__": deriving_init}, "also sets half"),
    (AgainstMean, {"pose_problems": lambda self, costs: costs.mean() - costs}, "depends on the other rows"),
    (AgainstMean, {"pose_problems": lambda self, costs: costs + RNG.random()}, "a second call"),
    (AgainstMean, {"pose_problems": lambda self, costs: costs[:, 0]}, r"shape \(24, n_problems\), got \(24,\)"),
    (AgainstMean, {"pose_problems": lambda self, costs: None}, "got None"),
    (AgainstMean, {"class_scores": lambda self, margins, k: margins.T}, r"scores: .* must have shape \(24, 2\)"),
    (
        AgainstMean,
        {"class_scores": lambda self, margins, k: margins - margins.mean()},
        "scores: a row's result",
    ),
    (AgainstMean, {"class_scores": lambda self, margins, k: -margins}, "Is a sign reversed"),
    (
        Powers,
        {"pair_values": lambda self, costs: np.where(costs > 0, costs, np.nan)},
        "weights: .* contains NaN",
    ),
    (Powers, {"regret_bound": always_wrong}, r"regret_bound must hold: it fails for the costs \(0, 1\)"),
    (Centroids, {"fit_problem": remembering, "margins": lambda s, _, X: X[:, 0]}, "changed its attributes"),
    (Centroids, {"fit_problem": lambda s, X, w, r: Centroids.fit_problem(s, X, np.sign(w), r)}, "heavier"),
    (Centroids, {"fit_problem": lambda s, *a: Centroids.fit_problem(s, *a) | {"f": print}}, "only arrays of numbers"),
    (Centroids, {"fit_problem": unseeded}, "A fit must repeat"),
    (Centroids, {"margins": lambda s, learnt, X: (X - X.mean(axis=0)) @ learnt["direction"]}, "that row alone"),
]


@pytest.mark.parametrize(("base", "members", "message"), FAULTS)
def test_each_fault_is_named(base, members, message):
    with pytest.raises(ValueError, match=f"Faulty breaks the contract.*({message})"):
        extend.check(type("Faulty", (base,), members))


def test_settings_that_a_file_cannot_hold():
    class Mapped(AgainstMean):
        def __init__(self, learner=None, *, function=np.sqrt, **settings):
            super().__init__(learner, **settings)
            self.function = function

    with pytest.raises(ValueError, match=r"must survive saving.*not a ufunc"):
        extend.check(Mapped)


def test_bad_arguments():
    with pytest.raises(ValueError, match="extension must be"):
        extend.check(cs.FilterTree())
    with pytest.raises(ValueError, match="n_classes"):
        extend.check(Powers, n_classes=[1])
