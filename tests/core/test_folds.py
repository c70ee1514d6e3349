"""`cv`, `groups` and copies of rows: no step of a fit is tested on what it has learnt by heart."""

import numpy as np
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.model_selection import GroupKFold, KFold, LeaveOneGroupOut, RepeatedKFold, ShuffleSplit, TimeSeriesSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import csovo_numba as cs

from common import MATRIX, blobs, each


def customers(n=150, seed=0, noise=0.01):
    """Three nearly equal rows for each customer, whose label is a coin toss."""
    rng = np.random.default_rng(seed)
    groups = rng.permutation(3 * n) % n
    X = rng.normal(size=(n, 6))[groups] + noise * rng.normal(size=(3 * n, 6))
    return X, rng.integers(2, size=n)[groups], groups


class Spy(ClassifierMixin, BaseEstimator):
    """Notes the first column of the rows that it was trained on, and of those that it was then asked about."""

    seen = None

    def fit(self, X, y, sample_weight=None):
        self.classes_, self.trained_ = np.unique(y), set(X[:, 0])
        return self

    def predict(self, X):
        return self.classes_[(X[:, 1] > 0).astype(int)]

    def decision_function(self, X):
        if not set(X[:, 0]) <= self.trained_:  # else the training rows are being measured
            Spy.seen.append((self.trained_, set(X[:, 0])))
        return X[:, 1]


@pytest.fixture
def seen(monkeypatch):
    monkeypatch.setattr(Spy, "seen", [])
    return Spy.seen


@each("how", ["groups", "splitter", "pairs", "fold numbers", "copies"])
def test_no_skill_is_reported_where_there_is_none(how):
    X, y, groups = customers(noise=0 if how == "copies" else 0.01)
    forms = {"splitter": GroupKFold(4), "pairs": list(GroupKFold(4).split(X, y, groups)), "fold numbers": groups % 4}
    search = cs.CostSensitiveCV(cv=forms.get(how))
    search.fit(X, y, groups=groups if how in ("groups", "splitter") else None)
    assert search.cv_results_["mean_cost"].min() > 0.35
    assert abs(search.predict_proba(customers(seed=1)[0]) - 0.5).mean() < 0.12


def test_without_groups_that_data_does_flatter():
    assert cs.CostSensitiveCV().fit(*customers()[:2]).cv_results_["mean_cost"].min() < 0.15


@each("learner", [cs.GradientBoosting(min_rows=3), cs.RandomForest(), cs.KernelSVM()])
@each("by_cv", [False, True])
def test_folds_reach_early_stopping_and_calibration(learner, by_cv):
    (X, y, groups), X_new = customers(), customers(seed=1)[0]
    honest = cs.MinimumRisk(learner, cv=groups % 5 if by_cv else None).fit(X, y, groups=None if by_cv else groups)
    boldness = [abs(model.predict_proba(X_new) - 0.5).mean() for model in (honest, cs.MinimumRisk(learner).fit(X, y))]
    assert boldness[0] < 0.12 < boldness[1]


def test_groups_reach_the_choice_of_the_default_learner():
    X, y, groups = customers()
    loose, close = cs.CSOVO().fit(X, y, groups=groups).learner_, cs.CSOVO().fit(X, y).learner_
    assert close.C > 10 and not (isinstance(loose, cs.KernelSVM) and loose.C > 1)


@each("method", [cs.MinimumRisk, cs.CostSensitiveCV])
def test_splits_in_time_never_look_ahead(method, seen):
    X, y = blobs(120, k=2)
    X[:, 0] = np.arange(120)
    method(Spy(), cv=TimeSeriesSplit(3), standardize=False).fit(X, y)
    assert seen and all(max(trained) < min(asked) for trained, asked in seen)


def test_compare_passes_its_groups_inwards(seen):
    X, y, groups = customers(30)
    X[:, 0] = groups
    cs.compare(X, y, [cs.MinimumRisk(Spy(), standardize=False)], groups=groups, n_folds=3)
    assert len(seen) > 3 and not any(trained & asked for trained, asked in seen)


@each("cv", [TimeSeriesSplit(4), ShuffleSplit(1, random_state=0), RepeatedKFold(n_splits=2, n_repeats=2), 3])
def test_rows_may_be_held_out_never_or_twice(cv, tmp_path):
    X, y = blobs(300, gap=2)
    search = cs.CostSensitiveCV(cost_matrix=MATRIX, cv=cv).fit(X, y)
    search.save(tmp_path / "model")
    assert cs.load(tmp_path / "model").score(*blobs(900, gap=2, seed=1)) > -0.6
    assert 0 < search.cv_results_["mean_cost"][search.best_index_] < 0.9


