"""What every estimator can do once it is fitted: answer, score, explain, export and save."""

import os
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from .._explaining.explanation import Explanation
from .._explaining.importance import Importance
from .._explaining.judge import Judge
from .._export.description import SCORES, Description, describe
from .._features.batch import Batch
from .._features.views import Views
from .._help.estimators import describe_data
from .._help.types import ArrayLike, LabelledLike, TableLike
from .._records.record import is_ours
from .._runtime import settings
from .._runtime.arrays import Array
from .._runtime.errors import not_fitted
from .._runtime.memory import explaining_memory_errors, require_table_memory
from .._runtime.simd.rows import dense
from .._runtime.sparing import brief_call
from .._runtime.workers import Workers
from .._tables.reading import same_table
from .._tables.schema import AS_NUMBERS, NOT_AT_ALL
from .._tables.table import RowLabels, Table
from .._targets.allowed import as_allowed
from .._targets.forms import OwnForm, Targets
from .._targets.matrix import is_bare
from .._targets.order import require_one_order, require_one_row_order
from .._targets.targets import as_targets, under_matrix
from .decoder import Decoder
from .export import Exported, export
from .job import IncompleteTargets, Job
from .model import Model
from .recording import Task, record
from .regrets import Regrets
from .sklearn import SklearnClassifier, check_order_for_caller


