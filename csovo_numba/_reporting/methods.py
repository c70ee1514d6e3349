"""The methods of a comparison, ours or others', and how each is given the costs."""

import sys
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from .._core.configurable import fresh, has_params
from .._core.estimator import Estimator
from .._core.model import Model
from .._core.sklearn import last_step, predict_knowing
from .._deciding.estimator import RiskEstimator
from .._deciding.minimum_risk import MinimumRisk
from .._deciding.risk import expected_costs
from .._features.batch import Batch
from .._learners.outside.labelling import fit_on_labels, has_threshold, weighs_classes
from .._learners.outside.scorers import OutsideVotes
from .._learners.outside.voter import Voter
from .._learners.pretrained.learner import Pretrained, holds_scores
from .._logs.log import Log
from .._logs.targets import LoggedTargets
from .._reductions.csovo import CSOVO
from .._reductions.filter_tree import FilterTree
from .._reductions.one_vs_one import OneVsOne
from .._runtime.arrays import Array
from .._tables.frames import select_rows
from .._tables.reading import with_derived
from .._tables.table import Table
from .._targets.folding import Folding
from .._targets.forms import MatrixTargets, Targets
from .._targets.labels import as_labels, positions, require_few_classes
from .._targets.targets import zero_one
from .comparison import BLIND

_RUINOUS = 1e200  # in place of inf, so that the answer that is least likely to incur it wins


def named_methods(methods: Any, targets: Targets, taken: list[str]) -> dict[str, Any]:
    methods = [CSOVO(), FilterTree(), MinimumRisk()] if methods is None else methods
    if not isinstance(methods, Mapping | list | tuple):
        raise ValueError(f"methods must be a list or dict of estimators, got {methods!r}.")
    named: dict[str, Any] = {BLIND: OneVsOne()} if targets.observed() is None else {}  # a log has no labels for it
    listed = methods.items() if isinstance(methods, Mapping) else [(repr(method), method) for method in methods]
    for name, method in listed:
        method = MinimumRisk(method) if isinstance(method, Pretrained) else method
        name = " ".join(str(name).split())
        while (name in named and name != BLIND) or name in taken:
            name += "'"
        named[name] = method
    for name, method in named.items():
        _check(name, method, targets)
    return named


def takes_scores(methods: Any) -> bool:
    listed = list(methods.values()) if isinstance(methods, Mapping) else methods
    return holds_scores(listed) or any(holds_scores(ours.learner) for ours in ours_in(listed))


def _check(name: str, method: Any, targets: Targets) -> None:
    if isinstance(method, type) or not (hasattr(method, "fit") and hasattr(method, "predict")):
        raise ValueError(f"methods must hold estimator instances with fit and predict, but has {method!r}.")
    for ours in ours_in(method):
        require_few_classes(len(targets.classes), ours._most_classes())
        own_order = ours.classes is not None and list(ours.classes) != targets.classes.tolist()
        if ours.cost_matrix is not None or own_order:
            raise ValueError(f"methods has {name} with classes or a cost_matrix of its own; give those to compare.")
        if hasattr(getattr(ours, "cv", None), "__iter__"):
            raise ValueError(f"methods has {name} with splits of its own, which fit no fold; give cv to compare.")
        if ours is not _final(method) and not _takes_the_matrix(ours, targets):
            raise ValueError(f"methods has {name}, inside which these costs cannot reach our estimator.")


def _takes_the_matrix(ours: Estimator, targets: Targets) -> bool:
    """Else it needs the costs row by row."""
    return targets.matrix is not None and (ours._free_answers or targets.truth() is not None)


class Fold(NamedTuple):
    """The rows that a method trains on, and those that it then answers, each with their targets."""

    kept: Array
    held: Array
    training: Targets
    testing: Targets
    folding: Folding  # of the kept rows, for the steps within a method that hold some out
    is_limited: bool  # then a method gives a cost or a rank to every answer, in place of giving one


def on_table(model: Estimator, table: Table, fold: Fold) -> Array:
    """One of our estimators takes its rows from a table that has been read once for all folds."""
    kept = fold.training
    if model._sets_own_costs() and kept.observed() is None:
        kept = MatrixTargets.of(zero_one(kept.classes), kept.labels(), kept.weight)
    model._fit_part(table.take(fold.kept), kept, fold.folding)
    # On a log it keeps to the support of the whole log, which no outcome has shaped.
    fitted, allowed = model._fitted(), fold.testing.supported() if model._is_guarded else None
    held = with_derived(replace(table.take(fold.held), schema=fitted.schema))
    if not fold.is_limited:
        return model._decide(fitted, held, fold.testing, allowed)
    costs = _table_of(model, fitted, held, fold.testing)
    return costs if allowed is None else np.where(allowed, costs, np.inf)


def _table_of(model: Estimator, fitted: Model, table: Table, targets: Targets) -> Array:
    if isinstance(model, RiskEstimator):
        return model._costs_to_assign(fitted, table, targets)
    return _as_ranks(model._over(fitted, table, lambda batch, _: fitted.decoder.scores(batch, None)))


def _as_ranks(scores: Array) -> Array:
    """Finite costs in the order of the scores."""
    return -np.maximum(scores, scores[np.isfinite(scores)].min() - 1)


