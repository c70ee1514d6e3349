"""Where the theorems apply: to one example or a table of them, and to nothing that breaks their hypotheses."""

import numpy as np
import pandas as pd
import pytest

import csovo_numba as cs
from csovo_numba import costs, decisions, kernels, sampling, theory

from cases import Oracle, numbered
from samples import sample

DATA = sample(0, 4, n_rows=5)
COSTS, Y = DATA.costs + 5, DATA.y
CALLS = [
    (costs.split, COSTS),
    (costs.minimum_shift, COSTS),
    (costs.mixture_weights, COSTS),
    (theory.wap_values, COSTS),
    (theory.cost_equivalence, COSTS, Y),
    (lambda c: theory.mixture_entropy(c, 30), COSTS),
    (theory.pair_losses, COSTS, DATA.script[:, :6]),
    (theory.transformation_identity, COSTS, DATA.script[:, :6]),
    (theory.csovo_bound, COSTS, DATA.script[:, :6]),
    (theory.soft_vote_bound, COSTS, DATA.script[:, :6]),
    (theory.wap_bound, COSTS, DATA.script[:, :6]),
    (theory.one_vs_one_bound, Y, DATA.script[:, :6]),
    (theory.one_vs_all_bound, Y, DATA.script[:, :4]),
    (theory.label_tree_bound, Y, DATA.script[:, :3]),
    (theory.cost_tree_identity, COSTS, DATA.script[:, :3]),
    (theory.filter_tree_bound, COSTS, DATA.script[:, :3]),
    (theory.all_pairs_filter_tree_bound, COSTS, DATA.script[:, :6]),
    (theory.secoc_bound, COSTS, DATA.script[:, :6]),
    (theory.minimum_risk_bound, COSTS, DATA.script[:, :4]),
]


@pytest.mark.parametrize("call", CALLS, ids=lambda call: call[0].__name__)
def test_a_table_is_its_rows_one_by_one(call):
    function, *tables = call
    together, apart = function(*tables), np.array([function(*row) for row in zip(*tables)])
    assert np.shape(together) == (apart.T if isinstance(together, theory.Sides) else apart).shape
    assert np.allclose(together, apart.T if isinstance(together, theory.Sides) else apart)


def fit(estimator, y=(0, 1, 1), **more):
    return estimator.set_params(standardize=False).fit(numbered(3), y, **more)


def certify(estimator, **more):
    return theory.certificate(fit(estimator, **more), numbered(3), [0, 1, 1], **more)


def ones(*shape):
    return np.ones(shape)


