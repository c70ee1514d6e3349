"""The methods of a comparison, ours or others', and how each is given the costs."""

import sys
from collections.abc import Mapping
from typing import Any, NamedTuple

from .._core.configurable import fresh, has_params
from .._core.estimator import Estimator
from .._learners.outside.labelling import fit_on_labels
from .._learners.outside.voter import Voter
from .._probability.minimum_risk import MinimumRisk
from .._reductions.csovo import CSOVO
from .._reductions.filter_tree import FilterTree
from .._reductions.one_vs_one import OneVsOne
from .._runtime.arrays import Array
from .._targets.folding import Folding
from .._targets.targets import Targets
from .comparison import BLIND


def named_methods(methods: Any, targets: Targets, taken: list[str]) -> dict[str, Any]:
    methods = [CSOVO(), FilterTree(), MinimumRisk()] if methods is None else methods
    if not isinstance(methods, Mapping | list | tuple):
        raise ValueError(f"methods must be a list or dict of estimators, got {methods!r}.")
    named = {BLIND: OneVsOne()}
    listed = methods.items() if isinstance(methods, Mapping) else [(repr(method), method) for method in methods]
    for name, method in listed:
        name = " ".join(str(name).split())
        _check(name, method, targets)
        while (name in named and name != BLIND) or name in taken:
            name += "'"
        named[name] = method
    return named


def _check(name: str, method: Any, targets: Targets) -> None:
    if isinstance(method, type) or not (hasattr(method, "fit") and hasattr(method, "predict")):
        raise ValueError(f"methods must hold estimator instances with fit and predict, but has {method!r}.")
    for ours in _ours(method):
        own_order = ours.classes is not None and list(ours.classes) != targets.classes.tolist()
        if ours.cost_matrix is not None or own_order:
            raise ValueError(f"methods has {name} with classes or a cost_matrix of its own; give those to compare.")
        if hasattr(getattr(ours, "cv", None), "__iter__"):
            raise ValueError(f"methods has {name} with splits of its own, which fit no fold; give cv to compare.")
        if ours is not _final(method) and not _takes_the_matrix(ours, targets):
            raise ValueError(f"methods has {name}, inside which these costs cannot reach our estimator.")


def _takes_the_matrix(ours: Estimator, targets: Targets) -> bool:
    """Else it needs the costs row by row."""
    return targets.matrix is not None and (ours._free_answers or targets.truth is not None)


def fitted(model: Any, X: Any, targets: Targets, folding: Folding | None, shared: dict[str, Any]) -> Any:
    """A method that knows no costs, or only answers that are classes, learns each row's cheapest answer.

    `shared` are settings for each of our estimators in it.
    """
    y: Any = targets.classes[targets.labels()]
    extra: dict[str, Any] = {} if (targets.weight == 1).all() else {"sample_weight": targets.weight}
    if not _ours(model):
        return _fitted_outsider(model, X, targets, extra)
    for ours in _ours(model):
        ours.set_params(
            classes=targets.classes, **{key: shared[key] for key in shared.keys() & ours._defaults().keys()}
        )
        if folding is not None and ours is _final(model):
            extra["groups"] = folding
        if ours._sets_own_costs():
            continue
        if ours._free_answers:
            truths, labels = targets.true_classes()
            y = truths[labels]
        if _takes_the_matrix(ours, targets):
            ours.set_params(cost_matrix=targets.matrix)
        elif targets.known is not None and ours._free_answers:
            extra["costs"] = targets.known.take(targets.index)
        else:
            extra["costs"] = targets.table[targets.index]
        if not targets.has_labels and ours is model:
            y = None
    return _fit(model, X, y, extra)


def _fit(model: Any, X: Any, y: Any, extra: dict[str, Any]) -> Any:
    model.fit(X, y, **{_prefix(model) + name: value for name, value in extra.items()})
    return model


class _Recoded(NamedTuple):
    """A classifier that took only the labels 0, 1, 2, ..."""

    voter: Voter
    classes: Array

    def predict(self, X: Any) -> Array:
        return self.classes[self.voter.answers(X)]


def _fitted_outsider(model: Any, X: Any, targets: Targets, extra: dict[str, Any]) -> Any:
    voter = fit_on_labels(model, lambda y: _fit(fresh(model), X, y, extra), targets.classes, targets.labels())
    return voter.model if voter.labels is targets.classes else _Recoded(voter, targets.classes)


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


def _prefix(model: Any) -> str:
    """What a pipeline wants before the name of an argument for its last step, unless scikit-learn routes it."""
    sklearn = sys.modules.get("sklearn")
    if not hasattr(model, "steps") or (sklearn and sklearn.get_config().get("enable_metadata_routing")):
        return ""
    name, last = model.steps[-1]
    return f"{name}__{_prefix(last)}"
