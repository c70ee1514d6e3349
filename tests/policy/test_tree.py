"""`PolicyTree` as its users meet it. `property_tests/` holds its optimum to brute force."""

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from sklearn.tree import DecisionTreeClassifier

import csovo_numba as cs

from common import MATRIX, blobs, each

COSTS = {"bad": {"approve": 900, "decline": 0}, "good": {"approve": 0, "decline": 200}}


def loans(n=900, seed=0, noise=0.0):
    """Bad if the income is low or blank and the home is not owned, or if the region is north or west."""
    rng = np.random.default_rng(seed)
    income, region = 1000 * rng.integers(10, 60, n), rng.choice(["north", "south", "east", "west", "mid"], n)
    is_blank, home = rng.random(n) < 0.1, rng.choice(["own", "rent"], n)
    is_bad = ((is_blank | (income <= 25_000)) & (home == "rent")) | np.isin(region, ["north", "west"])
    X = {"income": np.where(is_blank, "", [f"${own:,}" for own in income]), "home": home, "region": region}
    return pd.DataFrame(X).assign(luck=rng.integers(5, size=n)), np.where(
        is_bad ^ (rng.random(n) < noise), "bad", "good"
    )


def test_it_prints_the_rule_behind_a_table_in_its_words():
    X, y = loans()
    tree = cs.PolicyTree(cost_matrix=COSTS).fit(X, y)
    assert tree.score(*loans(seed=1)) == 0 and len(tree.rules_) == 4
    text = str(tree)
    assert "if income <= $25,000, or is blank:" in text and "if region is 'north' or 'west':" in text
    assert "luck" not in text and "too many" not in text and repr(tree).startswith("PolicyTree(cost_matrix=")
    assert sum(rule["n_rows"] for rule in tree.rules_ if rule["answer"] == "decline") == (y == "bad").sum()


def test_the_leaves_costs_are_the_users():
    X, y = loans(noise=0.1)
    weight = np.arange(len(y)) % 3
    tree = cs.PolicyTree(cost_matrix={truth: {k: 7 + v for k, v in row.items()} for truth, row in COSTS.items()})
    tree.set_params(depth=1).fit(X, y, sample_weight=weight)
    for rule in tree.rules_:
        own = (tree.predict(X) == rule["answer"]) & (weight > 0)
        assert rule["n_rows"] == own.sum()
        assert rule["mean_cost"] == pytest.approx(-tree.score(X[own], y[own], sample_weight=weight[own]))


@each("n_columns", [2, 60])
def test_it_finds_what_no_greedy_tree_does(n_columns):
    X = np.random.default_rng(0).random((1500, n_columns))
    y = (X[:, 0] > 0.5) ^ (X[:, -1] > 0.5)
    assert DecisionTreeClassifier(max_depth=2, random_state=0).fit(X, y).score(X, y) < 0.7
    tree = cs.PolicyTree(2).fit(X, y)
    assert -tree.score(X, y) < 0.04 and ("too many thresholds" in str(tree)) == (n_columns == 60)


def test_caution_keeps_what_holds_up():
    sizes = []
    for seed in range(8):
        rng = np.random.default_rng(seed)
        X, flips = rng.integers(8, size=(500, 6)), rng.random(500) < 0.2
        trees = (cs.PolicyTree(caution=0), cs.PolicyTree())
        sizes.append(
            [len(tree.fit(X, y).rules_) for y in (rng.random(500) < 0.5, flips ^ (X[:, 0] > 3)) for tree in trees]
        )
    bold_on_noise, on_noise, bold_on_one_split, on_one_split = np.median(sizes, axis=0)
    assert on_noise == 1 and on_one_split == 2 and min(bold_on_noise, bold_on_one_split) > 4


def test_copies_of_a_row_do_not_vouch_for_each_other():
    rng = np.random.default_rng(1)
    X, y = rng.normal(size=(40, 8)).repeat(10, axis=0), (rng.random(40) < 0.5).repeat(10)
    assert len(cs.PolicyTree().fit(X, y).rules_) <= 2 < len(cs.PolicyTree(caution=0).fit(X, y).rules_)


def test_it_sums_up_a_model():
    X, y = loans(noise=0.1)
    model = cs.MinimumRisk(cs.GradientBoosting(40), cost_matrix=COSTS).fit(X, y)
    tree = cs.PolicyTree(classes=model.decisions_).fit(X, costs=model.expected_costs(X))
    assert (tree.predict(X) == model.predict(X)).mean() > 0.8


