"""`PolicyTree`: the small tree of least total cost."""

import html
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, ClassVar

from .._core.estimator import Estimator
from .._core.job import Fitted, Job
from .._core.model import Model
from .._help.estimators import describe_settings
from .._help.types import Axes
from .._runtime import settings
from .._runtime.workers import Workers
from .._showing.text import html_table, text_table, with_notes
from .._tables.derived import Mention
from .._tables.table import Table
from .._targets.folding import Folding
from .._targets.forms import Targets
from .growing import PolicyPlan
from .report import Report, draw
from .rules import MOST_DEPTH, Policy
from .sql import case_expression


@describe_settings
@dataclass(eq=False, repr=False)
class PolicyTree(Estimator):
    """A few rules that a committee can read: the tree of some depth with the least total cost, by exact search.

    It asks about thresholds, sets of levels, blanks, parts of dates and single words. Print it for its rules, `plot`
    it, or deploy it with `to_sql`. With a model's `decisions_` as its `classes`, and fitted on its `expected_costs`, it
    is that model's best small summary. `FilterTree` and `CostTree` are another thing: trees of classes, with a trained
    classifier at each node.

    A column has up to 255 bins. At depth 3, the search takes in every split of them if the table has at most 320, and
    fewer beyond 20,000 rows or 8 answers. Else it takes the best of greedy trees, and its printout says so.

    Parameters
    ----------
    depth : int, default=3
        The most questions that are asked of a row, from 1 to 6.
    cost_matrix, classes, categorical, columns, time
    n_jobs, random_state, verbose
    min_rows : int, default=None
        The fewest training rows in a leaf. None is a fifth of the root of the rows, or 1 if `caution` is 0.
    caution : float, default=0.5
        The tree is the simplest that pays, in five-fold cross-validation, within so many standard errors of the least.
        With 0, it is the optimum on the training rows.

    Attributes
    ----------
    rules_ : list of dict
        For each leaf, its "conditions", its "answer", and the "n_rows" and "mean_cost" of its training rows.
    classes_, decisions_, n_features_in_, feature_names_in_, columns_

    Examples
    --------
    >>> from csovo_numba import PolicyTree
    >>> X = {"income": [20, 24, 40, 44, 60, 64] * 10, "home": ["own", "rent"] * 30}
    >>> y = ["bad", "bad", "good", "bad", "good", "good"] * 10
    >>> costs = {"bad": {"approve": 5, "decline": 0}, "good": {"approve": 0, "decline": 1}}
    >>> tree = PolicyTree(depth=1, cost_matrix=costs).fit(X, y)
    >>> [(*rule["conditions"], rule["answer"]) for rule in tree.rules_]
    [('income <= 50', 'decline'), ('income > 50', 'approve')]
    """

    depth: int = 3
    _: KW_ONLY
    min_rows: int | None = None
    caution: float = 0.5

    # It has none of these settings.
    learner: ClassVar[None] = None  # type: ignore[misc]
    executor: ClassVar[None] = None  # type: ignore[misc]
    standardize: ClassVar[bool] = True  # type: ignore[misc]

    _free_answers: ClassVar[bool] = True
    _is_guarded: ClassVar[bool] = False  # its rules alone must give its answers
    _single_words: ClassVar[bool] = True

    def _plan(self, job: Job) -> PolicyPlan:
        depth = int(settings.number("depth", settings.whole("depth", self.depth), 1, MOST_DEPTH))
        min_rows = None if self.min_rows is None else settings.whole("min_rows", self.min_rows)
        return PolicyPlan(job, depth, min_rows, settings.number("caution", self.caution, 0))

    def _fit(self, job: Job) -> Fitted:
        return self._plan(job).refit()

    def _learn(self, table: Table, targets: Targets, folding: Folding, workers: Workers) -> tuple[Job, Fitted]:
        """The model keeps only the words that it asks about."""
        job, fitted = super()._learn(table, targets, folding, workers)
        policy, table = _policy(fitted.decoder), job.views.table
        asked = {node.question.column for node in policy.root.descendants() if node.question}
        kept = [
            (each, at.start) for each, at in table.schema.placed if at.start in asked or not isinstance(each, Mention)
        ]
        schema = replace(table.schema, derived=tuple(each for each, _ in kept))
        moved = {old: new.start for (_, old), (_, new) in zip(kept, schema.placed)}
        root = policy.root.with_questions(lambda own: replace(own, column=moved.get(own.column, own.column)))
        views = replace(job.views, table=replace(table, schema=schema))
        return replace(job, views=views), fitted._replace(decoder=replace(policy, root=root))

    def _attributes(self, model: Model) -> dict[str, Any]:
        attributes = super()._attributes(model)
        del attributes["learner_"], attributes["converged_"]
        report = Report(_policy(model.decoder), model.schema, model.classes, in_full=True)
        return attributes | {"rules_": report.rules()}

    def _report(self) -> Report:
        model = self._fitted()
        return Report(_policy(model.decoder), model.schema, model.classes)

    def __str__(self) -> str:
        if not self.__sklearn_is_fitted__():
            return repr(self)
        report = self._report()
        return with_notes(text_table(report.table(indent="    ")), report.notes())

    def _repr_html_(self) -> str:
        if not self.__sklearn_is_fitted__():
            return f"<code>{html.escape(repr(self))}</code>"
        report = self._report()
        return html_table(report.table(indent="\u2003\u2003"), report.notes())

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the rules, with each leaf's answer, rows and mean cost. It needs matplotlib.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, default=None
            Where to draw. None makes a new figure.

        Returns
        -------
        matplotlib.axes.Axes
            The axes that were drawn on.
        """
        return draw(self._report(), ax)

    def to_sql(self) -> str:
        """The tree as one CASE expression of standard SQL, which gives each row the answer that `predict` does.

        The columns have the names of X's. They may be typed, or text as in training. A blank is NULL, "" or the like.

        Returns
        -------
        str
            The expression, for a SELECT. Names, levels and labels are quoted in it, whatever they hold.

        Raises
        ------
        ValueError
            If X had no names, or the tree asks about a column that SQL cannot read as the fit did, such as dates with a
            time zone or like "31/01/2024". The message names the column.

        Examples
        --------
        >>> from csovo_numba import PolicyTree
        >>> print(PolicyTree(caution=0).fit({"age": [18, 20, 40, 60]}, ["refer", "refer", "accept", "accept"]).to_sql())
        CASE
          WHEN TRIM(CAST("age" AS VARCHAR(99))) NOT IN ('', 'NA', 'N/A', 'NULL', 'null', 'NaN', 'nan', '-nan')
           AND CAST("age" AS DOUBLE PRECISION) <= 30 THEN 'refer'
          ELSE 'accept'
        END
        """
        model = self._fitted()
        return case_expression(_policy(model.decoder).root, model.schema, model.classes)


def _policy(decoder: Any) -> Policy:
    if not isinstance(decoder, Policy):
        raise ValueError("the model is inconsistent with its estimator")
    return decoder
