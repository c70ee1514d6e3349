"""A reduction written on `extend` is trained, decoded and certified as it says, and inherits no bound."""

from dataclasses import KW_ONLY, dataclass

import numpy as np
import pytest

import csovo_numba as cs
from csovo_numba import extend, theory

from cases import assert_posed, numbered, pairs, recorder
from samples import sample
from textbook import loss

DATA = sample(0, 4)
X, MARGINS = numbered(30), DATA.script[:, :4]


@dataclass(eq=False, repr=False)
class BelowTheMean(extend.Reduction):
    """Problem k asks whether class k is cheaper than the mean."""

    _: KW_ONLY
    factor: float = 2.0

    def pose_problems(self, costs):
        assert not costs.min(axis=1).any()  # as promised
        return costs.mean(axis=1, keepdims=True) - costs

    def class_scores(self, margins, n_classes):
        return self.factor * margins[:, :n_classes]


class Bounded(BelowTheMean):
    def regret_bound(self, costs, margins):
        """Not true, but stated.

        Only the first line is shown.
        """
        assert not costs.min(axis=1).any()
        return self.weighted_errors(costs, margins) + costs


class Total(BelowTheMean):
    def regret_bound(self, costs, margins):
        return costs.max(axis=1)


class Silent(BelowTheMean):
    def regret_bound(self, costs, margins):
        return None


class PairwiseNoMore(cs.CSOVO):
    """It keeps only the blend."""

    factor = 2.0
    pose_problems, class_scores = BelowTheMean.pose_problems, BelowTheMean.class_scores
    regret_bound = Bounded.regret_bound


class Contrary(cs.CSOVO):
    def class_scores(self, margins, n_classes):
        return -super().class_scores(margins, n_classes)


class Squares(cs.CSOVO):
    def pair_values(self, costs):
        return costs**2


class Stubborn(cs.FilterTree):
    def predict(self, X):
        return np.full(len(X), "b")


class Polite(cs.FilterTree):
    def predict(self, X):
        return super().predict(X)


class Seeded(BelowTheMean):
    def class_scores(self, margins, n_classes):
        return margins + self.random_state * np.arange(n_classes)


def fitted(method, **settings):
    learner, posed = recorder(DATA.script)
    model = method(learner, standardize=False, **settings)
    return model.fit(X, **DATA.targets, sample_weight=DATA.weight), posed


def certificate(model):
    return theory.certificate(model, X, **DATA.targets, sample_weight=DATA.weight)


def mean(values):
    return np.average(values, axis=0, weights=DATA.weight)


@pytest.mark.parametrize(
    ("method", "settings", "costs"), [(BelowTheMean, {}, DATA.costs), (PairwiseNoMore, {"blend": 1}, DATA.zero_one)]
)
def test_an_own_reduction_is_trained_and_decoded_as_written(method, settings, costs):
    model, posed = fitted(method, **settings)
    assert_posed(posed, (costs.mean(axis=1) - costs.T) * DATA.weight)
    model.factor = -1  # too late to matter
    assert np.array_equal(model.decision_function(X), 2 * MARGINS)
    assert np.array_equal(
        model.decision_function(X, allowed=DATA.allowed), np.where(DATA.allowed, 2 * MARGINS, -np.inf)
    )


def test_an_own_pairwise_method_may_change_the_values_or_the_vote():
    squares = DATA.regrets**2
    assert_posed(fitted(Squares)[1], [(squares[:, j] - squares[:, i]) * DATA.weight for i, j in pairs(4)])
    assert np.array_equal(fitted(Contrary)[0].decision_function(X), -fitted(cs.CSOVO)[0].decision_function(X))


@pytest.mark.parametrize("method", [Bounded, PairwiseNoMore])
def test_an_own_bound_is_certified_as_stated(method):
    proof = certificate(fitted(method)[0])
    shares = mean(loss(DATA.costs.mean(axis=1, keepdims=True) - DATA.costs, MARGINS) + DATA.regrets)
    assert proof.statement == f"regret <= {method.__name__}.regret_bound: Not true, but stated."
    assert proof.shares == pytest.approx({f"problem {number}": share for number, share in enumerate(shares)})


def test_an_own_reduction_is_handed_floats():
    """Whole numbers would wrap around."""
    costs, margins = np.array([[0, 100]], np.int8), [[-1]]
    assert Squares().weighted_errors(costs, margins) == Squares().pose_problems(costs) == 10_000


def test_python_code_is_not_exported():
    with pytest.raises(ValueError, match="cannot be exported"):
        BelowTheMean(cs.Logistic()).fit(X, **DATA.targets).export()


def test_an_own_bound_may_be_one_sum():
    proof = certificate(fitted(Total)[0])
    assert proof.statement == "regret <= Total.regret_bound"
    assert proof.shares == pytest.approx({"all problems": mean(DATA.regrets.max(axis=1))})


@pytest.mark.parametrize("method", [BelowTheMean, Silent, Contrary, Squares, Stubborn])
def test_a_changed_method_has_no_guarantee(method):
    model, _ = fitted(method)
    proof, paid = certificate(model), DATA.costs[np.arange(30), np.searchsorted(DATA.labels, model.predict(X))]
    assert (proof.method, proof.statement) == (method.__name__, "it has no guarantee")
    assert (proof.shares, proof.bound, proof.holds) == ({}, np.inf, None)
    assert (proof.cost, proof.floor) == pytest.approx((mean(paid), mean(DATA.costs.min(axis=1))))


def test_a_subclass_that_gives_the_same_answers_keeps_the_guarantee():
    assert certificate(fitted(Polite)[0]).shares == certificate(fitted(cs.FilterTree)[0]).shares


def test_an_own_reduction_reads_its_seed_as_a_number():
    assert np.array_equal(fitted(Seeded, random_state=3)[0].decision_function(X), MARGINS + np.array([0, 3, 6, 9]))
    holds = [theory.check_bound(Seeded(random_state=seed), 9, n_classes=2, n_random=0).holds for seed in (None, 99)]
    assert holds == [True, False]


@pytest.mark.parametrize(
    ("base", "name", "wrong"),
    [
        (BelowTheMean, "pose_problems", lambda self, costs: costs[:, 0]),
        (BelowTheMean, "pose_problems", lambda self, costs: np.ones((len(costs), 3 + len(costs)))),
        (BelowTheMean, "class_scores", lambda self, margins, n_classes: margins[:, 1:]),
        (BelowTheMean, "regret_bound", lambda self, costs, margins: margins[:, 1:]),
        (cs.CSOVO, "class_scores", lambda self, margins, n_classes: margins),
        (cs.CSOVO, "pair_values", lambda self, costs: costs[:, 1:]),
    ],
)
def test_a_result_of_the_wrong_shape_is_refused_by_name(base, name, wrong):
    """All but a wrong bound show in `fit`."""
    with pytest.raises(ValueError, match=r"The result of Faulty\.<lambda> must have shape"):
        model, _ = fitted(type("Faulty", (base,), {name: wrong}))
        if name == "regret_bound":
            certificate(model)
