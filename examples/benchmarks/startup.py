"""The wall time of a script that fits, and of one that loads a model, with an empty compile cache and a full one.

Run it where `python -m csovo_numba compile` has not been run, since the cache that it fills is always read.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import harness
import numpy as np
from harness import timed

TABLES = {
    "300 rows, 3 classes": """
X = rng.normal(size=(300, 8))
y, costs = X[:, :3].argmax(axis=1), None
""",
    "1,000 rows, 2 classes": """
X = rng.normal(size=(1000, 20))
y, costs = (X[:, 0] * X[:, 1] + X[:, 2] > rng.normal(size=1000)).astype(int), [[0, 1], [5, 0]]
""",
    "3,000 rows with levels and blanks": """
numbers, levels = rng.normal(size=(6, 3000)), rng.integers(4, size=3000)
y, costs = (numbers[:4].T + np.eye(4)[levels]).argmax(axis=1), abs(np.arange(4)[:, None] - np.arange(4))
numbers[rng.random(numbers.shape) < 0.05] = np.nan
X = dict(zip("abcdef", numbers), level=np.array(list("wxyz"))[levels])
""",
}
SCRIPT = "import numpy as np\nrng = np.random.default_rng(0){table}{fit}.fit(X, y).{then}"
RECORD = "import csovo_numba as cs\ncs.load({path!r}).predict(dict(zip('abcdef', range(6)), level='x'))"
OURS = "import csovo_numba as cs\ncs.{}(cost_matrix=costs)"
PEERS = {
    "`SVC()` with a scaler": "from sklearn import pipeline, preprocessing, svm\n"
    "pipeline.make_pipeline(preprocessing.StandardScaler(), svm.SVC())",
    "`LGBMClassifier()`": "import lightgbm\nlightgbm.LGBMClassifier(verbose=-1)",
}


def cold_and_warm(code: str, filling: str = "") -> list[float]:
    """Between the two, `filling` compiles what `code` does not."""
    with tempfile.TemporaryDirectory() as cache:
        options = {"env": {**os.environ, "NUMBA_CACHE_DIR": cache}, "cwd": cache}
        cold, _, warm = (
            timed(subprocess.run, [sys.executable, "-c", each], check=True, repeats=repeats, **options)[0]
            for each, repeats in ((code, 1), (filling, 1), (code, 3))
        )
        return [cold, warm]


def one_record(name: str, n_rounds: int) -> list[float]:
    with tempfile.TemporaryDirectory() as folder:
        path = str(Path(folder, "model"))
        fit = SCRIPT.format(table=list(TABLES.values())[-1], fit=OURS.format(name), then=f"save({path!r})")
        subprocess.run([sys.executable, "-c", fit], check=True)
        code = RECORD.format(path=path)
        rounds = [cold_and_warm(code, filling=f"for _ in range(30): exec({code!r})") for _ in range(n_rounds)]
    cold, warm = np.min(rounds, axis=0).tolist()
    return [cold, warm, cold / warm]


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("--rounds", type=int, default=3, help="the best counts")
    n_rounds = arguments.parse_args().rounds

    fits = [(f"`{name}()`", OURS.format(name), title) for name in ("CSOVO", "CostSensitiveCV") for title in TABLES]
    fits += [(name, fit, "1,000 rows, 2 classes") for name, fit in PEERS.items()]
    rows = []
    for name, fit, title in fits:
        code = SCRIPT.format(table=TABLES[title], fit=fit, then="predict(X)")
        rows.append([name, title, *np.min([cold_and_warm(code) for _ in range(n_rounds)], axis=0).tolist()])
    harness.table(["seconds", "table", "empty cache", "full cache"], rows)

    rows = [[f"`{name}()`", *one_record(name, n_rounds)] for name in ("CSOVO", "CostSensitiveCV", "PolicyTree")]
    harness.table(["seconds to load and answer a record", "empty cache", "full cache", "ratio"], rows)


if __name__ == "__main__":
    main()
