"""What every estimator shares: its settings, and the steps of a fit."""

import warnings
from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable, Iterator, Mapping
from contextlib import nullcontext
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, ClassVar, TypeVar

import numpy as np

from .._features.deriving import dated_folding, derived_table
from .._features.views import Views
from .._help.estimators import describe_data
from .._help.types import ArrayLike, Classifier, ColumnsLike, Executor, Label, LabelledLike, TableLike
from .._runtime import settings
from .._runtime.arrays import Array
from .._runtime.errors import ConvergenceWarning
from .._runtime.memory import explaining_memory_errors
from .._runtime.pools import one_thread_in
from .._runtime.workers import Workers
from .._tables.raw import as_raw
from .._tables.reading import first_table, unread_table
from .._tables.table import RowLabels, Table
from .._targets.folding import Folding, Rows, as_folding, with_cv
from .._targets.forms import Targets
from .._targets.labels import MOST_CLASSES, require_few_classes, show
from .._targets.order import require_one_row_order
from .._targets.stream import tallied
from .._targets.targets import as_targets, require_answers_for_labels
from .columns import Columns
from .configurable import fresh
from .job import Fitted, Job
from .learner import Learner, is_pretrained
from .model import Model
from .predictor import Predictor
from .regrets import Regrets
from .trials import Plan

E = TypeVar("E", bound="Estimator")


def _reads_cells(given: Any) -> bool:
    return not isinstance(given, Learner) or given._abilities.view.reads_cells


def _runs_foreign_code(given: Any) -> bool:
    """Whether it is trained by another library or by the user's code."""
    if isinstance(given, Learner):
        return not given._abilities.thread_safe
    return given is not None and not is_pretrained(given)