def test_the_reported_cost_is_that_of_the_rows_held_out():
    X, y = blobs(200, gap=1)
    candidate = cs.CSOVO(cs.Logistic(), standardize=False)
    search = cs.CostSensitiveCV(candidates=[candidate], cost_matrix=MATRIX, standardize=False, cv=TimeSeriesSplit(3))
    alone = candidate._with(cost_matrix=MATRIX)
    costs = [-alone.fit(X[kept], y[kept]).score(X[held], y[held]) for kept, held in TimeSeriesSplit(3).split(X)]
    assert search.fit(X, y).cv_results_["mean_cost"][0] == pytest.approx(np.mean(costs))


def test_a_few_discrete_columns_are_not_copies():
    X = np.random.default_rng(0).integers(3, size=(400, 3))
    search = cs.CostSensitiveCV(cv=KFold()).fit(X, X.sum(axis=1) % 2)  # a warning would be an error
    assert search.cv_results_["mean_cost"][search.best_index_] < 0.05
    assert cs.compare(X, X.sum(axis=1) % 2, [cs.CSOVO(cs.RandomForest())])[0].mean_cost < 0.05


def products(n_products, n_rows, noise):
    rng = np.random.default_rng(0)
    product = rng.integers(n_products, size=n_rows)
    return rng.random((n_products, 3))[product], (product % 2) ^ (rng.random(n_rows) < noise)


def test_a_few_kinds_of_row_are_not_copies():
    search = cs.CostSensitiveCV().fit(*products(12, 600, noise=0.03))
    assert search.cv_results_["mean_cost"][search.best_index_] < 0.06


@each("case", [(200, 600, 0.15), (105, 1100, 0)])
def test_repeats_that_may_be_copies_are_kept_together_until_the_user_decides(case):
    X, y = products(*case)
    together, alone = (cs.compare(X, y, [], groups=groups)["cost-blind"].mean_cost for groups in (None, range(len(y))))
    assert together > max(0.35, alone + 0.1)  # a new product's label is a coin's toss


@each("how", [{"cv": KFold(shuffle=True, random_state=0)}, {"groups": "pairs"}])
def test_the_users_folds_never_test_a_row_on_its_copy(how):
    X, y = products(150, 400, noise=0)
    how = {"groups": np.arange(400) % 300} if "groups" in how else how
    assert cs.compare(X, y, [], **how)["cost-blind"].mean_cost > 0.35


def test_splits_that_part_groups_get_a_warning():
    X, y, groups = customers(noise=0)
    with pytest.warns(cs.InputWarning, match="same groups on both sides"):
        cs.MinimumRisk(cs.KernelSVM(), cv=TimeSeriesSplit()).fit(X, y, groups=groups)


def test_a_group_in_two_spellings_is_one():
    X, y, groups = customers(30)
    names = np.where(np.arange(len(y)) % 2, [f"Shop {n}" for n in groups], [f"shop {n} " for n in groups])
    typed, clean = (cs.compare(X, y, [], groups=given)["cost-blind"] for given in (names, groups))
    assert typed[:3] == clean[:3]


def test_one_group_is_refused_where_a_cost_is_reported():
    X, y = blobs()
    for call in (cs.compare, cs.CostSensitiveCV().fit):
        with pytest.raises(ValueError, match="groups has only one group"):
            call(X, y, groups=np.ones(150))
    assert cs.MinimumRisk().fit(X, y, groups=np.ones(150)).score(X, y) > -0.1


@each("how", ["groups", "cv"])
def test_compare_passes_its_folds_into_a_pipeline(how, seen):
    X, y, groups = customers(30)
    X[:, 0] = groups
    piped = make_pipeline(FunctionTransformer(), cs.MinimumRisk(Spy(), standardize=False))
    cs.compare(X, y, [piped], **{how: groups if how == "groups" else groups % 3})
    assert len(seen) > 5 and not any(trained & asked for trained, asked in seen)


def test_a_class_that_comes_only_in_the_last_fold_is_learnt():
    X, y = blobs(900, 2, gap=6)
    y[-60:], X[-60:, 3] = 2, X[-60:, 3] + 8
    model = cs.MinimumRisk(cs.GradientBoosting(), cv=TimeSeriesSplit(4)).fit(X, y)
    assert model.predict_proba(X[-60:])[:, 2].mean() > 0.9


@each(
    "cv",
    ["time", KFold, 1, [], [0, 1], [0] * 150, [([0, 1], [1, 2])], [([0], [150])], [([0.5], [1])], LeaveOneGroupOut()],
)
def test_bad_cv(cv):
    with pytest.raises(ValueError, match="cv"):
        cs.MinimumRisk(cv=cv).fit(*blobs())


@each("groups", ["customer", [1, 2], [np.nan] * 150, [None, "a"] * 75])
def test_bad_groups(groups):
    with pytest.raises(ValueError, match="groups"):
        cs.CostSensitiveCV().fit(*blobs(), groups=groups)
