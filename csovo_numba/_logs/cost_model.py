"""A cross-fitted model of what each answer costs, from the one cost that each row shows.

Three regressions are stacked. Boosted trees with a value for each answer in every leaf find large effects. The other
two start from a model of what all answers have in common, and add small trees or a linear function. They find the faint
differences of a trial. Each one's mean over the answers is weighted apart from its differences between them,
since only those decide.
"""

from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from .._core.job import Job
from .._core.learner import Learner
from .._core.scorer import Encoded
from .._features.standardising import StandardisedView
from .._learners.linear.newton import LossExpansion, minimise
from .._learners.linear.scorer import LinearScorer
from .._learners.trees.boosting import BoostingTrainer
from .._learners.trees.objective import Objective
from .._learners.trees.scorer import Grown, TreeScorer
from .._probability.plan import cost_blind_defaults
from .._reductions import rules_of_thumb as rules
from .._runtime.arrays import Array
from .._runtime.memory import require_memory
from .._targets.folding import Split
from .._targets.numbers import as_counts

_LINEAR_VIEW = StandardisedView(tails="always clip", sparse_levels=True)
_HEAVIEST = 5  # of a row in the first means, in rows of an even trial


class CostModel(NamedTuple):
    """A new row is expected to cost `means + unit * (linear + trees)`."""

    held_out: Array  # (n_entries, n_answers), each by the models that did not train on it
    means: Array
    unit: float
    linear: Encoded
    trees: Encoded
    learner: Learner  # of the large effects


def fit_cost_model(job: Job, taken: Array, paid: Array, propensity: Array, splits: list[Split]) -> CostModel:
    """The columns of the log are those of the job's entries, and the splits hold each entry out once."""
    weight = as_counts(job.regrets.weight)
    centre = float(np.average(paid, weights=weight))
    size = float(abs(paid - centre).max()) or 1.0
    unit = size * float(np.average(((paid - centre) / size) ** 2, weights=weight)) ** 0.5 or 1.0
    folds = _Folds(job, taken, (paid - centre) / unit, weight, splits)

    usual = cost_blind_defaults(job).boosting()._with(n_folds=rules.LOG_FOLDS, **rules.COST_BOOSTING)
    boosting, faint = (job.trainer(each) for each in (usual, usual._with(**rules.FAINT_BOOSTING)))
    assert isinstance(boosting, BoostingTrainer) and isinstance(faint, BoostingTrainer)
    is_taken = taken[:, None] == np.arange(job.regrets.n_classes)
    # Plain means would blame an answer for the rows that the logger gave it to.
    means = folds.means(np.zeros((len(splits), 1)), np.minimum(1 / propensity, _HEAVIEST * is_taken.shape[1]))
    common = folds.boosted(boosting, np.ones((len(taken), 1), bool), means[:, taken])
    of_common = np.array([boosting.scores(trees, job.regrets.rows)[:, 0] for trees in common])
    means = folds.means(of_common, 1)
    starts = means[:, taken] + of_common
    large, small = folds.boosted(boosting, is_taken, means[:, taken]), folds.boosted(faint, is_taken, starts)
    linear, linear_scores = folds.linear(starts)

    held_out, stacked = np.empty(is_taken.shape), []
    for fold, (_, held) in enumerate(splits):
        rows, own = job.regrets.rows[held], of_common[fold, held, None]
        stacked.append([boosting.scores(large[fold], rows), own + faint.scores(small[fold], rows)])
        stacked[-1].append(own + linear_scores[fold])
    terms = [_terms(scores, taken[held]) for scores, (_, held) in zip(stacked, splits)]
    missed = [folds.values[held] - means[fold, taken[held]] for fold, (_, held) in enumerate(splits)]
    grams = np.array([(own * weight[held]) @ own.T for own, (_, held) in zip(terms, splits)])
    moments = np.array([(own * weight[held]) @ left for own, left, (_, held) in zip(terms, missed, splits)])
    for fold, (_, held) in enumerate(splits):  # a fold's own outcomes have no say in its shares
        shares = _shares(np.delete(grams, fold, 0).sum(axis=0), np.delete(moments, fold, 0).sum(axis=0))
        held_out[held] = means[fold] + sum(map(_weighted, stacked[fold], shares))

    shares = _shares(grams.sum(axis=0), moments.sum(axis=0))
    parts = [(large, shares[0]), (small, shares[1]), (common, shares[1] + shares[2])]
    trees = _summed_trees(parts, is_taken.shape[1])
    weights = np.ascontiguousarray(_weighted(linear.T, shares[2]).T, np.float32)
    return CostModel(
        centre + unit * held_out,
        centre + unit * means.mean(axis=0),
        unit,
        Encoded(job.views.features(_LINEAR_VIEW).encoding, LinearScorer(weights)),
        boosting.encoded(trees),
        usual,
    )


