"""The view of a learner that is already fitted: its scores, which X holds or a model computes from X.

They become one score, or one for each class, that means the same in every row. So logits lose the row's largest, and
two columns become one.
"""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from ..._features.batch import Batch, Encoding
from ..._features.views import Features, FeatureScale, View, Views
from ..._records.record import expect, expect_positions
from ..._runtime.arrays import Array, read_only
from ..._runtime.compiler import compiled
from ..._runtime.simd.rows import dense
from ..._runtime.workers import Demand, Workers
from ..._tables.arrays import as_numbers, refuse
from ..._tables.matching import with_columns
from ..._tables.schema import Schema
from ..._tables.table import Table
from ..._targets.labels import label_array, respell, show
from ..outside.scorers import as_theirs

AS_THEY_ARE, LESS_THE_LARGEST = -1, -2  # else the column to subtract
WHOLE_ROW = "the row itself"  # the name of a plain column that is a model's X
_METHODS = ("predict_proba", "decision_function", "inplace_predict", "predict", "__call__")  # XGBoost has the third
_LARGEST_SCORE = 1e100


@dataclass(frozen=True, eq=False)
class Scores(Encoding, tag="scores"):
    """Some columns of X, which hold scores."""

    columns: Array
    centre: int
    name: str  # of a lone score

    def given(self, batch: Batch) -> Array:
        table: Table = batch.X
        values = np.ascontiguousarray(dense(table.values), np.float64)
        if batch.tape is None and not np.isfinite(values).all():
            table.check_cells(values)
        return values

    def encode(self, batch: Batch) -> Array:
        return self.picked(batch, self.given(batch))

    def picked(self, batch: Batch, given: Array) -> Array:
        out = batch.empty(len(self.columns))
        batch.run(pick_columns, read_only(given), self.columns, self.centre, out)
        return out

    def row_length(self, length: int) -> int:
        return len(self.columns)

    def check(self, n_features: int) -> int:
        expect_positions(self.columns, n_features, "the list of scores")
        expect(LESS_THE_LARGEST <= self.centre < n_features, "the list of scores")
        return len(self.columns)


@compiled(inline=True)
def pick_columns(given: Array, columns: Array, centre: int, out: Array) -> None:
    for row in range(len(out)):
        less = given[row, centre] if centre >= 0 else 0.0
        if centre == LESS_THE_LARGEST:
            less = -np.inf
            for column in columns:
                less = max(less, given[row, column])
        for at, column in enumerate(columns):
            out[row, at] = given[row, column] - less


@dataclass(frozen=True, eq=False)
class ModelScores(Scores):
    """Some columns of what a model says of X. It has no tag, so it cannot be saved."""

    model: Any
    shown: Encoding  # what the model gets
    names: tuple[str, ...] | None  # of the columns that it was fitted on, if X has them
    width: int | None = None  # of its result

    def given(self, batch: Batch) -> Array:
        X = with_columns(as_theirs(batch.through(self.shown).X), self.names)
        X = X[WHOLE_ROW] if isinstance(X, dict) and WHOLE_ROW in X else X
        what = "The result of the pretrained model"
        scores = as_numbers(what, getattr(self.model, scoring_method(self.model))(X)).astype(np.float64)
        if scores.ndim not in (1, 2) or len(scores) != len(batch) or self.width not in (None, scores[0].size):
            raise ValueError(f"{what} has shape {scores.shape} for {len(batch):,} rows; each needs the same scores.")
        refuse(what, np.isnan(scores), "NaN")
        return np.ascontiguousarray(scores.reshape(len(batch), -1).clip(-_LARGEST_SCORE, _LARGEST_SCORE))

    def demand(self, length: int) -> Demand:
        return Demand(width=length + len(self.columns), compiled=False)


def scoring_method(model: Any) -> str:
    if isinstance(model, type):
        raise ValueError(f"Pretrained takes a fitted model, not the class {model.__name__}.")
    last = model.steps[-1][1] if hasattr(model, "steps") else model
    if getattr(last, "decision_function_shape", None) == "ovo" and not hasattr(model, "predict_proba"):
        raise ValueError("Pretrained needs a score for each class, not each pair: set decision_function_shape='ovr'.")
    for method in _METHODS:
        if callable(getattr(model, method, None)):
            return method
    raise ValueError(
        f"Pretrained takes a fitted model or a function of X, but got a {type(model).__name__}. "
        "For scores that you already have, write Pretrained(), and pass them as X."
    )


@dataclass(eq=False, kw_only=True)
class ScoreFeatures(Features):
    """The model is asked once, for all training rows."""

    scores: Array
    places: Array | None  # each true class's column of them or -1, if the columns are labelled

    def take(self, rows: Array | slice, workers: Workers) -> Array:
        return self.scores[rows]

    def batch(self, rows: Array) -> Batch:
        return Batch(self.scores[rows], self.encoding)


class _Given(NamedTuple):
    """The scores of the training rows."""

    encoding: Scores  # of all columns that hold some
    values: Array
    labels: list[Any]  # of those columns
    owner: str


@dataclass(frozen=True, eq=False)
class ScoresView(View):
    """Without a model, X holds the scores."""

    model: Any = None
    shown: View | None = None  # what the model gets

    @property
    def reads_cells(self) -> bool:  # type: ignore[override]
        return self.shown is None or self.shown.reads_cells

    def __eq__(self, other: object) -> bool:
        return isinstance(other, ScoresView) and other.model is self.model and other.shown == self.shown

    def __hash__(self) -> int:
        return id(self.model)

    def fit(self, views: Views) -> Features:
        table = views.table
        assert table.labels is not None
        given = _in_table(table) if self.shown is None else _of_model(self.model, views.features(self.shown))
        places = _places(given, table.labels.names)
        encoding = _comparable(given, places, table.labels.places)
        scores = encoding.picked(Batch(table), given.values)
        if np.isnan(scores[views.weight > 0]).any(axis=1).all():
            raise ValueError("X has a blank score in every row.")
        return ScoreFeatures(
            table, encoding, scores.shape[1], views.weight, FeatureScale(), scores=scores, places=places
        )


