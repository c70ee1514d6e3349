"""Prints each function that other uses of the library need, with types that the command's workloads do not give it."""

import contextlib
import importlib
import io
import itertools
import pkgutil
import re
import runpy
import sys
import warnings
from pathlib import Path

import numpy as np
import scipy.sparse
from numba.core.dispatcher import Dispatcher

import csovo_numba as cs
from csovo_numba._precompiling.workloads import STAGES
from csovo_numba._runtime.cache import store
from csovo_numba._runtime.simd.lanes import REGISTERS


def examples_and_manual(root):
    """But for those with compiled functions or learners of the user's own."""
    for example in ("quickstart", "flights", "ordinal", "imbalanced", "loans", "campaign"):
        runpy.run_path(str(root / "examples" / f"{example}.py"), run_name="__main__")
    for page in [root / "README.md", *(root / "docs").glob("*.md")]:
        code = "\n".join(re.findall(r"```python\n(.*?)```", page.read_text("utf-8"), re.S))
        if "njit" not in code and "extend" not in code:
            exec(code, {"__name__": "sample"})


def defaults_on_every_form_of_array():
    rng = np.random.default_rng(1)
    forms = itertools.cycle(
        [np.asfortranarray, np.float32, np.int32, np.uint8, scipy.sparse.csc_matrix, lambda X: X > 1, np.ndarray.tolist]
    )
    for name, n_classes in itertools.product(cs.__all__, (2, 7)):
        method = getattr(cs, name)
        if hasattr(method, "fit") and (method is not cs.WeightedBinary or n_classes == 2):
            y = rng.integers(n_classes, size=150)
            cells, form = np.minimum(rng.lognormal(y[:, None] / 3, size=(150, 6)), 255), next(forms)
            model = method(cost_matrix=cs.costs.absolute(n_classes))
            model.fit(form(cells), y, sample_weight=rng.integers(1, 4, 150)).save("model")
            for each in (model, cs.load("model")):
                for n_rows in (1, 1, 3, 150):
                    each.predict(form(cells[:n_rows]))
                    each.decision_function(form(cells[:n_rows]), allowed=np.ones((n_rows, n_classes), bool))
                cs.kernels.scores(each.export(), each.encode(form(cells)), np.empty((150, n_classes)))
            model.importance(form(cells), y)


def many_rows():
    X = np.random.default_rng(1).normal(size=(200_000, 2))
    for n_classes in (2, 6):
        cs.MinimumRisk(cs.GradientBoosting(2)).fit(X, (9 * X[:, 0]).astype(int) % n_classes).predict(X)


def never_called():
    """Of the compiled functions that no other one calls."""
    modules = [importlib.import_module(found.name) for found in pkgutil.walk_packages(cs.__path__, "csovo_numba.")]
    functions = {each for module in modules for each in vars(module).values() if isinstance(each, Dispatcher)}
    inner = {name.lstrip("_") for each in functions for name in each.py_func.__code__.co_names}
    inner |= set(re.findall(r"(\w+)_\d+\b", str(store().used)))  # the steps of exported models
    inner |= set() if REGISTERS == 8 else {"strip_pass"}  # which other processors do not use
    return [each for each in functions if not each.overloads and each.__name__.lstrip("_") not in inner]


warnings.simplefilter("ignore")
for stage in STAGES:
    for workload in stage.values():
        workload()
reached = set(store().used)
assert len(reached) > 100
for function in never_called():
    print(function)
with contextlib.redirect_stdout(io.StringIO()):
    examples_and_manual(Path(sys.argv[1]))
    defaults_on_every_form_of_array()
    many_rows()
for name in store().used.keys() - reached:
    print(store().used[name])
