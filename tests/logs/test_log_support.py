"""Answers that a log never or hardly ever tried."""

import numpy as np
import pytest

import csovo_numba as cs
from csovo_numba._logs.support import is_never_tried, least_chance
from csovo_numba.costs import logged

from common import each
from simulated_logs import simulated, tempting

DATA, NEW = tempting(), tempting(seed=1)
RIGHT, LEFT = NEW.X[NEW.X[:, 0] > 0.1], NEW.X[NEW.X[:, 0] < -0.1]
METHODS = [cs.CSOVO(), cs.FilterTree(cs.Logistic()), cs.MinimumRisk(), cs.MinimumRisk([]), cs.PolicyTree(1)]


@each("method", [*METHODS, cs.CostSensitiveCV(n_folds=2)])
@each("known", [True, False])
def test_an_answer_is_given_only_where_it_was_tried(method, known, tmp_path):
    model = method.fit(DATA.X, costs=DATA.log(known))
    model.save(tmp_path / "model")
    for own in (model, cs.load(tmp_path / "model")):
        assert 2 not in own.predict(RIGHT) and 2 not in own.predict(RIGHT[:1])
        assert method is METHODS[3] or (own.predict(LEFT) == 2).mean() > 0.98
    out = np.empty(len(NEW.X), np.int64)
    cs.kernels.predict(model.export(), model.encode(NEW.X), out)
    assert np.array_equal(out, model.predict(NEW.X))


@pytest.mark.parametrize(("share", "known"), [(0.01, True), (0.04, True), (0.1, True), (0.1, False)])
def test_a_small_segment_that_never_got_a_rare_answer_does_not_get_it(share, known):
    for seed in range(3):
        rng = np.random.default_rng(seed)
        is_minor = rng.random(3000) < share
        X = {"segment": np.where(is_minor, "minor", rng.choice(list("abc"), 3000)), "x": rng.normal(size=3000)}
        is_treated = ~is_minor & (rng.random(3000) < 0.1)
        propensity = np.where(is_minor, 1, np.where(is_treated, 0.1, 0.9))
        log = logged(is_treated, rng.normal(size=3000) - is_treated, propensity if known else None)
        answers = cs.MinimumRisk().fit(X, costs=log).predict(X)
        assert not answers[is_minor].any() and answers[~is_minor].mean() > 0.95


def test_a_tree_that_cannot_keep_to_the_support_is_refused_or_ruled_out():
    taken = 2 * (DATA.X[:, 0] + DATA.X[:, 1] > 0) + np.random.default_rng(5).integers(2, size=2000)
    log, tree = logged(taken, DATA.X[:, 2] + np.sin(np.arange(2000) ** 2), 0.5), cs.PolicyTree(1, caution=0)
    with pytest.raises(ValueError, match="No tree of depth 1 keeps to the answers"):
        tree.fit(DATA.X, costs=log)
    search = cs.CostSensitiveCV(candidates=[tree, cs.MinimumRisk()], n_folds=2).fit(DATA.X, costs=log)
    assert search.best_index_ == 1 and np.isnan(search.cv_results_["mean_cost"][0])
    assert np.isnan(cs.compare(DATA.X, costs=log, methods={"tree": tree}, n_folds=2)["tree"].mean_cost)


def test_a_few_lucky_rows_are_no_evidence():
    data = tempting(4000, rate=0.002)
    is_lucky = (data.taken == 2) & (data.X[:, 0] > 0)
    model = cs.CSOVO().fit(data.X, costs=logged(data.taken, np.where(is_lucky, -50, data.paid), data.propensity))
    assert 1 <= is_lucky.sum() < 10 and 2 not in model.predict(RIGHT)


def test_an_answer_that_is_rare_but_often_enough_tried_is_given():
    data = tempting(4000, rate=0.03)
    paid = np.where(data.taken == 2, -5, data.paid)
    assert (cs.MinimumRisk().fit(data.X, costs=logged(data.taken, paid, data.propensity)).predict(RIGHT) == 2).all()


