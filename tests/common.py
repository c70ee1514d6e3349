"""Data, model lists and fresh processes for the tests."""

import os
import re
import subprocess
import sys
import textwrap
import tracemalloc
from pathlib import Path

import numpy as np
import pytest

import csovo_numba as cs

ROOT = Path(__file__).parent.parent
MATRIX = np.array([[0.0, 1, 4], [6, 0, 1], [9, 3, 0]])

PAIRWISE = [cs.CSOVO, cs.WeightedAllPairs]
TREES = [cs.FilterTree, cs.AllPairsFilterTree, cs.CostTree]
REGULAR = [cs.OneVsOne, cs.OneVsAll, cs.LabelTree]
REDUCTIONS = [*PAIRWISE, *TREES, cs.SECOC, cs.CostTransform, *REGULAR]
COST_AWARE = [*PAIRWISE, *TREES, cs.SECOC, cs.CostTransform, cs.MinimumRisk, cs.CostSensitiveCV]
MULTICLASS = [*COST_AWARE, *REGULAR]
ESTIMATORS = [*MULTICLASS, cs.WeightedBinary]
LINEAR = [cs.SGDSVM(), cs.Perceptron(), cs.LinearSVM(), cs.Logistic()]
TREE_LEARNERS = [cs.GradientBoosting(60, min_rows=3), cs.RandomForest(30)]
LEARNERS = [*LINEAR, cs.KernelSVM(), cs.Nystroem(n_components=40), *TREE_LEARNERS]


def name_of(value):
    """Without addresses, since every test process must give a test the same name."""
    return getattr(value, "__name__", None) or re.sub(r" at 0x\w+", "", repr(value))


def each(name, values):
    return pytest.mark.parametrize(name, values, ids=name_of)


def blobs(n=150, k=3, d=4, gap=3.0, seed=0):
    """Gaussian classes whose centres do not depend on the seed."""
    centers = np.random.default_rng(7).normal(size=(k, d))
    centers[: min(k, d)] = np.eye(d)[:k]
    rng = np.random.default_rng(seed)
    y = rng.permutation(n) % k
    return gap * centers[y] + rng.normal(size=(n, d)), y


def data_for(method, **options):
    k = 2 if method is cs.WeightedBinary else 3
    return *blobs(k=k, **options), MATRIX[:k, :k]


def agreement(a, b):
    return np.mean(np.asarray(a) == np.asarray(b))


def peak_bytes(call):
    call()  # compile
    tracemalloc.start()
    try:
        call()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def run(code, *arguments, timeout=300, cwd=None, **environment):
    """Run code in a fresh interpreter, and return what it printed."""
    process = subprocess.run(
        [sys.executable, "-c", textwrap.dedent(code), *map(str, arguments)],
        env={**os.environ, **{name: str(value) for name, value in environment.items()}},
        cwd=cwd,
        timeout=timeout,
        capture_output=True,
        text=True,
    )
    assert process.returncode == 0, process.stderr
    return process.stdout.strip()
