"""The Shapley values of one row, as the mean of those against each background row.

Against one such row, only the columns that differ count. If they are few, every mix of the two rows is scored. Else
the values are estimated from *walks*: the columns are changed one by one to the row's own, and then back in the same
order, and each is credited with its steps. That is exact for interactions of two columns (Mitchell et al., 2022). The
orders come from Latin squares (Williams, 1949), so that each column has each place equally often.

The background rows whose walks disagree most get twice as many, until the error of the mean is small.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .._features.batch import RUN
from .._runtime.arrays import Array, int64
from .._runtime.compiler import compiled
from .._runtime.memory import BLOCK_BYTES

TOLERANCE = 0.04  # of the expected absolute errors, summed, as a share of the summed absolute values
_FEWEST_MIXES, _MOST_MIXES = 1024, 80_000  # for one row
_WORST = 0.7  # the background rows with this share of the variance get more walks
_LAG = 2  # and so do those that have had so many times fewer than the mean, since they may only have been lucky
_MEAN_ERROR = math.sqrt(2 / math.pi)  # of a normal estimate, in standard errors
_EVERY_MIX = 0  # in place of a number of walks
_LUCK = np.random.default_rng(0).random(65_521)


class Game(NamedTuple):
    """One row against some background rows."""

    advantage: Callable[[Array, Array], Array]  # of mixes, from each one's background row and the row's own columns
    differs: Array  # bool (n_background, n_columns)
    weight: Array  # of the background rows; it sums to 1
    at_background: Array  # the advantage there
    at_row: float


class Tally(NamedTuple):
    """For each background row."""

    sums: Array  # of its walks' values, for each column; or its exact values
    squares: Array
    gaps: Array  # the squares of half the differences between their two ways
    n_walks: Array


def shapley_values(game: Game, fewest: int) -> tuple[Array, float]:
    """They, and the sum of their expected absolute errors. Each background row starts with walks of `fewest` mixes."""
    n_background, n_columns = game.differs.shape
    sums, squares, gaps = np.zeros((3, n_background, n_columns))
    tally = Tally(sums, squares, gaps, np.zeros(n_background, np.int64))
    sizes = game.differs.sum(axis=1, dtype=np.int64)
    per_walk, in_all = np.maximum(2 * sizes - 2, 1), np.maximum(2 ** np.minimum(sizes, 32) - 2, 0)
    fewest = max(fewest, _FEWEST_MIXES // n_background)
    partners = np.arange(n_background)
    more = np.where(in_all <= max(RUN, fewest), _EVERY_MIX, np.maximum(1, fewest // per_walk))
    n_mixes = 0
    while True:
        lengths = np.where(more == _EVERY_MIX, in_all[partners], more * per_walk[partners])
        _play(game, partners, more, lengths, tally)
        n_mixes += lengths.sum()
        n_walks = np.maximum(tally.n_walks, 1)[:, None]
        means = tally.sums / n_walks
        # A few walks may agree by luck. So the gap between a walk's two ways, which is wider, counts as one more.
        spread = np.maximum(tally.squares - n_walks * means**2, 0) + tally.gaps / n_walks
        variances = spread * (game.weight[:, None] / n_walks) ** 2
        values = (game.weight[:, None] * means).sum(axis=0)
        error = _MEAN_ERROR * np.sqrt(variances.sum(axis=0)).sum()
        if not error > TOLERANCE * abs(values).sum() or n_mixes >= _MOST_MIXES:
            return values, error
        each = variances.sum(axis=1)
        worst = np.argsort(-each, kind="stable")
        behind = np.flatnonzero((tally.n_walks > 0) & (_LAG * tally.n_walks * per_walk * n_background < n_mixes))
        partners = np.union1d(behind, worst[: 1 + np.searchsorted(each[worst].cumsum(), _WORST * each.sum())])
        more = tally.n_walks[partners]
        more[in_all[partners] <= 2 * more * per_walk[partners]] = _EVERY_MIX


def _play(game: Game, partners: Array, n_walks: Array, lengths: Array, tally: Tally) -> None:
    """Score so many more walks, of so many mixes in all, with each of some background rows."""
    n_columns = game.differs.shape[1]
    room = np.empty((3, n_columns), np.int64)
    blocks = np.flatnonzero(np.diff(lengths.cumsum() * n_columns // BLOCK_BYTES)) + 1
    for own, walks, sizes in zip(*(np.split(each, blocks) for each in (partners, n_walks, lengths))):
        is_own = np.zeros((sizes.sum(), n_columns), bool)
        _write_mixes(game.differs, own, walks, tally.n_walks, _LUCK, room, is_own)
        advantages = game.advantage(own.repeat(sizes), is_own)
        ends = game.at_background, game.at_row
        _credit(game.differs, own, walks, _LUCK, room, advantages, *ends, tally, np.empty(n_columns))


@compiled(inline=True)
def _list_marked(marks: Array, room: Array) -> int:
    count = 0
    for column in range(len(marks)):
        room[count] = column
        count += marks[column]
    return count


@compiled()
def _order(columns: Array, partner: int, walk: int, luck: Array, shuffled: Array, out: Array) -> None:
    """A line of a Latin square over the shuffled columns: 0, 1, -1, 2, ..., turned. The ways back are the rest."""
    size = len(columns)
    square, turn = divmod(walk, (size + 1) // 2)
    start = (square * 131 + partner) * (size + 1)
    for at in range(size):
        other = int(luck[(start + at) % len(luck)] * (at + 1))
        shuffled[at] = shuffled[other]
        shuffled[other] = columns[at]
    for at in range(size):
        out[at] = shuffled[(turn + size + ((at + 1) // 2 if at % 2 else -(at // 2))) % size]


@compiled()
def _write_mixes(
    differs: Array, partners: Array, n_walks: Array, done: Array, luck: Array, room: Array, out: Array
) -> None:
    """Mark the row's own columns in each mix. Neighbours differ in one or two, and neither row itself is among them."""
    n, order = 0, room[2]
    for job, partner in enumerate(partners):
        columns = room[0, : _list_marked(differs[partner], room[0])]
        size = len(columns)
        for count in range(1, int64(n_walks[job] == _EVERY_MIX) << min(size, 32)):
            gray = count ^ (count >> 1)
            if gray + 1 < 1 << size:
                for at in range(size):
                    out[n, columns[at]] = gray >> at & 1
                n += 1
        for walk in range(done[partner], done[partner] + n_walks[job]):
            _order(columns, int64(partner), walk, luck, room[1], order)
            for step in range(size - 1):
                for at in range(size):
                    out[n + step, order[at]] = at <= step
                    out[n + size - 1 + step, order[at]] = at > step
            n += 2 * size - 2


