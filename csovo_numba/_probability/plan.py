"""The steps of fitting a `Risk`: trials, a pure step that combines their held-out results, and the final fit."""

from typing import Any, NamedTuple

import numpy as np

from .._core.job import Fitted, Job
from .._core.learner import Learner
from .._core.regrets import Regrets
from .._core.trials import Trial, Trials
from .._features.batch import Batch
from .._features.bins import BinnedView
from .._learners.outside.learner import as_learner
from .._learners.trees.forest import RandomForest
from .._reductions.csovo import CSOVO
from .._reductions.default import Defaults
from .._reductions.pairs import n_pairs
from .._runtime.arrays import Array
from .._runtime.memory import BLOCK_BYTES, require_memory, spans
from .._targets.folds import Folds
from .calibration import Calibration, calibrate, least_chances
from .direct import Blend, Direct, RootsTrial, fit_blends
from .evidence import FLOOR, EvidenceTrial, Labelled
from .prices import FixedPrices, Prices, PriceTable
from .risk import Risk, combine, expected_costs

_NEGLIGIBLE = 1e-3  # a source with a smaller share of the weights is not refitted
_FOREST = RandomForest(300)  # for per-example costs; one for all plans, so that they share its fit


def cost_blind_defaults(job: Job) -> Defaults:
    """For a model of the true classes' chances, which must not depend on the costs."""
    data = Labelled.of(job)
    _require_calibration(data, n_sources=1)
    n_truths = max(2, len(data.truths))
    return Defaults(job, Regrets(1 - np.eye(n_truths), data.labels, data.rows, data.weight, None), n_pairs(n_truths))


def _require_calibration(data: Labelled, n_sources: int) -> None:
    n_rows, n_truths = len(data.rows), len(data.truths)
    what = f"Calibrating {n_rows:,} rows of {n_truths:,} classes"
    require_memory(44 * (n_sources + 1) * n_rows * n_truths, what, "Use a reduction such as CostTree.")


def learner_for_chances(given: Any, job: Job) -> Learner:
    if given is not None:
        return as_learner(given)
    return cost_blind_defaults(job).best(lambda trainer, part: CSOVO()._train(trainer, part, np.arange(part.n_classes)))


class HeldOut(NamedTuple):
    """What the trials say of the cases."""

    folds: Folds
    were_taught: Array  # whether each one's split trains on its class
    evidence: list[Array]
    roots: Array | None


class Combiner(NamedTuple):
    """All that is fitted on top of the trials."""

    calibration: Calibration
    prices: Prices
    blends: tuple[Blend, ...] = ()


