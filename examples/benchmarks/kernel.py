"""`KernelSVM` against `costsensitive` over `SVC`: whole calls, warm, one thread each."""

from pathlib import Path

import harness
import numpy as np
from costsensitive import WeightedAllPairs
from harness import timed
from sklearn.svm import SVC

import csovo_numba as cs

TIMED = ["segment", "satimage", "usps"]


def one_split(folder: Path, name: str, seed: int) -> list[float]:
    """The peer is a default `SVC` on standardised features; we use its C and gamma."""
    data = harness.split(folder, name, seed).standardised()
    costs, learner = data.matrix[data.y], cs.KernelSVM("rbf", C=1, gamma=1 / (data.X.shape[1] * data.X.var()))
    peer, row = WeightedAllPairs(SVC(), njobs=1), []
    for model, repeats in ((peer, 1), (cs.CSOVO(learner, standardize=False, n_jobs=1), 3)):
        fit_time = timed(model.fit, data.X, costs, repeats=repeats)[0]
        predict_time, predicted = timed(model.predict, data.X_test, repeats=repeats)
        row += [fit_time, predict_time, data.cost(predicted)]
    return row


def own_ground(folder: Path, name: str, two_classes: bool) -> list:
    data = harness.split(folder, name, 0).standardised()
    y, gamma = data.y % 2 if two_classes else data.y, 1 / data.X.shape[1]
    models = SVC(gamma=gamma), cs.OneVsOne(cs.KernelSVM("rbf", C=1, gamma=gamma), standardize=False, n_jobs=1)
    fits = [timed(model.fit, data.X, y, repeats=3 if len(y) < 5000 else 2)[0] for model in models]
    (their_time, theirs), (our_time, ours) = (timed(model.predict, data.X_test, repeats=2) for model in models)
    return [name, len(set(y)), fits[0], fits[0] / fits[1], their_time / our_time, f"{np.mean(theirs == ours):.2%}"]


def main() -> None:
    parser = harness.parser(__doc__, splits=10, sets=TIMED)
    parser.add_argument("--usps-splits", type=int, default=2, help="the peer takes minutes for each")
    args = parser.parse_args()
    means = {}
    for name in args.sets:
        seeds = range(args.usps_splits if name == "usps" else args.splits)
        means[name] = np.mean([one_split(args.data, name, seed) for seed in seeds], axis=0)
    rows = [[n, m[0], m[0] / m[3], m[1] / m[4], m[5] / m[2]] for n, m in means.items()]
    header = ["set", "peer's fit, s", "fit speed-up", "predict speed-up", "cost ratio"]
    harness.table(header, harness.with_means(rows))
    cases = [(name, False) for name in ["glass", *TIMED, "letter"]] + [
        (name, True) for name in ("german", "mammography", "usps")
    ]
    header = ["0/1 costs", "classes", "SVC's fit, s", "fit speed-up", "predict speed-up", "same predictions"]
    harness.table(header, [own_ground(args.data, *case) for case in cases])


if __name__ == "__main__":
    main()
