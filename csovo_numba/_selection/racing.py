"""An early look at a learner: whether, fitted on one fold only, it adds to those that the search already has."""

from dataclasses import replace

import numpy as np

from .._core.learner import Learner
from .._core.priority import priority_sample
from .._core.trials import Trials
from .._probability.calibration import calibrate, weighted_loss
from .._probability.evidence import FLOOR, Labelled
from .._probability.plan import ChancePlan
from .._reductions import rules_of_thumb as rules
from .._runtime.arrays import Array
from .._targets.folding import at_most


def helps(newcomer: Learner, members: list[Learner], least_share: float, trials: Trials) -> bool:
    """Whether it lowers the members' held-out log loss by that share, and by more than chance often would."""
    plan, folds = ChancePlan([*members, newcomer], trials.job), trials.folds
    kept, held = at_most(trials.n_folds, folds.splits)[-1]  # the latest, in time
    held = held[np.isin(plan.data.labels[held], plan.data.labels[kept])]
    if not (plan.sources and len(held)):
        return False
    weight = plan.data.weight.copy()
    kept, kept_weight = _sample(plan.data, kept, rules.EARLY_ROWS, trials.job.seed)
    weight[kept] = kept_weight
    held, held_weight = _sample(plan.data, held, rules.EARLY_HELD_ROWS, trials.job.seed)
    cases = np.zeros(len(weight), np.intp)
    cases[folds.cases] = np.arange(len(folds.cases))

    *known, new = plan.sources
    said = [values[cases[held]] for values in trials.held_out(known)]
    said.append(trials.on_one_split(replace(new, data=replace(plan.data, weight=weight)), (kept, held)))
    evidence, data = np.maximum(said, FLOOR), replace(plan.data.take(held), weight=held_weight)

    def loss(n_sources: int) -> float:
        kinds = np.unique(plan.kinds[:n_sources], return_inverse=True)[1]
        calibration = calibrate(evidence[:n_sources], kinds, data, plan.data.mass, trials.job.workers)
        return weighted_loss(calibration, evidence[:n_sources], data, plan.data.mass)

    before = loss(len(known))
    return before - loss(len(known) + 1) > max(rules.LEAST_GAIN, least_share * before)


def _sample(data: Labelled, entries: Array, most: int, seed: int) -> tuple[Array, Array]:
    """Some of the entries, and their weights. Rare classes are drawn more often, and weigh less for it."""
    weight = data.weight[entries]
    drawn, factors = priority_sample(weight / np.sqrt(data.mass[data.labels[entries]]), most, seed)
    counted = weight[drawn] * factors
    return entries[drawn], counted * (weight.mean() / counted.mean())
