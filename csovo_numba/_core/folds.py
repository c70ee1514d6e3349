"""Cross-validation of many trials that share features, Gram matrices and warm starts."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._features.views import Features
from .._runtime.arrays import Array
from .._runtime.workers import Workers
from .learner import Learner, Trainer

Split = tuple[Array, Array]  # the entries kept for training, and those held out


def stratified(labels: Array, n_folds: int, seed: int) -> list[Split]:
    """Deal each class's rows round the folds in random order. A small class is in as many folds as it has rows."""
    order = np.random.default_rng([seed, 3]).permutation(len(labels))
    if len(labels) == 1:  # nothing can be held out
        return [(order, order)]
    by_class = order[labels[order].argsort(kind="stable")]
    fold = np.empty(len(labels), np.intp)
    fold[by_class] = np.arange(len(labels)) % n_folds
    return [(np.flatnonzero(fold != k), np.flatnonzero(fold == k)) for k in range(min(n_folds, len(labels)))]


def by_first_row(labels: Array) -> Array:
    """Each label as the place where it first occurs, so that folds do not depend on what the classes are called."""
    _, firsts, places = np.unique(labels, return_index=True, return_inverse=True)
    return firsts[places]


@dataclass(frozen=True)
class Trial(ABC):
    learner: Learner
    features: Features

    @property
    @abstractmethod
    def task(self) -> str:
        """The same text for trials that pose the same problems."""

    @abstractmethod
    def run(self, trainer: Trainer, kept: Array, held: Array) -> Any:
        """Train on some entries, and say something about others."""


def run_trials(
    trials: Sequence[Trial], splits: Sequence[Split], workers: Workers, seed: int
) -> tuple[list[list[Any]], list[str]]:
    """The results `[trial][split]`, and a line for each solver that stopped at its cap.

    A learner that scores its training rows out of bag is fitted once, on all entries, and stands in for the folds.
    """
    entries = np.arange(sum(len(held) for _, held in splits))
    is_bagged = [len(entries) > 0 and trial.learner._abilities.out_of_bag for trial in trials]
    bagged = [trial for trial, flag in zip(trials, is_bagged) if flag]
    others = [trial for trial, flag in zip(trials, is_bagged) if not flag]
    once, _ = _run_on_splits(bagged, [(entries, entries)], workers, seed)
    folded, capped = _run_on_splits(others, splits, workers, seed)
    shared_out = [[outcome[held] for _, held in splits] for (outcome,) in once]
    return [(shared_out if flag else folded).pop(0) for flag in is_bagged], capped


def _run_on_splits(
    trials: Sequence[Trial], splits: Sequence[Split], workers: Workers, seed: int
) -> tuple[list[list[Any]], list[str]]:
    """Trials of one learner family share a Gram matrix, which is dropped before the next family's is made."""
    results: list[list[Any]] = [[] for _ in trials]
    capped: list[str] = []
    if workers.executor is not None and len(splits) > 1 and trials:
        calls = [(trials, split, seed) for split in splits]
        for outcomes, lines in workers.submit(_run_elsewhere, calls, "folds"):
            for result, outcome in zip(results, outcomes):
                result += outcome
            capped += lines
        return results, capped

    families = _families(trials)
    for number, members in enumerate(families, 1):
        family = [trials[position] for position in members]
        base = family[0].learner._bind(family[0].features, workers, seed)
        for outcomes in _run_family(base, family, splits, f"folds of learner {number}/{len(families)}"):
            for position, outcome in zip(members, outcomes):
                results[position].append(outcome)
        capped += base.capped
    return results, capped


def _families(trials: Sequence[Trial]) -> list[list[int]]:
    """The positions of the trials that can share work.

    A warm start moves a solution within its tolerance. So a family runs in an order of its own, and the order
    in which the trials were listed changes no answer.
    """

    def order(position: int) -> tuple[str, float, str]:
        trial = trials[position]
        return trial.task, trial.learner._place_on_path(), repr(trial.learner)

    families: dict[tuple[Features, str], list[int]] = {}
    for position, trial in enumerate(trials):
        families.setdefault((trial.features, trial.learner._family()), []).append(position)
    return [sorted(members, key=order) for members in families.values()]


def _run_family(base: Trainer, family: list[Trial], splits: Sequence[Split], stage: str) -> list[list[Any]]:
    def run(split: Split) -> list[Any]:
        kept, held = split
        trainer = base
        outcomes = []
        for trial in family:
            if not len(held):  # a final fit starts cold
                trainer = base
            trainer = trainer.with_learner(trial.learner)
            outcomes.append(trial.run(trainer, kept, held))
        return outcomes

    if len(splits) * len(family) > 1:
        base.prepare()
    safe = bool(base.workers.n_jobs) or all(trial.learner._abilities.thread_safe for trial in family)
    return base.workers.map(run, splits, stage=stage, threaded=safe and base.features.n_rows > 1000)


def _run_elsewhere(trials: Sequence[Trial], split: Split, seed: int) -> tuple[list[list[Any]], list[str]]:
    return _run_on_splits(trials, [split], Workers(1), seed)


def gathered(pieces: Sequence[Array], splits: Sequence[Split]) -> Array:
    """What the folds said of their held-out entries, in the order of the entries."""
    entries = np.concatenate([held for _, held in splits])
    return np.concatenate(pieces)[entries.argsort()]


def mean_and_error(values: Array, weight: Array) -> tuple[Array, Array]:
    """The weighted mean along the last axis, and its standard error."""
    share = weight / weight.sum()
    mean = (values * share).sum(axis=-1)
    return mean, np.hypot.reduce((values - mean[..., None]) * share, axis=-1, initial=0)
