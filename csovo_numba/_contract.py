"""`extend.check`: trying a user's reduction or learner against what the library counts on."""

from __future__ import annotations

import copy
import inspect
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from ._core.configurable import fresh
from ._core.estimator import Estimator
from ._learners.linear.smooth import Logistic
from ._learners.own import BinaryLearner
from ._loading import load
from ._reductions.csovo import CSOVO
from ._reductions.hooks import Adapted, Reduction
from ._runtime import settings
from ._runtime.arrays import Array
from .theory import check_bound

_N_ROWS = 24


def check(
    extension: Reduction | BinaryLearner | type[Reduction | BinaryLearner], *, n_classes: Iterable[int] = (2, 3, 5)
) -> None:
    """Test your own reduction or learner against what the library counts on.

    It checks that the settings can be copied; that results have the right shapes, repeat, and treat each row by itself;
    that an easy task is learnt; and that a saved model answers as before. A learner must heed its weights. A stated
    `regret_bound` must survive a short `theory.check_bound`. Passing is evidence, and no proof.

    Parameters
    ----------
    extension : Reduction or BinaryLearner
        An instance, or a class that needs no arguments.
    n_classes : iterable of int, default=(2, 3, 5)
        The numbers of classes to try.

    Raises
    ------
    ValueError
        At the first rule that is broken. The message states the rule.

    Examples
    --------
    >>> from csovo_numba import extend
    >>> class Backwards(extend.Pairwise):
    ...     def pair_values(self, costs):
    ...         return -costs
    >>> extend.check(Backwards)  # doctest: +ELLIPSIS
    Traceback (most recent call last):
    ValueError: Backwards breaks the contract. It must learn 2 classes ... Is a sign reversed?
    """
    if isinstance(extension, type) and issubclass(extension, Reduction | BinaryLearner):
        with _clause(extension.__name__, "It must define every abstract method, and need no arguments"):
            extension = extension()
    if not isinstance(extension, Reduction | BinaryLearner):
        raise ValueError(f"extension must be an extend.Reduction or extend.BinaryLearner, got {extension!r}.")
    counts = settings.class_counts(n_classes)
    name = type(extension).__name__
    with _clause(name, "Its settings must be stored as they are given, so that it can be copied and tuned"):
        _check_settings(extension)
    if isinstance(extension, BinaryLearner):
        _check_learner(name, extension)
    for k in counts:
        if isinstance(extension, Reduction):
            _check_reduction(name, Adapted.of(extension, settings.seed(extension.random_state)), k)
        _check_model(name, _estimator_of(extension), k)