@dataclass(eq=False, repr=False)
class Estimator(Predictor, ABC):
    """The settings of every estimator, and its `fit`."""

    # These types are not quoted, since subclasses in other modules inherit them in their `__init__`.
    learner: Learner | Classifier | None = None
    _: KW_ONLY
    cost_matrix: LabelledLike | None = None
    classes: Iterable[Label] | None = None
    categorical: ColumnsLike | None = None
    columns: Mapping[Any, str] | None = None
    time: Hashable | None = None
    standardize: bool = True
    n_jobs: int | None = None
    random_state: int | np.random.Generator | np.random.RandomState | None = None
    verbose: bool = False
    executor: Executor | None = None

    _free_answers: ClassVar[bool] = False  # may a true label be missing from the answers?
    _is_guarded: ClassVar[bool] = True  # after a log, does a rule keep it from the answers without support?
    _single_words: ClassVar[bool] = False  # does it ask about single words, in place of a text's scores?

    @abstractmethod
    def _fit(self, job: Job) -> Fitted: ...

    def _plan(self, job: Job) -> "Plan":
        """How a search fits it as a candidate."""
        raise ValueError(f"candidates must be reductions, MinimumRisk or PolicyTree, not {type(self).__name__}.")

    def _with_a_learner(self, job: Job) -> "Estimator":
        """Itself, with the default learner written in where it needs one and has none."""
        return self

    def _given_learners(self) -> list[Any]:
        """The binary learners that the settings name, with None for a default one."""
        return [self.learner]

    def _sets_own_costs(self) -> bool:
        """Whether a setting other than `cost_matrix` gives the costs."""
        return False

    def _reads_cells(self) -> bool:
        """False if every learner takes X untouched. What it holds is then their affair."""
        given = self._given_learners()
        return not given or any(map(_reads_cells, given))

    def _takes_untouched(self, model: Model) -> bool:
        return super()._takes_untouched(model) or not all(map(_reads_cells, self._given_learners()))

    def _targets(self, n_rows: int, y: Any, costs: Any, sample_weight: Any, classes: Any) -> Targets:
        most = self._most_classes()
        targets = as_targets(n_rows, y, costs, self.cost_matrix, classes, sample_weight, most_classes=most)
        require_answers_for_labels(targets, self._free_answers, classes is not None)
        return self._own_targets(targets)

    def _most_classes(self) -> int:
        return MOST_CLASSES

    def _own_targets(self, targets: Targets) -> Targets:
        """The targets as this method takes them. It refuses what it cannot, before any work on X."""
        require_few_classes(max(len(targets.classes), len(targets.true_classes()[0])), self._most_classes())
        return targets

    @describe_data
    def fit(
        self: E,
        X: "TableLike",
        y: "ArrayLike | None" = None,
        *,
        costs: "LabelledLike | None" = None,
        sample_weight: "ArrayLike | None" = None,
        groups: "ArrayLike | None" = None,
    ) -> E:
        """Train the model. If that fails or is interrupted, an earlier fit stays whole.

        Parameters
        ----------
        X, y, costs, sample_weight, groups

        Returns
        -------
        self
            This model, fitted.

        Raises
        ------
        ValueError
            If a setting or an input is bad, or can be read in two ways that give different answers.
        MemoryError
            If the job is too large for the free memory. The message suggests a way out.

        Examples
        --------
        Learn which solver to run from the seconds that each took, with no labels.

        >>> from csovo_numba import CSOVO
        >>> X = {"size": [1, 2, 8, 9]}
        >>> seconds = [[1, 5], [2, 5], [8, 5], [9, 5]]
        >>> model = CSOVO(classes=["simple", "clever"]).fit(X, costs=seconds)
        >>> model.predict({"size": [1, 9]}).tolist()
        ['simple', 'clever']
        """
        workers = self._workers()
        with workers.announcing(), explaining_memory_errors():
            return self._finish(*self._learn(*self._read(X, y, costs, sample_weight, self.classes, groups), workers))

    def _fit_part(self, table: Table, targets: Targets, folding: Folding) -> None:
        """Fit some rows of a table that has been read already, as `compare` does for each fold."""
        workers = self._workers()
        with workers.announcing(), explaining_memory_errors():
            rows = Rows(np.empty((table.shape[0], 0)), targets.true_classes()[1], targets.weight)
            folding = with_cv(folding, getattr(self, "cv", None), folding.groups, rows)
            self._finish(*self._learn(table, self._own_targets(targets), folding, workers))

    def _learn(self, table: Table, targets: Targets, folding: Folding, workers: Workers) -> tuple[Job, Fitted]:
        job = self._job_on(table, targets, folding, workers).completed()
        # BLAS has one pool for the process, so it is held from here, around all the threads that run others' code.
        with one_thread_in("blas") if any(map(_runs_foreign_code, self._given_learners())) else nullcontext():
            return job, self._fit(job)

    def _workers(self) -> Workers:
        if self.executor is not None and not callable(getattr(self.executor, "submit", None)):
            raise ValueError(f"executor must be a concurrent.futures.Executor, got {self.executor!r}.")
        return Workers(settings.jobs(self.n_jobs), settings.flag("verbose", self.verbose), self.executor)

    def _read(
        self, X: Any, y: Any, costs: Any, sample_weight: Any, classes: Any, groups: Any = None, stream: bool = False
    ) -> tuple[Table, Targets, Folding]:
        rows = as_raw(X)
        cv = getattr(self, "cv", None)
        require_one_row_order(X=X, y=y, costs=costs, sample_weight=sample_weight, groups=groups, cv=cv)
        targets = self._targets(rows.shape[0], y, costs, sample_weight, classes)
        if stream and targets.observed() is not None:
            raise ValueError("costs is a log, whose other answers' costs must be estimated from all rows; use fit.")
        if len(targets.classes) < 2 and targets.observed() is None:
            raise ValueError(f"y has only 1 class, {show(targets.classes)}; list at least two with classes=.")
        if self._reads_cells():
            table = first_table(rows, self.columns, self.categorical, targets.weight, stream)
        else:
            table = unread_table(rows)
        return table, targets, self._folding(groups, Rows(X, targets.true_classes()[1], targets.weight))

    def _folding(self, groups: Any, rows: Rows) -> Folding:
        return as_folding(getattr(self, "cv", None), groups, rows)

    def _job_on(self, table: Table, targets: Targets, folding: Folding, workers: Workers, stream: bool = False) -> Job:
        standardize = settings.flag("standardize", self.standardize)
        largest = targets.weight.max()
        if not 1e-10 < largest < 1e10 and all(given is None for given in self._given_learners()):
            targets = replace(targets, weight=targets.weight / largest)  # no `C` could make up for them
        labels, regrets = RowLabels(*targets.true_classes()), Regrets.of(targets)
        seed = settings.seed(self.random_state)
        folding = dated_folding(folding, table, labels.places, self.time)
        # Scores, and the columns of a classifier that is already fitted, must not be added to or left out.
        if self._reads_cells() and not any(
            is_pretrained(each) and _reads_cells(each) for each in self._given_learners()
        ):
            table, folding = derived_table(
                table,
                targets,
                regrets.table,
                folding,
                seed,
                workers,
                stream=stream,
                ids=standardize,
                single_words=self._single_words,
            )
        views = Views.of(replace(table, labels=labels), targets.weight, standardize, workers)
        return Job(replace(views, asked=folding), targets, regrets, workers, seed)

    def _finish(self: E, job: Job, fitted: Fitted, tally: Array | None = None) -> E:
        if tally is None and hasattr(self, "partial_fit"):
            tally = tallied(job.targets)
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
            own_order=job.targets.own_order,
            tally=tally,
        )
        self._adopt(model)
        return self

    def _attributes(self, model: Model) -> dict[str, Any]:
        """The public fitted attributes."""
        attributes = {
            "classes_": model.classes,
            "decisions_": model.classes,
            "n_features_in_": model.schema.n_features,
            "columns_": Columns(model.schema),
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

    def __getstate__(self) -> dict[str, Any]:
        state = {**vars(self), "executor": None}  # a connection, which cannot be copied
        if isinstance(state.get("cv"), Iterator):  # nor can this, and a fit has used it up
            state["cv"] = []
        return state
