"""What every estimator shares: settings, validation, fitting, predicting and scoring."""

import os
import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, ClassVar, TypeVar

import numpy as np

from .._features.batch import Batch
from .._features.views import Views
from .._inputs import settings
from .._inputs.allowed import as_allowed
from .._inputs.folding import Rows, as_folding
from .._inputs.labels import show
from .._inputs.order import warn_of_row_order
from .._inputs.reading import as_rows, first_table, same_table, unread_table
from .._inputs.schema import CATEGORY, NOT_AT_ALL, ORDERED
from .._inputs.table import RowLabels, Table
from .._inputs.targets import Targets, as_targets
from .._records.record import is_ours
from .._runtime.arrays import Array, Seed
from .._runtime.errors import ConvergenceWarning, not_fitted
from .._runtime.memory import explaining_memory_errors, require_memory
from .._runtime.simd.rows import dense
from .._runtime.workers import Workers
from .configurable import fresh
from .decoder import Decoder
from .export import Exported, export
from .job import Fitted, Job
from .learner import Learner
from .model import Model
from .regrets import Regrets
from .sklearn import SklearnClassifier, check_order_for_caller

E = TypeVar("E", bound="Estimator")


@dataclass(eq=False, repr=False)
class Estimator(SklearnClassifier, ABC):
    """The settings and methods of every estimator.

    Parameters
    ----------
    learner : the weighted binary learner: one of ours, or any classifier with `fit` and `predict`.
        None picks a kernel machine or trees, by a look at the data and a trial on held-out rows.
    cost_matrix : `M[true, predicted]`, as an array, a nested dict or a labelled frame. None means 0/1
        costs, unless `fit` is given per-example costs.
    classes : the labels in the order of a bare matrix or of per-example costs; by default, sorted.
    categorical : the names or positions of columns whose values are codes for categories. Text is found by itself.
    standardize : give dense columns zero mean and unit variance, whatever their tails, and sparse ones a
        largest size of 1.
    n_jobs : threads; None and -1 use all usable cores. It never changes the result.
    random_state : the seed of every random choice. None is the seed 0, so fits repeat.
    verbose : print progress, the time left and any compiling to standard error.
    executor : a `concurrent.futures.Executor` that fits blocks of binary problems, or folds.

    Attributes
    ----------
    classes_, n_features_in_, feature_names_in_ : as in scikit-learn.
    learner_ : the learner that was used.
    converged_ : False if a solver stopped at its iteration cap.
    """

    learner: Any = None
    _: KW_ONLY
    cost_matrix: Any = None
    classes: Any = None
    categorical: Any = None
    standardize: bool = True
    n_jobs: int | None = None
    random_state: Seed = None
    verbose: bool = False
    executor: Any = None

    _free_answers: ClassVar[bool] = False  # may a true label be missing from the answers?

    @abstractmethod
    def _fit(self, job: Job) -> Fitted: ...

    def _given_learners(self) -> list[Any]:
        """The binary learners that the settings name, with None for a default one."""
        return [self.learner]

    def _sets_own_costs(self) -> bool:
        """Whether a setting other than `cost_matrix` gives the costs."""
        return False

    def _reads_cells(self) -> bool:
        """False if every learner takes X untouched. What it holds is then their affair."""
        given = self._given_learners()
        untouched = [isinstance(learner, Learner) and not learner._abilities.view.reads_cells for learner in given]
        return not (untouched and all(untouched))

    def _keeps_numbers(self) -> bool:
        """Whether a categorical column of numbers stays numbers, as release 1.0.0 read it.

        It does where a program may count on those numbers: unscaled, or in another library's classifier.
        """
        others = [learner is not None and not isinstance(learner, Learner) for learner in self._given_learners()]
        return not self.standardize or all(others)

    def _targets(self, n_rows: int, y: Any, costs: Any, sample_weight: Any, classes: Any) -> Targets:
        return as_targets(n_rows, y, costs, self.cost_matrix, classes, sample_weight, free_answers=self._free_answers)

    def fit(self: E, X: Any, y: Any = None, *, costs: Any = None, sample_weight: Any = None, groups: Any = None) -> E:
        """Train on X. If it fails, an earlier fit stays whole.

        X is an array, a sparse matrix, a pandas, polars or Arrow table, a dict of columns or a list of records.
        Unless it is sparse, it may hold text, categories, booleans, dates and blanks.
        Give labels `y`, or per-example `costs` (n_rows, n_classes), which may also come as `y`.
        Beside labels, `costs` may be a nested dict, `{true label: {answer: a number or a column}}`.
        `sample_weight` acts like repeating the rows. `groups` names each row's subject, such as a customer:
        wherever the fit holds rows out, a subject's rows stay together.
        """
        workers = self._workers()
        with workers.announcing(), explaining_memory_errors():
            job = self._job(X, y, costs, sample_weight, self.classes, workers, groups)
            return self._finish(job, self._fit(job))

    def _workers(self) -> Workers:
        if self.executor is not None and not callable(getattr(self.executor, "submit", None)):
            raise ValueError(f"executor must be a concurrent.futures.Executor, got {self.executor!r}.")
        return Workers(settings.jobs(self.n_jobs), settings.flag("verbose", self.verbose), self.executor)

    def _job(
        self, X: Any, y: Any, costs: Any, sample_weight: Any, classes: Any, workers: Workers, groups: Any = None
    ) -> Job:
        standardize = settings.flag("standardize", self.standardize)
        rows = as_rows(X)
        cv = getattr(self, "cv", None)
        warn_of_row_order(X=X, y=y, costs=costs, sample_weight=sample_weight, groups=groups, cv=cv)
        targets = self._targets(rows.shape[0], y, costs, sample_weight, classes)
        if len(targets.classes) < 2:
            raise ValueError(f"y has only 1 class, {show(targets.classes)}; list at least two with classes=.")
        if self._reads_cells():
            table = first_table(rows, self.categorical, self._keeps_numbers())
        else:
            table = unread_table(rows)
        labels = RowLabels(*targets.true_classes())
        folding = as_folding(cv, groups, Rows(X, labels.places, targets.weight))
        views = Views.of(replace(table, labels=labels), targets.weight, standardize, workers)
        views = replace(views, labels=labels.places, asked=folding)
        return Job(views, targets, Regrets.of(targets), workers, settings.seed(self.random_state))

    def _finish(self: E, job: Job, fitted: Fitted) -> E:
        if fitted.capped:
            warnings.warn(f"{fitted.capped[0]} ({len(fitted.capped)} problems).", ConvergenceWarning, stacklevel=3)
        model = Model(
            classes=job.targets.classes,
            matrix=job.targets.matrix,
            unit=job.regrets.unit,
            schema=job.views.table.schema,
            decoder=fitted.decoder,
            learner=fresh(fitted.learner if self.learner is None else self.learner),
            seed=job.seed,
            converged=not fitted.capped,
        )
        self._adopt(model)
        return self

    def _attributes(self, model: Model) -> dict[str, Any]:
        """The public fitted attributes."""
        attributes = {
            "classes_": model.classes,
            "n_features_in_": model.schema.n_features,
            "learner_": model.learner,
            "converged_": model.converged,
        }
        if model.schema.names is not None:
            attributes["feature_names_in_"] = np.array(model.schema.names, object)
        return attributes

    def _adopt(self, model: Model) -> None:
        """Replace the whole fitted state in one step, which no interrupt or thread can see half done."""
        self.__dict__ = {**self._unfitted_state(), **self._attributes(model), "_model": model}

    def _unfitted_state(self) -> dict[str, Any]:
        """Fitted attributes end in an underscore, but so may a user's setting, such as `lambda_`."""
        fitted = {name for name in vars(self) if name.endswith("_") or name == "_model"} - self._defaults().keys()
        return {name: value for name, value in vars(self).items() if name not in fitted}

    def _fitted(self) -> Model:
        if (model := vars(self).get("_model")) is None:
            raise not_fitted(f"This {type(self).__name__} is not fitted yet; call fit first.")
        return model

    def _same_table(self, model: Model, X: Any) -> Table:
        return same_table(X, model.schema, type(self).__name__)

    def _over(self, model: Model, table: Table, task: Callable[[Batch, slice], Array]) -> Array:
        with explaining_memory_errors():
            return np.concatenate(model.over(table, Workers(settings.jobs(self.n_jobs)), task))

    def _decode(self, model: Model, X: Any, allowed: Any, want_scores: bool) -> Array:
        table = self._same_table(model, X)
        mask = None if allowed is None else as_allowed(allowed, table.shape[0], model.classes, X=X)
        if (scores := model.replayer.scores(table, mask)) is not None:
            return scores if want_scores else scores.argmax(axis=1)
        method = model.decoder.scores if want_scores else model.decoder.decide
        return self._over(model, table, lambda batch, span: method(batch, None if mask is None else mask[span].copy()))

    def decision_function(self, X: Any, *, allowed: Any = None) -> Array:
        """Scores (n_rows, n_classes), highest for the prediction.

        For two classes it is one score for each row, positive for `classes_[1]`.
        """
        model = self._fitted()
        check_order_for_caller(model.classes)
        scores = self._decode(model, X, allowed, want_scores=True)
        return scores[:, 1] - scores[:, 0] if scores.shape[1] == 2 else scores

    def predict(self, X: Any, *, allowed: Any = None) -> Array:
        """The label for each row. One record, a dict of cells, is a table of one row.

        `allowed` is a boolean mask, (n_classes,) or (n_rows, n_classes).
        """
        model = self._fitted()
        return model.classes[self._decode(model, X, allowed, want_scores=False)]

    def _same_targets(self, model: Model, X: Any, n_rows: int, y: Any, costs: Any, sample_weight: Any) -> Targets:
        """Read the labels or costs of more rows for a fitted model."""
        warn_of_row_order(X=X, y=y, costs=costs, sample_weight=sample_weight)
        per_example = costs is not None or (np.ndim(y) == 2 and np.shape(y)[1] > 1)
        if model.matrix is None and not per_example:
            raise ValueError(
                "This model was fitted on per-example costs, so it needs costs for these rows too: pass costs=. "
                "In a scikit-learn search, pass the costs as y, or enable metadata routing."
            )
        matrix = None if per_example else model.matrix
        return as_targets(n_rows, y, costs, matrix, model.classes, sample_weight, free_answers=True)

    def _decoder_for(self, model: Model, targets: Targets) -> Callable[[slice], Decoder]:
        """What decides each span of the rows. Some estimators make use of costs that are known at that time."""
        return lambda span: model.decoder

    def score(self, X: Any, y: Any = None, *, costs: Any = None, sample_weight: Any = None) -> float:
        """Minus the mean cost of the predictions, so that higher is better."""
        model = self._fitted()
        table = self._same_table(model, X)
        targets = self._same_targets(model, X, table.shape[0], y, costs, sample_weight)
        decoder = self._decoder_for(model, targets)
        answers = self._over(model, table, lambda batch, span: decoder(span).decide(batch, None))
        return 0.0 - targets.mean(targets.paid(answers))

    def linear_weights(self) -> tuple[Array, Array]:
        """A linear model's `coef` (n_problems, n_features) and `intercept` (n_problems,), for unscaled features.

        `X @ coef.T + intercept` are the margins of the binary problems, or a multinomial model's logits.
        That is exact for rows without blanks. A model of categories has no such weights.
        """
        model = self._fitted()
        for column in model.schema.columns:
            if column.kind in (CATEGORY, ORDERED):
                name = model.schema.name(column.position)
                raise ValueError(f"This model is not linear in X, since {name} holds categories, not numbers.")
        scorer = model.decoder.sole_scorer()
        weights = None if scorer is None else scorer.linear_weights()
        if weights is None:
            raise ValueError(f"This model, with {model.learner!r}, is not one linear function.")
        return weights

    def export(self) -> Exported:
        """The fitted model as an immutable value of arrays, for `kernels.predict` and `kernels.scores`.

        It needs this library's own learners and decoding rules. It is a copy, which no later fit changes.
        """
        model = self._fitted()
        if not model.decoder.is_compiled or self._answers_otherwise():
            raise ValueError(
                f"This {type(self).__name__} cannot be exported, since its learner or its rule for answering is "
                "Python code from outside this library. Call predict instead."
            )
        return export(model.decoder, model.schema, len(model.classes))

    def encode(self, X: Any) -> Array:
        """The rows of any table as the numbers that the exported model takes: float64 (n_rows, n_features).

        Numbers stay as they are, a category becomes the number of its level, and a blank becomes NaN.
        """
        model = self._fitted()
        if model.schema.reading == NOT_AT_ALL:
            raise ValueError("This model's learner takes X untouched, so it has no encoding of it.")
        table = self._same_table(model, X)
        n_rows, width = table.shape
        require_memory(8 * n_rows * width, f"A table of {n_rows:,} x {width:,} cells", "Pass it in batches.")
        values = np.array(dense(table.values), np.float64, order="C")
        table.check_cells(values)
        return values

    def _answers_otherwise(self) -> bool:
        """Whether a user's subclass has replaced `predict`, so that the fitted model may not be what answers."""
        return not is_ours(type(self).predict)

    def save(self, path: "str | os.PathLike[str]") -> None:
        """Write the fitted model to one file, atomically. `csovo_numba.load` reads it."""
        from .saving import save  # not at the top, so that a script that saves nothing starts sooner

        save(self, self._fitted(), path)

    def __getstate__(self) -> dict[str, Any]:
        state = {**vars(self), "executor": None}  # a connection, which cannot be copied
        if isinstance(state.get("cv"), Iterator):  # nor can this, and a fit has used it up
            state["cv"] = []
        return state
