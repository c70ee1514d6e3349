"""`PolicyTree` against every tree of its depth, in whole numbers."""

import functools
import itertools

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import csovo_numba as cs
from csovo_numba._policy.optimum import Optimum
from csovo_numba._runtime.workers import Workers


def least(sides, costs, depth, min_rows, charge=0):
    """The least cost of any tree over those sets of rows, and then its fewest splits."""

    @functools.cache
    def best(rows, left):
        options = [(costs[sorted(rows)].sum(axis=0).min(), 0)]
        for side in sides if left else ():
            if min(len(rows & side), len(rows - side)) >= min_rows:
                yes, no = best(rows & side, left - 1), best(rows - side, left - 1)
                options.append((yes[0] + no[0] + charge, yes[1] + no[1] + 1))
        return min(options)

    return best(frozenset(range(len(costs))), depth)


def whole_numbers(shape, most):
    return arrays(int, shape, elements=st.integers(0, most), fill=st.nothing())


@given(st.data(), st.integers(1, 24), st.sampled_from([2, 3, 9]), st.integers(1, 6), st.integers(1, 3))
def test_the_search_finds_the_best_tree_under_any_charge(data, n_rows, n_answers, depth, min_rows):
    says_yes = data.draw(whole_numbers((data.draw(st.integers(0, 7)), n_rows), 1)) > 0
    costs = data.draw(whole_numbers((n_rows, n_answers), 9))
    costs -= costs.min(axis=1, keepdims=True)
    search = Optimum(says_yes, costs * 1.0, depth, min_rows, Workers())

    def judged(fork, rows, left):
        assert left >= 0 and (rows.sum() >= min_rows or rows.all())
        if fork is None:
            return np.array([costs[rows].sum(axis=0).min(), 0])
        yes, no = rows & says_yes[fork.question], rows & ~says_yes[fork.question]
        return judged(fork.yes, yes, left - 1) + judged(fork.no, no, left - 1) + [0, 1]

    for charge in (0, 2):
        cost, n_splits = judged(search.tree(charge), np.ones(n_rows, bool), depth)
        sides = [frozenset(np.flatnonzero(own).tolist()) for own in says_yes]
        assert (cost + charge * n_splits, n_splits) == least(sides, costs, depth, min_rows, charge)


def sides_of(cells):
    """The rows that say yes to each threshold, with the blanks or without; or to each set of levels and the blank."""
    distinct = set(cells)
    if any(isinstance(cell, str) for cell in cells):
        sets = [set(own) for size in range(len(distinct)) for own in itertools.combinations(distinct, size)]
    else:
        sets = [{cell for cell in distinct - {None} if cell <= limit} for limit in distinct - {None}]
        sets += [own | {None} for own in sets]
    return {frozenset(row for row, cell in enumerate(cells) if cell in own) for own in sets}


@given(st.data(), st.integers(2, 14), st.integers(2, 4), st.integers(1, 3), st.integers(1, 3))
def test_without_caution_no_tree_of_a_raw_table_costs_less(data, n_rows, n_answers, depth, min_rows):
    kinds = [[-2.5, 0.1, 0.3, 7, 1e6, None], ["red", "green", "blue", "grey", None], [0.5, 1.5]]
    X = {
        name: data.draw(st.lists(st.sampled_from(cells), min_size=n_rows, max_size=n_rows))
        for name, cells in zip("abc", kinds)
    }
    costs = data.draw(whole_numbers((n_rows, n_answers), 9))
    weight = 1 + data.draw(whole_numbers(n_rows, 2))
    tree = cs.PolicyTree(depth, min_rows=min_rows, caution=0, classes=range(n_answers))
    answers = tree.fit(X, costs=costs, sample_weight=weight).predict(X)
    paid = weight @ costs[np.arange(n_rows), answers]
    sides = set().union(*map(sides_of, X.values()))
    assert (paid, len(tree.rules_) - 1) == least(sides, weight[:, None] * costs, depth, min_rows)
    assert sum(rule["n_rows"] for rule in tree.rules_) == n_rows
