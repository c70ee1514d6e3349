"""The splits that the exact search chooses from: all of them or, if those are too many, the most promising.

Good thresholds are guessed from boosted greedy trees (McTavish et al., 2022). Those miss a column that matters only
together with another, so evenly spaced thresholds make up the number.
"""

import itertools
import math
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from .._runtime.arrays import Array
from .._runtime.compiler import compiled
from .._runtime.workers import Workers

N_BINS = 256
MOST_SPLITS = {1: 4096, 2: 2048, 3: 320, 4: 160, 5: 56, 6: 36}  # by depth; a search then takes seconds at most
_USUAL_ROWS, _USUAL_ANSWERS = 20_000, 8  # beyond them, there are fewer splits
_FEWEST_SPLITS = 32
_N_TREES, _GUIDE_DEPTH, _LEARNING_RATE = 24, 3, 0.3
_LEVEL_PRIOR = 3  # rows; a level's mean is drawn to that of all, so that rare levels do not take the ends of the order


class Split(NamedTuple):
    column: int
    bins: bytes  # for each bin, whether its rows say yes

    @classmethod
    def of(cls, column: int, bins: Iterable[int]) -> "Split":
        mask = np.zeros(N_BINS, bool)
        mask[list(bins)] = True
        return cls(column, mask.tobytes())

    def says_yes(self, codes: Array) -> Array:
        return np.frombuffer(self.bins, bool)[codes[:, self.column]]


def most_splits(depth: int, n_rows: int, n_answers: int) -> int:
    """The work grows with their number to the power of the depth."""
    size = max(1, n_rows / _USUAL_ROWS) * max(1, n_answers / _USUAL_ANSWERS)
    return max(_FEWEST_SPLITS, int(MOST_SPLITS[depth] / size ** (1 / depth)))


def all_splits(codes: Array, is_category: Array, most: int) -> list[Split] | None:
    """Every way to part the rows by one column's bins; or None if there are more than `most`."""
    by_column = (_splits_of(column, np.bincount(own), is_category[column]) for column, own in enumerate(codes.T))
    splits = list(itertools.islice(itertools.chain.from_iterable(by_column), most + 1))
    return splits if len(splits) <= most else None


