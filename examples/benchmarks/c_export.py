"""`to_c` beside the C that tl2cgen and m2cgen write for a LightGBM model of the same size; and a search's file."""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import harness
import lightgbm
import m2cgen
import numpy as np
import tl2cgen
import treelite
from harness import timed

import csovo_numba as cs

BLOBS = [(10, 2, 100), (100, 2, 100), (32, 2, 500)]  # columns, classes, rounds
TABLES = ["german", "mammography", "bankmarketing", "pageblock", "satimage"]
N_LEAVES, N_ROWS, N_TURNS = 31, 4096, 7

# Each call gets another row, so that the processor cannot learn one path through the trees.
MAIN = """
#include <stdio.h>
#include <time.h>
%s
static double rows[N_ROWS][N_FEATURES];
int main(int argc, char **argv) {
    FILE *file = fopen(argv[argc - 1], "rb");
    if (fread(rows, sizeof rows, 1, file) != 1) return 1;
    long sum = 0, n_calls = 0;
    clock_t start = clock();
    for (; clock() - start < CLOCKS_PER_SEC / 5; n_calls += N_ROWS)
        for (int n = 0; n < N_ROWS; n++) sum += answer(rows[n]);
    printf("%%f %%ld", 1e6 * (clock() - start) / CLOCKS_PER_SEC / n_calls, sum / (n_calls / N_ROWS));
}
"""
BEST = """
    if (N_CLASSES == 2) return out[LAST] > 0.5;
    int best = 0;
    for (int k = 1; k < N_CLASSES; k++) best = out[k] > out[best] ? k : best;
    return best;
}"""
CALLERS = {
    "ours": '#include "model.h"\n#define answer model_predict',
    "tl2cgen": """#include "header.h"
#define LAST 0
static int answer(double *row) { /* its entries are unions of doubles, so a row without blanks needs no copy */
    double out[N_CLASSES] = {0};
    predict((union Entry *)row, 0, out);"""
    + BEST,
    "m2cgen": """#define LAST 1
void score(double *input, double *output);
static int answer(double *row) {
    double out[N_CLASSES];
    score(row, out);"""
    + BEST,
}


def built(folder: Path, side: str, compiler: list[str], n_features: int, n_classes: int) -> float:
    """The seconds that it takes to compile."""
    (folder / "timing.c").write_text(MAIN % CALLERS[side])
    sizes = [f"-DN_ROWS={N_ROWS}", f"-DN_FEATURES={n_features}", f"-DN_CLASSES={n_classes}"]
    return timed(subprocess.run, [*compiler, *sizes, *folder.glob("*.c"), "-o", folder / "timing", "-lm"], check=True)[
        0
    ]


def one_row(root: Path, compiler: list[str], name: str, X: np.ndarray, y: np.ndarray, n_rounds: int = 100) -> list:
    train, test = harness.train_and_test(len(y), 0)
    X, y, new = X[train], y[train], X[np.resize(test, N_ROWS)]
    n_features, n_classes = X.shape[1], int(y.max()) + 1
    new.tofile(root / "rows")
    learner = cs.GradientBoosting(n_rounds, n_leaves=N_LEAVES, n_folds=None)
    ours = cs.CSOVO(learner).fit(X, y)
    peer = lightgbm.LGBMClassifier(n_estimators=n_rounds, num_leaves=N_LEAVES, verbose=-1).fit(X, y)
    folders = {side: Path(tempfile.mkdtemp(dir=root)) for side in CALLERS}
    ours.to_c(folders["ours"] / "model.c")
    tl2cgen.generate_c_code(treelite.frontend.from_lightgbm(peer.booster_), folders["tl2cgen"], {})
    (folders["m2cgen"] / "model.c").write_text(f"#include <math.h>\n{m2cgen.export_to_c(peer)}")
    for side, folder in folders.items():
        built(folder, side, compiler, n_features, n_classes)
    times: dict[str, list[float]] = {side: [] for side in folders}
    for _ in range(N_TURNS):
        for side, folder in folders.items():
            time, total = subprocess.check_output([folder / "timing", root / "rows"]).split()
            assert int(total) == (ours if side == "ours" else peer).predict(new).sum()
            times[side].append(float(time))
    own, *others = map(min, times.values())
    return [name, n_features, n_classes, n_rounds, own, *others, min(others) / own]


def search_file(root: Path, compiler: list[str], data: Path, name: str) -> list:
    split = harness.split(data, name, 0)
    model = cs.CostSensitiveCV(cost_matrix=split.matrix).fit(split.X, split.y)
    writing, _ = timed(model.to_c, root / "search.c")
    compiling, _ = timed(subprocess.run, [*compiler, "-c", root / "search.c", "-o", root / "search.o"], check=True)
    return [name, len(split.y), len(split.matrix), (root / "search.c").stat().st_size / 1e6, writing, compiling]


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("data", type=Path, help="a folder of NAME.npz files (see docs/performance.md)")
    arguments.add_argument("--searches", nargs="*", default=["vehicle", "bankmarketing", "satimage", "usps", "letter"])
    arguments.add_argument("--compiler", default="cc -O2", help="with its options, which are the same for all sides")
    options = arguments.parse_args()
    compiler = options.compiler.split()
    sys.setrecursionlimit(100_000)  # m2cgen adds up the trees by recursion
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        rows = [one_row(root, compiler, "Gaussian", *harness.blobs(20_000, d, k), n) for d, k, n in BLOBS]
        rows += [one_row(root, compiler, name, *harness.load(options.data, name)) for name in TABLES]
        harness.table(["data", "d", "K", "rounds", "ours, µs", "tl2cgen", "m2cgen", "speed-up over the faster"], rows)
        rows = [search_file(root, compiler, options.data, name) for name in options.searches]
        harness.table(["search", "N", "K", "MB", "seconds to write", "to compile"], rows)


if __name__ == "__main__":
    main()
