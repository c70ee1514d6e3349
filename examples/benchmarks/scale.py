"""Time and peak memory as the job grows, a stream larger than its memory cap, and a linear model on a large set."""

import os
import resource
import signal
import threading
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import harness
from harness import timed

import csovo_numba as cs

CAP = 2**29


def growth() -> None:
    rows, linear = [], cs.SGDSVM(5)
    cases = [
        (cs.CSOVO(linear), shape)
        for shape in [(20_000, 64, 20), (200_000, 64, 20), (20_000, 640, 20), (20_000, 64, 200)]
    ]
    cases += [(cs.CSOVO(cs.Nystroem(linear, n_components=500)), (n, 64, 20)) for n in (20_000, 200_000)]
    cases += [(tree(linear), (50_000, 64, k)) for tree in (cs.CostTree, cs.FilterTree) for k in (100, 1000)]
    for model, shape in cases:
        X, y = harness.blobs(*shape)
        name = repr(model)
        model.set_params(cost_matrix=cs.costs.absolute(shape[2]), classes=range(shape[2]))
        peak = harness.peak_bytes(lambda model, X, y: model.fit(X, y).predict(X), model, X, y)
        rows.append([name, *shape, timed(model.fit, X, y)[0], timed(model.predict, X)[0], peak / 2**20])
    harness.table(["model", "N", "d", "K", "fit, s", "predict, s", "peak MiB"], rows)


def stream() -> tuple[int, float]:
    """Runs in a process whose data segment the system caps."""
    resource.setrlimit(resource.RLIMIT_DATA, (CAP, CAP))
    model, n_bytes, batch = cs.CSOVO(cs.SGDSVM(), cost_matrix=cs.costs.absolute(10)), 0, 0
    while n_bytes < 10 * CAP:
        X, y = harness.blobs(20_000, 100, 10, seed=(batch := batch + 1))
        model.partial_fit(X, y)
        n_bytes += X.nbytes
    return n_bytes, -model.score(*harness.blobs(20_000, 100, 10))


def ctrl_c() -> None:
    """The longest wait, over interrupts at several moments of long fits."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
    X, y = harness.blobs(40_000, 200, 20)
    waits = []
    for learner, n_rows in ((cs.SGDSVM(1000), 40_000), (cs.Logistic(), 40_000), (None, 16_000), (None, 40_000)):
        model = cs.CSOVO(learner, cost_matrix=cs.costs.absolute(20)).fit(X[:300], y[:300])
        for delay in (0.1, 0.4, 0.9, 1.6):
            start = time.perf_counter()
            threading.Timer(delay, os.kill, (os.getpid(), signal.SIGINT)).start()
            try:
                while True:
                    model.fit(X[:n_rows], y[:n_rows])
            except KeyboardInterrupt:
                waits.append(time.perf_counter() - start - delay)
    print(f"\nCtrl-C was answered within {max(waits):.2f} s (median {sorted(waits)[len(waits) // 2]:.3f} s)")


def large_linear(folder: Path) -> None:
    from costsensitive import WeightedAllPairs
    from sklearn.linear_model import SGDClassifier

    X, y = harness.load(folder, "fashion_mnist")
    data = harness.Split(
        X[:60_000], y[:60_000], X[60_000:], y[60_000:], cs.costs.randomized_proportional(y)
    ).standardised()
    models = {
        "peer, linear": WeightedAllPairs(SGDClassifier(max_iter=5, tol=None, random_state=0), njobs=1),
        "CSOVO(SGDSVM())": cs.CSOVO(cs.SGDSVM(), n_jobs=1),
    }
    rows = [
        [name, timed(m.fit, data.X, data.matrix[data.y])[0], data.cost(m.predict(data.X_test))]
        for name, m in models.items()
    ]
    harness.table(["fashion_mnist", "fit, s", "test cost"], rows)


def main() -> None:
    args = harness.parser(__doc__, splits=1).parse_args()
    growth()
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        seconds, (n_bytes, cost) = timed(lambda: pool.submit(stream).result())
    in_memory = cs.CSOVO(cs.SGDSVM(), cost_matrix=cs.costs.absolute(10)).fit(*harness.blobs(200_000, 100, 10, seed=1))
    print(f"\nA stream of {n_bytes / 2**30:.1f} GiB under a {CAP / 2**30} GiB cap: {seconds:.0f} s, cost {cost:.3f}")
    print(f"(a fit on 200,000 of its rows: {-in_memory.score(*harness.blobs(20_000, 100, 10)):.3f})")
    ctrl_c()
    large_linear(args.data)


if __name__ == "__main__":
    main()
