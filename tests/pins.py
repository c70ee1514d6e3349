"""What a release promises, as data: its public names and arguments, and the answers of its saved models.

The tests in `compatibility/` hold today's code to what each release wrote. To pin a new release, install it and run

    python tests/pins.py tests/compatibility/releases/VERSION

A release's folder is never written again.
"""

import inspect
import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import scipy.sparse as sp

import csovo_numba as cs

MATRIX = np.array([[0.0, 1, 4], [6, 0, 1], [9, 3, 0]])
MODULES = ["costs", "decisions", "extend", "kernels", "metrics", "sampling", "theory"]


def arguments(function):
    """Each argument's name, kind and default. The default is None where there is none."""
    parameters = inspect.signature(getattr(function, "py_func", function)).parameters.values()
    return [[p.name, p.kind.name, None if p.default is p.empty else repr(p.default)] for p in parameters]


def members(name, value):
    """The public attributes of a class or of a result, with the arguments of those that are our methods."""
    found = {}
    for attribute in dir(value):
        if attribute.startswith("_") or not hasattr(value, attribute):
            continue
        member = getattr(value, attribute)
        ours = inspect.isroutine(member) and str(getattr(member, "__module__", "")).startswith("csovo_numba")
        if ours or not inspect.isroutine(member):
            found[f"{name}.{attribute}"] = arguments(member) if ours else None
    return found


def surface():
    """Every public name, with its arguments if it can be called."""
    found = {}
    for prefix, module in [("", cs), *((f"{name}.", getattr(cs, name)) for name in MODULES)]:
        for name in module.__all__:
            value = getattr(module, name)
            is_error = isinstance(value, type) and issubclass(value, Exception)
            found[prefix + name] = arguments(value) if callable(value) and not is_error else None
            if isinstance(value, type) and not is_error:
                found |= members(prefix + name, value)

    X, y = data("frame")
    for name in cs.__all__:
        if hasattr(getattr(cs, name), "fit"):
            found |= members(f"fitted {name}", getattr(cs, name)(cs.SGDSVM()).fit(X, y % 2))
    table = cs.compare(X, y, [cs.CSOVO(cs.SGDSVM())])
    found |= members("compare()", table) | members("compare()[0]", table[0])
    return found | members("certificate()", cs.theory.certificate(cs.CSOVO(cs.SGDSVM()).fit(X, y), X, y))


def data(form, start=0, n_rows=48):
    """Clean rows from a formula, since random generators may change between versions of NumPy."""
    steps = np.arange(start, start + n_rows)
    y = steps % 3
    X = np.round(np.sin(np.outer(steps + 1, [1.1, 2.3, 3.7]) ** 2) + np.eye(3)[y], 2) * [1, 10, 0.1] + [0, 50, 0]
    if form == "frame":
        return pd.DataFrame(X, columns=["a", "b", "c"]).assign(flag=steps % 4 == 0), y
    if form == "sparse":
        return sp.csr_matrix(X * (steps[:, None] % 5 != np.arange(3))), y
    return X, y % 2 if form == "binary" else y


def cases():
    """For each name, an unfitted model and the form of its data. Together they use every kind of record."""
    kernel, linear, online, costs = cs.KernelSVM(tol=1e-5), cs.Logistic(), cs.SGDSVM(), {"cost_matrix": MATRIX}
    methods = {
        "csovo": cs.CSOVO(kernel),
        "csovo-soft": cs.CSOVO(linear, voting="soft", blend=0.3),
        "wap": cs.WeightedAllPairs(online),
        "wap-soft": cs.WeightedAllPairs(cs.LinearSVM(), voting="soft"),
        "one-vs-one": cs.OneVsOne(cs.Perceptron()),
        "one-vs-all": cs.OneVsAll(online),
        "one-vs-all-hard": cs.OneVsAll(linear, voting="hard", random_state=3),
        "label-tree": cs.LabelTree(linear, hierarchy=[0, [2, 1]]),
        "cost-tree": cs.CostTree(linear),
        "filter-tree": cs.FilterTree(cs.Nystroem(cs.LinearSVM(), n_components=12)),
        "all-pairs-filter-tree": cs.AllPairsFilterTree(cs.Nystroem(kernel, n_components=12)),
        "secoc": cs.SECOC(linear, n_thresholds=3),
        "transform": cs.CostTransform(linear),
        "transform-pairs": cs.CostTransform(kernel),
        "transform-tree": cs.CostTransform(cs.FilterTree(linear)),
        "risk": cs.MinimumRisk(linear),
        "risk-combined": cs.MinimumRisk([kernel, linear]),
        "risk-constant": cs.MinimumRisk([]),
    }
    found = {name: (method._with(**costs), "array") for name, method in methods.items()}
    for name in ("wap", "one-vs-one", "label-tree", "cost-tree", "transform-tree", "risk-combined"):
        found[f"search-{name}"] = cs.CostSensitiveCV(candidates=[methods[name]], **costs), "array"
    return found | {
        "frame": (cs.CSOVO(online, **costs), "frame"),
        "sparse": (cs.CSOVO(online, **costs), "sparse"),
        "unscaled": (cs.CSOVO(kernel, standardize=False, **costs), "array"),
        "weighted": (cs.WeightedBinary(linear, alpha=3), "binary"),
        "costing": (cs.WeightedBinary(linear, alpha=3, strategy="costing", n_estimators=3), "binary"),
        "risk-trend": (cs.MinimumRisk(linear), "per example"),
    }


def costs_for(form, X, y):
    return MATRIX[y] * (X[:, 1:2] - 30) if form == "per example" else None


def fitted(model, form):
    X, y = data(form)
    return model.fit(X, y, costs=costs_for(form, X, y))


def answers(model, form):
    """All that a fitted model says about some new rows. A model that can go on learning does so, last."""
    X, y = data(form, start=100, n_rows=9)
    proof = cs.theory.certificate(model, X, y, costs_for(form, X, y))
    said = {
        "predict": model.predict(X),
        "decision_function": model.decision_function(X),
        "statement": proof.statement,
        "problems": sorted(proof.shares),
        "bound": [proof.cost, proof.floor, *(proof.shares[name] for name in sorted(proof.shares))],
        "feature_names_in_": getattr(model, "feature_names_in_", []),
    }
    has_chances = isinstance(model, cs.MinimumRisk)
    if has_chances:
        said["predict_proba"] = model.predict_proba(X)
    if has_chances and form != "per example":
        said["expected_costs"] = model.expected_costs(X)
    if hasattr(model, "cv_results_"):
        said["mean_cost"] = model.cv_results_["mean_cost"]
    if isinstance(model.learner_, cs.Logistic | cs.LinearSVM | cs.SGDSVM | cs.Perceptron):
        said["linear_weights"] = np.column_stack(model.linear_weights())
    if hasattr(model, "partial_fit"):
        said["after partial_fit"] = model.partial_fit(X, y).decision_function(X)
    return {name: np.asarray(value).tolist() for name, value in said.items()}


def write_lines(path, entries):
    lines = [f"{json.dumps(name)}: {json.dumps(value)}" for name, value in entries.items()]
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n")


def pin(folder):
    folder.mkdir(parents=True)
    write_lines(folder / "surface.json", surface())
    said = {}
    for name, (model, form) in cases().items():
        fitted(model, form).save(folder / f"{name}.csovo")
        said[name] = {"form": form, "answers": answers(model, form)}
    write_lines(folder / "answers.json", said)


if __name__ == "__main__":
    pin(Path(sys.argv[1]))
