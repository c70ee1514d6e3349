"""What a release promises, as data: its public names and arguments, and the answers of its saved models.

The tests in `compatibility/` hold today's code to what each release wrote. To pin a new release, install it and run

    python tests/pins.py tests/compatibility/releases/VERSION

A release's folder is never written again. Its answers rest on `data`, `costs_for` and the classes in `extensions.py`,
so add to those, and change nothing that is there.
"""

import inspect
import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import scipy.sparse as sp

import csovo_numba as cs

from extensions import AgainstMean, Centroids, Powers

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
        if hasattr(method := getattr(cs, name), "fit"):
            found |= members(
                f"fitted {name}", (method() if name == "PolicyTree" else method(cs.SGDSVM())).fit(X, y % 2)
            )
    for name, result in results().items():
        found |= members(name, result)
    exported = members("export()", cs.CSOVO(cs.SGDSVM()).fit(X, y).export())
    return found | {name: exported[name] for name in ("export().n_features", "export().n_classes")}  # the public ones


def results():
    """One of each type that a public function returns."""
    X, y = data("frame")
    table = cs.compare(X, y, {"ours": cs.CSOVO(cs.SGDSVM())}, baseline=0)
    verdict = cs.theory.check_bound(cs.CSOVO(), 0.1, n_classes=[2], most_cases=100, n_random=100)
    return {
        "compare()": table,
        "compare()[0]": table[0],
        "compare().against_baseline[name]": table.against_baseline["ours"],
        "certificate()": cs.theory.certificate(cs.CSOVO(cs.SGDSVM()).fit(X, y), X, y),
        "explain()": cs.PolicyTree().fit(X, y).explain(X),
        "importance()": cs.PolicyTree().fit(X, y).importance(X, y),
        "check_bound()": verdict,
        "check_bound().counterexample": verdict.counterexample,
        "csovo_bound()": cs.theory.csovo_bound([0, 1], [1]),
        "assign()": cs.decisions.assign(MATRIX, {0: 1}),
        "contingency_table()": cs.metrics.contingency_table([0, 1], [1, 1]),
    }


