"""Running the methods of a comparison on its folds."""

from dataclasses import dataclass
from time import perf_counter
from typing import Any

import numpy as np

from .._core.configurable import fresh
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
from .methods import Fold, on_rows, on_table


@dataclass(frozen=True)
class Contest:
    """Its methods give an answer for each time that a row is held out."""

    X: Any
    tables: dict[str, Table]  # for our own estimators
    targets: Targets
    asked: Folding
    splits: list[Split]  # of the rows of X
    judge: Judge
    study: LogStudy | None

    def constant(self, regrets: Regrets, folds: Folds) -> Array:
        sizes, is_limited = [len(held) for _, held in self.splits], self.judge.limits is not None
        if self.study is not None:
            costs = np.repeat([self.study.mean_costs(kept) for kept, _ in self.splits], sizes, axis=0)
            return self.judge.answers(CONSTANT, self.study.constant(costs, self.judge.rows, is_limited))
        means = np.array([regrets.take(kept).totals() / len(kept) for kept, _ in folds.splits])
        return self.judge.answers(CONSTANT, (means if is_limited else means.argmin(axis=1)).repeat(sizes, axis=0))

    def run(self, name: str, method: Any, progress: Workers) -> tuple[Array, float]:
        """Its answers, and the seconds of a typical fold; the first may have had to compile."""
        table, said, times = self.tables.get(name), [], []
        for kept, held in self.splits:
            start = perf_counter()
            training, testing = self.targets.take(kept), self.targets.take(held)
            fold = Fold(kept, held, training, testing, self.asked.take(kept), self.judge.limits is not None)
            fold, model = fold if self.study is None else self.study.fold_for(method, fold), fresh(method)
            said.append(on_table(model, table, fold) if table else on_rows(name, model, self.X, fold))
            times.append(perf_counter() - start)
            progress.report(name, len(said), len(self.splits))
        return self.judge.answers(name, np.concatenate(said)), float(np.median(times))