class RiskPlan:
    """It holds no results, so a search can run its trials along with others, and ask in any order."""

    def __init__(self, given: list[Any], job: Job) -> None:
        self.job = job
        self.data = Labelled.of(job)
        self.learners = [learner_for_chances(learner, job) for learner in given]
        learners = self.learners if len(self.data.truths) > 1 else []  # one true class leaves nothing to learn
        _, self.kinds = np.unique([type(learner).__name__ for learner in learners], return_inverse=True)
        # A forest's shares are too timid, and out of bag their calibration takes no more fits.
        abilities = [learner._abilities for learner in learners]
        trusted = [can.probabilities and not (can.out_of_bag or can.skewed) for can in abilities]
        self.calibrated = len(learners) > 1 or not all(trusted)
        if self.calibrated:
            _require_calibration(self.data, len(learners))
        # A linear model would be surest of the largest amounts, where mistakes are dearest, and outvote the others.
        views = [can.view for can in abilities]
        used = [job.views.features(view.bounded() if self.calibrated else view) for view in views]
        self.sources = [
            EvidenceTrial(learner, own, self.data, own is not job.features(learner))
            for learner, own in zip(learners, used)
        ]

        matrix = job.targets.matrix
        self.costs = PriceTable(job, self.data, learners) if matrix is None else FixedPrices(matrix.values)
        has_trees = any(isinstance(view, BinnedView) for view in views)
        is_bold = self.calibrated or has_trees  # else the learner is taken at its word
        self.least_chances = least_chances(self.data) if is_bold and self.sources else None
        is_default = any(learner is None for learner in given) and not job.views.table.sparse
        self.regressor = _FOREST if has_trees or is_default else None
        self.roots: RootsTrial | None = None
        if self.regressor is not None and isinstance(self.costs, PriceTable) and self.costs.needs_direct_estimate():
            what = f"Estimating {len(self.data.rows):,} x {job.regrets.n_classes:,} costs directly"
            require_memory(14 * self.costs.regrets.nbytes, what, "Use a reduction such as CSOVO.")
            self.roots = RootsTrial(
                self.regressor, job.features(self.regressor), self.data, self.costs.regrets, self.costs.unit
            )
        self.trials: list[Trial] = [*self.sources, *([self.roots] if self.roots else [])]

    def held_out_answers(self, trials: Trials) -> Array:
        """The answer to each case, by a combiner that has not seen it."""
        said = self._held_out(trials)
        answers = np.empty(len(said.folds.cases), np.intp)
        for entries, fitting, own in said.folds.cross_fitting():
            combiner = self._combiner(said, entries, fitting)
            for span in spans(len(own), self._block_size(combiner.prices)):
                cases = own[span]
                known = self.job.targets.take(self.data.rows[said.folds.cases[cases]]).row_matrices()
                priced = combiner if known is None else Combiner(combiner.calibration, Prices(known))
                answers[cases] = self._regrets(priced, said, cases).argmin(axis=1)
        return answers

    def combiner(self, trials: Trials) -> Combiner:
        """That of the final model, from all cases."""
        entries = np.arange(len(self.data.rows))
        if not self.calibrated and self.roots is None:
            return self._uncalibrated(entries)
        said = self._held_out(trials)
        return self._combiner(said, entries, np.arange(len(said.folds.cases)))

    def refit(self, trials: Trials) -> Fitted:
        (weights, offset), prices, blends = self.combiner(trials)
        used = np.flatnonzero(weights > _NEGLIGIBLE * weights.sum())
        direct = None
        if self.roots is not None and blends:
            direct = Direct(trials.fitted([self.roots])[0], blends[0], blends[1:])
        risk = Risk(
            sources=tuple(trials.fitted([self.sources[position] for position in used])),
            weights=weights[used],
            offset=offset,
            calibrated=self.calibrated,
            truths=self.data.truths,
            prices=self.costs.bent(prices, self.regressor),
            floor=self.costs.floor(self.regressor),
            direct=direct,
            least_chances=self.least_chances,
        )
        return Fitted(risk, next(iter(self.learners), None), trials.capped)

    def _held_out(self, trials: Trials) -> HeldOut:
        results = trials.held_out(self.trials)
        were_taught = trials.folds.were_taught(self.data.labels)
        return HeldOut(trials.folds, were_taught, results[: len(self.sources)], results[-1] if self.roots else None)

    def _uncalibrated(self, entries: Array) -> Combiner:
        """A lone source is taken at its word. Without any, the chances are the classes' shares."""
        offset = np.zeros(len(self.data.truths))
        if not self.sources:
            with np.errstate(divide="ignore"):
                offset = np.log(self.data.take(entries).mass)
        return Combiner(Calibration(np.ones(len(self.sources)), offset), self.costs.prices(entries))

    def _combiner(self, said: HeldOut, entries: Array, cases: Array) -> Combiner:
        """It learns the classes' shares and prices from `entries`, and whom to believe from `cases`."""
        combiner = self._uncalibrated(entries)
        if self.calibrated:
            mass = self.data.take(entries).mass
            # No learner could name a class that its fold lacked, and the boldest would be blamed for it.
            is_fair = said.were_taught & (mass > 0)[self.data.labels[said.folds.cases]]
            fair = cases[is_fair[cases]]
            evidence = np.maximum(np.array([values[fair] for values in said.evidence]), FLOOR)
            labelled = self.data.take(said.folds.cases[fair])
            combiner = combiner._replace(calibration=calibrate(evidence, self.kinds, labelled, mass, self.job.workers))
        if self.roots is None or said.roots is None:
            return combiner
        blocks = spans(len(cases), self._block_size(combiner.prices))
        by_class = np.concatenate([self._regrets(combiner, said, cases[span]) for span in blocks])
        own = said.folds.cases[cases]
        unit = self.roots.unit
        blends = fit_blends(by_class / unit, said.roots[cases], self.roots.regrets[own], self.data.weight[own], unit)
        return combiner._replace(blends=blends)

    def _regrets(self, combiner: Combiner, said: HeldOut, cases: Array) -> Array:
        batch = Batch(self.job.views.table.take(self.data.rows[said.folds.cases[cases]]))
        chances = combine(
            batch,
            [values[cases] for values in said.evidence],
            *combiner.calibration,
            self.calibrated,
            self.least_chances,
        )
        regrets = expected_costs(batch, chances, combiner.prices.regrets(batch))
        if said.roots is not None:
            for blend in combiner.blends:
                blend.mix_into(batch, regrets, said.roots[cases])
        return regrets

    def _block_size(self, prices: Prices) -> int:
        length = self.job.views.table.row_length
        return BLOCK_BYTES // (8 * (prices.matrix.size + length + prices.demand(length).width))
