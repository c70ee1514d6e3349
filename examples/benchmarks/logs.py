"""Learning from logs: against peers on tables whose costs are all known, on three real logs, and as the log grows.

For a table, a logger is simulated. It follows a tree of depth 2 on two rows in three, and else answers at random.
A figure is the true regret on held-out rows, over the best constant answer's.
"""

import tempfile
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path

import harness
import lightgbm
import lightgbm_peer
import numpy as np
import pandas as pd
import real_tables
from sklearn.tree import DecisionTreeRegressor

import csovo_numba as cs

TABLES = ["bank_marketing", "churn_telco", "diamonds_cut", "eucalyptus", "hmeq", "hpc_jobs", "hypothyroid"]
Log = tuple[np.ndarray, np.ndarray, np.ndarray]  # taken, paid and propensity


def simulated_log(X: pd.DataFrame, costs: np.ndarray) -> Log:
    numbers, (n_rows, n_answers) = X.select_dtypes("number").to_numpy(float), costs.shape
    favourite = DecisionTreeRegressor(max_depth=2, random_state=0).fit(numbers[::20], costs[::20]).predict(numbers)
    chances = (2 * np.eye(n_answers)[favourite.argmin(axis=1)] + 1 / n_answers) / 3
    rows, draws = np.arange(n_rows), np.random.default_rng(0).random((n_rows, 1))
    taken = (chances.cumsum(axis=1) > draws).argmax(axis=1)
    return taken, costs[rows, taken], chances[rows, taken]


def ours(method: type, X: pd.DataFrame, log: Log, X_test: pd.DataFrame) -> np.ndarray:
    return method(n_jobs=1).fit(X, costs=cs.costs.logged(*log)).predict(X_test)


def lightgbm_for_each_answer(X: pd.DataFrame, log: Log, X_test: pd.DataFrame) -> np.ndarray:
    """The mean of three regressions on the rows that took it, each stopped early on its own fold."""
    (X, X_test), (taken, paid, _) = lightgbm_peer.with_categories(X, X_test), log
    settings = {"learning_rate": 0.05, "num_leaves": 15, "min_data_in_leaf": 10, "feature_fraction": 0.7}
    settings |= {"num_threads": 1, "verbose": -1}

    def predicted(own: np.ndarray, fold: int) -> np.ndarray:
        held = own[fold::3]
        kept = np.setdiff1d(own, held)
        data, stop = lightgbm.Dataset(X.iloc[kept], paid[kept]), lightgbm.early_stopping(30, verbose=False)
        check = data.create_valid(X.iloc[held], paid[held])
        return lightgbm.train(settings, data, 1000, [check], callbacks=[stop]).predict(X_test)

    answers = (np.flatnonzero(taken == answer) for answer in range(taken.max() + 1))
    return np.argmin([sum(predicted(own, fold) for fold in range(3)) for own in answers], axis=0)


def as_numbers(X: pd.DataFrame, X_test: pd.DataFrame) -> list[np.ndarray]:
    """Standardised, with a column for each level and for each column's blanks."""
    both = pd.concat(lightgbm_peer.with_categories(X, X_test))
    values = np.hstack([pd.get_dummies(both).to_numpy(float), both.isna().to_numpy(float)])
    values = values[:, np.nanstd(values[: len(X)], axis=0) > 0]
    values = (values - np.nanmean(values[: len(X)], axis=0)) / np.nanstd(values[: len(X)], axis=0)
    return np.split(np.nan_to_num(values), [len(X)])


def econml_forest(X: pd.DataFrame, log: Log, X_test: pd.DataFrame) -> np.ndarray:
    """It maximises a gain, and by default picks its own models of the gains and the propensities."""
    from econml.policy import DRPolicyForest

    (train, test), (taken, paid, _) = as_numbers(X, X_test), log
    return DRPolicyForest(min_propensity=0.01, n_jobs=1, random_state=0).fit(-paid, taken, X=train).predict(test)


def vowpal(kind: str, X: pd.DataFrame, log: Log, X_test: pd.DataFrame) -> np.ndarray:
    """Up to 20 passes, stopped by its own held-out rows. Its time includes writing its files."""
    from vowpal import vw

    (train, test), (taken, paid, propensity) = as_numbers(X, X_test), log
    labels = [f"{k + 1}:{cost:.5g}:{p:.5g}" for k, cost, p in zip(taken, (paid - paid.mean()) / paid.std(), propensity)]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for file, rows, heads in (("train", train, labels), ("test", test, [""] * len(test))):
            cells = (" ".join(f"{j}:{value:.5g}" for j, value in enumerate(row)) for row in rows)
            (folder / file).write_text("".join(f"{head} | {row}\n" for head, row in zip(heads, cells)))
        method = "--cb", taken.max() + 1, "--cb_type", kind
        vw(*method, "-d", folder / "train", "--cache_file", folder / "cache", "--passes", 20, "-f", folder / "model")
        vw("-t", "-i", folder / "model", "-d", folder / "test", "-p", folder / "answers")
        return np.loadtxt(folder / "answers").astype(int)  # version 9 reads answers from 1, but writes them from 0