def _splits_of(column: int, counts: Array, is_category: bool) -> Iterator[Split]:
    """Those of a column with so many rows in each bin. The first are single levels, or the median and the quartiles."""
    used = np.flatnonzero(counts)
    if is_category:
        levels = used[np.argsort(-counts[used], kind="stable")].tolist()
        for size in range(1, len(levels) // 2 + 1):
            sets = itertools.combinations(levels, size)
            yield from (Split.of(column, own) for own in sets if 2 * size < len(levels) or levels[0] in own)
        return
    has_blanks, values = counts[0] > 0, used[used > 0]
    if has_blanks and len(values):
        yield Split.of(column, [0])
    shares = counts[values].cumsum()[:-1] / max(1, counts[values].sum())
    targets = np.concatenate([np.arange(1, 2**level, 2) / 2**level for level in range(1, 7)])
    nearest = abs(shares - targets[:, None]).argmin(axis=1).tolist() if len(shares) else []
    for place in dict.fromkeys([*nearest, *range(len(shares))]):
        for first in range(1, -int(has_blanks), -1):  # bin 0 holds the blanks
            yield Split.of(column, range(first, values[place] + 1))


def promising_splits(
    codes: Array, is_category: Array, regrets: Array, weight: Array, number: int, seed: int, workers: Workers
) -> list[Split]:
    """At most `number` of them, the best first."""
    rng = np.random.default_rng([seed, 7])
    if len(codes) > _USUAL_ROWS:
        rows = np.sort(rng.choice(len(codes), _USUAL_ROWS, replace=False))
        codes, regrets, weight = codes[rows], regrets[rows], weight[rows]
    guide = _Guide(codes, is_category, regrets, weight / weight.mean())
    for tree in range(_N_TREES):
        workers.check()
        guide.grow(np.flatnonzero(rng.random(len(codes)) < (0.5 if tree else 1)), rng if tree else None)
    guessed = _in_turns([[split for split, _ in gains.most_common()] for gains in (guide.squares, guide.savings)])
    columns = np.argsort(-guide.merit, kind="stable")[:number].tolist()
    even = _in_turns([_splits_of(column, np.bincount(codes[:, column]), is_category[column]) for column in columns])
    chosen: dict[Split, None] = {}
    n_guessed = np.clip(number - len(columns), number // 2, 3 * number // 4)
    for splits, end in ((guessed, n_guessed), (even, number)):
        while len(chosen) < end and (split := next(splits, None)):
            chosen[split] = None
    return list(chosen)


def _in_turns(lists: list[Iterable[Split]]) -> Iterator[Split]:
    return (split for turn in itertools.zip_longest(*lists) for split in turn if split)


class _Guide:
    """Boosted regression trees of the roots of the regrets, which tame heavy tails.

    At each node it notes the split that lowers their squared error most, and that which would save most by itself.
    """

    def __init__(self, codes: Array, is_category: Array, regrets: Array, weight: Array) -> None:
        self.is_category, self.weight = is_category, weight
        self.by_column = np.ascontiguousarray(codes.T)
        self.regrets, self.residuals = (own - own.mean(axis=1, keepdims=True) for own in (regrets, np.sqrt(regrets)))
        self.squares: Counter[Split] = Counter()
        self.savings: Counter[Split] = Counter()
        self.merit = np.zeros(codes.shape[1])

    def grow(self, rows: Array, rng: np.random.Generator | None, depth: int = 0) -> None:
        """With `rng`, each node looks at a random half of the columns."""
        if depth < _GUIDE_DEPTH and len(rows) > 1:
            n_columns = len(self.merit)
            columns = np.arange(n_columns) if rng is None else np.sort(rng.permutation(n_columns)[n_columns // 2 :])
            self._note_best(rows, columns, self.regrets, self.savings)
            if split := self._note_best(rows, columns, self.residuals, self.squares):
                says_yes = np.frombuffer(split.bins, bool)[self.by_column[split.column, rows]]
                self.grow(rows[says_yes], rng, depth + 1)
                self.grow(rows[~says_yes], rng, depth + 1)
                return
        if len(rows):
            self.residuals[rows] -= _LEARNING_RATE * np.average(self.residuals[rows], axis=0, weights=self.weight[rows])

    def _note_best(self, rows: Array, columns: Array, targets: Array, noted: Counter[Split]) -> Split | None:
        weight = self.weight[rows, None]
        values = np.hstack([targets[rows] * weight, weight])
        gains, masks = np.zeros(len(columns)), np.zeros((len(columns), N_BINS), bool)
        by_squares = noted is self.squares
        _best_splits(self.by_column, rows, columns, self.is_category, values, by_squares, gains, masks)
        self.merit[columns] += by_squares * gains
        if not gains[best := gains.argmax()] > 0:
            return None
        split = Split(int(columns[best]), masks[best].tobytes())
        noted[split] += gains[best]
        return split


@compiled(allocates=True)
def _best_splits(
    codes: Array,
    rows: Array,
    columns: Array,
    is_category: Array,
    values: Array,
    by_squares: bool,
    gains: Array,
    masks: Array,
) -> None:
    """For each column, the gain and the bins of its best split. `values` has the rows' sums, and last their weights."""
    sums, whole = np.empty((N_BINS, values.shape[1])), np.zeros(values.shape[1])
    order, keys, left = np.empty(N_BINS, np.int64), np.empty(N_BINS), np.empty(values.shape[1])
    for at in range(len(rows)):
        for k in range(len(whole)):
            whole[k] += values[at, k]
    for place, column in enumerate(columns):
        sums[:] = 0
        for at in range(len(rows)):
            code = codes[column, rows[at]]
            for k in range(len(whole)):
                sums[code, k] += values[at, k]
        n_used = 0
        for code in range(N_BINS):
            order[n_used] = code
            n_used += sums[code, -1] > 0
        used = order[:n_used]
        if is_category[column]:
            _order_levels(sums, whole, used, keys, left)
        for turn in range(1 if is_category[column] or used[0] else 2):  # blanks go first, and then last
            gain, last = _best_cut(sums, whole, used[turn:], by_squares, left)
            if gain > gains[place]:
                gains[place] = gain
                masks[place] = False
                for at in range(turn, turn + last + 1):
                    masks[place, used[at]] = True
                if not is_category[column] and used[turn + last]:  # the empty bins are shared out
                    following = used[turn + last + 1] if turn + last + 1 < n_used else N_BINS
                    masks[place, 1 : (used[turn + last] + following + 1) // 2] = True


@compiled()
def _order_levels(sums: Array, whole: Array, used: Array, keys: Array, axis: Array) -> None:
    """Sort the `used` bins along the main axis of their means, which a few steps of the power method find."""
    n_targets = len(whole) - 1
    for code in used:
        keys[code] = math.sin(1.0 + code)
    for _ in range(5):
        size = 1e-300
        for k in range(n_targets):
            axis[k] = 0
            for code in used:
                axis[k] += keys[code] * (sums[code, k] - sums[code, -1] * whole[k] / whole[-1])
            size += abs(axis[k])
        for code in used:
            keys[code] = 0
            for k in range(n_targets):
                excess = sums[code, k] - sums[code, -1] * whole[k] / whole[-1]
                keys[code] += axis[k] / size * excess / (sums[code, -1] + _LEVEL_PRIOR)
    for end in range(1, len(used)):
        for at in range(end, 0, -1):
            if keys[used[at]] >= keys[used[at - 1]]:
                break
            used[at], used[at - 1] = used[at - 1], used[at]


@compiled()
def _best_cut(sums: Array, whole: Array, order: Array, by_squares: bool, left: Array) -> tuple[float, int]:
    """The gain from parting the first bins in that order from all others, and the place of the last of them."""
    n_targets = len(whole) - 1
    left[:] = 0
    best, last = 0.0, 0
    for at, code in enumerate(order):
        for k in range(len(whole)):
            left[k] += sums[code, k]
        if whole[-1] - left[-1] < 1e-9 * whole[-1]:
            break
        gain = 0.0
        if by_squares:
            for k in range(n_targets):
                gain += (left[k] - left[-1] * whole[k] / whole[-1]) ** 2
            gain *= whole[-1] / (left[-1] * (whole[-1] - left[-1]))
        else:
            together = own = others = np.inf
            for k in range(n_targets):
                together, own, others = min(together, whole[k]), min(own, left[k]), min(others, whole[k] - left[k])
            gain = together - own - others - 1e-9 * abs(together)
        if gain > best:
            best, last = gain, at
    return best, last
