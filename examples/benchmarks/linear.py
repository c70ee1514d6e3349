"""The online learners against `costsensitive` over scikit-learn's SGD: whole fits, warm, one thread each."""

import math
import warnings
from pathlib import Path

import harness
import numpy as np
from costsensitive import WeightedAllPairs
from harness import timed
from sklearn.linear_model import SGDClassifier

import csovo_numba as cs

SETS = ["letter", "usps", "fashion_mnist", "synthetic"]


def against_the_peer(folder: Path, name: str, n_splits: int) -> list[float]:
    rows = []
    for seed in range(n_splits):
        data = harness.split(folder, name, seed).standardised()
        costs, peer = (
            data.matrix[data.y],
            WeightedAllPairs(SGDClassifier(max_iter=5, tol=None, random_state=0), njobs=1),
        )
        row = [timed(peer.fit, data.X, costs)[0], data.cost(peer.predict(data.X_test))]
        for learner in (cs.SGDSVM(5), cs.Perceptron(5)):
            seconds, model = timed(cs.CSOVO(learner, n_jobs=1).fit, data.X, costs=costs, repeats=4)
            row += [seconds, data.cost(model.predict(data.X_test))]
        rows.append(row)
    peer_time, peer_cost, svm_time, svm_cost, perceptron_time, perceptron_cost = np.mean(rows, axis=0)
    return [peer_time, peer_time / svm_time, peer_time / perceptron_time, peer_cost, svm_cost, perceptron_cost]


def epoch_rate(folder: Path, name: str) -> list[float]:
    """Ten more epochs, less the rest of a fit, against NumPy's products, in GFLOP/s.

    An epoch counts as two products, for the scores and for the updates, though it may skip updates of zero.
    """
    data = harness.split(folder, name, 0).standardised()
    costs, X = data.matrix[data.y], data.X.astype(np.float32)
    short, long = (timed(cs.CSOVO(cs.SGDSVM(e), n_jobs=1).fit, X, costs=costs, repeats=3)[0] for e in (1, 11))
    n_pairs = math.comb(len(data.matrix), 2)
    ours = 40 * X.size * n_pairs / (long - short) / 1e9
    same, square = product_rate(X, n_pairs), product_rate(np.ones((1024, 1024), np.float32), 1024)
    return [ours, same, ours / same, square, ours / square]


def product_rate(X: np.ndarray, n_columns: int) -> float:
    weights, out = np.ones((X.shape[1], n_columns), np.float32), np.empty((len(X), n_columns), np.float32)
    return 2 * X.size * n_columns / timed(np.matmul, X, weights, out=out, repeats=10)[0] / 1e9


def two_classes(folder: Path) -> None:
    rows = []
    for name in ("german", "mammography", "bankmarketing", "fashion_mnist", "news20"):
        data = harness.split(folder, name, 0)
        X, y = data.X if name == "news20" else data.standardised().X, data.y % 2
        theirs = timed(SGDClassifier(max_iter=5, tol=None).fit, X, y, repeats=9)[0]
        rows.append([name, theirs, theirs / timed(cs.CSOVO(cs.SGDSVM(5), n_jobs=1).fit, X, y, repeats=9)[0]])
    harness.table(["two classes", "SGDClassifier, s", "speed-up"], rows)


def sparse(folder: Path) -> None:
    """The peer gets the same scaled features as we make for ourselves."""
    from sklearn.preprocessing import MaxAbsScaler

    data = harness.split(folder, "news20", 0)
    scaler, costs, pairs = MaxAbsScaler().fit(data.X), data.matrix[data.y], list(zip(*np.triu_indices(20, 1)))
    X, X_test = scaler.transform(data.X), scaler.transform(data.X_test)

    def fit_pair(i: int, j: int) -> SGDClassifier:
        signed = costs[:, j] - costs[:, i]
        return SGDClassifier(max_iter=5, tol=None, random_state=0).fit(
            X, signed > 0, sample_weight=abs(signed) / abs(signed).mean()
        )

    theirs, models = timed(lambda: [fit_pair(i, j) for i, j in pairs])
    votes = np.empty((X_test.shape[0], 20))
    cs.kernels.vote(np.column_stack([model.decision_function(X_test) for model in models]), votes)
    ours, model = timed(cs.CSOVO(cs.SGDSVM(5), n_jobs=1).fit, X, costs=costs, repeats=3)
    row = ["news20", theirs, theirs / ours, data.cost(votes.argmax(axis=1)), data.cost(model.predict(X_test))]
    harness.table(["sparse", "loop of SGDClassifier, s", "speed-up", "its cost", "our cost"], [row])


def main() -> None:
    args = harness.parser(__doc__, splits=1, sets=SETS).parse_args()
    warnings.simplefilter("ignore")
    rows = [[name, *against_the_peer(args.data, name, args.splits)] for name in args.sets]
    rows.append(["geometric mean", *map(harness.geometric_mean, np.transpose([row[1:] for row in rows]))])
    header = [
        "set",
        "peer, s",
        "SGDSVM speed-up",
        "Perceptron speed-up",
        "peer's cost",
        "SGDSVM cost",
        "Perceptron cost",
    ]
    harness.table(header, rows)
    header = ["set", "an epoch, GFLOP/s", "product of its shape", "share", "square product", "share"]
    harness.table(header, [[name, *epoch_rate(args.data, name)] for name in args.sets])
    two_classes(args.data)
    sparse(args.data)


if __name__ == "__main__":
    main()
