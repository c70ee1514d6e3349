"""`compare`: cross-validate several methods beside simple rules."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from .._core.configurable import settings_key
from .._core.estimator import Estimator
from .._core.regrets import Regrets
from .._deciding.minimum_risk import MinimumRisk
from .._features.copies import with_copies
from .._features.deriving import dated_folding
from .._help.estimators import describe_data, describe_limits, describe_settings
from .._help.types import ArrayLike, CapacityLike, Classifier, ColumnsLike, FoldsLike, Label, LabelledLike, TableLike
from .._learners.pretrained.learner import Pretrained, as_table
from .._logs.targets import LoggedTargets
from .._records.record import is_ours
from .._runtime import settings
from .._runtime.arrays import Array, Seed
from .._runtime.workers import Workers
from .._tables.arrays import as_array
from .._tables.frames import is_frame
from .._tables.kinds import is_format
from .._tables.moments import column_moments
from .._tables.raw import as_raw, is_keyed
from .._tables.reading import first_table, unread_table
from .._tables.schema import NOT_AT_ALL
from .._tables.table import Table
from .._targets.folding import Rows, as_folding, fold_count, require_several_groups
from .._targets.folds import Folds
from .._targets.forms import Targets
from .._targets.known import has_columns
from .._targets.labels import as_labels, label_array, positions
from .._targets.limits import as_limits
from .._targets.order import require_one_row_order
from .._targets.targets import as_targets, require_answers_for_labels
from .._targets.time import is_off, with_time
from .comparison import BASELINE, BLIND, CONSTANT, LOGGED, Comparison
from .contest import Contest
from .limited import Judge
from .logged import LogStudy
from .logged_summary import Cases, summary_of_log
from .methods import named_methods, takes_scores, with_settings
from .notes import notes_on
from .summary import summary


@describe_limits
@describe_settings
@describe_data
def compare(
    X: TableLike,
    y: ArrayLike | None = None,
    methods: Sequence[Classifier | Pretrained] | Mapping[str, Classifier | Pretrained] | None = None,
    *,
    cost_matrix: LabelledLike | None = None,
    costs: LabelledLike | None = None,
    classes: ArrayLike | None = None,
    categorical: ColumnsLike | None = None,
    columns: Mapping[Any, str] | None = None,
    sample_weight: ArrayLike | None = None,
    baseline: ArrayLike | Callable[[Any], ArrayLike] | Label | None = None,
    capacity: CapacityLike | None = None,
    budget: float | None = None,
    spend: LabelledLike | None = None,
    groups: ArrayLike | None = None,
    time: Hashable | None = None,
    cv: FoldsLike | None = None,
    n_folds: int = 5,
    n_jobs: int | None = None,
    random_state: Seed = None,
    verbose: bool = False,
) -> Comparison:
    """Cross-validate methods on the same folds, beside a cost-blind `OneVsOne` and the best constant answer.

    `groups`, `time` and `cv` also reach the inner steps of this library's estimators. The table says how it split.
    A capacity or a budget is for all rows of X, and binds every method but the baseline.

    On a log (`costs.logged`), each cost is a doubly robust estimate, and the default baseline is what was actually
    done. The table shows how many rows effectively support each estimate, and gives no figure where too few do.

    Parameters
    ----------
    X, y
    methods : list or dict of estimators, default=None
        What to compare; a dict gives them names. None is `CSOVO`, `FilterTree` and `MinimumRisk`. This library's, alone
        or inside a pipeline or search, are given the costs, and must have none of their own. Other classifiers are
        trained on the labels, and judged by their answers of least expected cost unless they have class weights, a
        threshold or no probabilities. A `Pretrained` model is only calibrated. A dict's "cost-blind" entry replaces
        that rival, which is needed if X must first pass through a pipeline.
    cost_matrix
    costs
    classes, categorical, columns
    sample_weight
    baseline : array-like of shape (n_rows,), callable or label, default=None
        Today's rule: a column of its decisions, a function from X to such a column, or one answer for all rows. Each
        method's saving against it is then given in your units, with a paired 95% interval. A log's column of
        taken answers means what was actually done, and is charged what was actually paid.
    capacity, budget, spend
    groups
    time, cv, n_folds, n_jobs
    random_state : int or NumPy random generator, default=None
        The seed of the folds. None is the seed 0.
    verbose : bool, default=False
        Whether to print progress to standard error.

    Returns
    -------
    Comparison
        A result for each method, cheapest first. Print it, or call its `plot` and `plot_costs`.

    Examples
    --------
    >>> from csovo_numba import CSOVO, compare
    >>> X, y = [[size] for size in range(50)], ["ok"] * 40 + ["fraud"] * 10
    >>> costs = {"ok": {"ok": 0, "fraud": 1}, "fraud": {"ok": 20, "fraud": 0}}
    >>> table = compare(X, y, {"new": CSOVO()}, cost_matrix=costs, baseline="ok")
    >>> round(table["baseline"].mean_cost, 2), table.against_baseline["new"].is_clear
    (4.0, True)
    """
    given_X = X
    X, n_rows = _with_rows(as_table(X, Pretrained()) if takes_scores(methods) else X)
    if costs is None and has_columns(cost_matrix):
        costs, cost_matrix = cost_matrix, None
    require_one_row_order(X=given_X, y=y, costs=costs, sample_weight=sample_weight, groups=groups, cv=cv)
    targets = as_targets(n_rows, y, costs, cost_matrix, classes, sample_weight)
    require_answers_for_labels(targets, may_lack_some=True, is_listed=classes is not None)
    is_log = isinstance(targets, LoggedTargets)
    reserved = [CONSTANT, BASELINE, LOGGED] if is_log else [CONSTANT] if baseline is None else [CONSTANT, BASELINE]
    named = named_methods(methods, targets, reserved)
    regrets = Regrets.of(targets)
    limits = as_limits(capacity, budget, spend, n_rows, targets.classes, X=given_X)
    columns, time = _with_facts_of(named, columns, time)
    if is_log:
        named[LOGGED] = _reader_for(named, categorical, random_state)
    tables = _tables(X, named, columns, categorical, time)
    rows = regrets.rows
    n_folds = fold_count(cv, n_folds)
    if len(rows) < n_folds:
        raise ValueError(f"n_folds is {n_folds}, but X has only {len(rows)} rows of positive weight.")
    _, labels = targets.true_classes()
    folding = as_folding(cv, groups, Rows(X, labels, targets.weight))
    require_several_groups(folding, targets.weight)
    asked = folding
    if table := next((table for table in tables.values() if table.schema.reading != NOT_AT_ALL), None):
        folding = with_copies(dated_folding(folding, table, labels, time), table, labels)
    elif time is not None or is_frame(X) or is_keyed(X):
        folding = with_time(folding, unread_table(as_raw(X)), labels, time)
    folds = Folds.of(folding, rows, labels[rows], n_folds, settings.seed(random_state))
    shared: dict[str, Any] = {} if n_jobs is None else {"n_jobs": settings.jobs(n_jobs)}
    if is_off(time):
        shared["time"] = False
    progress = Workers(1, settings.flag("verbose", verbose))

    study = None
    if isinstance(targets, LoggedTargets):
        study = LogStudy(targets, with_settings(named.pop(LOGGED), shared), tables[LOGGED], asked)
        targets = study.log
    judge = Judge(limits, rows[folds.cases], targets, settings.seed(random_state))
    splits = [(rows[kept], rows[held]) for kept, held in folds.splits]
    contest = Contest(X, tables, targets, asked, splits, judge, study)
    answers = {CONSTANT: contest.constant(regrets, folds)}
    if baseline is not None:
        answers[BASELINE] = _baseline_answers(baseline, given_X, targets, y=y, costs=costs)[judge.rows]
    elif is_log:
        answers[BASELINE] = labels[judge.rows]
    seconds = dict.fromkeys(answers, 0.0)
    for name, method in named.items():
        answers[name], seconds[name] = contest.run(name, with_settings(method, shared), progress)
    how = [f"The {len(folds.splits)} folds {folding.describe()}.", *notes_on(named, limits is not None)]
    how += judge.notes(answers.get(BASELINE))
    if study is None:
        return summary(targets.take(judge.rows), folds.groups[folds.cases], answers, seconds, baseline is not None, how)
    cases = Cases(study.charged.take(judge.rows), folds.groups[folds.cases], folds.are_entwined)
    return summary_of_log(cases, answers, seconds, how)


def _baseline_answers(baseline: Any, X: Any, targets: Targets, **beside: Any) -> Array:
    if hasattr(baseline, "predict"):
        raise ValueError(
            "baseline is a model. List it in methods or, if it was fitted on other rows, pass its predict."
        )
    decisions = baseline(X) if callable(baseline) else baseline
    require_one_row_order(X=X, **beside, baseline=decisions)
    n_rows = len(targets.index)
    if np.isscalar(decisions):
        if decisions not in targets.classes.tolist():
            raise ValueError(f"baseline is {decisions!r}, which is no answer. If it names a column, pass the column.")
        decisions = label_array([decisions]).repeat(n_rows)
    decisions = as_labels("baseline", decisions)
    if len(decisions) != n_rows:
        raise ValueError(f"baseline gives {len(decisions):,} decisions, but X has {n_rows:,} rows.")
    return positions("baseline", decisions, targets.classes, "the answers", loosely=True)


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


def _with_facts_of(named: dict[str, Any], columns: Any, time: Any) -> tuple[Any, Any]:
    """A method's clock and formats are facts about X, so they hold for the folds and the other methods too."""
    ours = [method for method in named.values() if isinstance(method, Estimator)]
    if time is None:
        time = next((method.time for method in ours if method.time is not None and not is_off(method.time)), None)
    if columns is None:
        own = [item for method in ours if isinstance(method.columns, Mapping) for item in method.columns.items()]
        columns = {key: reading for key, reading in own if is_format(reading)} or None
    return columns, time


