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

import csovo_numba as cs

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
N_ROUNDS = 3  # the sides take turns, and each keeps its best round, since a shared machine has slow spells


def cold_and_warm(code: str, package_folder: Path, filling: str = "") -> list[float]:
    """Between the two, `filling` compiles what `code` does not."""
    with tempfile.TemporaryDirectory() as cache:
        options = {"env": {**os.environ, "NUMBA_CACHE_DIR": cache, "PYTHONPATH": str(package_folder)}, "cwd": cache}
        cold, _, warm = (
            timed(subprocess.run, [sys.executable, "-c", each], check=True, repeats=repeats, **options)[0]
            for each, repeats in ((code, 1), (filling, 1), (code, 3))
        )
        return [cold, warm]


def one_record(name: str, package_folder: Path) -> list[float]:
    with tempfile.TemporaryDirectory() as folder:
        path = str(Path(folder, "model"))
        fit = SCRIPT.format(table=list(TABLES.values())[-1], fit=OURS.format(name), then=f"save({path!r})")
        subprocess.run([sys.executable, "-c", fit], check=True)
        code = RECORD.format(path=path)
        rounds = [cold_and_warm(code, package_folder, filling=f"for _ in range(30): exec({code!r})") for _ in range(5)]
    cold, warm = np.min(rounds, axis=0).tolist()
    return [cold, warm, cold / warm]


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("release", nargs="?", type=Path, help="a checkout of release 1.1.0, to compare with")
    release = arguments.parse_args().release
    if release and not (release / "csovo_numba").is_dir():
        arguments.error(f"{release} holds no folder csovo_numba")
    here = Path(cs.__file__).parents[1]

    rows = []
    for name in ("CSOVO", "CostSensitiveCV"):
        for title, table in TABLES.items():
            code = SCRIPT.format(table=table, fit=OURS.format(name), then="predict(X)")
            rounds = [
                [cold_and_warm(code, here), cold_and_warm(code, release.resolve()) if release else [np.nan] * 2]
                for _ in range(N_ROUNDS)
            ]
            (cold, warm), (old_cold, old_warm) = np.min(rounds, axis=0).tolist()
            rows.append([f"`{name}()`", title, cold, old_cold, cold / old_cold, warm, old_warm, warm / old_warm])
    harness.table(["seconds", "table", "empty cache", "1.1.0", "ratio", "full cache", "1.1.0", "ratio"], rows)

    rows = [[f"`{name}()`", *one_record(name, here)] for name in ("CSOVO", "CostSensitiveCV", "PolicyTree")]
    harness.table(["seconds to load and answer a record", "empty cache", "full cache", "ratio"], rows)

    title, table = next(iter(TABLES.items()))
    peer = SCRIPT.format(table=table, fit="from sklearn.svm import SVC\nSVC()", then="predict(X)")
    print(f"\nscikit-learn's `SVC()` takes {cold_and_warm(peer, here)[1]:.3g} seconds on {title}.")


if __name__ == "__main__":
    main()
