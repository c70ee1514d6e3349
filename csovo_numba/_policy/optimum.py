"""The tree of least total cost over a list of yes-or-no questions, by dynamic programming.

A node at depth s is a set of s questions and an answer to each, in whichever order they were asked. So every node of
every tree is costed once, from the deepest up, and tells each of its s parents what splitting would cost them.

Only the rows that say yes to *all* of a set are summed. The other nodes of that set follow from the sums of its
subsets, by inclusion and exclusion. The costs are whole numbers, so those differences are exact.

The sets of one size are numbered in colexicographic order: {a < b < c} has the rank C(a, 1) + C(b, 2) + C(c, 3). Those
that differ only in their first question therefore lie side by side, and are worked on together; the rest of such a set
is its *tail*. Bit i of a node's number is its answer to the i-th question of its set.
"""

import math
from typing import NamedTuple

import numpy as np

from .._runtime.arrays import Array, int64, uint64
from .._runtime.compiler import compiled
from .._runtime.memory import aligned_empty, require_memory, spans
from .._runtime.simd.cells import Like, add_cell, cell_at, cells_of
from .._runtime.simd.lanes import prefetch
from .._runtime.workers import SLICE_WORK, Workers

_MOST_BUCKETS = 16  # in a group of questions
_AHEAD = 16  # rows that are fetched from memory before they are needed
_MOST_THREADS = 8  # each keeps a table of its own


class Fork(NamedTuple):
    """A split of a tree. None is a leaf."""

    question: int
    yes: "Fork | None"
    no: "Fork | None"


class Rows(NamedTuple):
    """The training rows. Neighbouring questions form a group, and rows that answer a group alike share a bucket."""

    says_yes: Array  # bool (n_questions, n_rows)
    values: Array  # for each row, end to end: 1, and what each answer but the first costs more than the first
    buckets: Array  # uint32 (n_rows, n_groups): where each of the row's buckets starts in a histogram
    group: Array  # of each question
    group_ends: Array  # in a histogram
    yes_starts: Array  # of each question in `yes_buckets`
    yes_buckets: Array
    width: int  # of a row's values
    n_answers: int
    like: Like


class Tables(NamedTuple):
    sums: Array  # of the values of the rows that say yes to all of a set: those of no question, of one, of two, ...
    starts: Array  # of the sets of each size
    choose: Array  # the binomial coefficients


