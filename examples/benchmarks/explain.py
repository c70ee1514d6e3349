"""`explain` on ten columns, against exact Shapley values and shap's `PermutationExplainer`; one thread each.

Both explain the same model against the same background. An error is the summed absolute error over the summed absolute
exact values. LightGBM's TreeSHAP explains its own model's log-odds, with no background, so only its time compares.
"""

import math
import warnings
from collections.abc import Callable
from typing import Any

import harness
import lightgbm
import numpy as np
import real_tables
import shap

import csovo_numba as cs

N_COLUMNS, N_EXPLAINED, N_CHECKED, N_BACKGROUND = 10, 40, 10, 100
IS_OWN = np.arange(2**N_COLUMNS)[:, None] >> np.arange(N_COLUMNS) & 1 > 0


def ten_columns(folder: Any, name: str) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The last ten, with levels as numbers, since shap takes no text; the labels; and each class's mean costs."""
    if name == "simulated":
        rng = np.random.default_rng(0)
        X = rng.normal(size=(4000, N_COLUMNS))
        risk = X[:, 0] + X[:, 1] * X[:, 2] + np.sin(2 * X[:, 3]) + X[:, 4] / 2 + rng.normal(0, 0.7, len(X))
        return X, (risk > 0.5).astype(int), np.array([[0.0, 1], [5, 0]])
    frame, y, costs, _ = real_tables.read(folder / "tables", name, 4000)
    X = frame.apply(lambda column: column if column.dtype.kind in "fi" else column.astype("category").cat.codes)
    order = np.random.default_rng(0).permutation(len(y))
    matrix = np.array([costs[y == label].mean(axis=0) for label in range(costs.shape[1])])
    return X.to_numpy(float)[order, -N_COLUMNS:], y[order], matrix


def advantage_of(model: Any, answer: int, runner_up: int) -> Callable[[np.ndarray], np.ndarray]:
    def advantage(rows: np.ndarray) -> np.ndarray:
        merits = -model.expected_costs(rows) if hasattr(model, "expected_costs") else model.decision_function(rows)
        return merits * (answer - runner_up) if merits.ndim == 1 else merits[:, answer] - merits[:, runner_up]

    return advantage


def exact(advantage: Callable[[np.ndarray], np.ndarray], row: np.ndarray, background: np.ndarray) -> np.ndarray:
    worth = advantage(np.where(IS_OWN[:, None], row, background).reshape(-1, N_COLUMNS)).reshape(len(IS_OWN), -1)
    chance = np.array([1 / (N_COLUMNS * math.comb(N_COLUMNS - 1, size)) for size in range(N_COLUMNS)] + [0])
    sizes = IS_OWN.sum(axis=1, keepdims=True)
    return worth.mean(axis=1) @ np.where(IS_OWN, chance[sizes - 1], -chance[sizes])


def judge(model: Any, X: np.ndarray, background: np.ndarray) -> list[float]:
    """Our milliseconds a row and our error; then shap's."""
    model.explain(X[:2], background)
    seconds, why = harness.timed(model.explain, X, background, repeats=2)
    truth, theirs, their_seconds = [], [], []
    for row, answer, runner_up in zip(X[:N_CHECKED], why.answers, why.runners_up):
        advantage = advantage_of(model, answer, runner_up)
        truth.append(exact(advantage, row, background))
        peer = shap.PermutationExplainer(advantage, background, seed=0)
        spent, values = harness.timed(peer, row[None], silent=True)
        theirs.append(values.values[0])
        their_seconds.append(spent)
    errors = [
        100 * abs(own - np.array(truth)).sum() / np.abs(truth).sum() for own in (why.contributions[:N_CHECKED], theirs)
    ]
    return [1000 * seconds / len(X), errors[0], 1000 * float(np.median(their_seconds)), errors[1]]


def large_backgrounds(folder: Any, names: list[str]) -> None:
    """The error against all of 1,000 background rows; then time and memory, as X is its own background."""
    rows = []
    for name in names:
        X, y, matrix = ten_columns(folder, name)
        rows.append([name])
        for learner in (cs.GradientBoosting(), cs.KernelSVM()):
            model, background = cs.MinimumRisk(learner, cost_matrix=matrix).fit(X, y), X[-1000:]
            why = model.explain(X[:N_CHECKED], background)
            contests = zip(X, why.answers, why.runners_up)
            truth = np.array([exact(advantage_of(model, *contest), row, background) for row, *contest in contests])
            rows[-1].append(100 * abs(why.contributions - truth).sum() / abs(truth).sum())
    harness.table(["table", "boosting's error, %", "the kernel's"], rows)

    X, y, _ = ten_columns(folder, "simulated")
    model, rows = cs.MinimumRisk(cs.GradientBoosting(100), n_jobs=1).fit(X, y), []
    for n_rows in (1000, 2000, 4000):
        seconds = harness.timed(model.explain, X[:n_rows])[0]
        rows.append([n_rows, seconds, harness.peak_bytes(model.explain, X[:n_rows]) / 2**20])
    harness.table(["rows", "seconds", "peak MiB"], rows)


def main() -> None:
    parser = harness.parser(__doc__, splits=1, sets=["simulated", "hmeq", "bank_marketing", "eucalyptus"])
    parser.add_argument("--large", action="store_true", help="only large backgrounds, without peers")
    args = parser.parse_args()
    warnings.simplefilter("ignore", UserWarning)
    if args.large:
        return large_backgrounds(args.data, args.sets)
    rows, tree_shap = [], []
    for name in args.sets:
        X, y, matrix = ten_columns(args.data, name)
        theirs = lightgbm.LGBMClassifier(verbose=-1, n_jobs=1).fit(X[len(X) // 2 :], y[len(X) // 2 :])
        tree_shap.append([name, 1000 * harness.timed(theirs.predict, X[:400], pred_contrib=True)[0] / 400])
        models = {
            "MinimumRisk(GradientBoosting())": cs.MinimumRisk(cs.GradientBoosting()),
            "CSOVO(GradientBoosting())": cs.CSOVO(cs.GradientBoosting()),
            "MinimumRisk(RandomForest())": cs.MinimumRisk(cs.RandomForest()),
            "CostSensitiveCV()": cs.CostSensitiveCV(),
            "MinimumRisk(KernelSVM())": cs.MinimumRisk(cs.KernelSVM()),
            "CSOVO(KernelSVM())": cs.CSOVO(cs.KernelSVM()),
            "MinimumRisk(Logistic())": cs.MinimumRisk(cs.Logistic()),
            "MinimumRisk(Pretrained(lightgbm))": cs.MinimumRisk(cs.Pretrained(theirs)),
        }
        for title, model in models.items():
            taught = slice(N_EXPLAINED, len(X) // 2 if "Pretrained" in title else None)
            model.set_params(cost_matrix=matrix, n_jobs=1).fit(X[taught], y[taught])
            model = getattr(model, "best_estimator_", model)
            ms, error, their_ms, their_error = judge(model, X[:N_EXPLAINED], X[N_EXPLAINED:][:N_BACKGROUND])
            rows.append([f"`{title}`", name, ms, their_ms, their_ms / ms, error, their_error])
    harness.table(["model", "table", "ms a row", "shap, ms", "speed-up", "error, %", "shap's error, %"], sorted(rows))
    harness.table(["table", "TreeSHAP, ms a row"], tree_shap)


if __name__ == "__main__":
    main()
