"""Why one forest on K columns serves all pairs."""

from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import csovo_numba as cs
from csovo_numba._features.batch import Batch

from cases import cost_vectors, n_classes, pairs

tables = n_classes.flatmap(lambda k: st.lists(cost_vectors(k), min_size=2, max_size=8)).map(np.array)


def gain(targets, weight, side):
    """The fall in the weighted sum of squares, over all columns, when each side gets its own mean."""

    def squares(rows):
        mean = (weight[rows, None] * targets[rows]).sum(axis=0) / weight[rows].sum()
        return (weight[rows, None] * (targets[rows] - mean) ** 2).sum()

    return squares(side | ~side) - squares(side) - squares(~side)


@given(tables, st.integers(0, 2**32))
def test_a_split_gains_k_times_as_much_on_the_pairs_as_on_the_centred_costs(costs, seed):
    rng = np.random.default_rng(seed)
    n_rows, k = costs.shape
    exact = np.frompyfunc(lambda value: Fraction(int(value)), 1, 1)
    costs, weight = exact(costs), exact(rng.integers(1, 1000, n_rows))
    side = rng.permutation(n_rows) < rng.integers(1, n_rows)
    signed = np.column_stack([costs[:, j] - costs[:, i] for i, j in pairs(k)])
    centred = costs - costs.sum(axis=1, keepdims=True) / k
    assert gain(signed, weight, side) == k * gain(centred, weight, side)


@pytest.mark.needs_jit
@settings(max_examples=settings().max_examples // 6)
@given(st.integers(3, 4), st.integers(0, 2**32))
def test_the_forest_of_k_columns_is_the_forest_of_the_pairs(k, seed):
    """Up to four classes, a cell holds all pairs without a sketch. So both forests can be grown exactly."""
    rng = np.random.default_rng(seed)
    X, costs = rng.normal(size=(60, 1)), rng.exponential(size=(60, k))
    model = cs.CSOVO(cs.RandomForest(3, min_rows=5))
    job = model._job_on(*model._read(X, None, costs, None, None), model._workers())
    problems = job.regrets.round(job.regrets.table, *np.triu_indices(k, 1))
    listed = type(problems).listed(problems.signed(slice(None)), problems.index, problems.rows, problems.weight)
    short, long = (job.trainer(model.learner).fit(form) for form in (problems, listed))
    assert short.inner.forest.n_problems == k and long.inner.n_problems == len(pairs(k))
    batch = Batch(job.views.table)
    assert short.scores(batch) == pytest.approx(long.scores(batch), abs=1e-4)
