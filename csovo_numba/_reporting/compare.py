"""`compare`: cross-validate several methods beside two baselines."""

import sys
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from .._core.configurable import fresh, has_params
from .._core.estimator import Estimator
from .._core.folds import gathered, mean_and_error, stratified
from .._core.regrets import Regrets
from .._inputs import settings
from .._inputs.frames import is_frame, select_rows
from .._inputs.labels import as_array, as_labels, positions
from .._inputs.moments import column_moments
from .._inputs.raw import as_raw, is_keyed
from .._inputs.reading import first_table
from .._inputs.table import Table
from .._inputs.targets import Targets, as_targets
from .._probability.minimum_risk import MinimumRisk
from .._reductions.csovo import CSOVO
from .._reductions.filter_tree import FilterTree
from .._reductions.one_vs_one import OneVsOne
from .._runtime.arrays import Array, Seed
from .._runtime.workers import Workers
from .comparison import BLIND, CONSTANT, Comparison, Result


def compare(
    X: Any,
    y: Any = None,
    methods: Sequence[Any] | Mapping[str, Any] | None = None,
    *,
    cost_matrix: Any = None,
    costs: Any = None,
    classes: Any = None,
    categorical: Any = None,
    sample_weight: Any = None,
    n_folds: int = 5,
    n_jobs: int | None = None,
    random_state: Seed = None,
    verbose: bool = False,
) -> Comparison:
    """Cross-validate methods on the same stratified folds, beside cost-blind `OneVsOne` and the best constant answer.

    `methods` is a list of estimators, or a dict of them by name; by default `CSOVO`, `FilterTree` and `MinimumRisk`.
    Ours, alone or inside a pipeline or search, are given the costs. Other classifiers are trained on the labels.
    A dict's "cost-blind" entry replaces that baseline, which is needed if X must first pass through a pipeline.
    The other arguments mean what they do for an estimator. Print the result, or call its `plot` and `plot_costs`.
    """
    X, n_rows = _with_rows(X)
    targets = as_targets(n_rows, y, costs, cost_matrix, classes, sample_weight)
    named = _named(methods, targets)
    regrets = Regrets.of(targets)
    inputs = _inputs(X, named, categorical)
    rows = regrets.rows
    if len(rows) < settings.whole("n_folds", n_folds, 2):
        raise ValueError(f"n_folds is {n_folds}, but X has only {len(rows)} rows of positive weight.")
    splits = stratified(targets.labels()[rows], n_folds, settings.seed(random_state))
    progress = Workers(1, settings.flag("verbose", verbose))

    constants = [np.full(len(held), regrets.take(kept).totals().argmin()) for kept, held in splits]
    answers = {CONSTANT: gathered(constants, splits)}
    seconds = {CONSTANT: 0.0}
    for name, method in named.items():
        pieces = []
        times = []
        for kept, held in splits:
            start = time.perf_counter()
            training = _rows(inputs[name], rows[kept])
            model = _fitted(fresh(method), training, targets.take(rows[kept]), settings.jobs(n_jobs))
            predicted = as_labels(name, model.predict(_rows(inputs[name], rows[held])))
            pieces.append(positions(f"the predictions of {name}", predicted, targets.classes))
            times.append(time.perf_counter() - start)
            progress.report(name, len(pieces), len(splits))
        answers[name] = gathered(pieces, splits)
        seconds[name] = float(np.median(times))  # the first fold may have had to compile
    return _summary(targets.take(rows), regrets, answers, seconds)


def _with_rows(X: Any) -> tuple[Any, int]:
    """X in a form whose rows can be selected, and their number. For a pipeline, a row may be anything."""
    if is_keyed(X) or hasattr(type(X), "collect"):
        raw = as_raw(X)
        return raw.original, raw.shape[0]
    if hasattr(X, "tocsr"):
        X = X.tocsr()
    elif not (is_frame(X) or np.ma.is_masked(X)):
        X = as_array("X", X)
    return X, X.shape[0] if X.shape else 0


def _inputs(X: Any, named: dict[str, Any], categorical: Any) -> dict[str, Any]:
    """What each method takes its rows from.

    Ours get a table that is read once. So a message comes once and names the row in X, and no fold takes
    a column for another kind. What is learnt from the values, such as scales, is still learnt in each fold.
    """
    tables: dict[tuple[str, bool], Table] = {}
    inputs = dict.fromkeys(named, X)
    for name, method in named.items():
        if not isinstance(method, Estimator):
            continue
        own = categorical if method.categorical is None else method.categorical
        if not (type(method).__module__.startswith("csovo_numba.") and method._reads_cells()):
            named[name] = method._with(categorical=own)
            continue
        keep_numbers = method._keeps_numbers()
        reading = (repr(own), keep_numbers)
        if reading not in tables:
            tables[reading] = _checked_table(X, own, keep_numbers)
        inputs[name] = tables[reading]
    return inputs


