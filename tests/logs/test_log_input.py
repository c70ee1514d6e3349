"""What `costs.logged` reads, and what it refuses."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

import csovo_numba as cs
from csovo_numba.costs import logged

from common import each
from simulated_logs import simulated

DATA = simulated(300, logger=lambda X: np.tile([0.5, 0.25, 0.25], (len(X), 1)))
X, NAMES = DATA.X, np.array(["call", "mail", "none"])
TAKEN, PAID = NAMES[DATA.taken], DATA.paid.round(2)


def expected(log, **settings):
    return cs.MinimumRisk(**settings).fit(X, costs=log).expected_costs(X)


def with_cell(column, value, row=7):
    column = np.array(column, object)
    column[row] = value
    return column


def test_any_container_and_any_form_of_propensity_give_the_same_result():
    model = cs.PolicyTree(1, caution=0).fit(X, costs=logged(TAKEN, PAID, DATA.propensity))
    wanted = model.score(X, costs=logged(TAKEN, PAID, DATA.propensity))
    for log in (
        logged(pd.Series(TAKEN, dtype="category"), pd.Series(PAID), pd.Series(DATA.propensity)),
        logged(pl.Series(TAKEN), pl.Series(PAID), {"none": 0.25, "Mail": 0.25, "call": 0.5}),
        logged(TAKEN, PAID, pd.Series({"none": 0.25, "mail": 0.25, "call": 0.5})),
        logged(with_cell(TAKEN, f"{TAKEN[7]} "), [f"${paid:,.2f}" for paid in PAID], DATA.propensity[:, None]),
    ):
        assert model.score(X, costs=log) == model.score(X, log) == wanted
    assert np.array_equal(logged(TAKEN, PAID, 0.25).propensity, [0.25] * 300)


def test_classes_set_the_order_and_may_add_an_answer_that_was_never_taken():
    log = logged(TAKEN, PAID, DATA.propensity)
    listed = expected(log, classes=["none", "visit", "mail", "call"])
    assert np.isinf(listed[:, 1]).all() and np.isfinite(listed[:, [0, 2, 3]]).all()
    assert abs(listed[:, [3, 2, 0]] - expected(log)).mean() < 0.15


def test_a_log_is_a_copy_whose_rows_can_be_taken():
    paid = PAID.copy()
    log = logged(TAKEN, paid, DATA.propensity)
    paid[:] = 0
    assert np.array_equal(log[X[:, 0] > 0].paid, PAID[X[:, 0] > 0]) and len(log[:10]) == 10
    by_answer = logged(TAKEN, PAID, pd.Series({"none": 0.25, "mail": 0.25, "call": 0.5}))
    assert np.array_equal(by_answer[100:].propensity, DATA.propensity[100:])
    assert repr(log) == "<a log of 300 decisions, with propensities>"


@each("value", [0, -0.1, 1.5, np.inf])
def test_a_propensity_must_be_a_probability(value):
    with pytest.raises(ValueError, match=r"propensity contains .*no probability in \(0, 1\], at row 7"):
        logged(TAKEN, PAID, with_cell(DATA.propensity, value))
    with pytest.raises(ValueError, match=r"propensity .* \(0, 1\]"):
        logged(TAKEN, PAID, value)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((TAKEN, with_cell(PAID, None)), "paid contains a blank outcome .* at row 7"),
        ((TAKEN, with_cell(PAID, "")), "paid .*row 7"),
        ((TAKEN, with_cell(PAID, np.inf)), "paid contains inf"),
        ((with_cell(TAKEN, None), PAID), "taken contains a missing label .* at row 7"),
        ((TAKEN, PAID, with_cell(DATA.propensity, np.nan)), "propensity contains a blank at row 7"),
        ((TAKEN, PAID[1:]), "paid must have one number for each of the 300 rows"),
        ((TAKEN, DATA.costs), "only the cost of the answer that was taken"),
        ((TAKEN, PAID, np.full((300, 3), 1 / 3)), "only the chance of the answer that was taken"),
        ((TAKEN, PAID, {"call": 0.5, "mail": 0.25}), "'none'.* the keys of propensity"),
        (("segment", PAID), "taken .* pass the column itself"),
        ((pd.Series(TAKEN), pd.Series(PAID)[::-1]), "paid has the index of taken in another order"),
    ],
)
def test_bad_columns_are_refused_at_once(arguments, message):
    with pytest.raises(ValueError, match=message):
        logged(*arguments)


def test_a_fit_refuses_what_does_not_go_with_the_log_and_keeps_the_earlier_model():
    log = logged(TAKEN, PAID, DATA.propensity)
    model = cs.MinimumRisk().fit(X, costs=log)
    before = model.expected_costs(X)
    for arguments, message in [
        ({"y": TAKEN, "costs": log}, "has no labels"),
        ({"costs": log[:200]}, "log of 200 rows, but X has 300"),
        ({"costs": logged(PAID, DATA.taken)}, "taken is continuous"),
        ({"costs": log, "sample_weight": np.arange(300) < 5}, "only 5 rows"),
    ]:
        with pytest.raises(ValueError, match=message):
            model.fit(X, **arguments)
    assert np.array_equal(model.expected_costs(X), before)
    with pytest.raises(ValueError, match="taken has the unknown label 'visit' at row 7"):
        model.score(X, costs=logged(with_cell(TAKEN, "visit"), PAID))
    with pytest.raises(ValueError, match="taken has the index of X in another order"):
        model.fit(pd.DataFrame(X)[::-1], costs=logged(pd.Series(TAKEN), PAID))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda log: cs.CSOVO(classes=["call", "mail"]).fit(X, costs=log), "unknown label 'none'"),
        (lambda log: cs.CSOVO(cost_matrix=1 - np.eye(3)).fit(X, costs=log), "one kind only"),
        (lambda log: cs.CSOVO(cs.SGDSVM()).partial_fit(X, costs=log), "use fit"),
        (lambda log: cs.MinimumRisk(at_most={(None, "call"): 0.5}).fit(X, costs=log), "at_most cannot be proved"),
        (lambda log: cs.metrics.mean_cost(None, TAKEN, costs=log), "Use score or compare"),
        (lambda log: cs.theory.certificate(cs.CSOVO().fit(X, TAKEN), X, costs=log), "Use score or compare"),
        (lambda log: cs.MinimumRisk().fit(X, costs=log).predict_proba(X), "predict_proba needs true classes"),
        (lambda log: cs.MinimumRisk().fit(X, costs=log).predict(X, priors="estimate"), "priors needs true classes"),
        (lambda log: cs.MinimumRisk(cs.Logistic()).fit(X, costs=log).predict(X, cost_matrix=np.eye(3)), "true classes"),
    ],
)
def test_what_needs_whole_costs_or_true_classes_says_so(call, message):
    with pytest.raises(ValueError, match=message):
        call(logged(TAKEN, PAID, DATA.propensity))


@each("blank", [np.nan, np.inf])
@each("container", [np.array, pd.DataFrame])
def test_a_table_with_one_cost_a_row_points_to_logged(blank, container):
    table = container(np.where(DATA.taken[:, None] == np.arange(3), PAID[:, None], blank))
    with pytest.raises(ValueError, match=r"costs\.logged\(taken, paid\)"):
        cs.CSOVO().fit(X, costs=table)


def test_a_table_that_only_forbids_the_wrong_answers_is_no_log():
    table = np.where((X[:, :1] > 0) == [True, False], 0, np.inf)
    assert cs.CSOVO().fit(X, costs=table).predict([[2, 0, 0], [-2, 0, 0]]).tolist() == [0, 1]


def test_true_propensities_of_many_rare_answers_are_not_doubted():
    for seed in range(3):
        taken = np.random.default_rng(seed).integers(60, size=300)
        assert "given propensities" in str(cs.PolicyTree(1, caution=0).fit(X, costs=logged(taken, PAID, 1 / 60)))


@each("is_in_x", [True, False])
def test_propensities_that_the_log_contradicts_are_refused(is_in_x):
    """Here the chance of treatment is given for the untreated rows too. If X lacks its cause, no estimate is right."""
    data = simulated(k=2, logger=lambda X: np.where(X[:, 1:2] > 0, [0.1, 0.9, 0], [0.8, 0.2, 0]))
    X, of_treatment = data.X if is_in_x else data.X[:, ::2], np.where(data.X[:, 1] > 0, 0.9, 0.2)
    for call in (cs.CSOVO().fit, cs.compare):
        with pytest.raises(ValueError, match="propensity cannot be each row"):
            call(X, costs=logged(data.taken, data.paid, of_treatment))
    assert "that were given" in str(cs.compare(X, costs=data.log(), methods=[]))