class Optimum:
    """The search, which is done once. The best tree for any charge on its splits then takes little more."""

    def __init__(self, says_yes: Array, costs: Array, depth: int, min_rows: int, workers: Workers) -> None:
        """`says_yes` is (n_questions, n_rows), and `costs` is (n_rows, n_answers), weighted, and 0 for the cheapest."""
        n_questions = len(says_yes)
        self.depth, self.min_rows, self.workers = min(depth, n_questions), min_rows, workers
        self.is_turned = 2 * says_yes.sum(axis=1) > says_yes.shape[1]  # so that few rows say yes
        values, self.scale = _whole_values(costs)
        self.rows = _grouped(says_yes ^ self.is_turned[:, None], values, costs.shape[1])
        choose = np.array([[math.comb(n, k) for k in range(depth + 2)] for n in range(n_questions + 1)], np.int64)
        starts = np.append(0, choose[-1, : max(1, self.depth)].cumsum())
        size = 8 * starts[-1] * (self.rows.width + min(workers.n_threads, _MOST_THREADS) * 2 ** (depth - 1))
        require_memory(size, f"The search for a tree of depth {depth}", "Lower depth.")
        self.tables = Tables(np.empty(starts[-1] * self.rows.width), starts, choose)
        self.tables.sums[: self.rows.width] = values.sum(axis=0)
        self._tails = [_sets(n_questions, size) for size in range(self.depth)]
        self._leaves_of: dict[tuple[tuple[int, int], ...], Array] = {}
        for size in range(1, self.depth):
            self._sum(size)
        self._last_splits = self._split_costs(self.depth, np.empty(0), 0.0) if self.depth else np.empty(0)

    def tree(self, charge: float = 0.0) -> Fork | None:
        """The tree whose cost, with that charge for each split, is least. Of equal ones, that with fewest splits."""
        charge = float(round(charge * self.scale) + len(self.rows.buckets))  # more than rounding the costs can save
        splits = {self.depth - 1: self._last_splits}
        for size in range(self.depth - 1, 0, -1):
            splits[size - 1] = self._split_costs(size, splits[size], charge)
        whole = self.tables.sums[: self.rows.n_answers]
        return self._subtree((), min(0.0, whole[1:].min()), splits, charge)

    def _sum(self, size: int) -> None:
        tails = self._tails[size - 1]

        def task(span: slice) -> None:
            _store_sums(self.rows, self.tables, tails[span], *self._room(size))

        self.workers.map(task, *self._pieces(size))

    def _split_costs(self, size: int, deeper: Array, charge: float) -> Array:
        """For each node of `size - 1` questions, the least cost of its two children. `deeper` has the same of those."""
        tails, n_questions = self._tails[size - 1], len(self.rows.group)
        idle: list[Array] = []  # a table for each thread

        def task(span: slice) -> None:
            try:
                least = idle.pop()
            except IndexError:
                least = np.full(len(tails) << (size - 1), np.inf)
            nodes, costs = (
                np.empty((2 ** (size - 1), (n_questions + 1) * self.rows.width)),
                np.empty((2**size, n_questions)),
            )
            _offer_splits(
                self.rows,
                self.tables,
                tails[span],
                *self._room(size),
                self.min_rows,
                deeper,
                charge,
                nodes,
                costs,
                least,
            )
            idle.append(least)

        workers = self.workers.at_most(_MOST_THREADS)
        workers.map(task, *self._pieces(size, size == self.depth), stage="exact search" * (size == self.depth))
        for other in idle[1:]:
            np.minimum(idle[0], other, out=idle[0])
        return idle[0]

    def _pieces(self, size: int, reads_rows: bool = True) -> tuple[list[slice], float]:
        """Spans of the tails that each take a moment, and the work in all."""
        rows, n_tails = self.rows, len(self._tails[size - 1])
        adds = 2**size * len(rows.group) + reads_rows * rows.buckets.size / 2 ** (size - 1)
        work = 8 * rows.width * adds / size
        return spans(n_tails, min(int(SLICE_WORK / work), 1 + n_tails // 8)), n_tails * work

    def _room(self, size: int) -> tuple[Array, Array]:
        """For the rows that say yes to each part of a tail, and for their histogram."""
        members = np.empty((size, len(self.rows.buckets) + 1), np.uint32)
        return members, aligned_empty((self.rows.group_ends[-1],), np.float64)

    def _subtree(
        self, path: tuple[tuple[int, int], ...], as_leaf: float, splits: dict[int, Array], charge: float
    ) -> Fork | None:
        """The best one below the node that is reached by a `path` of questions and answers."""
        if len(path) == self.depth:
            return None
        leaves = self._leaves(path)
        children = leaves
        if len(path) + 1 < self.depth:
            as_splits = charge + splits[len(path) + 1][self._children(path)]
            children = np.minimum(leaves, as_splits, where=leaves < np.inf, out=leaves.copy())
        question = int(children.sum(axis=1).argmin())
        if not children[question].sum() + charge < as_leaf:
            return None
        no, yes = (self._subtree((*path, (question, side)), leaves[question, side], splits, charge) for side in (0, 1))
        return Fork(question, no, yes) if self.is_turned[question] else Fork(question, yes, no)

    def _leaves(self, path: tuple[tuple[int, int], ...]) -> Array:
        """The cost of a node's two children as leaves, for each question; inf if either is too small."""
        if path not in self._leaves_of:
            rows = self.rows
            is_member = np.ones(len(rows.buckets), bool)
            for question, side in path:
                is_member &= rows.says_yes[question] == side
            yes = np.empty((len(rows.group), rows.width))
            _sum_rows(rows, np.flatnonzero(is_member).astype(np.uint32), self._room(1)[1], yes.ravel())
            sides = np.stack([rows.values.reshape(-1, rows.width)[is_member].sum(axis=0) - yes, yes], axis=1)
            costs = sides[:, :, 1 : rows.n_answers].min(axis=2, initial=0)
            costs[sides[:, :, 0].min(axis=1) < self.min_rows] = np.inf
            self._leaves_of[path] = costs
        return self._leaves_of[path]

    def _children(self, path: tuple[tuple[int, int], ...]) -> Array:
        """The numbers of a node's two children, for each question. One that is on the path gets those of any node."""
        nodes = np.zeros((len(self.rows.group), 2, len(path) + 1, 2), np.int64)
        nodes[:, :, 1:] = np.reshape(path, (-1, 2))
        nodes[:, :, 0, 0], nodes[:, 1, 0, 1] = np.arange(len(nodes))[:, None], 1
        nodes = np.take_along_axis(nodes, nodes[..., :1].argsort(axis=2), axis=2)
        places = np.arange(len(path) + 1)
        rank = self.tables.choose[nodes[..., 0], places + 1].sum(axis=2)
        rank[[question for question, _ in path]] = 0
        return (rank << len(places)) + (nodes[..., 1] << places).sum(axis=2)


def _whole_values(costs: Array) -> tuple[Array, float]:
    """The `values` of the rows, as whole numbers whose sums float64 holds exactly; and the factor that made them so."""
    costs = np.minimum(costs, 2 * costs.sum(axis=0).min())  # the best tree pays no more than the best constant
    scale = 2.0 ** min(1000, 51 - math.frexp(costs.max(axis=1).sum())[1])
    whole = np.rint(costs * scale)
    n_answers = costs.shape[1]
    width = 2 if n_answers == 2 else 4 if n_answers <= 4 else -(-n_answers // 8) * 8
    values = aligned_empty((len(costs), width), np.float64)
    values[:, :n_answers] = whole - whole[:, :1]
    values[:, 0], values[:, n_answers:] = 1, 0
    return values, scale


def _grouped(says_yes: Array, values: Array, n_answers: int) -> Rows:
    """A row then adds to one bucket for each group, and not to each question that it says yes to."""
    n_rows, width = values.shape
    groups: list[Array] = []  # each with the bucket of each row
    sizes: list[int] = []
    group = []
    for answers in says_yes:
        both = 2 * groups[-1] + answers if groups else answers
        is_used = np.bincount(both) > 0
        if groups and is_used.sum() <= _MOST_BUCKETS:
            groups[-1], sizes[-1] = (is_used.cumsum() - 1).astype(np.uint8)[both], is_used.sum()
        else:
            groups.append(answers.astype(np.uint8))
            sizes.append(2)
        group.append(len(groups) - 1)
    ends = width * np.cumsum([0, *sizes])
    buckets = np.empty((n_rows, len(groups)), np.uint32)
    for number, own in enumerate(groups):
        buckets[:, number] = ends[number] + width * own.astype(np.uint32)
    yes = [ends[g] + width * np.flatnonzero(np.bincount(groups[g][answers])) for g, answers in zip(group, says_yes)]
    yes_starts, yes_buckets = np.cumsum([0, *map(len, yes)]), np.concatenate([ends[:0], *yes])
    like = cells_of(min(width, 8), np.float64)
    group_of = np.array(group, np.int64)
    return Rows(says_yes, values.ravel(), buckets, group_of, ends[1:], yes_starts, yes_buckets, width, n_answers, like)


def _sets(n_questions: int, size: int) -> Array:
    """All the sets of that size, by rank, each in rising order."""
    sets = np.zeros((1, 0), np.int64)
    for k in range(size):
        counts = [math.comb(last, k) for last in range(n_questions)]
        earlier = np.concatenate([sets[:count] for count in counts])
        sets = np.column_stack([earlier, np.arange(n_questions).repeat(counts)])
    return sets


@compiled()
def _sum_rows(rows: Rows, members: Array, histogram: Array, out: Array) -> None:
    """Write the sums of the `members` that say yes, for as many of the first questions as `out` has room for."""
    width, like = rows.width, rows.like
    n_questions = len(out) // width
    n_groups = rows.group[n_questions - 1] + 1
    for at in range(rows.group_ends[n_groups - 1]):
        histogram[at] = 0
    for part in range(0, width, len(like)):
        shifted = histogram[part:]
        for at, row in enumerate(members):
            coming = int64(members[min(at + _AHEAD, len(members) - 1)])
            prefetch(rows.values, coming * width + part)
            prefetch(rows.buckets[coming], 0)
            cell, buckets = cell_at(rows.values, int64(row) * width + part, like), rows.buckets[row]
            for group in range(n_groups):
                add_cell(shifted, buckets[group], cell)
    for at in range(len(out)):
        out[at] = 0
    for question in range(n_questions):
        for bucket in rows.yes_buckets[rows.yes_starts[question] : rows.yes_starts[question + 1]]:
            for part in range(0, width, len(like)):
                add_cell(out, question * width + part, cell_at(histogram, bucket + part, like))


@compiled()
def _members(says_yes: Array, tails: Array, at: int, members: Array) -> int:
    """Leave in the last line of `members` the rows that say yes to all of tail `at`, and return their number.

    Line i holds those for its last i questions, and ends with their number. The previous tail shares most lines.
    """
    size = tails.shape[1]
    if at == 0:
        for row in range(members.shape[1]):
            members[0, row] = row
    is_stale = at == 0
    for line in range(size):
        question = tails[at, size - 1 - line]
        is_stale = is_stale or question != tails[at - 1, size - 1 - line]
        if is_stale:
            answers, kept, count = says_yes[question], members[line + 1], uint64(0)
            for row in members[line, : members[line, -1]]:
                kept[count] = row
                count += uint64(answers[row])
            kept[-1] = count
    return int64(members[size, -1])


@compiled(inline=True)
def _rank(choose: Array, tail: Array, subset: int, first_place: int) -> tuple[int, int]:
    """The rank and the size of a set: `first_place` times the question 0, and those of the tail that `subset` marks."""
    rank, size = 0, first_place
    for at in range(len(tail)):
        if subset >> at & 1:
            size += 1
            rank += choose[tail[at], size]
    return rank, size


@compiled()
def _store_sums(rows: Rows, tables: Tables, tails: Array, members: Array, histogram: Array) -> None:
    for at in range(len(tails)):
        tail = tails[at]
        count = _members(rows.says_yes, tails, at, members)
        if n_firsts := tail[0] if len(tail) else len(rows.group):
            rank, size = _rank(tables.choose, tail, int64(-1), int64(1))
            start = (tables.starts[size] + rank) * rows.width
            _sum_rows(rows, members[-1, :count], histogram, tables.sums[start : start + n_firsts * rows.width])


@compiled()
def _offer_splits(
    rows: Rows,
    tables: Tables,
    tails: Array,
    members: Array,
    histogram: Array,
    min_rows: int,
    deeper: Array,
    charge: float,
    nodes: Array,
    costs: Array,
    least: Array,
) -> None:
    """Cost the nodes of each set with one of these tails, and lower `least` for their parents."""
    for at in range(len(tails)):
        tail = tails[at]
        n_firsts = tail[0] if len(tail) else len(rows.group)
        if not len(deeper):  # the sums of the largest sets are not stored
            count = _members(rows.says_yes, tails, at, members)
            if n_firsts:
                _sum_rows(rows, members[-1, :count], histogram, nodes[-1, : n_firsts * rows.width])
        _sum_nodes(tables, tail, n_firsts * rows.width, rows.width, nodes)
        _cost_leaves(nodes, n_firsts, rows.width, rows.n_answers, min_rows, costs)
        if len(deeper):
            own = deeper[_rank(tables.choose, tail, int64(-1), int64(1))[0] * len(costs) :]
            for first in range(n_firsts):
                for node in range(len(costs)):
                    costs[node, first] = min(costs[node, first], charge + own[first * len(costs) + node])
        _tell_parents(tables.choose, tail, costs, n_firsts, least)


@compiled()
def _sum_nodes(tables: Tables, tail: Array, length: int, width: int, nodes: Array) -> None:
    """Line a of `nodes` gets the sums of the rows that answer a to the tail: by first question, and then of all."""
    for subset in range(len(nodes)):
        line = nodes[subset]
        rank, size = _rank(tables.choose, tail, subset, int64(1))
        if size + 1 < len(tables.starts):
            stored = tables.sums[(tables.starts[size] + rank) * width :]
            for at in range(length):
                line[at] = stored[at]
        rank, size = _rank(tables.choose, tail, subset, int64(0))
        stored, line = tables.sums[(tables.starts[size] + rank) * width :], line[length:]
        for at in range(width):
            line[at] = stored[at]
    for place in range(len(tail)):
        for subset in range(len(nodes)):
            if subset >> place & 1:
                either, yes = nodes[subset ^ 1 << place], nodes[subset]
                for at in range(length + width):
                    either[at] -= yes[at]


@compiled()
def _cost_leaves(nodes: Array, n_firsts: int, width: int, n_answers: int, min_rows: int, costs: Array) -> None:
    """What each node costs with its best answer, or inf if it has too few rows."""
    for subset in range(len(nodes)):
        whole = nodes[subset, n_firsts * width :]
        for first in range(n_firsts):
            sums = nodes[subset, first * width :]
            no = yes = 0.0
            for answer in range(1, n_answers):
                no, yes = min(no, whole[uint64(answer)] - sums[uint64(answer)]), min(yes, sums[uint64(answer)])
            costs[2 * subset, first] = no if whole[0] - sums[0] >= min_rows else np.inf
            costs[2 * subset + 1, first] = yes if sums[0] >= min_rows else np.inf


@compiled()
def _tell_parents(choose: Array, tail: Array, costs: Array, n_firsts: int, least: Array) -> None:
    """Two nodes that differ in one answer are a split of the node that lacks that question."""
    n_parents = len(costs) // 2
    for place in range(len(tail) + 1):
        rank = _rank(choose, tail, ~(1 << place >> 1), int64(place > 0))[0]
        step = uint64(n_parents if place else 0)
        for parent in range(n_parents):
            low = parent & (1 << place) - 1
            child = (parent - low) << 1 | low
            no, yes, own = costs[child], costs[child | 1 << place], least[rank * n_parents + parent :]
            for first in range(n_firsts):
                own[uint64(first) * step] = min(own[uint64(first) * step], no[first] + yes[first])