# The argument at fault, and the call.
REFUSED = [
    ("costs", lambda: costs.split([0, np.inf])),
    ("costs", lambda: theory.csovo_bound([0], [])),
    ("costs", lambda: theory.secoc_bound([-0.5, 1], [1])),
    ("margins", lambda: theory.csovo_bound([0, 1, 2], [1, 1])),
    ("margins", lambda: theory.csovo_bound([0, 1], [np.nan])),
    ("margins", lambda: theory.csovo_bound([0, 1], ["yes"])),
    ("margins", lambda: theory.one_vs_one_bound(0, [])),
    ("margins", lambda: theory.one_vs_all_bound(0, [1])),
    ("margins", lambda: theory.label_tree_bound(0, 1)),
    ("margins", lambda: theory.label_tree_bound(0, ["yes"])),
    ("margins", lambda: theory.secoc_bound([0, 1, 2], [])),
    ("margins", lambda: theory.secoc_bound([0, 1, 2], [1] * 4)),
    ("estimates", lambda: theory.minimum_risk_bound([0, 1], [1])),
    ("prediction", lambda: theory.cost_equivalence([0, 1], [0, 1])),
    ("constant", lambda: theory.csovo_bound([0, 1], [1], np.nan)),
    ("voting", lambda: theory.one_vs_all_bound(0, [1, 1], "random")),
    ("shift", lambda: theory.mixture_entropy([0, 1], np.nan)),
    ("shift", lambda: theory.mixture_entropy([[0, 1, 1], [0, 0, 1]], 0.5)),
    ("shift", lambda: theory.mixture_entropy([[0, 1], [0, 0]], 0)),
    ("weights", lambda: theory.sampling_identity([1, -1], [0, 1])),
    ("wrong", lambda: theory.sampling_identity([1, 1], [0])),
    ("weights", lambda: sampling.costing([0, 0])),
    ("alpha", lambda: sampling.subsample([0, 1], 0)),
    ("y", lambda: sampling.oversample([0, 1, 2], 2)),
    ("y", lambda: sampling.oversample([0, np.nan], 2)),
    ("y", lambda: sampling.oversample([0, 0.5], 2)),
    ("costs", lambda: kernels.split(ones(1, 1), ones(1, 1))),
    ("out", lambda: kernels.split(ones(2, 3), ones(3, 2))),
    ("out", lambda: kernels.pair_weights(ones(2, 4), ones(2, 4))),
    ("margins", lambda: kernels.vote(ones(2, 3), ones(1, 3))),
    ("margins", lambda: kernels.soft_vote(ones(2, 4), ones(2, 4))),
    ("allowed", lambda: kernels.vote(ones(2, 3), ones(2, 3), ones(1, 3) > 0)),
    ("allowed", lambda: kernels.soft_vote(ones(2, 3), ones(2, 3), ones(1, 3) > 0)),
    ("voting", lambda: fit(cs.CSOVO(Oracle(), voting="random"))),
    ("voting", lambda: fit(cs.OneVsAll(Oracle(), voting="random"))),
    ("n_thresholds", lambda: fit(cs.SECOC(Oracle(), n_thresholds=0))),
    ("strategy", lambda: fit(cs.WeightedBinary(Oracle(), strategy="random"))),
    ("n_estimators", lambda: fit(cs.WeightedBinary(Oracle(), strategy="costing", n_estimators=0))),
    ("alpha", lambda: fit(cs.WeightedBinary(Oracle(), alpha="even"))),
    ("alpha", lambda: fit(cs.WeightedBinary(Oracle(), alpha=0))),
    ("alpha", lambda: fit(cs.WeightedBinary(Oracle(), alpha=2, cost_matrix=1 - np.eye(2)))),
    ("alpha", lambda: fit(cs.WeightedBinary(Oracle(), alpha=2), costs=ones(3, 2))),
    ("pos_label", lambda: fit(cs.WeightedBinary(Oracle(), pos_label=2))),
    ("binary", lambda: fit(cs.WeightedBinary(Oracle()), [0, 1, 2])),
    ("no costs of their own", lambda: fit(cs.CostSensitiveCV(candidates=[cs.WeightedBinary(Oracle(), alpha=2)]))),
    ("1 class", lambda: fit(cs.WeightedBinary(Oracle(), alpha=2), [0, 0, 0])),
    ("cost_matrix", lambda: fit(cs.CostTransform(cs.OneVsOne(cost_matrix=1 - np.eye(2))))),
    ("categorical", lambda: fit(cs.CostTransform(cs.OneVsOne(categorical=[0])))),
    ("model", lambda: theory.certificate(Oracle(), numbered(3), [0, 1, 1])),
    ("cost_matrix", lambda: certify(cs.CSOVO(Oracle(), cost_matrix=[[0, np.inf], [1, 0]]))),
    ("costs", lambda: certify(cs.CSOVO(Oracle()), costs=[[0, np.inf], [1, 0], [1, 0]])),
    ("claim", lambda: theory.check_bound(cs.CSOVO)),
    ("claim", lambda: theory.check_bound(1)),
    ("voting", lambda: theory.check_bound(cs.CSOVO(voting="random"), n_classes=2, n_random=0)),
    ("blend", lambda: theory.check_bound(cs.CSOVO(blend=0.5), n_classes=2, n_random=0)),
    ("bound", lambda: theory.check_bound(cs.CSOVO(), bound=2)),
    ("bound", lambda: theory.check_bound(theory.csovo_bound, bound=theory.pair_losses)),
    ("pair_losses", lambda: theory.check_bound(theory.pair_losses, n_classes=3)),
    ("csovo_bound", lambda: theory.check_bound(cs.CSOVO(), bound=theory.csovo_bound, n_classes=3)),
    ("n_problems", lambda: theory.check_bound(cs.CSOVO(), n_problems=lambda k: k)),
    ("n_problems", lambda: theory.check_bound(theory.csovo_bound, n_problems=1)),
    ("n_problems", lambda: theory.check_bound(theory.csovo_bound, n_problems=lambda k: 0)),
    ("constant", lambda: theory.check_bound(cs.CSOVO(), -1, n_classes=2, n_random=0)),
    ("n_classes", lambda: theory.check_bound(cs.CSOVO(), n_classes=[])),
    ("n_classes", lambda: theory.check_bound(cs.CSOVO(), n_classes=1)),
    ("most_cases", lambda: theory.check_bound(cs.CSOVO(), most_cases=-1)),
    ("n_random", lambda: theory.check_bound(cs.CSOVO(), n_random=-1)),
    ("no case", lambda: theory.check_bound(cs.CSOVO(), most_cases=0, n_random=0)),
    ("expected_costs", lambda: decisions.assign([0, 1], {})),
    ("expected_costs", lambda: decisions.assign(ones(0, 2), {})),
    ("expected_costs", lambda: decisions.assign([[0, np.nan]], {})),
    ("expected_costs", lambda: decisions.assign([[0, 1e301]], {})),
    ("expected_costs", lambda: decisions.assign([[0, -1e301]], {})),
    ("decisions", lambda: decisions.assign([[0, 1]], {}, decisions=["a", "b", "c"])),
    ("decisions", lambda: decisions.assign([[0, 1]], {}, decisions=["a", "a"])),
    ("expected_costs", lambda: decisions.assign(pd.DataFrame([[0, 1]], columns=["a", "a"]), {})),
    (
        "^decisions.*expected_costs",
        lambda: decisions.assign(pd.DataFrame({"a": [0], "b": 1}), {}, decisions=["a", "c"]),
    ),
    ("allowed", lambda: decisions.assign([[0, 1], [0, np.inf]], {}, allowed=[False, True])),
]


@pytest.mark.parametrize(("argument", "call"), REFUSED, ids=[argument for argument, _ in REFUSED])
def test_what_breaks_a_hypothesis_is_refused_by_name(argument, call):
    with pytest.raises(ValueError, match=rf"\b{argument}\b"):
        call()
