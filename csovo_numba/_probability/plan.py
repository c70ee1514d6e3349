"""The steps of fitting `Chances`: a trial for each learner, and a pure step that calibrates their held-out results."""

from typing import Any

import numpy as np

from .._core.job import Job
from .._core.learner import Learner
from .._core.regrets import Regrets
from .._core.trials import Trials
from .._features.bins import BinnedFeatures
from .._learners.outside.learner import as_learner
from .._reductions.csovo import CSOVO
from .._reductions.default import Defaults
from .._reductions.pairs import n_pairs
from .._runtime.arrays import Array
from .._runtime.memory import require_memory
from .._targets.numbers import as_counts
from .calibration import Calibration, calibrate, least_chances
from .chances import Chances
from .evidence import FLOOR, EvidenceTrial, Labelled

_NEGLIGIBLE = 1e-3  # a source with a smaller share of the weights is not refitted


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


class ChancePlan:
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
        self.has_trees = any(isinstance(features, BinnedFeatures) for features in used)
        is_bold = self.calibrated or self.has_trees  # else the learner is taken at its word
        self.least_chances = least_chances(self.data) if is_bold and self.sources else None

    def calibration(self, trials: Trials, entries: Array, cases: Array | None = None) -> Calibration:
        """It learns the classes' shares from `entries`, and whom to believe from `cases`, which by default are all."""
        mass = self.data.take(entries).mass
        if not self.calibrated:  # a lone source is taken at its word; without any, the chances are the shares
            with np.errstate(divide="ignore"):
                return Calibration(np.ones(len(self.sources)), np.zeros(len(mass)) if self.sources else np.log(mass))
        said, folds = trials.held_out(self.sources), trials.folds
        # No learner could name a class that its fold lacked, and the boldest would be blamed for it.
        is_fair = folds.were_taught(self.data.labels) & (mass > 0)[self.data.labels[folds.cases]]
        fair = np.flatnonzero(is_fair) if cases is None else cases[is_fair[cases]]
        evidence = np.maximum(np.array([values[fair] for values in said]), FLOOR)
        return calibrate(evidence, self.kinds, self.data.take(folds.cases[fair]), mass, self.job.workers)

    def refit(self, trials: Trials, calibration: Calibration) -> Chances:
        weights, offset = calibration
        used = np.flatnonzero(weights > _NEGLIGIBLE * weights.sum())
        return Chances(
            sources=tuple(trials.fitted([self.sources[position] for position in used])),
            weights=weights[used],
            offset=offset,
            calibrated=self.calibrated,
            truths=self.data.truths,
            least_chances=self.least_chances,
            counts=np.bincount(self.data.labels, as_counts(self.data.weight), len(offset)),
        )