def data(form, start=0, n_rows=48):
    """Clean rows from a formula, since random generators may change between versions of NumPy."""
    steps = np.arange(start, start + n_rows)
    y = steps % 3
    X = np.round(np.sin(np.outer(steps + 1, [1.1, 2.3, 3.7]) ** 2) + np.eye(3)[y], 2) * [1, 10, 0.1] + [0, 50, 0]
    if form == "frame":
        return pd.DataFrame(X, columns=["a", "b", "c"]).assign(flag=steps % 4 == 0), y
    if form == "sparse":
        return sp.csr_matrix(X * (steps[:, None] % 5 != np.arange(3))), y
    if form == "wide":
        return sp.hstack([sp.csr_matrix((n_rows, 1100)), data("sparse", start, n_rows)[0]]).tocsr(), y
    if form == "raw":
        return raw_table(steps, X, y), np.array(["low", "middle", "top"])[y]
    if form == "export":
        return export_table(np.arange(start, start + 4 * n_rows))
    if form == "many levels":
        shops = [[f"shop {step % 72}", f"street {step % 69}"] for step in range(start, start + 3 * n_rows)]
        return pd.DataFrame(shops, columns=["shop", "street"]), np.tile(y, 3)
    if form == "log":
        return np.column_stack([np.arange(start, start + 4 * n_rows) % 7, np.tile(X[:, 0], 4)]), None
    if form == "score":
        return X[:, 1:2] + 20 * y[:, None], y
    if form == "correlated":
        return np.column_stack([X, X[:, 1] + y]), y
    if form in ("flags", "flags without labels"):  # few kinds of row keep the forests of the costs small
        return np.column_stack([steps % 2, steps // 2 % 2]).astype(float), y if form == "flags" else None
    return X, y % 2 if form == "binary" else y


def raw_table(steps, X, y):
    """A column of every kind."""
    return pd.DataFrame(
        {
            "number": X[:, 0],
            "with blanks": np.where(steps % 7 == 3, np.nan, X[:, 1]),
            "all blank": np.nan,
            "heavy tail": np.round(np.exp(40 * X[:, 2]), 3),
            "flag": steps % 4 == 0,
            "code": 10 * (steps % 5),
            "text": np.array(["red", "green", "blå", None])[(y + (steps % 5 == 0)) % 4],
            "rare levels": [f"guest {step}" if step % 4 == 1 else "member" for step in steps],
            "ordered": pd.Categorical.from_codes((y + (steps % 8 == 0)) % 3, ["S", "M", "L"], ordered=True),
            "date": np.datetime64("2020-01-01") + steps * 37 % 101,
            "duration": (steps * 11 % 17 + 4 * y).astype("m8[s]"),
        }
    )


def export_table(steps):
    """A column for every reader, and labels that make every kind of derived column worth its place."""
    y = steps % 3
    opened = pd.Timestamp("2024-01-01") + pd.to_timedelta(24 * (steps * 37 % 61) + 8 * y + steps % 5, "h")
    columns = {
        "ticket": [f"T-{step}" for step in steps],
        "amount": [f"{step % 90},5 \u20ac" if step % 8 else "<5 \u20ac" for step in steps],
        "opened": opened.strftime("%d.%m.%Y %H:%M"),
        "closed": (opened + pd.to_timedelta(y + steps % 2, "D")).strftime("%Y-%m-%dT%H:%M"),
        "call": [f"0:0{step % 7}:30" for step in steps],
        "note": [f"please {['pay', 'fix', 'send'][step % 3]} it, case {step}" for step in steps],
        "shop": np.array(["Web", "web ", "Oslo", "N/A"])[steps % 4],
    }
    return pd.DataFrame(columns), y


def cases():
    """For each name, an unfitted model and the form of its data. Together they use every kind of record."""
    kernel, linear, online, costs = cs.KernelSVM(tol=1e-5), cs.Logistic(), cs.SGDSVM(), {"cost_matrix": MATRIX}
    boosting, forest = cs.GradientBoosting(4, n_leaves=3, n_folds=2), cs.RandomForest(4, min_rows=5)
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
        "boosting": cs.CSOVO(boosting, voting="soft"),
        "forest": cs.CSOVO(forest, voting="soft"),
        "filter-tree-forest": cs.FilterTree(forest),
        "transform-boosting": cs.CostTransform(boosting),
        "risk-trees": cs.MinimumRisk([boosting, forest]),
        "own-learner": cs.CSOVO(Centroids(shrink=0.5)),
        "own-pairwise": Powers(linear, power=0.3),
        "own-reduction": AgainstMean(linear, tilt=0.1),
    }
    found = {name: (method._with(**costs), "array") for name, method in methods.items()}
    for name in ("wap", "one-vs-one", "label-tree", "cost-tree", "transform-tree", "risk-combined"):
        found[f"search-{name}"] = cs.CostSensitiveCV(candidates=[methods[name]], **costs), "array"
    for name in ("rbf", "laplacian", "linear", "poly"):
        found[f"kernel-{name}"] = cs.CSOVO(cs.KernelSVM(name, C=1, tol=1e-5), voting="soft", **costs), "array"
    for name, learner in {"kernel": kernel, "linear": linear, "online": online, "trees": forest}.items():
        found[f"raw-{name}"] = cs.CSOVO(learner, voting="soft", categorical=["code"], **costs), "raw"
    rivals = [cs.CSOVO(online), cs.MinimumRisk(linear), cs.MinimumRisk([])]
    return found | {
        "export": (cs.CSOVO(linear, voting="soft", **costs), "export"),
        "policy": (cs.PolicyTree(caution=0, categorical=["code"], **costs), "raw"),
        "policy-words": (cs.PolicyTree(columns={"opened": "ignore", "closed": "ignore"}, **costs), "export"),
        "frame": (cs.CSOVO(online, **costs), "frame"),
        "sparse": (cs.CSOVO(online, **costs), "sparse"),
        "wide": (cs.CSOVO(online, voting="soft", **costs), "wide"),
        "commonest": (cs.CSOVO(boosting._with(max_columns=2), voting="soft", **costs), "wide"),
        "unscaled": (cs.CSOVO(kernel, standardize=False, **costs), "array"),
        "weighted": (cs.WeightedBinary(linear, alpha=3), "binary"),
        "costing": (cs.WeightedBinary(linear, alpha=3, strategy="costing", n_estimators=3), "binary"),
        "pretrained": (cs.MinimumRisk(cs.Pretrained(), at_most={(2, 0): 0.3}, confidence=0.8, **costs), "score"),
        "risk-trend": (cs.MinimumRisk(linear), "per example"),
        "risk-forests": (cs.MinimumRisk(forest), "flags"),
        "csovo-without-labels": (cs.CSOVO(linear, voting="soft"), "flags without labels"),
        "risk-known": (cs.MinimumRisk(linear), "known"),
        "search-known": (cs.CostSensitiveCV(candidates=rivals[1:]), "known"),
        "search-companion": (cs.CostSensitiveCV(candidates=rivals, caution=100, **costs), "array"),
        "levels-kernel": (cs.CSOVO(cs.Nystroem(linear, n_components=8), voting="soft", **costs), "many levels"),
        "levels-linear": (cs.CSOVO(linear, voting="soft", **costs), "many levels"),
        "log-csovo": (cs.CSOVO(linear, voting="soft"), "log"),
        "log-risk": (cs.MinimumRisk(), "log"),
        "log-policy": (cs.PolicyTree(caution=0), "log"),
        "differences": (cs.CSOVO(boosting._with(n_differences=1), voting="soft", **costs), "correlated"),
    }


def costs_for(form, X, y):
    if form == "log":  # these are the whole costs, of which a fit sees one in each row
        return np.column_stack([X[:, 0] / 3, 1 + 0 * X[:, 0], 2 - X[:, 0]])
    if form == "known":
        return {k: {0: MATRIX[k, 0] * (X[:, 1] - 30), 1: 20 * MATRIX[k, 1], "review": 25} for k in range(3)}
    if form == "flags":
        return MATRIX[y] * np.where(X[:, :1] == X[:, 1:], 1, 7)
    if form == "flags without labels":
        return MATRIX[X.sum(axis=1).astype(int)] + 1
    return MATRIX[y] * (X[:, 1:2] - 30) if form == "per example" else None


def fitted(model, form):
    X, y = data(form)
    costs = costs_for(form, X, y)
    if form == "log":  # the answer 2 is never tried on the right
        n_tried, rows = np.where(X[:, 0] < 3, 3, 2), np.arange(len(X))
        taken = (1000 * np.sin(rows**2) ** 2).astype(int) % n_tried
        costs = cs.costs.logged(taken, costs[rows, taken] + np.sin(rows**3), 1 / n_tried)
    return model.fit(X, y, costs=costs)


def questions(model, form):
    """All that a fitted model can be asked about some new rows. A model that can go on learning does so, last."""
    X, y = data(form, start=100, n_rows=9)
    costs = costs_for(form, X, y)
    proof = cs.theory.certificate(model, X, y, costs)
    asked = {
        "predict": lambda: model.predict(X),
        "decision_function": lambda: model.decision_function(X),
        "statement": lambda: proof.statement,
        "problems": lambda: sorted(proof.shares),
        "bound": lambda: [proof.cost, proof.floor, *(proof.shares[name] for name in sorted(proof.shares))],
        "feature_names_in_": lambda: getattr(model, "feature_names_in_", []),
    }
    if hasattr(model, "predict_proba"):
        asked["expected_costs"] = lambda: model.expected_costs(X)
    if hasattr(model, "predict_proba") and form != "log":
        asked["predict_proba"] = lambda: model.predict_proba(X)
    if form == "known":
        asked["expected_costs if known"] = lambda: model.expected_costs(X, costs=costs)
    if hasattr(model, "cv_results_"):
        asked["mean_cost"] = lambda: model.cv_results_["mean_cost"]
    is_linear = isinstance(getattr(model, "learner_", None), cs.Logistic | cs.LinearSVM | cs.SGDSVM | cs.Perceptron)
    if is_linear and form not in ("raw", "many levels", "wide", "log", "export", "score"):
        asked["linear_weights"] = lambda: np.column_stack(model.linear_weights())
    if hasattr(model, "partial_fit"):
        asked["after partial_fit"] = lambda: model.partial_fit(X, y).decision_function(X)
    return asked


def answers(model, form, names=None):
    """The answers to the named questions, or to all. An earlier release's model may have no answer to the others."""
    asked = questions(model, form)
    return {name: np.asarray(asked[name]()).tolist() for name in names or asked}


def pinned(path):
    """The form of a pinned model's data, and its answers."""
    case = json.loads((path.parent / "answers.json").read_text())[path.stem]
    return case["form"], case["answers"]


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