def _tables(X: Any, named: dict[str, Any], columns: Any, categorical: Any, time: Any) -> dict[str, Table]:
    """For each of our own estimators, X as it reads it. Those that read it alike share a table.

    So a message comes once and names the row in X, and no fold takes a column for another kind. All that is learnt
    from the labels, and the scales, are learnt in each fold.
    """
    by_reading: dict[Hashable, Table] = {}
    tables = {}
    for name, method in named.items():
        if not isinstance(method, Estimator):
            continue
        given = {"columns": columns, "categorical": categorical, "time": time}
        unset = {key: value for key, value in given.items() if value is not None and getattr(method, key) is None}
        named[name] = method = method._with(**unset)
        if not _takes_read_tables(method):
            continue
        reading = settings_key([method._reads_cells(), method.columns, method.categorical])
        if reading not in by_reading:
            is_read = method._reads_cells()
            by_reading[reading] = (
                _checked_table(X, method.columns, method.categorical) if is_read else unread_table(as_raw(X))
            )
        tables[name] = by_reading[reading]
    return tables


def _reader_for(named: dict[str, Any], categorical: Any, seed: Seed) -> Estimator:
    """An estimator whose settings say how the models of a log read X. It shares a table with the methods, if it can."""
    if categorical is None:
        categorical = next((each.categorical for each in named.values() if isinstance(each, Estimator)), None)
    return MinimumRisk(categorical=categorical, random_state=seed)


def _takes_read_tables(method: Estimator) -> bool:
    """A user's own `fit` or `predict` expects X as it was given."""
    return is_ours(type(method).fit) and is_ours(type(method).predict)


def _checked_table(X: Any, columns: Any, categorical: Any) -> Table:
    try:
        table = first_table(as_raw(X), columns, categorical)
        if not table.sparse:
            column_moments(table, np.ones(table.shape[0]), Workers(1))
    except ValueError as error:
        raise ValueError(f'{error} If X needs a pipeline, give one as methods={{"{BLIND}": ...}} too.') from None
    return replace(table, reported=None)