@contextmanager
def _clause(name: str, clause: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        raise ValueError(f"{name} breaks the contract. {clause}: {error}") from error


def _require(condition: Any, otherwise: str) -> None:
    if not condition:
        raise ValueError(otherwise)


def _same(first: Array, second: Array) -> bool:
    return first.shape == second.shape and np.allclose(first, second, rtol=1e-6, atol=1e-9)


def _check_settings(extension: Any) -> None:
    names = extension.get_params(deep=False)
    if isinstance(extension, Reduction):
        lacking = [name for name in inspect.signature(Estimator).parameters if name not in names]
        _require(not lacking, f"its constructor lacks {', '.join(lacking)}. Use a dataclass, or pass on **settings.")
    given = copy.deepcopy({name: value for name, value in names.items() if name != "executor"})
    twin = type(extension)(**given)
    derived = sorted(vars(twin).keys() - names.keys())
    _require(not derived, f"its constructor also sets {', '.join(derived)}, which set_params would leave stale.")
    stored = twin.get_params(deep=False)
    changed = [name for name in given if stored[name] is not given[name]]
    _require(not changed, f"its constructor changes {', '.join(changed)}.")
    twin.set_params(**given)


def _check_row_by_row(function: Callable[..., Any], *tables: Array) -> None:
    whole = function(*tables)
    _require(_same(function(*tables), whole), "a second call gave another result.")
    alone = np.concatenate([function(*(table[n : n + 1] for table in tables)) for n in range(len(whole))])
    _require(_same(alone, whole), "a row's result depends on the other rows.")


def _check_reduction(name: str, rule: Adapted, n_classes: int) -> None:
    rng = np.random.default_rng(n_classes)
    costs = rng.integers(4, size=(_N_ROWS, n_classes)) * rng.choice([0.1, 1, 100], (_N_ROWS, 1))
    costs[0] = 0
    costs -= costs.min(axis=1, keepdims=True)
    with _clause(name, f"With {n_classes} classes, each row of costs must give its own row of signed weights"):
        _check_row_by_row(rule.signed, costs)
    margins = rng.choice([-9, -1, -0.1, 0, 0.1, 1, 9], (_N_ROWS, rule.n_problems(n_classes)))
    with _clause(name, f"With {n_classes} classes, each row of margins must give its own row of scores"):
        _check_row_by_row(lambda table: rule.scores(table, n_classes), margins)
    with _clause(name, f"With {n_classes} classes, its regret_bound must hold"):
        if rule.bound(costs, margins) is not None:
            _check_row_by_row(rule.bound, costs, margins)
            method = rule.method
            verdict = check_bound(method, bound=method.regret_bound, n_classes=[n_classes], most_cases=100_000)
            _require(verdict.holds, f"it fails for {verdict.counterexample}.")


def _check_learner(name: str, learner: Any) -> None:
    X = np.random.default_rng(0).normal(size=(200, 3))
    signed = np.sign(X[:, 0])

    def margins_after(rows: Array, weights: Array) -> Callable[[Array], Array]:
        learnt = learner.fit_problem(rows.copy(), weights.copy(), np.random.default_rng(0))
        return lambda new: np.asarray(learner.margins(learnt, new.copy()))

    with _clause(name, "All that it learns must be in what fit_problem returns"):
        before = copy.deepcopy(vars(learner))
        margins = margins_after(X, signed)
        first = margins(X)
        _require(repr(vars(learner)) == repr(before), "fitting changed its attributes.")
        margins_after(X, -signed)
        _require(_same(margins(X), first), "fitting a second problem changed the margins of the first.")
    with _clause(name, "Each row's margin must follow from that row alone"):
        _check_row_by_row(margins, X[:_N_ROWS])
    with _clause(name, "A margin must be positive for the label +1, and heavier rows must count for more"):
        for lean in (1, -1):  # each row comes once with a heavy label, and twice with the other one, which is light
            margins = margins_after(np.tile(X, (3, 1)), lean * np.outer([2.8, -0.1, -0.1], signed).ravel())
            share = np.mean(np.sign(margins(X)) == lean * signed)
            _require(share > 0.75, f"it followed the heavier label on only {share:.0%} of the rows.")


def _estimator_of(extension: Any) -> Estimator:
    if isinstance(extension, BinaryLearner):
        return CSOVO(extension)
    of_its_data = {"cost_matrix", "classes", "categorical", "columns", "time"} & extension._defaults().keys()
    return extension._with(learner=Logistic(), **dict.fromkeys(of_its_data))


def _check_model(name: str, estimator: Estimator, n_classes: int) -> None:
    y = np.arange(40 * n_classes) % n_classes
    X = 8 * np.eye(n_classes)[y] + np.random.default_rng(0).normal(size=(len(y), n_classes))
    with _clause(name, f"It must learn {n_classes} classes that lie far apart"):
        model = fresh(estimator).fit(X, y)
        share = np.mean(model.predict(X) == y)
        _require(share > 0.8, f"only {share:.0%} of the training rows are right. Is a sign reversed?")
    scores = model.decision_function(X)
    with _clause(name, "A fit must repeat"):
        _require(_same(fresh(estimator).fit(X, y).decision_function(X), scores), "a second fit gave other scores.")
    with _clause(name, "A model of it must survive saving"), tempfile.TemporaryDirectory() as folder:
        model.save(Path(folder, "model"))
        _require(_same(load(Path(folder, "model")).decision_function(X), scores), "it gave other scores once loaded.")
