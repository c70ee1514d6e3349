"""Certificates. The theorems themselves are in `property_tests`."""

import numpy as np
import pytest

import csovo_numba as cs
from csovo_numba._reductions.tournament import fit_pairs

from common import blobs


def test_a_certificate_prints_the_dearest_pair_first():
    X, y = blobs(600, gap=4)
    X[y == 2] = X[y == 1] + 0.1
    labels = np.array(["far", "twin", "twain"])[y]
    proof = cs.theory.certificate(cs.CSOVO(cs.Logistic()).fit(X, labels), X, labels)
    assert next(iter(proof.shares)) == "twain vs twin" and "holds" in str(proof) and "hard voting" in proof.statement
    assert "confidence" in cs.theory.certificate(cs.CSOVO(voting="soft").fit(X, y), X, y).statement
    assert cs.theory.certificate(cs.CostSensitiveCV().fit(X[:90], y[:90]), X, y).holds


def test_a_subclass_that_poses_other_problems_does_not_get_its_parents_bound():
    class RootCSOVO(cs.CSOVO):
        def _train(self, trainer, regrets, classes):
            return fit_pairs(trainer, regrets, np.sqrt(regrets.table), self.voting)

    X, y = blobs()
    with pytest.raises(ValueError, match="RootCSOVO, for which no guarantee is known"):
        cs.theory.certificate(RootCSOVO().fit(X, y), X, y)