def test_known_costs_and_a_ruinous_one():
    X, y = loans()
    amount = np.where(X["luck"] == 0, 0.0, 900)
    costs = {"bad": {"approve": amount, "decline": 1}, "good": {"approve": 0, "decline": 200}}
    answers = cs.PolicyTree(4, caution=0).fit(X, y, costs=costs).predict(X)
    assert ((answers == "decline") == ((y == "bad") & (amount > 0))).all()
    table = np.array([[0, 1], [0, 1], [0, 1], [np.inf, 0], [0, 1e-3], [0, 1e-3]])
    assert cs.PolicyTree(2, caution=0).fit([[0], [0], [1], [1], [2], [2]], costs=table).predict(
        [[0], [1], [2]]
    ).tolist() == [0, 1, 0]


def test_a_leaf_whose_every_answer_is_ruinous_is_saved(tmp_path):
    cs.PolicyTree(caution=0).fit([[0], [0], [0], [1]], costs=[[0, np.inf], [np.inf, 0], [np.inf, 0], [0, 1]]).save(
        tmp_path / "tree"
    )
    rule = cs.load(tmp_path / "tree").rules_[0]
    assert (rule["answer"], rule["mean_cost"]) == (1, np.inf)


def test_blanks_and_levels_that_training_never_saw_go_to_the_larger_side():
    for n_low in (3, 7):
        is_low = np.arange(10) < n_low
        for column, new in ((np.where(is_low, 1.0, 9), [np.nan]), (np.where(is_low, "a", "b"), ["c", None])):
            tree = cs.PolicyTree(caution=0).fit({"x": column}, is_low)
            with pytest.warns(cs.InputWarning):
                assert set(tree.predict({"x": new})) == {n_low > 5}


@pytest.mark.parametrize(
    ("low", "high", "written"),
    [
        (30, 31, "30"),
        (0.31, 0.32, "0.315"),
        (np.float32(0.2), np.float32(0.3), "0.25"),
        (24_990, 25_080, "25,000"),
        (-9.2, 0.4, "0"),
        (1.0, 1 + 2e-16, "1"),
        (1e100, 9e100, "5e+100"),
    ],
)
def test_thresholds_are_round(low, high, written):
    tree = cs.PolicyTree(caution=0).fit({"x": [low, high]}, [0, 1])
    assert tree.predict({"x": [low, high]}).tolist() == [0, 1]
    assert tree.rules_[0]["conditions"] == (f"x <= {written}",)


@pytest.mark.parametrize(
    ("cells", "condition"),
    [
        ([False, True], "x is False"),
        (["false", "true"], "x is False"),
        (["12%", "15%"], "x <= 14%"),
        (pd.to_timedelta(["16 days 04:00:00", "16 days 04:50:00"]), "x < 16 days 4 hours 30 minutes"),
        (["2024-03-01", "2024-03-09"], "x is before 2024-03-05"),
    ],
)
def test_a_rule_is_in_the_units_of_its_column(cells, condition):
    tree = cs.PolicyTree(caution=0, columns={"x": "number"}).fit({"x": list(cells) * 9}, [0, 1] * 9)
    assert tree.rules_[0]["conditions"] == (condition,)


def test_the_printout_owns_up_to_bins():
    x = np.random.default_rng(0).normal(size=(600, 1))
    assert ["255 values" in str(cs.PolicyTree(1).fit(own, own[:, 0] > 0)) for own in (x, x[:200])] == [True, False]


def test_its_explanations_count_a_giant_cost_in_full():
    X, y = {"x": [0, 1] * 10}, [0, 1] * 10
    tree = cs.PolicyTree(caution=0, cost_matrix=[[0, 1e15], [1, 0]])
    assert tree.fit(X, y).explain(X).advantage[:2].tolist() == [1e15, 1]
    with pytest.raises(ValueError, match="infinite cost"):
        tree.set_params(cost_matrix=[[0, np.inf], [1, 0]]).fit(X, y).explain({"x": 1}, X)