def test_limits_masks_and_explanations_respect_the_support():
    model = cs.MinimumRisk().fit(DATA.X, costs=DATA.log())
    assert np.isinf(model.expected_costs(RIGHT)[:, 2]).all() and np.isfinite(model.expected_costs(LEFT)).all()
    assert (model.predict(RIGHT, capacity={0: 10}) == 2).sum() == 0
    assert (model.predict(RIGHT, allowed=[False, True, True]) == 1).all()
    assert (model.predict(RIGHT, allowed=[False, False, True]) == 2).all()  # the user insists
    with pytest.raises(ValueError, match="the log never tried"):
        model.predict(RIGHT, capacity={0: 10, 1: 10})
    for own in (model, cs.CSOVO().fit(DATA.X, costs=DATA.log())):
        why = own.explain(RIGHT[:3], background=DATA.X)
        assert np.isfinite(why.contributions).all() and 2 not in why.runners_up


def test_no_figure_is_given_for_what_was_not_tried():
    table = cs.compare(DATA.X, costs=DATA.log(), methods={"ours": cs.MinimumRisk()}, baseline=2)
    saving = table.against_baseline["ours"]
    assert np.isnan(table["baseline"].mean_cost) and table[-1].method == "baseline"
    assert (saving.low, saving.high, saving.is_clear) == (-np.inf, np.inf, False)
    assert table["ours"].mean_cost == pytest.approx(DATA.costs.min(axis=1).mean(), abs=0.2)
    assert table["best constant"].mean_cost == pytest.approx(DATA.costs[:, 0].mean(), abs=0.2)
    assert "No figure for baseline: 5" in str(table) or "No figure for baseline: 4" in str(table)
    always_2 = cs.MinimumRisk([], classes=[0, 1, 2]).fit(DATA.X, np.full(2000, 2))
    for judge in (always_2.score, always_2.importance):
        with pytest.raises(ValueError, match="cannot judge this model"):
            judge(DATA.X, costs=DATA.log())


def test_a_log_that_hardly_ever_left_its_rule_keeps_the_rule():
    data = simulated(3000, logger=lambda X: np.where(X[:, :1] > 0, [0.001, 0.998, 0.001], [0.998, 0.001, 0.001]))
    model = cs.CSOVO().fit(data.X, costs=data.log())
    assert (model.predict(RIGHT) == 1).all() and (model.predict(LEFT) == 0).all()


@pytest.mark.parametrize(
    ("rule", "propensity", "reason"),
    [
        (lambda X: 0 * X[:, 0], None, "every row took the answer 0"),
        (lambda X: X[:, 0] > 0, 1, "propensity is 1 in every row"),
        (lambda X: X[:, 0] > 0, None, "X all but settles"),
        (lambda X: X.argmax(axis=1), None, "X all but settles"),
        (lambda X: (X[:, 0] > 0) ^ (X[:, 1] > 0), None, "X all but settles"),
    ],
)
def test_a_log_without_overlap_is_an_error(rule, propensity, reason):
    log = logged(rule(DATA.X).astype(int), DATA.paid, propensity)
    for call in (cs.CSOVO().fit, cs.compare):
        with pytest.raises(ValueError, match=f"no overlap: {reason}"):
            call(DATA.X, costs=log)


def test_two_clusters_for_each_answer_are_no_evidence():
    cluster = np.arange(2000) % 4
    with pytest.raises(ValueError, match="no answer was chosen three times"):
        cs.CSOVO().fit(DATA.X, costs=logged(cluster < 2, DATA.paid, 0.5), groups=cluster)


def test_the_taken_answer_among_the_columns_is_an_error():
    with pytest.raises(ValueError, match="If X holds that answer"):
        cs.CSOVO().fit(np.column_stack([DATA.X, DATA.taken]), costs=DATA.log())


def test_the_least_chance_goes_by_counts():
    rng = np.random.default_rng(0)
    chance, none = np.linspace(0, 0.2, 2000), np.zeros(2000, bool)
    for _ in range(200):  # a ranking that means nothing
        assert least_chance(chance, rng.random(2000) < 0.1, none) == 0
    took = rng.random(2000) < 0.6
    assert least_chance(chance, took & (chance > 0.05), none) == pytest.approx(0.05, abs=0.002)
    assert least_chance(chance, took & ((chance > 0.05) | (np.arange(2000) % 10 == 0)), none) == 0
    assert least_chance(chance, took & (chance > 0.001), chance < 0.001) == pytest.approx(0.001, abs=1e-4)
    assert is_never_tried(5, 2000, 3) and is_never_tried(1, 30, 2) and not is_never_tried(5, 30, 2)
    assert least_chance(0 * chance, took & (chance > 0.05), none) == 0  # rows of one chance cannot be told apart