def score_columns(schema: Schema) -> list[int]:
    """Dates, words and ids may stand beside them."""
    columns = [reader.position for reader in schema.readers if reader.is_feature and reader not in schema.dates]
    if texts := [column.position for column in schema.coded if column.position in columns]:
        raise ValueError(
            f"Pretrained() takes X for scores, but {schema.name(texts[0])} holds categories. "
            "Pass only the scores or, to learn from grades, use another learner, such as Logistic()."
        )
    return columns


def _in_table(table: Table) -> _Given:
    schema, columns = table.schema, score_columns(table.schema)
    encoding = Scores(np.array(columns, np.int64), AS_THEY_ARE, "score")
    return _Given(encoding, encoding.given(Batch(table)), list(map(schema.key, columns)) if schema.names else [], "X")


def _of_model(model: Any, shown: Features) -> _Given:
    encoding = ModelScores(np.zeros(0), AS_THEY_ARE, "score", model, shown.encoding, _own_names(model, shown.table))
    values = encoding.given(Batch(shown.table))
    width = values.shape[1]
    labels = list(getattr(model, "classes_", ()))
    if scoring_method(model) == "decision_function":  # ours have a column for each answer
        labels = list(getattr(model, "decisions_", labels))
    encoding = replace(encoding, columns=np.arange(width), width=width)
    return _Given(encoding, values, labels if len(labels) == width else [], "The pretrained model's result")


def _own_names(model: Any, table: Table) -> tuple[str, ...] | None:
    """The model's columns, in its order. LightGBM goes by position alone, and writes "_" for a space."""
    ours = table.schema.names or ()
    spelt = {name.replace(" ", "_"): name for name in ours} | dict(zip(ours, ours))
    for attribute in ("feature_names_in_", "feature_name", "feature_names"):
        names = getattr(model, attribute, None)
        names = names() if callable(names) else names
        if names is not None and all(name in spelt for name in names):
            return tuple(spelt[name] for name in names)
    return None


def _places(given: _Given, truths: Array) -> Array | None:
    labels = respell(label_array(given.labels), [truths]).tolist() if given.labels else []
    width = len(given.encoding.columns)
    if width > 2 and (set(labels) >= set(truths.tolist()) or (labels and set(labels) <= set(truths.tolist()))):
        return np.array([labels.index(truth) if truth in labels else -1 for truth in truths.tolist()])
    if width not in (1, 2, len(truths)):
        raise ValueError(
            f"{given.owner} has {width} columns of numbers, but Pretrained takes one score, or one for each of the "
            f"classes {show(truths)}. To learn from several scores, use another learner, such as Logistic()."
        )
    return None


def _comparable(given: _Given, places: Array | None, labels: Array) -> Scores:
    """The encoding whose scores mean the same in every row."""
    encoding, names = given.encoding, [str(label) for label in given.labels]
    columns, is_of_model = encoding.columns, isinstance(encoding, ModelScores)
    if len(columns) == 1:
        return replace(encoding, name=names[0]) if names else encoding
    is_whole = ~np.isnan(given.values[:, columns]).any(axis=1)
    values = given.values[is_whole][:, columns]
    if not len(values):
        return encoding
    totals = values.sum(axis=1)
    are_shares = values.min() >= 0 and np.ptp(totals) <= 0.05 * totals.max()
    if len(columns) == 2 and are_shares:
        name = "second probability" if not names else f"P({names[1]})" if is_of_model else names[1]
        return replace(encoding, columns=columns[1:], name=name)
    are_chances = are_shares or 0 <= values.min() <= values.max() <= 1
    if not (is_of_model or (are_chances and len(columns) > 2) or _may_be_logits(values, labels[is_whole])):
        raise ValueError(
            f"X has {len(columns)} columns of numbers, but they are not the probabilities or logits of the classes. "
            "Pass only the score, or columns={name: 'ignore'}; to learn from them all, use a learner like Logistic()."
        )
    pair = columns if places is None else columns[places]
    if len(pair) == 2:
        return replace(encoding, columns=pair[1:], centre=int(pair[0]), name="second score less the first")
    return encoding if are_chances else replace(encoding, centre=LESS_THE_LARGEST)


def _may_be_logits(values: Array, labels: Array) -> bool:
    """Those are on one scale, but for any that is constant. Of two, neither says more than their difference."""
    spreads = values.std(axis=0)[np.ptp(values, axis=0) > 0]
    if spreads.max(initial=0) > 4 * (values.shape[1] - 1) * spreads.min(initial=np.inf):
        return False
    if values.shape[1] > 2:
        return True
    *alone, together = np.hypot.reduce(rank_agreement(np.column_stack([values, np.diff(values)]), labels))
    return bool(max(alone) <= together + 3)


def rank_agreement(scores: Array, labels: Array) -> Array:
    """For each class and column, by how many standard errors the class's rows rank above the average."""
    ranks = np.column_stack([np.unique(column, return_inverse=True)[1] for column in scores.T]).astype(np.float64)
    ranks = (ranks - ranks.mean(axis=0)) / np.maximum(ranks.std(axis=0), 1e-9)
    sums = np.column_stack([np.bincount(labels, column) for column in ranks.T])
    return sums / np.sqrt(np.maximum(np.bincount(labels), 1))[:, None]
