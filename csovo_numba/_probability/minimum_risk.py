"""`MinimumRisk`: probabilities, and the decision of least expected cost."""

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar

import numpy as np

from .._core.estimator import Estimator
from .._core.folds import Split, gathered, run_trials, stratified
from .._core.job import Fitted, Job
from .._core.learner import Learner
from .._core.model import Model
from .._core.regrets import Regrets
from .._features.batch import Batch
from .._inputs import settings
from .._inputs.allowed import as_allowed
from .._inputs.matrix import CostMatrix, as_new_costs
from .._learners.outside.learner import as_learner
from .._reductions.default import Defaults
from .._reductions.pairs import n_pairs
from .._reductions.tournament import fit_pairs
from .._runtime.arrays import Array
from .._runtime.memory import BLOCK_BYTES, require_memory, spans
from .calibration import calibrate
from .evidence import EvidenceTrial, Labelled, floored
from .prices import fit_prices
from .risk import Risk, combine, expected_costs, risk_scores

_NEGLIGIBLE = 1e-3  # a source with a smaller share of the weights is not refitted


def labelled(job: Job) -> Labelled:
    targets = job.targets
    rows = job.regrets.rows
    if targets.matrix is None:
        return Labelled(rows, targets.labels()[rows], job.regrets.weight, targets.classes)
    return Labelled(rows, job.regrets.index, job.regrets.weight, targets.matrix.truths)


def cost_blind_defaults(job: Job) -> Defaults:
    """For a model of the true classes' chances, which must not depend on the costs."""
    data = labelled(job)
    n_truths = max(2, len(data.truths))
    return Defaults(job, Regrets(1 - np.eye(n_truths), data.labels, data.rows, data.weight, None), n_pairs(n_truths))


def learner_for_chances(given: Any, job: Job) -> Learner:
    if given is not None:
        return as_learner(given)
    return cost_blind_defaults(job).best(lambda trainer, part: fit_pairs(trainer, part, part.table, "hard"))


