"""A reduction of your own: check it, test its theorem, compare it, certify it, save it and embed it.

CappedCSOVO gives no mistake more than a set weight, so that a few very dear rows cannot steer the training.
"""

import tempfile
from dataclasses import dataclass
from pathlib import Path

import numba
import numpy as np

import csovo_numba as cs
from csovo_numba import extend, kernels, theory


@dataclass(kw_only=True)
class CappedCSOVO(extend.Pairwise):
    cap: float = 2.0

    def pair_values(self, costs):
        return np.minimum(costs, self.cap)

    def regret_bound(self, costs, margins):
        """The pairs' weighted errors, times the factor by which the cap cut the dearest cost."""
        return self.weighted_errors(costs, margins) * np.maximum(costs.max(axis=1, keepdims=True) / self.cap, 1)


method = CappedCSOVO(cs.Logistic())
extend.check(method)

print("Does CSOVO's own bound survive the cap?")
print(theory.check_bound(method, n_classes=[2, 3, 4]))
print("\nDoes the corrected one hold?")
print(theory.check_bound(method, bound=method.regret_bound, n_classes=[2, 3, 4]))

rng = np.random.default_rng(0)
y = rng.integers(3, size=900)
X = rng.normal(size=(900, 4)) + y[:, None] / 2
matrix = [[0, 1, 2], [4, 0, 1], [30, 4, 0]]
print("", cs.compare(X, y, {"capped": method, "CSOVO": cs.CSOVO(cs.Logistic())}, cost_matrix=matrix), sep="\n")

candidates = [CappedCSOVO(cap=cap) for cap in (0.5, 2.0)]
search = cs.CostSensitiveCV(cs.Logistic(), candidates=candidates, cost_matrix=matrix).fit(X[:600], y[:600])
print("", theory.certificate(search, X[600:], y[600:]), sep="\n")

with tempfile.TemporaryDirectory() as folder:
    search.save(Path(folder, "capped.csovo"))
    loaded = cs.load(Path(folder, "capped.csovo"))  # this needs the class above to be defined


@numba.njit
def count_answers(exported, rows):
    answers = np.empty(len(rows), np.int64)
    kernels.predict(exported, rows, answers)
    return np.bincount(answers)


print("\nFrom compiled code, the saved model gives each answer this often:", count_answers(loaded.export(), X[600:]))
