"""Users' own reductions and learners, wherever ours work."""

import pickle
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, make_dataclass

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from sklearn.model_selection import GridSearchCV
from sklearn.utils.estimator_checks import check_estimator

import csovo_numba as cs
from csovo_numba import extend

from common import MATRIX, blobs, each, run
from extensions import AgainstMean, Centroids, Powers
from tables import orders

X, y = blobs(gap=2)
MODELS = [Powers(cs.Logistic(), power=0.7), AgainstMean(cs.Logistic(), tilt=0.1), cs.FilterTree(Centroids(shrink=0.5))]


@each("model", [*MODELS, AgainstMean(Centroids()), cs.MinimumRisk(Centroids()), cs.CostTransform(AgainstMean())])
def test_they_learn_a_raw_table_and_survive_saving(model, tmp_path):
    table, labels = orders()
    model = model._with(cost_matrix=MATRIX).fit(table, labels)
    assert model.score(table, labels) > cs.MinimumRisk([], cost_matrix=MATRIX).fit(table, labels).score(table, labels)
    model.save(tmp_path / "model")
    for copy in (cs.load(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
        assert type(copy) is type(model) and repr(copy) == repr(model)
        assert np.array_equal(copy.decision_function(table), model.decision_function(table))
    assert model.classes_[1] not in model.predict(table, allowed=[True, False, True])


def test_csovo_is_no_more_than_a_user_could_write():
    class ByValues(extend.Pairwise):
        def pair_values(self, costs):
            return costs

    class FromScratch(extend.Reduction):
        def pose_problems(self, costs):
            first, second = np.triu_indices(costs.shape[1], 1)
            return costs[:, second] - costs[:, first]

        def class_scores(self, margins, n_classes):
            scores = np.empty((len(margins), n_classes))
            cs.kernels.vote(margins, scores)
            return scores

    class WithOwnProblems(ByValues):
        pose_problems = FromScratch.pose_problems

    weight = 1 + np.arange(len(y)) % 3
    ours, *theirs = (
        method(cs.Logistic(), cost_matrix=MATRIX).fit(X, y, sample_weight=weight).decision_function(X)
        for method in (cs.CSOVO, ByValues, FromScratch, WithOwnProblems)
    )
    assert all(np.array_equal(scores, ours) for scores in theirs)


@each("method", [cs.CSOVO, cs.WeightedAllPairs, cs.OneVsOne])
@each("voting", ["hard", "soft"])
def test_our_rules_hold_no_estimator_and_agree_with_our_hooks(method, voting):
    adapted = type("Same", (method,), {})
    ours, theirs = (kind(cs.Logistic(), cost_matrix=MATRIX, voting=voting).fit(X, y) for kind in (method, adapted))
    assert type(theirs._model.decoder.rule.method) is adapted
    assert {type(value) for value in vars(ours._model.decoder.rule).values()} <= {str, float}
    assert np.array_equal(ours.decision_function(X), theirs.decision_function(X))
    first, second = (cs.theory.certificate(model, X, y) for model in (ours, theirs))
    assert (first.statement, first.shares) == (second.statement, second.shares)


def test_the_hooks_of_a_mixin_count():
    class Reversing:
        def class_scores(self, margins, n_classes):
            return -super().class_scores(margins, n_classes)

    class Mixed(Reversing, cs.CSOVO):
        pass

    mixed, plain = (kind(cs.Logistic()).fit(X, y) for kind in (Mixed, cs.CSOVO))
    assert np.array_equal(mixed.decision_function(X), -plain.decision_function(X))
    assert cs.theory.certificate(mixed, X, y).holds is None


def test_the_seed_is_a_number_while_the_default_learner_is_chosen():
    class Seeded(AgainstMean):
        def pose_problems(self, costs):
            return super().pose_problems(costs) * (1 + self.random_state % 2)

    assert Seeded().fit(X, y).score(X, y) > -0.25


def test_a_learner_gets_the_signed_weights():
    seen = []

    class Noting(Centroids):
        def fit_problem(self, X, signed, rng):
            seen.append(signed)
            return super().fit_problem(X, signed, rng)

    cs.CSOVO(Noting()).fit(X[:3], costs=[[0, 1], [3, 0], [2, 2]])
    assert [signed.tolist() for signed in seen] == [[0.5, -1.5]]


def test_in_compare_and_in_a_search(tmp_path):
    frame = pd.DataFrame(X).assign(side=np.where(X[:, 0] > 1, "east", "west")).rename(columns=str)
    table = cs.compare(frame, y, MODELS, cost_matrix=MATRIX)
    assert all(table[repr(model)].savings > 0.3 for model in MODELS)
    search = cs.CostSensitiveCV(candidates=MODELS, cost_matrix=MATRIX, caution=0).fit(frame, y)
    assert search.cv_results_["candidate"] == list(map(repr, MODELS))
    assert search.cv_results_["mean_cost"] == pytest.approx([table[repr(m)].mean_cost for m in MODELS], abs=0.05)
    search.save(tmp_path / "search")
    assert np.array_equal(cs.load(tmp_path / "search").predict_proba(frame), search.predict_proba(frame))
    assert cs.CostSensitiveCV(Centroids(), cost_matrix=MATRIX).fit(X, y).score(X, y) > -0.7


@each("model", MODELS[::2])  # scikit-learn's own checks forbid a constructor that takes **settings
@pytest.mark.filterwarnings("ignore:Estimator .* does not inherit")
def test_with_scikit_learn(model):
    exceptions = {f"check_sample_weight_equivalence_on_{kind}_data": "as for ours" for kind in ("dense", "sparse")}
    results = check_estimator(model, expected_failed_checks=exceptions, on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 50


def test_a_grid_search_tunes_their_settings():
    grid = {"power": [0.01, 1], "learner__shrink": [0.0]}
    matrix = MATRIX * [[1], [1], [30]]
    assert GridSearchCV(Powers(Centroids(), cost_matrix=matrix), grid).fit(X, y).best_params_["power"] == 1


@each("model", MODELS)
def test_later_settings_threads_and_executors_change_nothing(model):
    model = pickle.loads(pickle.dumps(model))
    with ThreadPoolExecutor(2) as pool:
        expected = model._with(executor=pool, n_jobs=2).fit(X, y).decision_function(X)
    settings = {name: 9.0 for name in ("power", "tilt", "learner__shrink") if name in model.get_params()}
    assert np.array_equal(model.fit(X, y).set_params(**settings).decision_function(X), expected)


def test_only_the_vote_can_be_exported():
    model, out = Powers(cs.KernelSVM(), cost_matrix=MATRIX).fit(X, y), np.empty(len(X), np.int64)
    cs.kernels.predict(model.export(), X, out)
    assert np.array_equal(out, model.predict(X))
    for model in MODELS[1:]:
        with pytest.raises(ValueError, match="cannot be exported"):
            model._with().fit(X, y).export()


def test_a_learner_takes_narrow_sparse_rows_only():
    assert cs.CSOVO(Centroids()).fit(sp.csr_array(X), y).score(sp.csr_array(X), y) > -0.2
    with pytest.raises(ValueError, match="Centroids takes at most 1,024"):
        cs.CSOVO(Centroids()).fit(sp.eye(9, 2000).tocsr(), y[:9])


def test_a_faulty_refit_names_the_function_and_leaves_the_model():
    model = Powers(cs.Logistic()).fit(X, y)
    before = model.decision_function(X)
    with pytest.raises(ValueError, match=r"result of Powers\.pair_values contains NaN"):
        model.set_params(power=np.nan).fit(X, y)
    assert np.array_equal(model.decision_function(X), before)


OWN_CSOVO = """
import sys, numpy as np, csovo_numba as cs
class CSOVO(cs.CSOVO):
    def class_scores(self, margins, n_classes):
        return -super().class_scores(margins, n_classes)
if __name__ == "__main__":
    CSOVO(cs.Logistic()).fit(np.eye(2), [0, 1]).save("model")
print("imported")
"""


def test_loading_imports_nothing_and_finds_a_scripts_class_once_it_is_imported(tmp_path):
    (tmp_path / "mine.py").write_text(OWN_CSOVO)
    (tmp_path / "twin.py").write_text(OWN_CSOVO)
    run(OWN_CSOVO, cwd=tmp_path)
    code = """
        import importlib, csovo_numba as cs
        for module in ("sys", "mine", "twin"):
            importlib.import_module(module)
            try:
                print(cs.load("model").predict([[1, 0]]))
            except ValueError as error:
                print(error)
    """
    absent, _, found, _, ambiguous = run(code, cwd=tmp_path).splitlines()
    assert "class CSOVO of the module __main__; define or import that first" in absent
    assert found == "[1]" and "mine and twin each define one" in ambiguous


def test_loading_takes_the_latest_definition_and_notices_what_no_longer_fits(tmp_path):
    def define(n_extra=0, **fields):
        def pose_problems(self, costs):
            return np.pad(AgainstMean.pose_problems(self, costs), [(0, 0), (0, n_extra)])

        members = {"pose_problems": pose_problems, "tilt": 0, "__annotations__": dict.fromkeys(fields, float), **fields}
        return dataclass(kw_only=True)(type("Mine", (AgainstMean,), members | {"__module__": __name__}))

    define(old=1.0)(cs.Logistic()).fit(X, y).save(tmp_path / "model")
    again = define(old=1.0)
    assert type(cs.load(tmp_path / "model")) is again
    for changed, message in [({}, "do not fit the class"), ({"n_extra": 1, "old": 1.0}, "number of binary problems")]:
        _ = define(**changed)
        with pytest.raises(ValueError, match=message):
            cs.load(tmp_path / "model")


def test_a_subclass_written_for_the_first_release_still_fits():
    class Guarded(cs.CSOVO):
        def __init__(self, C=1.0):
            super().__init__(cs.Logistic(C), cost_matrix=MATRIX)
            self.C, self.lock = C, threading.Lock()

    expected = cs.CSOVO(cs.Logistic(), cost_matrix=MATRIX).fit(X, y).decision_function(X)
    model = Guarded().fit(X, y)
    assert np.array_equal(model.decision_function(X), expected) and cs.theory.certificate(model, X, y).holds


@each("name", ["alpha", "lambda_"])
def test_a_setting_may_have_any_name(name):
    members = {"pair_values": lambda self, costs: costs ** getattr(self, name)}
    named = make_dataclass("Named", [(name, float, 1.0)], bases=(extend.Pairwise,), namespace=members, kw_only=True)
    methods = [named(cs.Logistic(), **{name: 3.0}), Powers(cs.Logistic(), power=3.0)]
    table = cs.compare(X, y, dict(zip("ab", methods)), cost_matrix=MATRIX)
    search = cs.CostSensitiveCV(candidates=methods, cost_matrix=MATRIX).fit(X, y)
    assert table["a"].mean_cost == table["b"].mean_cost and np.ptp(search.cv_results_["mean_cost"]) == 0
    assert getattr(methods[0].fit(X, y), name) == 3


@each("random_state", [None, 5, np.random.default_rng(0)])
def test_a_random_code_follows_the_seed(random_state, tmp_path):
    class RandomCode(extend.Reduction):
        def code(self, n_classes):
            code = np.random.default_rng(self.random_state).normal(size=(n_classes, 40))
            return code - code.mean(axis=0)

        def pose_problems(self, costs):
            return -costs @ self.code(costs.shape[1])

        def class_scores(self, margins, n_classes):
            return margins @ self.code(n_classes).T

    model = RandomCode(cs.Logistic(), random_state=random_state).fit(X, y)
    model.save(tmp_path / "model")
    assert cs.load(tmp_path / "model").score(X, y) == model.score(X, y) > -0.25
    extend.check(model, n_classes=3)