class RiskPlan:
    """The steps of a fit, apart, so that a search can run the trials along with others."""

    def __init__(self, given: list[Any], job: Job) -> None:
        self.job = job
        self.data = labelled(job)
        self.learners = [learner_for_chances(learner, job) for learner in given]
        n_rows, n_truths = len(self.data.rows), len(self.data.truths)
        what = f"Calibrating {n_rows:,} rows of {n_truths:,} classes"
        require_memory(48 * (len(given) + 1) * n_rows * n_truths, what, "Use a reduction such as CostTree.")

        learners = self.learners if n_truths > 1 else []  # one true class leaves nothing to learn
        self.trials = [EvidenceTrial(learner, job.features(learner), self.data) for learner in learners]
        # A forest's shares are too timid, and out of bag their calibration takes only one more fit.
        trusted = [learner._abilities.probabilities and not learner._abilities.out_of_bag for learner in learners]
        self.calibrated = len(learners) > 1 or not all(trusted)
        self.prices = fit_prices(job, self.data, learners)
        self.weights = np.ones(len(learners))
        self.offset = np.zeros(n_truths)
        if not learners:
            with np.errstate(divide="ignore"):
                self.offset = np.log(self.data.mass)

    def held_out_answers(self, results: list[list[Any]], splits: Sequence[Split]) -> Array:
        """Calibrate on the trials' results, and answer each entry from its out-of-fold evidence."""
        evidence = [gathered(pieces, splits) for pieces in results]
        if self.calibrated:
            self.weights, self.offset = calibrate(floored(np.array(evidence)), self.data, self.job.workers)
        chances = combine(evidence, self.weights, self.offset, self.calibrated, len(self.data.rows))
        answers = np.empty(len(chances), np.intp)
        table = self.job.views.table
        row_width = self.prices.matrix.size + table.row_length + self.prices.demand(table.row_length).width
        for span in spans(len(chances), BLOCK_BYTES // (8 * row_width)):
            matrices = self.prices.matrices(Batch(table.take(self.data.rows[span])))
            answers[span] = risk_scores(chances[span], matrices, None).argmax(axis=1)
        return answers

    def refit(self) -> Fitted:
        used = np.flatnonzero(self.weights > _NEGLIGIBLE * self.weights.sum())
        everything = np.arange(len(self.data.rows))
        trials = [self.trials[position] for position in used]
        results, capped = run_trials(trials, [(everything, everything[:0])], self.job.workers, self.job.seed)
        risk = Risk(
            sources=tuple(source for (source,) in results),
            weights=self.weights[used],
            offset=self.offset,
            calibrated=self.calibrated,
            truths=self.data.truths,
            prices=self.prices,
        )
        return Fitted(risk, next(iter(self.learners), None), capped)


@dataclass(eq=False, repr=False)
class MinimumRisk(Estimator):
    """Estimate each class's probability, and give the answer whose expected cost is least.

    The columns of the cost matrix need not be classes: "refer to a person" is an answer like any other.
    After per-example costs, the matrix is each class's mean cost above the cheapest answer, with a linear trend
    in the features where the costs show one.

    Parameters
    ----------
    learner : `Logistic`, `GradientBoosting` and outside classifiers with `predict_proba` give their own
        probabilities, and those of `RandomForest` are calibrated out of bag. Any other learner is trained
        one-versus-one, and calibrated on out-of-fold margins. A list of learners, ours or others', is combined in
        that calibration, and an empty list gives the best constant answer.
    n_folds : the folds for calibration.

    Attributes
    ----------
    classes_ : the true classes, which are the columns of `predict_proba`.
    decisions_ : the answers, which are the columns of `expected_costs`, `decision_function` and `allowed`.
    """

    _: KW_ONLY
    n_folds: int = 5

    _free_answers: ClassVar[bool] = True

    def _given_learners(self) -> list[Any]:
        return list(self.learner) if isinstance(self.learner, list | tuple) else [self.learner]

    def _fit(self, job: Job) -> Fitted:
        plan = RiskPlan(self._given_learners(), job)
        splits = stratified(plan.data.labels, settings.whole("n_folds", self.n_folds, 2), job.seed)
        capped: list[str] = []
        if plan.calibrated:
            results, capped = run_trials(plan.trials, splits, job.workers, job.seed)
            plan.held_out_answers(results, splits)
        fitted = plan.refit()
        return fitted._replace(capped=capped + fitted.capped)

    def _attributes(self, model: Model) -> dict[str, Any]:
        return {**super()._attributes(model), "classes_": _risk(model).truths, "decisions_": model.classes}

    def predict_proba(self, X: Any) -> Array:
        """The probabilities (n_rows, n_classes) of `classes_`."""
        model = self._fitted()
        return self._over(model, self._same_table(model, X), lambda batch, _: _risk(model).chances(batch))

    def expected_costs(self, X: Any, *, cost_matrix: Any = None, decisions: Any = None) -> Array:
        """The expected cost (n_rows, n_decisions) of each answer. The options are those of `predict`."""
        return self._priced(
            X, cost_matrix, decisions, None, lambda chances, matrices, _: expected_costs(chances, matrices)
        )[0]

    def predict(self, X: Any, *, allowed: Any = None, cost_matrix: Any = None, decisions: Any = None) -> Array:
        """The answer of least expected cost, among those `allowed`.

        `cost_matrix` replaces the fitted one without refitting. It may be labelled, or an array
        (n_rows, n_classes, n_decisions) with a matrix for each row. `decisions` names a bare one's columns.
        """
        scores, answers = self._priced(X, cost_matrix, decisions, allowed, risk_scores)
        return answers[scores.argmax(axis=1)]

    def _priced(
        self, X: Any, given: Any, decisions: Any, allowed: Any, rule: Callable[..., Array]
    ) -> tuple[Array, Array]:
        model = self._fitted()
        table = self._same_table(model, X)
        risk = _risk(model)
        values, answers = None, model.classes
        if given is not None:
            fitted = CostMatrix(risk.prices.matrix, risk.truths, model.classes)
            values, answers = as_new_costs(given, fitted, table.shape[0], decisions)
        elif decisions is not None:
            raise ValueError("decisions names the columns of a cost_matrix, but none was given.")
        mask = as_allowed(allowed, table.shape[0], answers)

        def task(batch: Batch, span: slice) -> Array:
            if values is None:
                matrices = risk.prices.matrices(batch)
            elif len(values) > 1:  # one for each row
                matrices = values[span]
            else:
                matrices = values
            return rule(risk.chances(batch), matrices, None if mask is None else mask[span])

        return self._over(model, table, task), answers


def _risk(model: Model) -> Risk:
    if not isinstance(model.decoder, Risk):
        raise ValueError("the model is inconsistent with its estimator")
    return model.decoder