@dataclass(frozen=True)
class _Folds:
    """The entries' outcomes, standardised, and the regressions on them. Each gives a model for every split."""

    job: Job
    taken: Array
    values: Array
    weight: Array
    splits: list[Split]

    def means(self, starts: Array, factor: Array | float) -> Array:
        """Of what each split's `starts` miss, for each answer, with one more row at the mean of all."""
        means, weight = [], as_counts(self.weight * factor)
        for (kept, _), left in zip(self.splits, self.values - starts):
            n_answers, own = self.job.regrets.n_classes, weight[kept]
            sums, masses = (np.bincount(self.taken[kept], each, n_answers) for each in (own * left[kept], own))
            means.append((sums + sums.sum() / masses.sum()) / (masses + 1))
        return np.array(means)

    def boosted(self, trainer: BoostingTrainer, is_seen: Array, starts: Array) -> list[TreeScorer]:
        entries, table = np.arange(len(is_seen)), is_seen * self.values[:, None]
        objective = Objective(table, entries, self.job.regrets.rows, self.weight, is_seen=is_seen)
        return trainer.regress_on_splits(objective, self.splits, starts)

    def linear(self, starts: Array) -> tuple[Array, list[Array]]:
        """Ridge regression for each answer: the mean weights, and each split's scores of the entries it holds out."""
        job, n_answers = self.job, self.job.regrets.n_classes
        features = job.views.features(_LINEAR_VIEW)
        what = f"A linear model of {n_answers:,} answers and {features.width:,} features"
        require_memory(40 * n_answers * features.width, what, "Use fewer columns or answers.")
        X, weights = features.whole(job.workers), np.zeros((n_answers, features.width + 1))
        total, scores = np.zeros(weights.shape), []
        for (kept, held), start in zip(self.splits, starts):
            order = kept[self.taken[kept].argsort(kind="stable")]
            for answer, own in enumerate(np.split(order, np.searchsorted(self.taken[order], np.arange(1, n_answers)))):
                loss = partial(_squared, (self.values[own] - start[own])[:, None], self.weight[own, None])
                zeros, rows = np.zeros((1, weights.shape[1])), job.regrets.rows[own]
                weights[answer] = minimise(X, rows, loss, zeros, 1e-2, 5, job.workers)[0] if len(own) else 0
            total += weights
            scores.append(LinearScorer(weights.astype(np.float32)).scores(features.batch(job.regrets.rows[held])))
        return total / len(self.splits), scores


def _squared(values: Array, weight: Array, scores: Array) -> LossExpansion:
    weight, error = rules.RIDGE_FIT * weight, scores - values
    return LossExpansion(float((weight * error**2).sum() / 2), weight * error, weight, lambda change: weight * change)


def _terms(members: list[Array], taken: Array) -> Array:
    """For each member in turn, its mean over the answers, and the taken answer's difference from that."""
    means = [scores.mean(axis=1, dtype=np.float64) for scores in members]
    own = [scores[np.arange(len(taken)), taken] for scores in members]
    return np.array([term for mean, whole in zip(means, own) for term in (mean, whole - mean)])


def _shares(gram: Array, moment: Array) -> Array:
    """Least squares without negative shares, drawn a little towards equal ones. A row for each member's two terms."""
    equal = 2 / len(moment)
    gram, moment, shares = gram + np.eye(len(moment)), moment + equal, np.full(len(moment), equal)
    for _ in range(100):
        for at in range(len(shares)):
            shares[at] = max(0, shares[at] + (moment[at] - gram[at] @ shares) / gram[at, at])
    return shares.reshape(-1, 2)


def _weighted(scores: Array, shares: Array) -> Array:
    mean = scores.mean(axis=1, keepdims=True)
    return shares[0] * mean + shares[1] * (scores - mean)


def _summed_trees(parts: list[tuple[list[TreeScorer], Array]], n_answers: int) -> TreeScorer:
    """The mean over the folds of each member, weighted by its shares."""
    grown: list[Grown] = []
    for folds, shares in parts:
        for trees in folds if shares.any() else ():
            values = np.broadcast_to(_weighted(trees.values, shares), (len(trees.values), n_answers))
            grown += replace(trees, values=values.astype(np.float32) / len(folds)).grown()
    return TreeScorer.of(grown, np.zeros(n_answers), 1)
