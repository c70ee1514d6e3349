"""The time of a small script, from a cold and a warm compile cache."""

import os
import subprocess
import sys
import tempfile

import harness
from harness import timed

SCRIPT = """
import numpy as np
from {} import {} as Model
X = np.random.default_rng(0).normal(size=(300, 8))
Model().fit(X, X[:, :3].argmax(axis=1)).predict(X)
"""


def script_time(code: str, cache: str, repeats: int) -> float:
    environment = {**os.environ, "NUMBA_CACHE_DIR": cache}
    return timed(subprocess.run, [sys.executable, "-c", code], env=environment, check=True, repeats=repeats)[0]


def main() -> None:
    with tempfile.TemporaryDirectory() as cache:
        ours, theirs = SCRIPT.format("csovo_numba", "CSOVO"), script_time(SCRIPT.format("sklearn.svm", "SVC"), cache, 7)
        times = {
            "scikit-learn": theirs,
            "ours, first ever run": script_time(ours, cache, 1),
            "ours, warm cache": script_time(ours, cache, 7),
        }
    harness.table(["script", "seconds", "over scikit-learn's"], [[name, t, t / theirs] for name, t in times.items()])


if __name__ == "__main__":
    main()
