"""Running the methods of a comparison on its folds."""

from dataclasses import dataclass
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np

from .._core.regrets import Regrets
from .._runtime.arrays import Array
from .._runtime.workers import Workers
from .._tables.table import Table
from .._targets.folding import Folding, Split
from .._targets.folds import Folds
from .._targets.forms import Targets
from .comparison import CONSTANT
from .limited import Judge
from .logged import LogStudy
from .methods import Fold, fit_on_table, on_rows, on_table, with_settings


class Answers(NamedTuple):
    """A method's answers, one for each time that a row was held out."""

    given: Array | None  # None for those that a log took
    by_another_fold: Array | None = None  # on a log, those of the next fold's model, which show how steady it is


AS_TAKEN = Answers(None)


@dataclass(frozen=True)
class Contest:
    X: Any
    tables: dict[str, Table]  # for our own estimators
    targets: Targets
    asked: Folding
    splits: list[Split]  # of the rows of X
    judge: Judge
    study: LogStudy | None

    def places(self, answers: Answers) -> Array:
        return self.targets.true_classes()[1][self.judge.rows] if answers.given is None else answers.given

    def fixed(self, answers: Array) -> Answers:
        """Of a rule that learns nothing, from its answers to all rows."""
        given = answers[self.judge.rows]
        is_as_taken = self.study is not None and np.array_equal(given, self.places(AS_TAKEN))
        return AS_TAKEN if is_as_taken else Answers(given, given)

    def constant(self, regrets: Regrets, folds: Folds) -> Answers:
        sizes, is_limited = [len(held) for _, held in self.splits], self.judge.limits is not None
        if (study := self.study) is None:
            means = np.array([regrets.take(kept).totals() / len(kept) for kept, _ in folds.splits])
            said = means if is_limited else means.argmin(axis=1)
            return Answers(self.judge.answers(CONSTANT, said.repeat(sizes, axis=0)))
        means = np.array([study.mean_costs(kept) for kept, _ in self.splits])
        own, of_next = (
            study.constant(each.repeat(sizes, axis=0), self.judge.rows, is_limited)
            for each in (means, np.roll(means, -1, axis=0))
        )
        return Answers(self.judge.answers(CONSTANT, own), self.judge.answers(CONSTANT, of_next))

    def run(self, name: str, method: Any, shared: dict[str, Any], progress: Workers) -> tuple[Answers, float]:
        """Its answers, and the seconds of a typical fold; the first may have had to compile."""
        table, said, of_earlier, times = self.tables.get(name), [], [], []
        for number, (kept, held) in enumerate(self.splits):
            start = perf_counter()
            model, fold = with_settings(method, shared), self._fold(kept, held)
            if table is None:
                said.append(on_rows(name, model, self.X, self.study.fold_for(model, fold) if self.study else fold))
            else:
                fit_on_table(model, table, fold)
                said.append(on_table(model, table, fold))
            times.append(perf_counter() - start)
            if table is not None and self.study is not None:
                of_earlier.append(on_table(model, table, self._fold(kept, self.splits[number - 1][1])))
            progress.report(name, len(said), len(self.splits))
        of_next = self.judge.answers(name, np.concatenate([*of_earlier[1:], of_earlier[0]])) if of_earlier else None
        return Answers(self.judge.answers(name, np.concatenate(said)), of_next), float(np.median(times))

    def _fold(self, kept: Array, held: Array) -> Fold:
        training, testing = self.targets.take(kept), self.targets.take(held)
        return Fold(kept, held, training, testing, self.asked.take(kept), self.judge.limits is not None)
