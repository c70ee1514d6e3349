"""`Pretrained` on a skewed LightGBM against scikit-learn's calibrations; and `priors` against a refit."""

import warnings
from pathlib import Path
from typing import Any

import harness
import numpy as np
from lightgbm import LGBMClassifier
from sklearn.calibration import CalibratedClassifierCV
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import train_test_split

import csovo_numba as cs

SETS = ["bankmarketing", "mammography", "german", "pageblock", "satimage", "dna", "wine_red"]
CALIBRATIONS = ["sigmoid", "isotonic", "temperature"]


def cost_matrix(y: np.ndarray) -> np.ndarray:
    """Missing a class costs more, the rarer it is."""
    sizes = np.bincount(y)
    return (1 - np.eye(len(sizes))) * np.sqrt(sizes.max() / sizes)[:, None]


def halves(rows: np.ndarray, y: np.ndarray, seed: int) -> list[np.ndarray]:
    return train_test_split(rows, test_size=0.5, stratify=y[rows], random_state=seed)


def skewed_model(X: np.ndarray, y: np.ndarray, how: str, seed: int) -> LGBMClassifier:
    if how == "rebalanced":
        return LGBMClassifier(class_weight="balanced", verbose=-1).fit(X, y)
    sizes = np.bincount(y)
    kept = np.random.default_rng(seed).random(len(y)) < max(sizes.min(), 100) / sizes[y]
    return LGBMClassifier(verbose=-1).fit(X[kept], y[kept])


def calibrated_costs(folder: Path, name: str, how: str, seed: int) -> list[float]:
    X, y = harness.load(folder, name)
    costs = cost_matrix(y)
    train, others = halves(np.arange(len(y)), y, seed)
    labelled, test = halves(others, y, seed)
    theirs = skewed_model(X[train], y[train], how, seed)
    answers = [cs.MinimumRisk(cs.Pretrained(theirs), cost_matrix=costs).fit(X[labelled], y[labelled]).predict(X[test])]
    everything = [(np.arange(len(labelled)),) * 2]
    for method in CALIBRATIONS:
        peer = CalibratedClassifierCV(FrozenEstimator(theirs), method=method, cv=everything)
        answers.append((peer.fit(X[labelled], y[labelled]).predict_proba(X[test]) @ costs).argmin(axis=1))
    answers.append((theirs.predict_proba(X[test]) @ costs).argmin(axis=1))
    return [costs[y[test], given].mean() for given in answers]


def shifted_costs(folder: Path, name: str, learner: Any, factor: float, seed: int) -> list[float]:
    """One class's odds change by the factor. The refit gets the same training rows, weighted to the new shares."""
    X, y = harness.load(folder, name)
    costs, rng = cost_matrix(y), np.random.default_rng(seed)
    train, test = halves(np.arange(len(y)), y, seed)
    sizes = np.bincount(y)
    growth = np.where(np.arange(len(sizes)) == np.argsort(sizes)[-2], factor, 1)
    test = rng.choice(test, 20_000, p=growth[y[test]] / growth[y[test]].sum())
    model = cs.MinimumRisk(learner, cost_matrix=costs).fit(X[train], y[train])
    weight = growth[y[train]] / growth[y[train]].mean()
    refit = cs.MinimumRisk(learner, cost_matrix=costs).fit(X[train], y[train], sample_weight=weight)
    answers = [
        model.predict(X[test], priors=priors) for priors in (sizes * growth / (sizes @ growth), "estimate", None)
    ]
    return [costs[y[test], given].mean() for given in (*answers, refit.predict(X[test]))]


def exact(rows: list[list]) -> list[list]:
    return [[name, *(f"{ratio:.3f}" for ratio in ratios)] for name, *ratios in rows]


def main() -> None:
    options = harness.parser(__doc__, splits=10, sets=SETS).parse_args()
    warnings.simplefilter("ignore")
    seeds, rows = range(options.splits), []
    for name in options.sets:
        for how in ("rebalanced", "undersampled"):
            ours, *peers, raw = np.mean([calibrated_costs(options.data, name, how, seed) for seed in seeds], axis=0)
            rows.append([f"{name}, {how}", *(cost / min(peers) for cost in (ours, *peers, raw))])
    harness.table(
        ["cost over the best calibration's", "`Pretrained`", *CALIBRATIONS, "none"], exact(harness.with_means(rows))
    )

    rows = []
    for learner in (None, cs.Logistic(), cs.GradientBoosting()):
        for factor in (5, 1 / 5):
            means = [
                np.mean([shifted_costs(options.data, name, learner, factor, seed) for seed in seeds], axis=0)
                for name in options.sets
            ]
            ratios = np.array([costs[:-1] / costs[-1] for costs in means])
            rows.append(
                [
                    f"{f'`{learner}`' if learner else 'the default'}, times {factor:g}",
                    *map(harness.geometric_mean, ratios.T),
                    *ratios.max(axis=0)[:2],
                ]
            )
    harness.table(
        ["cost over a refit's", "given", "estimated", "no `priors`", "worst given", "worst estimated"], exact(rows)
    )


if __name__ == "__main__":
    main()
