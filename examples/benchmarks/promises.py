"""How often `at_most` is broken over many simulated fits, and what it costs beside nproc and MAPIE.

The classes are Gaussian, so each fit is judged on a large fresh sample. nproc asks for a package that no longer
exists: install it with `pip install --no-deps nproc`.
"""

import argparse
import warnings
from collections.abc import Callable
from typing import Any

import harness
import numpy as np
from mapie.risk_control import BinaryClassificationController
from nproc import npc
from scipy.special import expit

import csovo_numba as cs

LIMIT, CONFIDENCE = 0.1, 0.95
BAD, GOOD, LATE = APPROVE, DECLINE, REVIEW = range(3)
TWO = np.array([[2.0, 0], [0, 1]])  # unlimited, it approves most bad rows
WITH_REVIEW = np.array([[2.0, 0, 0.3], [0, 1, 0.2]])
THREE = np.array([[2.0, 0, 0.5], [0, 1, 0.3], [0.8, 0.5, 0.2]])


def draw(rng: np.random.Generator, n_rows: int, n_classes: int, gap: float = 1.5) -> tuple[np.ndarray, np.ndarray]:
    """A fifth of the rows are bad. The first column tells most."""
    y = rng.permutation(np.repeat(range(3), np.array([[1, 4, 0], [1, 3, 1]][n_classes - 2]) * n_rows // 5))
    return np.array([[0, 0, 0], [gap, gap / 3, 0], [gap / 2, -gap / 2, 0]])[y] + rng.normal(size=(n_rows, 3)), y


def ours(learner: Any, costs: np.ndarray, at_most: dict) -> Callable:
    def fit(X: np.ndarray, y: np.ndarray) -> Callable:
        columns = slice(1 if isinstance(learner, cs.Pretrained) else None)
        model = cs.MinimumRisk(learner, cost_matrix=costs, at_most=at_most, confidence=CONFIDENCE, n_jobs=1)
        model.fit(X[:, columns], y)
        return lambda new: model.predict(new[:, columns])

    return fit


def with_nproc(X: np.ndarray, y: np.ndarray) -> Callable:
    cut_off = npc().npc_core(y, X[:, 0], LIMIT, 1 - CONFIDENCE, 1)[0]
    return lambda new: np.where(new[:, 0] > cut_off, APPROVE, DECLINE)


def with_mapie(X: np.ndarray, y: np.ndarray) -> Callable:
    """With its most powerful test, and ten times its usual number of cut-offs."""
    controller = BinaryClassificationController(
        lambda rows: np.column_stack([expit(-rows[:, 0]), expit(rows[:, 0])]),
        "fpr",
        LIMIT,
        CONFIDENCE,
        list_predict_params=np.linspace(0, 0.999, 1000),
        fwer_method="fixed_sequence",
    ).calibrate(X, y)
    return lambda new: np.where(controller.predict(new) == GOOD, APPROVE, DECLINE)


def simulate(fit: Callable, costs: np.ndarray, at_most: dict, n_fits: int, gap: float = 1.5) -> list:
    new, truth = draw(np.random.default_rng(0), 100_000, len(costs), gap)
    rates, paid = [], []
    for seed in range(1, n_fits + 1):
        answers = fit(*draw(np.random.default_rng(seed), 2500, len(costs), gap))(new)
        rates.append([np.mean(answers[(truth == k) | (k is None)] == answer) for k, answer in at_most])
        paid.append(costs[truth, answers].mean())
    reached = np.array(rates) / list(at_most.values())
    return [
        f"{(reached > 1).any(axis=1).mean():.1%}",
        ", ".join(f"{x:.3f}" for x in reached.mean(axis=0)),
        f"{np.mean(paid):.4f}",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fits", type=int, default=1000)
    n_fits = parser.parse_args().fits
    warnings.simplefilter("ignore")
    one = {(BAD, APPROVE): LIMIT}
    errors, staffed = one | {(GOOD, DECLINE): 0.02}, one | {(None, REVIEW): 0.2}
    cases = {
        "a score": (ours(cs.Pretrained(), TWO, one), TWO, one),
        "the same, by nproc": (with_nproc, TWO, one),
        "the same, by MAPIE": (with_mapie, TWO, one),
        "`Logistic`": (ours(cs.Logistic(), TWO, one), TWO, one),
        "a score, both errors": (ours(cs.Pretrained(), WITH_REVIEW, errors), WITH_REVIEW, errors),
        "a score, and a share of reviews": (ours(cs.Pretrained(), WITH_REVIEW, staffed), WITH_REVIEW, staffed),
        "`Logistic`, the same on three classes": (ours(cs.Logistic(), THREE, staffed), THREE, staffed),
    }
    rows = [[name, *simulate(*case, n_fits)] for name, case in cases.items()]
    rows.append(["a score that is noise", *simulate(*cases["a score"], n_fits, gap=0)])
    harness.table(["fit", "broken", "mean rate over its limit", "mean cost"], rows)


if __name__ == "__main__":
    main()
