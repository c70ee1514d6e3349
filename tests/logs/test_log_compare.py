"""`compare` on a log."""

import numpy as np
import pandas as pd
import pytest
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

import csovo_numba as cs
from csovo_numba._reporting import contest
from csovo_numba.costs import logged

from common import each
from simulated_logs import simulated

DATA = simulated()
BEST = DATA.costs.argmin(axis=1)


def holds(saving, value):
    return saving.low < value < saving.high


@each("known", [True, False])
def test_savings_are_against_what_was_done(known):
    table = cs.compare(DATA.X, costs=DATA.log(known))
    names = [result.method for result in table]
    assert set(names[:3]) == {"CSOVO()", "FilterTree()", "MinimumRisk()"} and len(names) == 5
    assert table["baseline"].mean_cost == pytest.approx(DATA.paid.mean())
    saving = table.against_baseline["CSOVO()"]
    assert saving.is_clear and holds(saving, DATA.cost(DATA.taken) - DATA.cost(BEST)) and saving.high - saving.low < 0.5
    assert ("propensities were estimated" in " ".join(str(table).split())) != known
    assert "effective rows" in str(table) and "effective rows" in table._repr_html_()


def test_the_taken_column_as_baseline_means_what_was_done():
    plain = cs.compare(DATA.X, costs=DATA.log(), methods=[])
    for baseline in (DATA.taken, pd.Series(DATA.taken), lambda X: DATA.taken):
        table = cs.compare(DATA.X, costs=DATA.log(), methods=[], baseline=baseline)
        assert table.against_baseline == plain.against_baseline and len(table) == 2


def test_a_baseline_that_only_nearly_is_the_taken_column_gets_no_figure():
    table = cs.compare(DATA.X, costs=DATA.log(), methods=[], baseline=np.append(DATA.taken[:-9], [0] * 9))
    assert np.isnan(table["baseline"].mean_cost) and "follow those taken" in " ".join(str(table).split())


def test_a_rule_is_charged_by_the_doubly_robust_formula():
    """With a constant X, the model is each answer's mean, to which the formula then hardly listens."""
    data = simulated(4000, logger=lambda X: np.tile([0.5, 0.3, 0.2], (len(X), 1)))
    rule = data.costs.argmin(axis=1)
    table = cs.compare(np.zeros((4000, 1)), costs=data.log(), methods=[], baseline=rule, groups=range(4000))
    weight = (rule == data.taken) / data.propensity
    means = (np.bincount(data.taken, data.paid) / np.bincount(data.taken))[rule]
    by_hand = means + weight * (data.paid - means)
    assert table["baseline"].mean_cost == pytest.approx(by_hand.mean(), abs=0.01)
    assert table["baseline"].standard_error == pytest.approx(by_hand.std() / 4000**0.5, rel=0.03)
    assert table.effective_rows["baseline"] == pytest.approx(weight.sum() ** 2 / (weight @ weight))
    assert table.effective_rows["as logged"] == pytest.approx(4000)


def test_too_few_effective_rows_give_no_figure():
    data = simulated(300, logger=lambda X: np.tile([0.6, 0.36, 0.04], (len(X), 1)))
    table = cs.compare(data.X, costs=data.log(), methods=[], baseline=2)
    assert table.effective_rows["baseline"] == pytest.approx((data.taken == 2).sum())
    assert "fewer than 20 rows" in str(table) and not table.against_baseline["best constant"].is_clear
    pytest.importorskip("matplotlib").use("agg")
    assert len(table.plot().patches) == 3
    with pytest.raises(ValueError, match="which a log lacks"):
        table.plot_costs()


def test_rare_outcomes_that_a_rule_happens_to_miss_do_not_narrow_its_interval():
    taken = np.arange(4000) % 20
    paid = (np.random.default_rng(0).random(4000) < 0.01) & (taken > 0)
    table = cs.compare(np.zeros((4000, 1)), costs=logged(taken, paid, 0.05), methods=[], baseline=0, groups=range(4000))
    assert holds(table.against_baseline["as logged"], 0)


