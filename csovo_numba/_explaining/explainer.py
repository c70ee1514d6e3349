"""From a fitted model's outputs to the Shapley values of its answers."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from .._features.batch import RUN, Batch
from .._runtime.arrays import Array
from .._runtime.memory import BLOCK_BYTES, spans
from .._runtime.workers import SLICE_WORK, Demand, Workers
from .._tables.frames import is_pandas
from .._tables.table import Table
from .background import representatives
from .explanation import MOST_BACKGROUND, Explanation
from .judge import ENDLESS, Judge
from .mixing import Mixer, Rows
from .shapley import Game, shapley_values

FEWEST_ROWS = 10  # of the background
_LIGHT = 500  # multiply-adds for each column

Over = Callable[[Table, Callable[[Batch, slice], Array]], Array]  # runs a task on each batch of a table


def explanation(
    read: Callable[[Any], Table],
    judge_for: Callable[[Table], Judge],
    over: Over,
    X: Any,
    background: Any,
    demand: Demand,
    untouched: bool,
    workers: Workers,
) -> Explanation:
    """`read` gives a table without its derived columns."""
    own = others = Rows(read(X))
    judge = judge_for(own.table)
    answers, runners_up, stakes = _contests(judge, own.table, over)
    at_rows = at_background = over(own.table, lambda batch, _: judge.outputs(batch))
    if background is not None:
        try:
            others = Rows(read(background))
            at_background = over(others.table, lambda batch, _: judge.outputs(batch))
        except ValueError as error:
            raise ValueError(f"In background, which is read as X is: {error}") from None
    if len(others) < FEWEST_ROWS:
        whose = "X, which is the default background," if background is None else "background"
        raise ValueError(
            f"{whose} has {len(others)} row{'s' * (len(others) > 1)}, but an explanation needs at least {FEWEST_ROWS} "
            "to compare with. Pass more as background=, such as the training rows."
        )
    with np.errstate(invalid="ignore", over="ignore"):
        most = abs(stakes) * np.maximum(abs(at_rows), abs(at_background).max(axis=0))
    if (is_endless := ~(most.max(axis=1) < ENDLESS)).any():
        row = int(is_endless.argmax())
        answer, runner_up = judge.answers[[answers[row], runners_up[row]]].tolist()
        raise ValueError(
            f"X row {row} gets {answer!r} over {runner_up!r}, but one of them risks an infinite cost, so the advantage "
            "cannot be split. Use a large finite cost in its place."
        )
    explainer = _Explainer(judge.outputs, demand, Mixer(own, others, untouched), at_background, workers)
    advantage = (at_rows * stakes).sum(axis=1)
    baseline = ((at_background / len(others)).sum(axis=0) * stakes).sum(axis=1)
    contributions = np.empty((len(own), own.table.schema.n_features))

    def explain(row: int) -> float:
        contributions[row], error = explainer.row(row, stakes[row], advantage[row], baseline[row])
        return error

    errors = workers.map(explain, range(len(own)), stage="explained rows", threaded=demand.compiled)
    return Explanation(
        contributions=contributions,
        baseline=baseline,
        advantage=advantage,
        answers=judge.answers[answers],
        runners_up=judge.answers[runners_up],
        columns=[own.table.schema.key(position) for position in range(contributions.shape[1])],
        unit=judge.unit,
        _errors=np.array(errors),
        _heard=np.flatnonzero(explainer.mixer.is_heard).tolist(),
        _cells=own.cells,
        _row_names=np.fromiter(X.index if is_pandas(X) else range(len(own)), object, len(own)),
        _n_background=len(others),
    )


def _contests(judge: Judge, table: Table, over: Over) -> tuple[Array, Array, Array]:
    """Each row's answer, its runner-up, and the *stakes*: the advantage of any mix is its outputs times those."""
    answers = over(table, lambda batch, span: judge.decoder(span).decide(batch, None))
    merits, rows = over(table, judge.merits), np.arange(len(answers))
    if merits.shape[1] < 2:
        raise ValueError("costs has only one answer, so there is no runner-up to explain it against.")
    first, second = np.argsort(-merits, axis=1, kind="stable")[:, :2].T
    runners_up = np.where(first == answers, second, first)
    if judge.matrices is None:
        stakes = np.zeros(merits.shape)
        stakes[rows, answers], stakes[rows, runners_up] = 1, -1
    else:
        own = rows % len(judge.matrices)
        with np.errstate(invalid="ignore", over="ignore"):
            stakes = judge.matrices[own, :, runners_up] - judge.matrices[own, :, answers]
    return answers, runners_up, stakes


