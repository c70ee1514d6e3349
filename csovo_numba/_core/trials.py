"""Cross-validation of many trials that share features, Gram matrices and warm starts."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from .._features.views import Features
from .._runtime.arrays import Array
from .._runtime.workers import Workers
from .._targets.folding import Split, by_first_row
from .._targets.folds import Folds
from .job import Fitted, Job
from .learner import Learner, Trainer


@dataclass(frozen=True)
class Trial(ABC):
    learner: Learner
    features: Features

    @property
    @abstractmethod
    def task(self) -> Hashable:
        """Equal for trials that pose the same problems."""

    @abstractmethod
    def fit(self, trainer: Trainer, entries: Array) -> Any:
        """A model of some entries."""

    @abstractmethod
    def read(self, trainer: Trainer, model: Any, entries: Array) -> Array:
        """What that model says of each of some entries."""

    def cross_fit(self, trainer: Trainer) -> tuple[Any, Array] | None:
        """The model of all entries, and what is said of the cases of the learner's own folds, if one fit gives both."""
        return None


class Trials:
    """Runs a job's trials on its folds, and on all entries. One that several plans ask for runs once.

    `stage` is what progress lines call the folds.
    """

    def __init__(self, job: Job, n_folds: int, stage: str = "folds") -> None:
        self.job = job
        self.n_folds = n_folds
        self.stage = stage
        self.capped: list[str] = []  # a line for each solver that stopped at its cap
        self._said: dict[tuple[Learner, Hashable], Array] = {}
        self._models: dict[tuple[Learner, Hashable], Any] = {}

    @cached_property
    def folds(self) -> Folds:
        job, rows = self.job, self.job.regrets.rows
        _, labels = job.targets.true_classes()
        return Folds.of(job.views.folding, rows, by_first_row(labels[rows]), self.n_folds, job.seed)

    def held_out(self, trials: Sequence[Trial]) -> list[Array]:
        """What each trial says of the cases.

        One fit is enough for a learner that scores out of bag, or that trains a model on each of these very folds.
        """
        for trial in _not_in(self._said, trials):
            if self._trains_on_these_folds(trial.learner) and (
                both := trial.cross_fit(self.job.trainer(trial.learner))
            ):
                self._models[_key(trial)], self._said[_key(trial)] = both
        new = _not_in(self._said, trials)
        may_bag = self.job.views.folding.allows_out_of_bag
        bagged = [trial for trial in new if may_bag and trial.learner._abilities.out_of_bag]
        for trial, model in zip(bagged, self.fitted(bagged)):
            self._said[_key(trial)] = trial.read(self.job.trainer(trial.learner), model, self.folds.cases)
        others = _not_in(self._said, new)
        for trial, pieces in zip(others, self._run(others, self.folds.splits)):
            self._said[_key(trial)] = np.concatenate(pieces)
        return [self._said[_key(trial)] for trial in trials]

    def _trains_on_these_folds(self, learner: Learner) -> bool:
        own, n_splits = learner._abilities.n_folds, len(self.folds.splits)
        if own is None or not 1 < n_splits <= own:
            return False
        return own == self.n_folds or bool(self.job.views.folding.given_for(self.job.regrets.rows))

    def fitted(self, trials: Sequence[Trial]) -> list[Any]:
        """Each trial's model of all entries."""
        new = _not_in(self._models, trials)
        everything = np.arange(len(self.job.regrets.rows))
        for trial, (model,) in zip(new, self._run(new, [(everything, everything[:0])])):
            self._models[_key(trial)] = model
        return [self._models[_key(trial)] for trial in trials]

    def on_one_split(self, trial: Trial, split: Split) -> Array:
        """What a trial says of the entries that any split holds out. Nothing is kept, not even a solver's complaint."""
        trainer = trial.learner._bind(trial.features, self.job.workers, self.job.seed)

        def run(split: Split) -> Array:
            return trial.read(trainer, trial.fit(trainer, split[0]), split[1])

        return trainer.workers.map(run, [split], stage="a first fold")[0]

    def _run(self, trials: Sequence[Trial], splits: Sequence[Split]) -> list[list[Any]]:
        results, capped = _run_on_splits(trials, splits, self.job.workers, self.job.seed, self.stage)
        self.capped += capped
        return results


class Plan(ABC):
    """How a candidate of the search is fitted. The `trials` of all plans run first, so that they share their work."""

    learners: list[Learner]
    trials: list[Trial]

    @abstractmethod
    def held_out_answers(self, trials: Trials) -> Array:
        """The answer to each case of the folds, by a model that has not seen it."""

    @abstractmethod
    def refit(self, trials: Trials) -> Fitted: ...


def _key(trial: Trial) -> tuple[Learner, Hashable]:
    return trial.learner, trial.task  # learners are told apart by identity


def _not_in(known: dict[tuple[Learner, Hashable], Any], trials: Sequence[Trial]) -> list[Trial]:
    return list({_key(trial): trial for trial in trials if _key(trial) not in known}.values())


def _run_on_splits(
    trials: Sequence[Trial], splits: Sequence[Split], workers: Workers, seed: int, stage: str
) -> tuple[list[list[Any]], list[str]]:
    """The results `[trial][split]`, which are the models where nothing is held out; and the solvers' complaints.

    Trials of one learner family share a Gram matrix, which is dropped before the next family's is made.
    """
    results: list[list[Any]] = [[] for _ in trials]
    capped: list[str] = []
    if workers.executor is not None and len(splits) > 1 and trials:
        calls = [(trials, split, seed) for split in splits]
        names = " and ".join(dict.fromkeys(trial.learner._name for trial in trials))
        for outcomes, lines in workers.named(names).submit(_run_elsewhere, calls, stage):
            for result, outcome in zip(results, outcomes):
                result += outcome
            capped += lines
        return results, capped

    for members in _families(trials):
        family = [trials[position] for position in members]
        base = family[0].learner._bind(family[0].features, workers, seed)
        for outcomes in _run_family(base, family, splits, stage):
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
        return str(trial.task), trial.learner._place_on_path(), repr(trial.learner)

    families: dict[tuple[Features, Hashable], list[int]] = {}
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
            model = trial.fit(trainer, kept)
            outcomes.append(trial.read(trainer, model, held) if len(held) else model)
        return outcomes

    if len(splits) * len(family) > 1:
        base.prepare()
    safe = bool(base.workers.n_jobs) or all(trial.learner._abilities.thread_safe for trial in family)
    stage = stage if len(splits) > 1 else ""  # a lone fit shows its own progress
    return base.workers.map(run, splits, stage=stage, threaded=safe and base.features.n_rows > 1000)


def _run_elsewhere(trials: Sequence[Trial], split: Split, seed: int) -> tuple[list[list[Any]], list[str]]:
    return _run_on_splits(trials, [split], Workers(1), seed, stage="")
