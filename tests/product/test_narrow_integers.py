"""Results and files are the same where NumPy's default integer has 32 bits, as under NumPy 1 on Windows."""

import textwrap

import pytest

from common import ROOT, run

START = """
import hashlib, pathlib, pickle, sys
import narrow_integers
if sys.argv[1] == "narrow":
    narrow_integers.install()
import numpy as np, csovo_numba as cs, pins
from csovo_numba._learners.linear.online_entries import shuffled
rng = np.random.default_rng(0)
assert sys.argv[1] == "wide" or shuffled(2, 0, 0).dtype == np.int32

def show(name, value):
    print(name, hashlib.sha256(pickle.dumps(value)).hexdigest())
"""


def assert_same_output(code, *arguments, **environment):
    script = START + textwrap.dedent(code)
    wide, narrow = (run(script, width, *arguments, cwd=ROOT / "tests", **environment) for width in ("wide", "narrow"))
    assert wide and narrow.splitlines() == wide.splitlines()


@pytest.mark.slow
def test_every_kind_of_model_is_saved_and_exported_alike(tmp_path):
    code = """
        path = pathlib.Path(sys.argv[2])
        for name, (model, form) in pins.cases().items():
            if isinstance(model, cs.PolicyTree):
                model.set_params(depth=1)  # as plain Python, a deeper search takes minutes
            pins.fitted(model, form).save(path)
            loaded, X = cs.load(path), pins.data(form, start=100, n_rows=9)[0]
            show(name, loaded.decision_function(X).tolist())
            if name not in ("own-learner", "own-reduction"):
                show(name + " exported", [model.export(), loaded.export()])
    """
    assert_same_output(code, tmp_path / "model", NUMBA_DISABLE_JIT=1)


@pytest.mark.slow
def test_the_mixes_of_many_columns_are_counted():
    code = """
        X = rng.normal(size=(40, 33))
        model = cs.CSOVO(cs.Logistic()).fit(X, X[:, 0] > 0)
        print(model.explain(X[:1], background=X[1:11]))
    """
    assert_same_output(code, NUMBA_DISABLE_JIT=1)


@pytest.mark.slow
def test_compiled_code_takes_the_arrays_and_products_of_row_counts_do_not_overflow():
    code = """
        costs = rng.random((400_000, 3)) + [0, 0.5, 0.6]
        for limits in ({}, {"budget": 1e5, "spend": [1, 0.5, 0]}):
            show("assign", cs.decisions.assign(costs, {0: 0.3, 1: 0.4}, **limits).answers.tolist())

        n_rows = 60_000
        opened, days = np.datetime64("2024-01-01") + rng.integers(300, size=n_rows), rng.integers(9, size=n_rows)
        X, y = {"opened": opened, "closed": opened + days}, (days > 3).astype(int)
        model = cs.MinimumRisk(cs.Logistic(), time=False)
        print(model.fit(X, y).importance(X, y))
        print(cs.compare(days[:, None], y, [model], capacity={1: 0.3})[repr(model)].mean_cost)
    """
    assert_same_output(code)