@compiled()
def _credit(
    differs: Array,
    partners: Array,
    n_walks: Array,
    luck: Array,
    room: Array,
    advantages: Array,
    at_background: Array,
    at_row: float,
    tally: Tally,
    weights: Array,
) -> None:
    """Add to the tally what the mixes of `_write_mixes` show."""
    n, order = 0, room[2]
    for job, partner in enumerate(partners):
        columns, start = room[0, : _list_marked(differs[partner], room[0])], at_background[partner]
        size, sums, squares = len(columns), tally.sums[partner], tally.squares[partner]
        if n_walks[job] == _EVERY_MIX:
            n += _credit_exactly(columns, advantages[n:], start, at_row, weights, sums)
            squares[:] = tally.gaps[partner] = 0
            tally.n_walks[partner] = 0
        for _ in range(n_walks[job]):
            _order(columns, int64(partner), tally.n_walks[partner], luck, room[1], order)
            before, back_before = start, at_row
            for step in range(size):
                after = advantages[n + step] if step + 1 < size else at_row
                back_after = advantages[n + size - 1 + step] if step + 1 < size else start
                value = (after - before + back_before - back_after) / 2
                sums[order[step]] += value
                squares[order[step]] += value * value
                tally.gaps[partner, order[step]] += (after - before - value) ** 2
                before, back_before = after, back_after
            tally.n_walks[partner] += 1
            n += 2 * size - 2


@compiled()
def _credit_exactly(columns: Array, advantages: Array, start: float, end: float, weights: Array, out: Array) -> int:
    """Shapley's own formula. Returns the number of the advantages that it read."""
    size, n = len(columns), 0
    for before in range(size):  # the chance that a column follows just so many others, and just those
        weights[before] = weights[before - 1] * before / (size - before) if before else 1 / size
        out[columns[before]] = (end - start) / size
    for count in range(1, 1 << size):
        gray = count ^ (count >> 1)
        if gray + 1 < 1 << size:
            n_own = 0
            for at in range(size):
                n_own += gray >> at & 1
            for at in range(size):
                out[columns[at]] += (advantages[n] - start) * (
                    weights[n_own - 1] if gray >> at & 1 else -weights[n_own]
                )
            n += 1
    return n