def test_words_and_their_model_file(tmp_path):
    rng = np.random.default_rng(0)
    texts = [f"Dear Zebedee, {rng.choice(['a REFUND', 'my thanks'])} for order {n}" for n in range(300)]
    tree = cs.PolicyTree().fit({"note": texts}, ["REFUND" in text for text in texts])
    assert tree.predict({"note": ["Refunds, please", "many thanks"]}).tolist() == [True, False]
    tree.save(tmp_path / "tree")
    assert b"zebedee" not in (tmp_path / "tree").read_bytes().lower() and str(cs.load(tmp_path / "tree")) == str(tree)


def test_a_long_list_of_levels_goes_in_a_note():
    shops = np.array([f"shop {number}" for number in range(40)]).repeat(10)
    tree = cs.PolicyTree().fit({"shop": shops}, np.arange(400) // 10 % 2)
    assert "if shop is one of the 20 in list 1:" in str(tree) and tree.rules_[0]["conditions"][0].count("'shop ") == 20


def test_save_export_and_one_record(tmp_path):
    X, y = loans(noise=0.1)
    tree = cs.PolicyTree(caution=0, cost_matrix=COSTS).fit(X, y)
    tree.save(tmp_path / "tree")
    loaded, out = cs.load(tmp_path / "tree"), np.empty(len(X), np.int64)
    cs.kernels.predict(loaded.export(), loaded.encode(X), out)
    assert loaded.classes_[out].tolist() == tree.predict(X).tolist() and loaded.to_sql() == tree.to_sql()
    assert [loaded.predict(record)[0] for record in X[:30].to_dict("records")] == tree.predict(X[:30]).tolist()
    assert set(tree.predict(X, allowed={"approve": True, "decline": False})) == {"approve"}


def test_in_a_comparison_and_in_a_search(tmp_path):
    X, y = loans(noise=0.05)
    result = cs.compare(X, y, {"tree": cs.PolicyTree(), "stump": cs.PolicyTree(1)}, cost_matrix=COSTS)
    assert result["tree"].mean_cost < 0.6 * result["stump"].mean_cost
    for candidates in ([cs.PolicyTree(1), cs.PolicyTree()], [cs.MinimumRisk([]), cs.PolicyTree()]):
        search = cs.CostSensitiveCV(candidates=candidates, cost_matrix=COSTS).fit(X, y)
        search.save(tmp_path / "search")
        best = cs.load(tmp_path / "search").best_estimator_
        assert search.best_index_ == 1 and best.to_sql() == cs.PolicyTree(cost_matrix=COSTS).fit(X, y).to_sql()
        assert search.expected_costs(X).shape == (len(X), 2) and search.explain(X[:12]).unit == "cost"


def test_threads_change_nothing_and_progress_is_shown(capsys):
    X, y = blobs(n=2000, d=12, gap=1)
    one, three = (
        cs.PolicyTree(caution=0, cost_matrix=MATRIX, n_jobs=n, verbose=n > 1).fit(X.round(), y) for n in (1, 3)
    )
    assert one.rules_ == three.rules_ and "PolicyTree, exact search: 0/" in capsys.readouterr().err


def test_sparse_and_constant_tables():
    X, y = blobs()
    X[X < 1] = 0
    assert cs.PolicyTree().fit(sp.csr_matrix(X), y).rules_ == cs.PolicyTree().fit(X, y).rules_
    tree = cs.PolicyTree().fit({"x": [1] * 9}, ["a", "b", "b"] * 3)
    assert str(tree).splitlines()[1].split() == ["always:", "b", "9", "0.3333"]


@pytest.mark.parametrize("setting", [{"depth": 0}, {"depth": 7}, {"depth": 2.5}, {"min_rows": 0}, {"caution": -1}])
def test_a_bad_setting_loses_nothing(setting):
    X, y = blobs()
    tree = cs.PolicyTree(1).fit(X, y)
    before = str(tree)
    with pytest.raises(ValueError, match=f"{next(iter(setting))} must be"):
        tree.set_params(**setting).fit(X, y)
    assert str(tree) == before


def test_users_text_stays_text():
    pytest.importorskip("matplotlib").use("agg")
    tree = cs.PolicyTree(caution=0).fit({"<b>$a$": ["$\\x$", "<i>"] * 10}, ["$\\no$", "<u>"] * 10)
    assert "&lt;b&gt;" in tree._repr_html_() and not any(tag in tree._repr_html_() for tag in ("<b>", "<i>", "<u>"))
    ax = tree.plot()
    ax.figure.canvas.draw()
    assert sum("10 rows" in text.get_text() for text in ax.texts) == 2
