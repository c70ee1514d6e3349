"""The steps of fitting a `Risk`: trials, a pure step that combines their held-out results, and the final fit."""

from functools import cache
from typing import Any, NamedTuple

import numpy as np

from .._core.job import Fitted, Job
from .._core.trials import Plan, Trials
from .._features.batch import Batch
from .._learners.trees.forest import RandomForest
from .._logs.targets import EstimatedTargets
from .._probability.calibration import Calibration
from .._probability.chances import combine
from .._probability.plan import ChancePlan
from .._runtime.arrays import Array
from .._runtime.memory import BLOCK_BYTES, require_memory, spans
from .direct import Blend, Direct, RootsTrial, fit_blends
from .logged import on_log
from .prices import FixedPrices, Prices, PriceTable
from .proving import Proof
from .risk import Risk, expected_costs
from .surcharges import Estimates


@cache
def _forest(max_columns: int | None) -> RandomForest:
    """For per-example costs; one for all plans, so that they share its fit."""
    return RandomForest(300, max_columns=max_columns)


class Combiner(NamedTuple):
    """All that is fitted on top of the trials."""

    calibration: Calibration
    prices: Prices
    blends: tuple[Blend, ...] = ()


class RiskPlan(Plan):
    """A `ChancePlan`, with the steps that model the costs."""

    def __init__(self, given: list[Any], job: Job) -> None:
        self.job = job
        self.chances = ChancePlan(given, job)
        self.data, self.learners = self.chances.data, self.chances.learners
        learners = [source.learner for source in self.chances.sources]
        matrix = job.targets.matrix
        self.costs = PriceTable(job, self.data, learners) if matrix is None else FixedPrices(matrix.values)
        is_default = any(learner is None for learner in given) and not job.views.table.sparse
        max_columns = max(filter(None, (getattr(each, "max_columns", None) for each in learners)), default=None)
        self.regressor = _forest(max_columns) if self.chances.has_trees or is_default else None
        self.roots: RootsTrial | None = None
        if self.regressor is not None and isinstance(self.costs, PriceTable) and self.costs.needs_direct_estimate():
            what = f"Estimating {len(self.data.rows):,} x {job.regrets.n_classes:,} costs directly"
            require_memory(14 * self.costs.regrets.nbytes, what, "Use a reduction such as CSOVO.")
            self.roots = RootsTrial(
                self.regressor, job.features(self.regressor), self.data, self.costs.regrets, self.costs.unit
            )
        self.trials = [*self.chances.sources, *([self.roots] if self.roots else [])]

    def held_out_answers(self, trials: Trials) -> Array:
        answers = np.empty(len(trials.folds.cases), np.intp)
        for entries, fitting, own in trials.folds.cross_fitting():
            combiner = self._combiner(trials, entries, fitting)
            for span in spans(len(own), self._block_size(combiner.prices)):
                cases = own[span]
                known = self.job.targets.take(self.data.rows[trials.folds.cases[cases]]).row_matrices()
                priced = combiner if known is None else Combiner(combiner.calibration, Prices(known))
                answers[cases] = self._estimates(priced, trials, cases).regrets.argmin(axis=1)
        return answers

    def refit(self, trials: Trials, proof: Proof | None = None) -> Fitted:
        combiner = self._combiner(trials, np.arange(len(self.data.rows)))
        calibration, prices, blends = combiner
        direct = None
        if self.roots is not None and blends:
            direct = Direct(trials.fitted([self.roots])[0], blends[0], blends[1:])
        risk = Risk(
            **vars(self.chances.refit(trials, calibration)),
            prices=self.costs.bent(prices, self.regressor),
            floor=self.costs.floor(self.regressor),
            direct=direct,
        )
        if isinstance(self.job.targets, EstimatedTargets):
            risk = on_log(risk, self.job.targets)
        if proof is not None:
            risk = proof.kept_by(risk, self.job, lambda: self._all_estimates(combiner, trials))
        return Fitted(risk, next(iter(self.learners), None), trials.capped)

    def _combiner(self, trials: Trials, entries: Array, cases: Array | None = None) -> Combiner:
        """It learns the classes' shares and prices from `entries`, and whom to believe from `cases`, or from all."""
        if self.roots is not None:
            trials.held_out(self.trials)  # all at once, so that they share their work
        combiner = Combiner(self.chances.calibration(trials, entries, cases), self.costs.prices(entries))
        if self.roots is None:
            return combiner
        cases = np.arange(len(trials.folds.cases)) if cases is None else cases
        by_class = self._all_estimates(combiner, trials, cases).regrets
        own, (roots,), unit = trials.folds.cases[cases], trials.held_out([self.roots]), self.roots.unit
        blends = fit_blends(by_class / unit, roots[cases], self.roots.regrets[own], self.data.weight[own], unit)
        return combiner._replace(blends=blends)

    def _all_estimates(self, combiner: Combiner, trials: Trials, cases: Array | None = None) -> Estimates:
        cases = np.arange(len(trials.folds.cases)) if cases is None else cases
        blocks = spans(len(cases), self._block_size(combiner.prices))
        return Estimates.joined([self._estimates(combiner, trials, cases[span]) for span in blocks])

    def _estimates(self, combiner: Combiner, trials: Trials, cases: Array) -> Estimates:
        plan, data = self.chances, self.data.take(trials.folds.cases[cases])
        batch = Batch(self.job.views.table.take(data.rows))
        evidence = [values[cases] for values in trials.held_out(plan.sources)]
        chances = combine(batch, evidence, *combiner.calibration, plan.calibrated, plan.least_chances)
        regrets = expected_costs(batch, chances, combiner.prices.regrets(batch))
        if self.roots is not None:
            for blend in combiner.blends:
                blend.mix_into(batch, regrets, trials.held_out([self.roots])[0][cases])
        return Estimates(chances, regrets, data.labels, data.weight)

    def _block_size(self, prices: Prices) -> int:
        length = self.job.views.table.row_length
        return BLOCK_BYTES // (8 * (prices.matrix.size + length + prices.demand(length).width))