class _Explainer:
    """It scores mixes of rows, against the background rows that stand for all."""

    def __init__(
        self, outputs: Callable[[Batch], Array], demand: Demand, mixer: Mixer, at_background: Array, workers: Workers
    ) -> None:
        self.outputs, self.mixer, self.workers = outputs, mixer, workers
        self.n_outputs, n_rows = at_background.shape[1], len(at_background)
        width = 4 * mixer.schema.width + demand.width + 8 * self.n_outputs
        self.block = RUN * max(1, min(BLOCK_BYTES // width, 16 * SLICE_WORK // (demand.work + 1)) // RUN)
        # Trees and kernels take little longer for a whole run than for its first row.
        self.has_runs = demand.compiled and demand.work > _LIGHT * mixer.schema.width
        self.partners, self.weight = np.arange(n_rows), np.full(n_rows, 1 / n_rows)
        if n_rows > MOST_BACKGROUND and mixer.is_heard.sum() > 1:  # a lone column needs no mixes
            among_themselves = partial(self._of_mixes, Mixer(mixer.others, mixer.others, mixer.untouched))
            self.partners, self.weight = representatives(
                among_themselves, at_background, mixer.is_heard, workers, demand
            )
        self.at_partners = at_background[self.partners]

    def _of_mixes(self, mixer: Mixer, rows: Array, partners: Array, is_own: Array) -> Array:
        parts = [np.empty((0, self.n_outputs))]
        for span in spans(len(partners), self.block):
            self.workers.check()
            table = mixer.table(rows[span], partners[span], is_own[span])
            runs = _runs(rows[span] * len(mixer.others) + partners[span]) if self.has_runs else None
            parts.append(self.outputs(Batch(table, runs=runs)))
        return np.concatenate(parts)

    def row(self, row: int, stakes: Array, advantage: float, baseline: float) -> tuple[Array, float]:
        """Its contributions, and their summed error. They are worked out in a unit near 1, since errors are squared."""
        at_partners = (self.at_partners * stakes).sum(axis=1)
        unit = 2.0 ** math.frexp(max(abs(at_partners).max(), abs(advantage), 1e-300) / 2)[1]

        def of_mixes(places: Array, is_own: Array) -> Array:
            outputs = self._of_mixes(self.mixer, np.full(len(places), row), self.partners[places], is_own)
            return np.einsum("nk,k->n", outputs, stakes / unit)

        differs = self.mixer.differences(row, self.partners)
        game = Game(of_mixes, differs, self.weight, at_partners / unit, advantage / unit)
        values, error = shapley_values(game, RUN if self.has_runs else 1)
        return unit * _adding_up(values, (advantage - baseline) / unit, self.mixer.is_heard), unit * error


def _runs(pairs: Array) -> Array:
    """Where the runs start, and their end. Each has mixes of one pair of rows only."""
    places = np.arange(len(pairs))
    firsts = np.maximum.accumulate(places * (np.diff(pairs, prepend=-1) != 0))
    return np.append(np.flatnonzero((places - firsts) % RUN == 0), len(pairs))


def _adding_up(values: Array, total: float, is_heard: Array) -> Array:
    """What the representatives miss of the whole background is shared out in proportion."""
    sizes = abs(values) if values.any() else is_heard
    return values + (total - values.sum()) * sizes / sizes.sum() if sizes.any() else values
