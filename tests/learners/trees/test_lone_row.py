"""A lone row finds the leaves that a batch finds, whether its trees are walked or masked."""

from dataclasses import replace

import numpy as np
import pytest

import csovo_numba as cs
from csovo_numba._learners.trees.leaf_masks import LeafMasks
from csovo_numba._learners.trees.tree import LEAVE, STAY
from csovo_numba._runtime.sparing import run_as_python

from common import blobs
from compiled_c import InC, needs_compiler


def boosted(n_leaves, n_classes):
    X, y = blobs(3000, n_classes, 7, gap=1.0)
    X[:, 5], X[:, 6] = X[:, 5] > 0, np.random.default_rng(0).integers(20, size=len(X))
    X[::17, 1] = np.nan
    learner = cs.GradientBoosting(7, n_leaves=n_leaves, min_rows=2, n_folds=None)
    model = cs.CSOVO(learner, voting="soft", categorical=[6]).fit(X, y)
    return model, model._model.decoder.scorer.inner, X[:600]


@needs_compiler
@pytest.mark.parametrize(("n_leaves", "n_classes", "n_bits"), [(32, 2, 32), (33, 3, 64), (64, 4, 64), (65, 2, None)])
def test_trees_at_the_limits_of_the_masks(n_leaves, n_classes, n_bits, tmp_path):
    model, trees, X = boosted(n_leaves, n_classes)
    assert np.diff(trees.starts).max() == n_leaves - 1 and getattr(trees._masks, "n_bits", None) == n_bits
    expected = model.decision_function(X)
    assert np.array_equal(np.concatenate([model.decision_function(row[None]) for row in X]), expected)
    in_c = InC(model, tmp_path).scores(model.encode(X))
    assert np.allclose(in_c if n_classes > 2 else np.diff(in_c)[:, 0], expected, rtol=0, atol=1e-12)
    tape = model._model.replayer._idle[0]
    for row, scores in zip(model.encode(X[:200]), expected):
        tape.inputs["row"][0] = row
        for step, arguments, _ in tape.calls:
            run_as_python(step, *arguments)
        assert np.array_equal(tape.output[0] if n_classes > 2 else np.diff(tape.output[0])[0], scores)


def test_splits_that_share_a_child_are_walked():
    trees = boosted(8, 2)[1]
    splits = trees.splits.copy()
    splits[0, LEAVE] = splits[0, STAY]
    replace(trees, splits=splits).check(7)
    assert LeafMasks.of(splits, trees.starts) is None
