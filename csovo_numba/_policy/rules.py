"""A fitted policy tree: questions about the columns as they were read, and the decoder that asks them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from .._core.decoder import Decoder, masked
from .._features.batch import Batch
from .._records.record import Record, expect, expect_array
from .._runtime.arrays import Array, read_only
from .._runtime.compiler import compiled
from .._runtime.simd.rows import dense
from .._runtime.workers import Demand

MOST_DEPTH = 6
_COLUMN, _BLANK, _YES, _NO, _FIRST_LEVEL, _N_LEVELS = range(6)  # the fields of a node, as the step takes it


@dataclass(frozen=True, eq=False)
class Spelling(Record, tag="spelling"):
    """How the training cells of a question's column were written."""

    texts: tuple[str, ...] = ()  # those that say yes, for levels; else those that stand for a blank
    marks: tuple[str, ...] = ()  # to take out of a number, such as "$" and ","
    is_boolean: bool = False
    obstacle: str | None = None  # why SQL cannot read them


@dataclass(frozen=True, eq=False)
class Question(Record, tag="question"):
    """A number says yes if it is at most the `threshold`, and a level if it is among the `levels`. So may a blank."""

    column: int  # among those that the learners get
    blank: bool  # what a blank says
    threshold: float | None = None
    levels: tuple[int, ...] | None = None  # their places
    spelling: Spelling = Spelling()

    def says_yes(self, values: Array) -> Array:
        known = np.isin(values, self.levels or ()) if self.threshold is None else values <= self.threshold
        return np.where(np.isnan(values), self.blank, known)


@dataclass(frozen=True, eq=False)
class Node(Record, tag="node"):
    """Some training rows. It is a leaf unless it has a question, and two children: for yes, and for no."""

    n_rows: int
    costs: Array  # of each answer, for an average row
    regrets: Array  # the same less the least, but finite
    question: Question | None = None
    children: "tuple[Node, ...]" = ()  # quoted whole, or Python 3.10 could not check a file against it

    @property
    def answer(self) -> int:
        return int(self.regrets.argmin())

    @property
    def cost(self) -> float:
        return float(self.costs[self.answer])

    def descendants(self) -> Iterator["Node"]:
        """Itself first."""
        yield self
        for child in self.children:
            yield from child.descendants()

    def with_questions(self, change: Callable[[Question], Question]) -> "Node":
        if self.question is None:
            return self
        children = tuple(child.with_questions(change) for child in self.children)
        return replace(self, question=change(self.question), children=children)

    def check(self, n_features: int, n_answers: int, depth: int) -> None:
        expect_array(self.regrets, np.float64, (n_answers,), "a node of the tree")
        expect(self.costs.dtype == np.float64 and self.costs.shape == (n_answers,), "a node of the tree")
        expect(len(self.children) == (0 if self.question is None else 2) and depth <= MOST_DEPTH, "a node of the tree")
        if self.question is not None:
            places = self.question.levels or ()
            expect(0 <= self.question.column < n_features and all(0 <= at < 2**26 for at in places), "a question")
        for child in self.children:
            child.check(n_features, n_answers, depth + 1)


@dataclass(frozen=True, eq=False)
class Policy(Decoder, tag="policy"):
    """Its scores are minus the `regrets` of a row's leaf."""

    root: Node
    n_splits: int | None  # that the search chose from, if the table has more
    is_binned: bool  # some column has more values than bins
    is_pruned: bool
    propensities: str | None = None  # "given" or "estimated", if its costs come from a log
    unsupported: float | None = None  # if that log has untried answers: the share of its rows that get one

    @cached_property
    def _arrays(self) -> tuple[Array, Array, Array, Array]:
        nodes = list(self.root.descendants())
        place = {node: number for number, node in enumerate(nodes)}
        fields, thresholds = np.full((len(nodes), 6), -1), np.zeros(len(nodes))
        listed: list[int] = []
        for number, node in enumerate(nodes):
            if (question := node.question) is not None:
                yes, no = (place[child] for child in node.children)
                mask = np.bincount(np.array(question.levels or (), np.int64)).tolist()
                fields[number] = question.column, yes if question.blank else no, yes, no, len(listed), len(mask)
                thresholds[number] = -np.inf if question.threshold is None else question.threshold
                listed += mask
        return fields.astype(np.int64), thresholds, np.array(listed, bool), 0.0 - np.array([n.regrets for n in nodes])

    def demand(self, length: int) -> Demand:
        return Demand(work=200 + 8 * length, width=2 * length)

    @property
    def scores_are_costs(self) -> bool:
        return True

    def sole_scorer(self) -> None:
        return None

    def scores(self, batch: Batch, allowed: Array | None) -> Array:
        values = np.ascontiguousarray(dense(batch.X.values), np.float64)
        if batch.tape is None and not np.isfinite(values).all():
            batch.X.check_cells(values)
        out = batch.empty(len(self.root.regrets))
        batch.run(follow_rules, read_only(values), *self._arrays, out)
        return masked(batch, out, allowed)

    def check(self, n_features: int, n_classes: int) -> None:
        self.root.check(n_features, n_classes, 0)


@compiled()
def follow_rules(values: Array, nodes: Array, thresholds: Array, listed: Array, scores: Array, out: Array) -> None:
    for row in range(len(out)):
        at = 0
        while nodes[at, _COLUMN] >= 0:
            node = nodes[at]
            value = values[row, node[_COLUMN]]
            if 0 <= value < node[_N_LEVELS]:
                at = node[_YES if listed[node[_FIRST_LEVEL] + int(value)] else _NO]
            else:
                at = node[_BLANK if value != value else _YES if value <= thresholds[at] else _NO]
        for answer in range(out.shape[1]):
            out[row, answer] = scores[at, answer]
