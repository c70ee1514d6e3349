"""Binary trees over the classes."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from .._records.record import Record, expect, expect_array
from .._runtime.arrays import Array
from .._targets.labels import label_array, show


@dataclass(frozen=True, eq=False)
class Hierarchy(Record, tag="hierarchy"):
    """Vertex k < K is class k, and vertex K + n is node n, which joins the two vertices `children[n]`.

    Nodes are ordered by height, so children come before their parents and the root is last.
    """

    children: Array

    @classmethod
    def of(cls, nested: Any, classes: Array) -> "Hierarchy":
        """Read nested groups of labels; None is one group. A group of more than two is halved, in order."""
        n_classes = len(classes)
        unplaced = {label: k for k, label in enumerate(classes.tolist())}
        joins: list[tuple[int, int]] = []

        def join(vertices: list[int]) -> int:
            if len(vertices) == 1:
                return vertices[0]
            middle = (len(vertices) + 1) // 2
            joins.append((join(vertices[:middle]), join(vertices[middle:])))
            return n_classes + len(joins) - 1

        done = object()
        # Each open group, as its unread members and the vertices of those read. This is no recursion,
        # since a chain of a thousand classes is a thousand deep.
        stack: list[tuple[Iterator[Any], list[int]]] = [(iter([classes if nested is None else nested]), [])]
        while stack:
            members, vertices = stack[-1]
            item = next(members, done)
            if item is done:
                if not vertices:
                    raise ValueError("hierarchy has an empty group.")
                stack.pop()
                if stack:
                    stack[-1][1].append(join(vertices))
            elif isinstance(item, Mapping):
                stack.append((iter(item.values()), []))
            elif isinstance(item, np.ndarray):
                stack.append((iter(item.tolist()), []))
            elif isinstance(item, list | tuple | range):
                stack.append((iter(item), []))
            elif item.__hash__ is not None and item in unplaced:
                vertices.append(unplaced.pop(item))
            else:
                raise ValueError(
                    f"hierarchy must hold each of {show(classes)} once, in nested lists, but has {item!r}."
                )
        if unplaced:
            raise ValueError(f"hierarchy lacks the classes {show(label_array(list(unplaced)))}.")
        children = np.array(joins, np.int64)
        order = _heights(children).argsort(kind="stable")
        renumbered = np.concatenate([np.arange(n_classes), n_classes + order.argsort()])
        return cls(renumbered[children[order]])

    @property
    def n_classes(self) -> int:
        return len(self.children) + 1

    @property
    def root(self) -> int:
        return 2 * len(self.children)

    @cached_property
    def levels(self) -> list[Array]:
        """The nodes of each height, lowest first."""
        return np.split(np.arange(len(self.children)), np.flatnonzero(np.diff(_heights(self.children))) + 1)

    @cached_property
    def layout(self) -> Array:
        """With the leaves laid out from left to right, three rows of numbers.

        They are where each vertex's leaves start, how many it has, and the class at each place.
        """
        layout = np.zeros((3, self.root + 1), np.int64)
        start, size, leaves = layout
        size[: self.n_classes] = 1
        for nodes in self.levels:
            size[self.n_classes + nodes] = size[self.children[nodes]].sum(axis=1)
        for nodes in reversed(self.levels):
            left, right = self.children[nodes].T
            start[left] = start[self.n_classes + nodes]
            start[right] = start[left] + size[left]
        leaves[start[: self.n_classes]] = np.arange(self.n_classes)
        return layout

    def under(self, vertices: Array) -> Array:
        """The mask (n_vertices, n_classes) of the classes below each vertex."""
        start, size, _ = self.layout
        offset = start[: self.n_classes] - start[vertices, None]
        return (offset >= 0) & (offset < size[vertices, None])

    def above(self, leaves: Array) -> Array:
        """The mask (n_leaves, n_nodes) of the nodes on the path to each class."""
        return self.under(np.arange(self.n_classes, self.root + 1))[:, leaves].T

    def minima(self, table: Array) -> Array:
        """For each row of a table with a column for each class, the least value below each vertex."""
        minima = np.concatenate([table, np.empty_like(table[:, 1:])], axis=1)
        for nodes in self.levels:
            left, right = self.children[nodes].T
            minima[:, self.n_classes + nodes] = np.minimum(minima[:, left], minima[:, right])
        return minima

    def check(self, n_classes: int) -> None:
        expect_array(self.children, np.int64, (n_classes - 1, 2), "the tree")
        expect(np.array_equal(np.sort(self.children, axis=None), np.arange(self.root)), "the tree")
        expect((self.children.max(axis=1) < np.arange(n_classes, self.root + 1)).all(), "the tree")
        expect((np.diff(_heights(self.children)) >= 0).all(), "the tree")


def _heights(children: Array) -> Array:
    heights = [0] * (len(children) + 1)
    for left, right in children.tolist():
        heights.append(1 + max(heights[left], heights[right]))
    return np.array(heights[len(children) + 1 :])
