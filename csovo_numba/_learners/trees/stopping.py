"""Boosting one model for each fold, until their held-out loss no longer falls."""

from functools import partial

import numpy as np

from ..._features.batch import Batch
from ..._runtime.arrays import Array, read_only
from ..._runtime.workers import Workers
from ..._targets.folding import Split, at_most, by_first_row
from ..._targets.folds import splits_for
from .booster import Booster, Recipe, TrainingSet
from .histograms import Binned
from .objective import Objective
from .scorer import Grown, TreeScorer

_TREES_PER_CHECK = 4
_PATIENCE = 1.5  # in learning rates: the trees that may pass without a lower held-out loss
_FEWEST_IN_A_CLASS = 10  # rows


def boost(
    binned: Binned, objective: Objective, labels: Array, recipe: Recipe, scores_folds: bool, workers: Workers
) -> tuple[TreeScorer, Array]:
    """The mean of the folds' models and, if it `scores_folds`, each one's scores of the entries that it held out."""
    objective = objective.for_boosting()
    data, entries = TrainingSet(binned, objective), np.arange(len(objective.rows))
    boosters: list[Booster] = []
    n_trees, held_out = np.array([recipe.n_trees]), np.zeros((0, objective.n_outputs))
    if recipe.n_folds is not None:
        splits = splits_for(recipe.folding, objective.rows, by_first_row(labels), recipe.n_folds, recipe.seed)
        splits = at_most(recipe.n_folds, splits)
        # No number of trees could name a whole class that a fold lacks. A few odd rows, though, may be any rows.
        is_odd = np.bincount(labels)[labels] < _FEWEST_IN_A_CLASS
        fair = [(kept, held[is_odd[held] | np.isin(labels[held], labels[kept])]) for kept, held in splits]
        bases = [objective.base_of(kept) if scores_folds else objective.base for kept, _ in fair]
        boosters = [Booster(data, recipe, split, base) for split, base in zip(fair, bases)]
        losses = _grow_in_step(boosters, recipe, workers)
        n_trees = _best_counts(losses.sum(axis=1), recipe)
        if scores_folds:
            held_out = _held_out_scores(data, boosters, splits, losses, recipe)
        if not np.isin(entries, np.concatenate([kept for kept, _ in splits])).all():
            boosters = []
    if not boosters:
        recipe = recipe._replace(n_trees=int(n_trees.max()), n_folds=None)
        boosters = [Booster(data, recipe, (entries, entries[:0]), objective.base)]
        _grow_in_step(boosters, recipe, workers)
    grown = [tree for booster in boosters for tree in _first_trees(booster, n_trees)]
    return TreeScorer.of(grown, objective.base, 1 / len(boosters)), held_out


def regress(
    binned: Binned, objective: Objective, splits: list[Split], starts: Array, recipe: Recipe, workers: Workers
) -> list[TreeScorer]:
    """For each split, a model of what its row of `starts` misses. The targets must vary by about 1."""
    data = TrainingSet(binned, objective)
    boosters = [Booster(data, recipe, split, np.zeros(objective.n_outputs)) for split in splits]
    for booster, own in zip(boosters, starts):
        booster.start_from(own)
    losses = _grow_in_step(boosters, recipe, workers)
    return [_stopped_by_the_others(boosters, fold, losses, recipe) for fold in range(len(splits))]


def _grow_in_step(boosters: list[Booster], recipe: Recipe, workers: Workers) -> Array:
    """Grow the folds' models together, and return their losses (n_checks, n_folds, n_losses), from before any tree.

    One fold alone may hold no row of a rare class, and would never stop.
    """
    rng = np.random.default_rng([recipe.seed, 5])
    work = _TREES_PER_CHECK * sum(booster.work for booster in boosters)
    threads_each = max(1, workers.threads_for(work) // len(boosters))

    def advance(seeds: Array, fold: int) -> Array:
        boosters[fold].add_trees(seeds[:, fold], threads_each, workers)
        return boosters[fold].held_out_losses()

    losses = [np.array([booster.held_out_losses() for booster in boosters])]
    first = losses[0].sum(axis=0)
    least = first.sum()
    n_grown = n_useful = 0
    workers.report("trees", 0, recipe.n_trees)
    while n_grown < min(recipe.n_trees, n_useful + _PATIENCE / recipe.learning_rate):
        n_more = min(_TREES_PER_CHECK, recipe.n_trees - n_grown)
        seeds = rng.integers(2**32, size=(n_more, len(boosters), 3))
        losses.append(np.array(workers.map(partial(advance, seeds), range(len(boosters)), work)))
        n_grown += n_more
        total = _total(losses[-1].sum(axis=0), first)
        if total < least or recipe.n_folds is None:
            least, n_useful = total, n_grown
        workers.report("trees", n_grown, recipe.n_trees, may_end_sooner=recipe.n_folds is not None)
    if n_grown < recipe.n_trees:
        workers.report_early_end("trees", n_grown, "the held-out loss no longer fell")
    return np.array(losses)


def _total(losses: Array, first: Array) -> Array:
    """Over the problems. One that trees only harm does not stop the others."""
    return np.minimum(losses, first).sum(axis=-1)


def _best_counts(losses: Array, recipe: Recipe) -> Array:
    """The best number of trees for each binary problem, or for all classes, from their losses at each check."""
    checks = np.minimum(losses.argmin(axis=0), _total(losses, losses[0]).argmin())
    return np.minimum(_TREES_PER_CHECK * checks, recipe.n_trees)


def _first_trees(booster: Booster, n_trees: Array) -> list[Grown]:
    trees = enumerate(booster.grown[: n_trees.max()])
    return [tree if t < n_trees.min() else tree._replace(values=tree.values * (t < n_trees)) for t, tree in trees]


def _held_out_scores(
    data: TrainingSet, boosters: list[Booster], splits: list[Split], losses: Array, recipe: Recipe
) -> Array:
    """Fold after fold."""
    batches = (Batch(read_only(data.binned.codes[held])) for _, held in splits)
    return np.concatenate(
        [_stopped_by_the_others(boosters, fold, losses, recipe).scores(batch) for fold, batch in enumerate(batches)]
    )


def _stopped_by_the_others(boosters: list[Booster], fold: int, losses: Array, recipe: Recipe) -> TreeScorer:
    """A fold's model, with as many trees as are best for the other folds, so that its own loss does not flatter it."""
    n_trees = _best_counts(np.delete(losses, fold, axis=1).sum(axis=1), recipe)
    return TreeScorer.of(_first_trees(boosters[fold], n_trees), boosters[fold].base, 1)
