"""The tree that each way of writing a hierarchy stands for."""

import numpy as np
import pytest

import csovo_numba as cs
from csovo_numba import theory

from cases import leaves, nodes, numbered, recorder


def halved(group):
    middle = -(-len(group) // 2)
    return group[0] if len(group) == 1 else [halved(group[:middle]), halved(group[middle:])]


def assert_same_tree(written, tree):
    """With a row for each class, a label tree's problems are the two sides of each node."""
    k = len(leaves(tree))
    learner, posed = recorder(np.ones((k, k)))
    cs.LabelTree(learner, hierarchy=written, classes=range(k), standardize=False).fit(numbered(k), np.arange(k))
    sides = [[rows[signed > 0].tolist(), rows[signed < 0].tolist()] for rows, signed in posed]
    assert sides == [[sorted(leaves(side)) for side in node] for node in nodes(tree)]


@pytest.mark.parametrize("k", [2, 3, 5, 6, 7, 70, 300])
def test_the_default_tree_halves_the_classes_in_order(k):
    assert_same_tree(None, halved(range(k)))


@pytest.mark.parametrize(
    ("written", "tree"),
    [
        ([2, 0, 1], [[2, 0], 1]),
        ([[[1]], [[0, 2]]], [1, [0, 2]]),
        ({"pets": (3, 1), "wild": {"small": 0, "large": 2}}, [[3, 1], [0, 2]]),
        ([np.array([[4, 3], [6, 5]]), range(3)], [[[4, 3], [6, 5]], [[0, 1], 2]]),
    ],
)
def test_any_nested_groups_make_a_tree(written, tree):
    assert_same_tree(written, tree)


@pytest.mark.parametrize("written", [[0, 1], [0, 1, 2, 3], [0, 1, 1, 2], [0, 1, 2, []], [0, {1, 2}]])
def test_a_tree_holds_each_class_once(written):
    with pytest.raises(ValueError, match=r"^hierarchy "):
        theory.cost_tree_identity([0, 1, 2], [1, 1], written)