def on_rows(name: str, model: Any, X: Any, fold: Fold) -> Array:
    """Any other method is called as its user would call it."""
    kept, held, rows = fold.training, fold.testing, select_rows(X, fold.held)
    if is_priced(name, model):
        truths, labels = kept.true_classes()
        chances = _fitted_outsider(model, select_rows(X, fold.kept), kept, truths, labels).chances(rows, len(fold.held))
        costs = expected_costs(Batch(chances), chances, _matrices(kept, held))
        return costs if fold.is_limited else costs.argmin(axis=1)
    if ours_in(model):
        model = _fitted(model, select_rows(X, fold.kept), kept, fold.folding)
        last, seen = last_step(model, rows) if fold.is_limited else (None, None)
        if isinstance(last, Estimator) and not last._answers_otherwise():
            return _table_of(last, last._fitted(), last._same_table(last._fitted(), seen), held)
        answers = as_labels(name, predict_knowing(model, rows, held.row_costs()))
        answers = positions(f"the predictions of {name}", answers, held.classes)
        return 1 - np.eye(len(held.classes))[answers] if fold.is_limited else answers
    voter = _fitted_outsider(model, select_rows(X, fold.kept), kept, kept.classes, kept.labels())
    return -OutsideVotes((voter,)).votes(rows, len(fold.held)) if fold.is_limited else np.asarray(voter.answers(rows))


def is_priced(name: str, method: Any) -> bool:
    """Whether it is another library's classifier, whose probabilities we turn into answers of least expected cost.

    One with a threshold or class weights has had its costs already.
    """
    has_own_rule = name == BLIND or ours_in(method) or has_threshold(method) or weighs_classes(method)
    return hasattr(method, "predict_proba") and not has_own_rule


def _matrices(kept: Targets, held: Targets) -> Array:
    """The costs that are known in time; else each class's mean costs in training. inf stays the dearest."""
    matrices = held.row_matrices()
    if matrices is None and held.matrix is not None:
        matrices = held.matrix.values[None]
    if matrices is None:
        truths, labels = kept.true_classes()
        matrices = np.zeros((1, len(truths), len(kept.classes)))
        for truth in np.unique(labels):
            own = kept.take(np.flatnonzero(labels == truth))
            matrices[0, truth] = np.average(own.table[own.index], axis=0, weights=own.weight)
    return np.minimum(matrices, _RUINOUS)


def with_settings(method: Any, shared: dict[str, Any]) -> Any:
    """A fresh copy of the method, in which each of our estimators has the `shared` settings."""
    model = fresh(method)
    for ours in ours_in(model):
        ours.set_params(**shared)
    return model


def _fitted(model: Any, X: Any, targets: Targets, folding: Folding) -> Any:
    """A method whose answers must be classes learns each row's cheapest answer."""
    y: Any = targets.classes[targets.labels()]
    extra, n_rows = _weights(targets), len(y)
    for ours in ours_in(model):
        ours.set_params(classes=targets.classes)
        if ours is _final(model):
            extra |= _folds_for(ours, folding, n_rows)
        if isinstance(targets, LoggedTargets):
            y, extra["costs"] = None, Log(targets.classes[targets.taken], targets.outcome, targets.propensity, {})
            continue
        if ours._sets_own_costs():
            continue
        if ours._free_answers:
            truths, labels = targets.true_classes()
            y = truths[labels]
        if targets.matrix is not None and _takes_the_matrix(ours, targets):
            ours.set_params(cost_matrix=targets.matrix.as_dict())
        else:
            extra["costs"] = (ours._free_answers and targets.row_costs()) or targets.table[targets.index]
        if not targets.has_labels and ours is model:
            y = None
    return _fit(model, X, y, extra)


def _folds_for(ours: Estimator, folding: Folding, n_rows: int) -> dict[str, Array]:
    """The splits go in `cv` if it has that setting free. Else the rows that they hold out together become groups."""
    groups = folding.groups
    if folding.given and getattr(ours, "cv", False) is None:
        ours.set_params(cv=folding.given)
    elif folding.given:
        groups = folding.kin(n_rows)
    return {"groups": groups} if groups is not None and np.ptp(groups) else {}


def _fit(model: Any, X: Any, y: Any, extra: dict[str, Any]) -> Any:
    model.fit(X, y, **{_prefix(model) + name: value for name, value in extra.items()})
    return model


def _weights(targets: Targets) -> dict[str, Any]:
    return {} if (targets.weight == 1).all() else {"sample_weight": targets.weight}


def _fitted_outsider(model: Any, X: Any, targets: Targets, names: Array, places: Array) -> Voter:
    return fit_on_labels(model, lambda y: _fit(fresh(model), X, y, _weights(targets)), names, places)


def ours_in(method: Any) -> list[Estimator]:
    """Our outermost estimators in a method, which may be a pipeline or a search."""
    if isinstance(method, Estimator):
        return [method]
    if has_params(method):
        return ours_in(list(method.get_params(deep=False).values()))
    if isinstance(method, list | tuple):
        return [ours for part in method for ours in ours_in(part)]
    return []


def _final(method: Any) -> Any:
    return _final(method.steps[-1][1]) if hasattr(method, "steps") else method


def _prefix(model: Any) -> str:
    """What a pipeline wants before the name of an argument for its last step, unless scikit-learn routes it."""
    sklearn = sys.modules.get("sklearn")
    if not hasattr(model, "steps") or (sklearn and sklearn.get_config().get("enable_metadata_routing")):
        return ""
    name, last = model.steps[-1]
    return f"{name}__{_prefix(last)}"