METHODS: dict[str, Callable[..., np.ndarray]] = {
    "LightGBM": lightgbm_for_each_answer,
    "econml": econml_forest,
    "VW, mtr": partial(vowpal, "mtr"),
    "VW, dr": partial(vowpal, "dr"),
    **{name: partial(ours, getattr(cs, name)) for name in ("CSOVO", "MinimumRisk", "CostSensitiveCV")},
}


def tables(folder: Path, names: list[str], n_splits: int) -> None:
    figures, times = [], []
    for table in TABLES:
        X, _, costs, _ = real_tables.read(folder / "tables", table, 12_000)
        log, regrets = simulated_log(X, costs), costs - costs.min(axis=1, keepdims=True)
        paid, seconds, constant = np.zeros(len(names)), np.zeros(len(names)), 0.0
        for split in range(n_splits):
            held = np.random.default_rng(split // 4).permutation(len(X)) % 4 == split % 4
            constant += regrets[held, regrets[~held].sum(axis=0).argmin()].sum()
            for place, name in enumerate(names):
                spent, answers = harness.timed(METHODS[name], X[~held], tuple(part[~held] for part in log), X[held])
                paid[place] += regrets[held, answers].sum()
                seconds[place] += spent / n_splits
        figures.append([table, *paid / constant])
        times.append([table, *seconds])
    harness.table(["table", *names], [*harness.with_means(figures), ["seconds", *harness.with_means(times)[-1][1:]]])


def real_logs(folder: Path) -> None:
    names = "hillstrom", "actg175", "open_bandit_men"
    mails, patients, clicks = (pd.read_csv(folder / "logged" / f"{name}.csv.gz") for name in names)
    price = 0.05 * (mails["segment"] != "No E-Mail")  # in visits
    logs = {
        "hillstrom": (mails.iloc[:, :8], mails["segment"], price - mails["visit"], 1 / 3),
        "actg175": (patients, patients.pop("arms"), -patients.pop("cd420"), 1 / 4),
        "open_bandit_men": (clicks, clicks.pop("item_id"), -clicks.pop("click"), clicks.pop("propensity_score")),
    }
    rows = []
    for name, (X, *log) in logs.items():
        X = X.drop(columns=["cens", "days", "policy"], errors="ignore")  # which were not known when deciding
        result = cs.compare(X, costs=cs.costs.logged(*log), methods=[cs.CSOVO(), cs.MinimumRisk()])
        for method, saving in result.against_baseline.items():
            figures = result["baseline"].mean_cost, saving.mean, saving.low, saving.high, result.effective_rows[method]
            rows.append([name, method, *figures])
    harness.table(["log", "method", "as logged", "saving", "low", "high", "effective rows"], rows)


def growth() -> None:
    rows = []
    for n_rows, n_answers in [(25_000, 4), (100_000, 4), (400_000, 4), (25_000, 16), (25_000, 64), (25_000, 256)]:
        rng = np.random.default_rng(0)
        X, taken = rng.normal(size=(n_rows, 10)), rng.integers(n_answers, size=n_rows)
        paid = X[:, 0] + np.sign(X[np.arange(n_rows), 1 + taken % 4]) + rng.normal(size=n_rows)
        log, row = cs.costs.logged(taken, paid, 1 / n_answers), [f"{n_rows:,}", n_answers]
        for method in (cs.MinimumRisk, cs.CSOVO):
            fit = partial(method(n_jobs=1).fit, X, costs=log)
            row += [harness.timed(fit)[0], harness.peak_bytes(fit) / 2**20]
        rows.append(row)
    harness.table(["rows", "answers", "MinimumRisk, s", "MiB", "CSOVO, s", "MiB"], rows)


def main() -> None:
    parser = harness.parser(__doc__, splits=4)
    parser.add_argument("--parts", nargs="+", default=["tables", "real", "growth"])
    parser.add_argument("--methods", nargs="+", default=list(METHODS))
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    X, y = np.random.default_rng(0).normal(size=(1200, 4)), np.arange(1200)
    for n_answers in (2, 20):  # compile
        cs.CostSensitiveCV(n_folds=2).fit(X, costs=cs.costs.logged(y % n_answers, X[:, 0], 1 / n_answers)).predict(X)
    parts = {"tables": partial(tables, args.data, args.methods, args.splits), "real": partial(real_logs, args.data)}
    for part in args.parts:
        (parts | {"growth": growth})[part]()


if __name__ == "__main__":
    main()
