"""Certificates. The theorems themselves are in `property_tests`."""

import numpy as np
import pytest

import csovo_numba as cs

from common import MATRIX, blobs, each


def test_a_certificate_prints_the_dearest_pair_first():
    X, y = blobs(600, gap=4)
    X[y == 2] = X[y == 1] + 0.1
    labels = np.array(["far", "twin", "twain"])[y]
    proof = cs.theory.certificate(cs.CSOVO(cs.Logistic()).fit(X, labels), X, labels)
    assert next(iter(proof.shares)) == "twain vs twin" and "holds" in str(proof) and "hard voting" in proof.statement
    assert "confidence" in cs.theory.certificate(cs.CSOVO(voting="soft").fit(X, y), X, y).statement
    assert cs.theory.certificate(cs.CostSensitiveCV().fit(X[:90], y[:90]), X, y).holds


class Roots(cs.CSOVO):
    def pair_values(self, costs):
        return np.sqrt(costs)


class Contrary(cs.CSOVO):
    def class_scores(self, margins, n_classes):
        return -super().class_scores(margins, n_classes)


class Stubborn(cs.FilterTree):
    def predict(self, X):
        return np.zeros(len(X), int)


@each("method", [Roots, Contrary, Stubborn])
def test_a_subclass_that_changes_the_method_does_not_get_its_parents_bound(method):
    X, y = blobs()
    model = method(cs.Logistic(), cost_matrix=MATRIX + 1).fit(X, y)
    proof = cs.theory.certificate(model, X, y)
    assert (proof.holds, proof.bound, proof.shares) == (None, np.inf, {})
    assert (proof.cost, proof.floor) == pytest.approx((1 + MATRIX[y, model.predict(X)].mean(), 1))
    assert f"{method.__name__}: it has no guarantee" in str(proof) and "holds" not in str(proof)


def test_a_subclass_that_gives_the_same_answers_keeps_it():
    class Renamed(cs.CSOVO):
        def predict(self, X):
            return super().predict(X)

    X, y = blobs()
    own, parents = (cs.theory.certificate(kind(cs.Logistic()).fit(X, y), X, y) for kind in (Renamed, cs.CSOVO))
    assert (own.statement, own.shares) == (parents.statement, parents.shares)


def test_a_stated_bound_is_shown_and_may_be_violated():
    class Hopeful(Roots):
        def regret_bound(self, costs, margins):
            """A tenth of the weighted errors."""
            return self.weighted_errors(costs, margins).sum(axis=1) / 10

    X, y = blobs(gap=1)
    model = Hopeful(cs.Logistic(), cost_matrix=MATRIX).fit(X, y)
    coef, intercept = model.linear_weights()
    proof = cs.theory.certificate(model, X, y)
    errors = cs.theory.pair_losses(np.sqrt(MATRIX[y]), X @ coef.T + intercept)
    assert proof.shares == pytest.approx({"all problems": errors.sum(axis=1).mean() / 10})
    assert proof.statement == "regret <= Hopeful.regret_bound: A tenth of the weighted errors."
    assert proof.holds is False and "VIOLATED" in str(proof)