class Predictor(SklearnClassifier):
    """The methods that need only the fitted `Model`."""

    n_jobs: int | None
    verbose: bool

    def _fitted(self) -> Model:
        if (model := vars(self).get("_model")) is None:
            raise not_fitted(f"This {type(self).__name__} is not fitted yet; call fit first.")
        return model

    def _same_table(self, model: Model, X: Any, derive: bool = True) -> Table:
        return same_table(X, model.schema, type(self).__name__, derive=derive)

    def _over(self, model: Model, table: Table, task: Callable[[Batch, slice], Array]) -> Array:
        row_work = 4 * model.replayer.row_work  # as Python, a batch is slower than a tape
        with explaining_memory_errors(), brief_call(table.shape[0], row_work):
            return np.concatenate(model.over(table, Workers(settings.jobs(self.n_jobs)), task))

    def _decode(self, model: Model, X: Any, allowed: Any, want_scores: bool) -> Array:
        table = self._same_table(model, X)
        mask = None if allowed is None else as_allowed(allowed, table.shape[0], model.classes, X=X)
        if (scores := model.replayer.scores(table, mask)) is not None:
            return scores if want_scores else scores.argmax(axis=1)
        method = model.decoder.scores if want_scores else model.decoder.decide
        return self._over(model, table, lambda batch, span: method(batch, None if mask is None else mask[span].copy()))

    @describe_data
    def decision_function(self, X: "TableLike", *, allowed: "LabelledLike | None" = None) -> Array:
        """Score every possible answer for each row. The highest is the prediction.

        Parameters
        ----------
        X, allowed

        Returns
        -------
        ndarray of shape (n_rows, n_classes), or (n_rows,) for two classes
            The scores, which are not probabilities. Their columns follow `decisions_`. With two, a row has one score,
            which is positive for the second.

        Examples
        --------
        >>> from csovo_numba import CSOVO
        >>> model = CSOVO().fit([[1], [5], [9]], ["a", "b", "c"])
        >>> model.decision_function([[1], [9]]).argmax(axis=1).tolist()
        [0, 2]
        """
        model = self._fitted()
        check_order_for_caller(model.classes)
        scores = self._decode(model, X, allowed, want_scores=True)
        return scores[:, 1] - scores[:, 0] if scores.shape[1] == 2 else scores

    @describe_data
    def predict(self, X: "TableLike", *, allowed: "LabelledLike | None" = None) -> Array:
        """Predict a label for each row.

        Parameters
        ----------
        X, allowed

        Returns
        -------
        ndarray of shape (n_rows,)
            The answers, from `decisions_`.

        Examples
        --------
        >>> from csovo_numba import CSOVO
        >>> model = CSOVO().fit({"size": [1, 5, 9]}, ["low", "mid", "high"])
        >>> model.predict({"size": 8}).tolist()
        ['high']
        >>> model.predict({"size": 8}, allowed={"low": True, "mid": True, "high": False}).tolist()
        ['mid']
        """
        model = self._fitted()
        return model.classes[self._decode(model, X, allowed, want_scores=False)]

    def _same_targets(self, model: Model, X: Any, n_rows: int, y: Any, costs: Any, sample_weight: Any) -> Targets:
        """Read the labels or costs of more rows for a fitted model."""
        require_one_row_order(X=X, y=y, costs=costs, sample_weight=sample_weight)
        per_example = costs is not None or isinstance(y, OwnForm) or (np.ndim(y) == 2 and np.shape(y)[1] > 1)
        if not per_example:
            if model.matrix is not None:
                return under_matrix(model.matrix, n_rows, y, sample_weight)
            raise ValueError(
                "This model was fitted on per-example costs, so it needs costs for these rows too: pass costs=. "
                "In a scikit-learn search, pass the costs as y, or enable metadata routing."
            )
        if costs is not None and not isinstance(costs, OwnForm) and is_bare(costs):
            require_one_order(model.own_order, model.classes, "costs")
        return as_targets(n_rows, y, costs, None, model.classes, sample_weight)

    def _charges(self, table: Table, targets: Targets) -> Targets:
        """What these rows are charged by. The other answers' costs in a log are estimated from these rows alone."""
        if not isinstance(targets, IncompleteTargets):
            return targets
        workers = Workers(settings.jobs(self.n_jobs))
        views = Views.of(replace(table, labels=RowLabels(*targets.true_classes())), targets.weight, True, workers)
        with explaining_memory_errors():
            return Job(views, targets, Regrets.of(targets), workers, 0).completed().targets

    def _decoder_for(self, model: Model, targets: Targets) -> Callable[[slice], Decoder]:
        """What decides each span of the rows. Some estimators make use of costs that are known at that time."""
        return lambda span: model.decoder

    def _decide(self, model: Model, table: Table, targets: Targets, allowed: Array | None = None) -> Array:
        """For rows that are about to be charged, as places among the answers."""
        decoder = self._decoder_for(model, targets)

        def task(batch: Batch, span: slice) -> Array:
            return decoder(span).decide(batch, None if allowed is None else allowed[span].copy())

        return self._over(model, table, task)

    @describe_data
    def score(
        self,
        X: "TableLike",
        y: "ArrayLike | None" = None,
        *,
        costs: "LabelledLike | None" = None,
        sample_weight: "ArrayLike | None" = None,
    ) -> float:
        """Minus the mean cost of the predictions, so that higher is better.

        With labels alone, it charges the cost matrix of the fit. A model that was fitted on `costs` needs those of
        these rows too. From a log, the cost is a doubly robust estimate; `compare` gives its interval.

        Parameters
        ----------
        X, y, costs, sample_weight

        Returns
        -------
        float
            Minus the mean cost of a row, in your units.

        Examples
        --------
        >>> from csovo_numba import CSOVO
        >>> model = CSOVO(cost_matrix=[[0, 2], [3, 0]]).fit([[1], [9]], [0, 1])
        >>> model.score([[1], [1]], [0, 1])  # the second row is wrong, and costs 3
        -1.5
        """
        model = self._fitted()
        table = self._same_table(model, X)
        targets = self._same_targets(model, X, table.shape[0], y, costs, sample_weight)
        return 0.0 - self._charges(table, targets).mean_cost(self._decide(model, table, targets))

    @describe_data
    def explain(
        self, X: "TableLike", background: "TableLike | None" = None, costs: "LabelledLike | None" = None
    ) -> Explanation:
        """Say why each row gets its answer: split its advantage over the runner-up among the columns of X.

        The advantage is in expected cost if the model has that, and else in score. The shares are Shapley values, of
        the columns as you gave them: a date or a text is one. With up to six columns and 256 background rows they are
        exact, and else they are estimates, usually within 5%. The same call always gives the same result.

        Parameters
        ----------
        X
        background : table, default=None
            At least 10 rows to compare with, such as the training rows, or those that were approved. None is X. Of
            more than 256, so many with weights stand for all.
        costs : array-like, nested dict or data frame, default=None
            For a model with probabilities, the costs to answer by in place of the fitted ones: a cost matrix, or
            `{true label: {answer: a number or a column}}` for the rows of X.

        Returns
        -------
        Explanation
            Its `contributions` and `baseline` add up to each row's `advantage`. It has `reasons`, prints and plots.

        Examples
        --------
        >>> from csovo_numba import Logistic, MinimumRisk
        >>> X = {"debt": ["$100", "$200", "$8,000", "$9,000"] * 5, "home": ["own", "rent"] * 10}
        >>> costs = {"bad": {"approve": 50, "decline": 0}, "good": {"approve": 0, "decline": 10}}
        >>> model = MinimumRisk(Logistic(), cost_matrix=costs).fit(X, ["good", "good", "bad", "bad"] * 5)
        >>> why = model.explain({"debt": "$8,500", "home": "own"}, background=X)
        >>> why.answers.tolist(), why.reasons(top=1)[0][0][:2]
        (['decline'], ('debt', '$8,500'))
        """
        from .._explaining.explainer import explanation  # not at the top, so that other scripts start sooner

        model = self._model_to_explain()
        workers = Workers(settings.jobs(self.n_jobs), settings.flag("verbose", self.verbose))
        with workers.announcing(), explaining_memory_errors():
            return explanation(
                lambda rows: self._same_table(model, rows, derive=False),
                lambda table: self._judge(model, X, table, costs),
                lambda table, task: self._over(model, table, task),
                X,
                background,
                model.decoder.demand(model.schema.width),
                self._takes_untouched(model),
                workers,
            )

    def _judge(self, model: Model, X: Any, table: Table, costs: Any) -> Judge:
        if costs is not None:
            raise ValueError(
                f"costs cannot change the answers of a fitted {type(self).__name__}, which has no probabilities. "
                "Leave it out, or explain a MinimumRisk."
            )

        def scores(batch: Batch, span: slice) -> Array:
            return model.decoder.scores(batch, None)

        unit = "cost" if model.decoder.scores_are_costs else "score"
        return Judge(model.classes, lambda span: model.decoder, scores, model.decoder.merits, None, unit)

    @describe_data
    def importance(
        self, X: "TableLike", y: "ArrayLike | None" = None, costs: "LabelledLike | None" = None
    ) -> Importance:
        """What an average row would cost more if each column were shuffled, with a 95% interval.

        Give it rows that the model has not learnt from. Each is charged as by `score`. A date or a text is one column.
        Of two columns that say the same, each may matter little, since the model still has the other.

        Parameters
        ----------
        X, y, costs

        Returns
        -------
        Importance
            Each column's `mean`, `low` and `high`, in your units. It prints and plots.

        Examples
        --------
        >>> from csovo_numba import CSOVO
        >>> X, y = {"debt": [1, 9] * 30, "home": ["own", "own", "rent"] * 20}, ["good", "bad"] * 30
        >>> CSOVO(cost_matrix=[[0, 50], [10, 0]]).fit(X, y).importance(X, y).mean.round().tolist()
        [15.0, 0.0]
        """
        from .._explaining.mixing import Mixer, Rows
        from .._explaining.shuffling import importance

        model = self._model_to_explain()
        rows = Rows(self._same_table(model, X, derive=False))
        targets = self._same_targets(model, X, len(rows), y, costs, None)
        if isinstance(targets, IncompleteTargets):
            table = self._same_table(model, X)
            targets = self._charges(table, targets)
            targets.mean_cost(self._decide(model, table, targets))  # which refuses a log that cannot judge it

        def paid(table: Table, places: Array) -> Array:
            own = targets.take(places)
            return own.paid(self._decide(model, table, own, own.supported()))

        with explaining_memory_errors():
            return importance(paid, Mixer(rows, rows, self._takes_untouched(model)))

    def _model_to_explain(self) -> Model:
        model = self._fitted()
        if self._answers_otherwise():
            raise ValueError(f"{type(self).__name__} has a predict of its own, so its answers cannot be explained.")
        return model

    def _takes_untouched(self, model: Model) -> bool:
        """Whether any learner gets X in the user's own container."""
        return model.schema.reading == NOT_AT_ALL

    def linear_weights(self) -> tuple[Array, Array]:
        """The weights of a model with a linear learner, for the columns of X as you gave them, unscaled.

        `X @ coef.T + intercept` are the margins of the two-class problems, or a multinomial model's logits. That is
        exact for rows without blanks. A positive margin is a pair's first class, or a node's left side.

        Returns
        -------
        coef : ndarray of shape (n_problems, n_features)
            The weight of each column in each problem.
        intercept : ndarray of shape (n_problems,)
            The bias of each problem.

        Raises
        ------
        ValueError
            If the model is not one linear function, or X held categories, or columns were derived from it.

        Examples
        --------
        >>> from csovo_numba import CSOVO, Logistic
        >>> coef, intercept = CSOVO(Logistic()).fit([[1], [2], [8], [9]], [0, 0, 1, 1]).linear_weights()
        >>> (-intercept / coef[:, 0]).round(1).tolist()  # where the boundary lies
        [5.0]
        """
        model = self._fitted()
        schema = model.schema
        if schema.derived:
            name = schema.name(schema.n_features)
            raise ValueError(f"This model is not linear in X, since it derives others from {name}; see columns_.")
        if schema.coded:
            name = schema.name(schema.coded[0].position)
            raise ValueError(f"This model is not linear in X, since {name} holds categories, not numbers.")
        scorer = model.decoder.sole_scorer()
        weights = None if scorer is None else scorer.linear_weights()
        if weights is None:
            raise ValueError(f"This model, with {model.learner!r}, is not one linear function.")
        return weights

    def export(self) -> Exported:
        """The fitted model as a value that your own compiled code can pass to `kernels.predict` or `kernels.scores`.

        Returns
        -------
        Exported
            An immutable copy, which no later fit changes.

        Raises
        ------
        ValueError
            If the learner or the rule for answering is not this library's own.

        Examples
        --------
        >>> import numpy as np
        >>> from csovo_numba import CSOVO, kernels
        >>> model = CSOVO().fit({"colour": ["red", "blue"]}, ["stop", "go"])
        >>> out = np.empty(1, np.int64)
        >>> kernels.predict(model.export(), model.encode({"colour": "red"}), out)
        >>> model.classes_[out].tolist()
        ['stop']
        """
        return export(self._description(takes_allowed=True))

    def to_c(self, path: "str | os.PathLike[str]") -> None:
        """Write the fitted model as one C99 file and its header, which need only `math.h`.

        For "NAME.c", `int NAME_predict(const double *row)` gives the place of a row's answer in `decisions_`, or -1.
        The header "NAME.h" says how to build the row, and lists the functions for scores, probabilities and other
        costs. If writing fails, earlier files stay whole.

        Parameters
        ----------
        path : str or path-like
            The file to write or replace. NAME must be a name in C: letters, digits and underscores.

        Raises
        ------
        ValueError
            If the model reads words, is too large for a C compiler, or cannot be exported.
        OSError
            If a file cannot be written.

        Examples
        --------
        >>> import pathlib, tempfile
        >>> from csovo_numba import CSOVO, Logistic
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     CSOVO(Logistic()).fit([[1], [9]], ["small", "large"]).to_c(pathlib.Path(folder, "sizes.c"))
        ...     "int sizes_predict(const double *row);" in pathlib.Path(folder, "sizes.h").read_text()
        True
        """
        from .._export.c.files import write_c  # not at the top, so that other scripts start sooner

        write_c(self._description(takes_allowed=False), type(self).__name__, path)

    def _description(self, takes_allowed: bool) -> Description:
        model = self._fitted()
        if not model.decoder.is_compiled or self._answers_otherwise():
            raise ValueError(
                f"This {type(self).__name__} cannot be exported, since its learner or its rule for answering is "
                "Python code from outside this library. Call predict instead."
            )
        schema, (truths, tasks) = model.schema, self._tasks(model)
        may_be_blank = np.full(schema.width, schema.reading != AS_NUMBERS)
        n_answers = len(model.classes) if takes_allowed else None
        tapes = {name: record(task, schema, may_be_blank, n_answers) for name, task in tasks.items()}
        return describe(schema, model.classes, truths, tapes)

    def _tasks(self, model: Model) -> tuple[Array, dict[str, Task]]:
        """The classes that it has probabilities of, and what it can do for a row once it is exported."""
        return model.classes[:0], {SCORES: model.decoder.scores}

    @describe_data
    def encode(self, X: "TableLike") -> Array:
        """Turn a table into the numbers that the exported model takes.

        Parameters
        ----------
        X

        Returns
        -------
        ndarray of shape (n_rows, n_features + n_derived)
            The cells in float64. Numbers stay as they are, a category becomes the number of its level, and a blank
            becomes NaN, as does a column that is left out. What is derived from dates and words follows X's columns.

        Examples
        --------
        >>> from csovo_numba import CSOVO
        >>> model = CSOVO().fit({"colour": ["blue", "red", "red"], "size": [1, 9, None]}, [0, 1, 1])
        >>> model.encode({"colour": ["blue", "red"], "size": [2.5, None]}).tolist()
        [[0.0, 2.5], [1.0, nan]]
        """
        model = self._fitted()
        if model.schema.reading == NOT_AT_ALL:
            raise ValueError("This model's learner takes X untouched, so it has no encoding of it.")
        table = self._same_table(model, X)
        require_table_memory(*table.shape)
        values = np.array(dense(table.values), np.float64, order="C")
        values[:, model.schema.unused] = np.nan
        table.check_cells(values)
        return values

    def _answers_otherwise(self) -> bool:
        """Whether a user's subclass has replaced `predict`, so that the fitted model may not be what answers."""
        return not is_ours(type(self).predict)

    def save(self, path: "str | os.PathLike[str]") -> None:
        """Write the fitted model to one file, which `csovo_numba.load` reads in this and every later release.

        If it fails, an earlier file stays whole. The file holds the levels of X's categories, and no `executor`. A
        model over another library's classifier cannot be saved so; use pickle or joblib for that.

        Parameters
        ----------
        path : str or path-like
            The file to write or replace.

        Raises
        ------
        OSError
            If it cannot be written, or is a folder, a pipe or a device.

        Examples
        --------
        >>> import pathlib, tempfile
        >>> from csovo_numba import CSOVO, load
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     path = pathlib.Path(folder, "sizes.csovo")
        ...     CSOVO().fit([[1], [9]], ["small", "large"]).save(path)
        ...     load(path).predict([[8]]).tolist()
        ['large']
        """
        from .saving import save  # not at the top, so that a script that saves nothing starts sooner

        save(self, self._fitted(), path)