def test_no_held_out_outcome_reaches_a_method(monkeypatch):
    data, said = simulated(600), []
    methods = [cs.CSOVO(), cs.MinimumRisk(), DecisionTreeClassifier(random_state=0)]
    methods.append(make_pipeline(StandardScaler(), cs.CSOVO()))
    for name in ("run", "constant"):
        real = getattr(contest.Contest, name)
        monkeypatch.setattr(contest.Contest, name, lambda *given, real=real: said.append(real(*given)) or said[-1])
    folds = np.arange(600) % 3
    for paid in (data.paid, np.where(folds == 0, -9 * data.paid, data.paid)):
        cs.compare(data.X, costs=logged(data.taken, paid), methods=methods, cv=folds)
    answers = np.array([each[0] if isinstance(each, tuple) else each for each in said])
    before, after = answers.reshape(2, 5, 600)
    assert np.array_equal(before[:, :200], after[:, :200])
    assert (before[1:, 200:] != after[1:, 200:]).any(axis=1).all()


def test_pipelines_and_other_libraries_classifiers_take_part():
    methods = {"piped": make_pipeline(StandardScaler(), cs.MinimumRisk()), "tree": DecisionTreeClassifier(max_depth=2)}
    table = cs.compare(DATA.X, costs=DATA.log(), methods=methods, n_folds=3)
    assert all(holds(table.against_baseline[name], DATA.cost(DATA.taken) - DATA.cost(BEST)) for name in methods)


def test_limits_bind_the_methods():
    table = cs.compare(DATA.X, costs=DATA.log(), methods=[cs.MinimumRisk(), cs.CSOVO()], capacity={0: 0.25})
    within = DATA.cost(BEST) + 0.25 * 1.3  # half of the rows on the right get answer 1
    assert table["MinimumRisk()"].mean_cost == pytest.approx(within, abs=0.15) == table["CSOVO()"].mean_cost
    assert "which are taken as they are, do not" in " ".join(str(table).split())


def test_groups_widen_the_interval_and_time_holds_out_later_rows():
    rows = np.arange(1500) // 10
    X, log = DATA.X, logged(DATA.taken, DATA.paid[rows], DATA.propensity)
    alone, grouped = (cs.compare(X, costs=log, methods=[], groups=each) for each in (range(1500), rows))
    assert grouped["baseline"].standard_error == pytest.approx(10**0.5 * alone["baseline"].standard_error)
    dated = pd.DataFrame(DATA.X, columns=list("abc")).assign(day=np.datetime64("2024-01-01") + rows)
    table = cs.compare(dated, costs=DATA.log(), methods=[cs.CSOVO()])
    assert "later rows" in str(table) and table["baseline"].mean_cost == pytest.approx(DATA.paid[600:].mean())


def shops(n_shops, seed):
    """The dear ones treat more often, and treating does nothing."""
    rng = np.random.default_rng(seed)
    shop = rng.integers(n_shops, size=3000)
    dearness = rng.normal(size=n_shops)[shop]
    X = pd.DataFrame({"shop": [f"shop {own}" for own in shop], "x": rng.normal(size=3000)})
    return X, logged(rng.random(3000) < 1 / (1 + np.exp(-dearness)), 2 * dearness + rng.normal(size=3000))


@pytest.mark.parametrize(("n_shops", "is_grouped"), [(20, True), (100, True), (300, False)])
def test_shops_that_drove_both_the_choice_and_its_cost_show_no_saving(n_shops, is_grouped):
    for seed in range(3):
        X, log = shops(n_shops, seed)
        table = cs.compare(X, costs=log, methods=[], groups=X["shop"] if is_grouped else None)
        assert holds(table.against_baseline["best constant"], 0)


def test_a_few_treated_clusters_are_a_few_observations():
    cluster, rng = np.arange(1600) // 40, np.random.default_rng(0)
    X, paid = rng.normal(size=(1600, 1)), rng.normal(size=40)[cluster] + rng.normal(size=1600)

    def width(n_treated):
        log = logged(cluster < n_treated, paid, np.where(cluster < n_treated, n_treated, 40 - n_treated) / 40)
        saving = cs.compare(X, costs=log, methods=[], baseline=True, groups=cluster).against_baseline["as logged"]
        return saving.high - saving.low

    assert width(1) == np.inf and np.inf > width(3) > 3 * width(20)


@pytest.mark.slow
@each("known", [True, False])
def test_intervals_hold_zero_on_noise(known):
    logs = [simulated(500, seed, signal=0) for seed in range(60)]
    tables = [cs.compare(each.X, costs=each.log(known), methods=[cs.MinimumRisk()]) for each in logs]
    savings = [saving for table in tables for saving in table.against_baseline.values()]
    assert np.mean([holds(saving, 0) for saving in savings]) >= 0.92
    assert np.mean([saving.is_clear for saving in savings]) <= 0.04