def _checked_table(X: Any, categorical: Any, keep_numbers: bool) -> Table:
    try:
        table = first_table(as_raw(X), categorical, keep_numbers)
        if not table.sparse:
            column_moments(table, np.ones(table.shape[0]), Workers(1))
    except ValueError as error:
        raise ValueError(f'{error} If X needs a pipeline, give one as methods={{"{BLIND}": ...}} too.') from None
    return replace(table, reported=None)


def _named(methods: Any, targets: Targets) -> dict[str, Any]:
    methods = [CSOVO(), FilterTree(), MinimumRisk()] if methods is None else methods
    if not isinstance(methods, Mapping | list | tuple):
        raise ValueError(f"methods must be a list or dict of estimators, got {methods!r}.")
    named = {BLIND: OneVsOne()}
    listed = methods.items() if isinstance(methods, Mapping) else [(repr(method), method) for method in methods]
    for name, method in listed:
        name = " ".join(str(name).split())
        if isinstance(method, type) or not (hasattr(method, "fit") and hasattr(method, "predict")):
            raise ValueError(f"methods must hold estimator instances with fit and predict, but has {method!r}.")
        for ours in _ours(method):
            own_order = ours.classes is not None and list(ours.classes) != targets.classes.tolist()
            if ours.cost_matrix is not None or own_order:
                raise ValueError(f"methods has {name} with classes or a cost_matrix of its own; give those to compare.")
            if targets.matrix is None and ours is not _final(method):
                raise ValueError(f"methods has {name}, inside which per-example costs cannot reach our estimator.")
        while (name in named and name != BLIND) or name == CONSTANT:
            name += "'"
        named[name] = method
    return named


def _ours(method: Any) -> list[Estimator]:
    """Our outermost estimators in a method, which may be a pipeline or a search."""
    if isinstance(method, Estimator):
        return [method]
    if has_params(method):
        return _ours(list(method.get_params(deep=False).values()))
    if isinstance(method, list | tuple):
        return [ours for part in method for ours in _ours(part)]
    return []


def _final(method: Any) -> Any:
    return _final(method.steps[-1][1]) if hasattr(method, "steps") else method


def _rows(X: Any, rows: Array) -> Any:
    return X.take(rows) if isinstance(X, Table) else select_rows(X, rows)


def _prefix(model: Any) -> str:
    """What a pipeline wants before the name of an argument for its last step, unless scikit-learn routes it."""
    sklearn = sys.modules.get("sklearn")
    if not hasattr(model, "steps") or (sklearn and sklearn.get_config().get("enable_metadata_routing")):
        return ""
    name, last = model.steps[-1]
    return f"{name}__{_prefix(last)}"


def _fitted(model: Any, X: Any, targets: Targets, n_jobs: int | None) -> Any:
    prefix = _prefix(model)
    extra = {} if (targets.weight == 1).all() else {f"{prefix}sample_weight": targets.weight}
    for ours in _ours(model):
        ours.set_params(classes=targets.classes, n_jobs=n_jobs or ours.n_jobs)
        if getattr(ours, "alpha", None) is None:  # else it trains on its own alpha
            ours.set_params(cost_matrix=targets.matrix)
            if targets.matrix is None:
                extra[f"{prefix}costs"] = targets.table[targets.index]
    model.fit(X, targets.classes[targets.labels()], **extra)
    return model


def _savings(avoidable: float, of_constant: float) -> float:
    if of_constant:
        return 1 - avoidable / of_constant
    return -np.inf if avoidable else 0.0


def _summary(targets: Targets, regrets: Regrets, answers: dict[str, Array], seconds: dict[str, float]) -> Comparison:
    labels = targets.labels()
    n_classes = len(targets.classes)
    results = []
    above = {name: targets.mean(regrets.table[regrets.index, given]) for name, given in answers.items()}
    for name, given in answers.items():
        paid = targets.paid(given)
        with np.errstate(invalid="ignore"):
            cost, error = mean_and_error(paid, targets.weight)
        cells = np.bincount(labels * n_classes + given, paid * (targets.weight / targets.weight.sum()), n_classes**2)
        result = Result(
            method=name,
            mean_cost=float(cost),
            standard_error=float(error),
            savings=_savings(above[name], above[CONSTANT]),
            error_rate=targets.mean(given != labels),
            seconds=seconds[name],
            cost_by_class=cells.reshape(n_classes, -1),
        )
        results.append(result)
    return Comparison(tuple(sorted(results, key=lambda result: result.mean_cost)), targets.classes)
