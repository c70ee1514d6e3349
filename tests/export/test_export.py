"""Exported models, from Python and from a user's compiled code. `property_tests` compares their every bit."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numba
import numpy as np
import pytest
import scipy.sparse as sp
from numba.core import event
from sklearn.linear_model import LogisticRegression

import csovo_numba as cs
from csovo_numba import kernels
from csovo_numba._export.rows import SCRATCH_SIZE
from csovo_numba._export.scratch import STACK_BYTES

import pins
from common import LEARNERS, MATRIX, ROOT, blobs, each, run
from tables import loan_costs, loans, orders

X, y = blobs(gap=1.5)
RELEASES = ROOT / "tests" / "compatibility" / "releases"
EXPORTABLE = [path for path in sorted(RELEASES.glob("*/*.csovo")) if path.stem not in ("own-learner", "own-reduction")]


@pytest.fixture(scope="module")
def model():
    return cs.CSOVO(cs.Logistic(), cost_matrix=MATRIX).fit(X, y)


def answers(exported, rows, *allowed):
    out = np.full(len(rows), -1)
    kernels.predict(exported, rows, out, *allowed)
    return out


def assert_exports_alike(model, table):
    exported, rows = model.export(), model.encode(table)
    scores = np.empty((len(rows), exported.n_classes))
    kernels.scores(exported, rows, scores)
    assert np.array_equal(scores if scores.shape[1] > 2 else np.diff(scores)[:, 0], model.decision_function(table))
    assert getattr(model, "decisions_", model.classes_)[answers(exported, rows)].tolist() == list(model.predict(table))


@numba.njit(fastmath=True)
def one_by_one(exported, rows):
    out = np.empty(len(rows), np.int64)
    for n in range(len(rows)):
        kernels.predict(exported, rows[n : n + 1], out[n : n + 1])
    return out


def test_one_compiled_caller_serves_every_model(model):
    one_by_one(model.export(), X)
    for method in (cs.CSOVO, cs.FilterTree, cs.MinimumRisk):
        for learner in LEARNERS:
            other = method(learner, cost_matrix=MATRIX).fit(X, y)
            exported = pickle.loads(pickle.dumps(other.export()))
            with event.install_recorder("numba:compile") as compiling:
                found = one_by_one(exported, X)
            assert not compiling.buffer and np.array_equal(found, other.predict(X))


def test_a_search_on_a_raw_table_with_an_answer_that_is_no_class():
    table, labels = orders()
    matrix = np.column_stack([MATRIX, [0.7] * 3])
    search = cs.CostSensitiveCV(cost_matrix=matrix, classes=[*sorted(set(labels)), 9]).fit(table, labels)
    assert_exports_alike(search, table)
    assert_exports_alike(search.best_estimator_, table)


def test_costs_that_are_estimated_directly_and_a_constant_answer():
    costs = np.exp(np.sin(3 * X[:, :3]) * 3)
    direct = cs.MinimumRisk(cs.RandomForest(9)).fit(X, costs=costs)
    assert direct._model.decoder.direct is not None
    assert_exports_alike(direct, X)
    assert_exports_alike(cs.MinimumRisk([], cost_matrix=MATRIX).fit(X, y), X)


@each("learner", [cs.KernelSVM(), cs.GradientBoosting(3), cs.RandomForest(2), cs.SGDSVM()])
def test_a_model_with_nothing_to_learn(learner):
    assert_exports_alike(cs.CSOVO(learner).fit(np.zeros_like(X), costs=np.tile([2, 0, 1], (len(X), 1))), X)


@pytest.mark.parametrize("path", EXPORTABLE, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_the_models_of_earlier_releases(path):
    form, _ = pins.pinned(path)
    table, _ = pins.data("array" if form == "sparse" else form)
    assert_exports_alike(cs.load(path), table)


@pytest.mark.parametrize("path", sorted(RELEASES.glob("1.0.0/*.csovo")), ids=lambda path: path.stem)
def test_a_format_1_model_takes_bare_numbers_and_refuses_a_blank(path):
    model = cs.load(path)
    rows = np.column_stack([pins.data("array")[0], np.ones(48)])[:, : model.n_features_in_].copy()
    assert_exports_alike(model, rows)
    rows[1, 1] = np.nan
    with pytest.raises(ValueError, match="a blank that this model cannot take"):
        answers(model.export(), rows)


@numba.njit
def at_own_costs(exported, rows, matrices):
    out = np.empty(len(rows), np.int64)
    for n in range(len(rows)):
        kernels.predict(exported, rows[n : n + 1], out[n : n + 1], costs=matrices[n])
    return out


@pytest.mark.parametrize("at_most", [None, {("bad", "accept"): 0.2}])
def test_it_decides_by_a_loans_own_amount(at_most):
    (table, outcome), new = loans(1500), loans(seed=1)[0]
    model = cs.MinimumRisk(cs.Logistic(), at_most=at_most).fit(table, outcome, costs=loan_costs(table))
    exported, rows, costs = model.export(), model.encode(new), loan_costs(new.assign(amount=new.amount.values[::-1]))
    cells = [[np.broadcast_to(costs[t][a], len(new)) for a in model.decisions_] for t in model.classes_]
    matrices = np.array(cells, float).transpose(2, 0, 1).copy()
    assert matrices.shape[1:] == (exported.n_true_classes, exported.n_classes)
    expected = model.predict(new, costs=costs)
    assert np.array_equal(model.decisions_[at_own_costs(exported, rows, matrices)], expected)
    assert (expected != model.predict(new)).any()
    allowed = np.array([answer != "review" for answer in model.decisions_])
    found = answers(exported, rows, allowed, matrices)
    assert np.array_equal(model.decisions_[found], model.predict(new, costs=costs, allowed=allowed))
    for cost in (np.nan, -np.inf, np.inf):
        matrices[0, 1] = cost
        with pytest.raises(ValueError, match="costs contains NaN"):
            answers(exported, rows, allowed, matrices)
    for wrong in (matrices[1:], matrices[:, :, 1:].copy()):
        with pytest.raises(ValueError, match="costs must have shape"):
            answers(exported, rows, allowed, wrong)


def test_a_model_too_wide_for_the_stack():
    wide = sp.hstack([X, sp.random(len(X), 20_000, density=1e-3, random_state=0)]).tocsr()
    model = cs.CSOVO(cs.SGDSVM()).fit(wide, y)
    assert model.export().programs[SCRATCH_SIZE] > STACK_BYTES
    assert np.array_equal(answers(model.export(), model.encode(wide)), model.predict(wide))


def test_it_is_immutable_and_outlives_the_model():
    model = cs.CSOVO(cs.SGDSVM()).fit(X, y)
    exported, expected = model.export(), model.predict(X)
    model.partial_fit(-X, y)
    assert np.array_equal(answers(exported, X), expected)
    assert (exported.n_features, exported.n_classes) == (4, 3) and len(repr(exported)) < 80
    for array in (field for field in exported if not isinstance(field, int)):
        with pytest.raises(ValueError, match="WRITEABLE"):
            array.flags.writeable = True


def test_other_types_and_layouts_and_one_mask_for_all_rows(model):
    rows, out, allowed = np.asfortranarray(X, np.float32), np.empty(2 * len(X), np.uint8)[::2], MATRIX[0] != 1
    kernels.predict(model.export(), rows, out, allowed)
    assert np.array_equal(out, model.predict(rows, allowed=allowed))


def test_bad_arguments_are_errors(model):
    exported, out, scores = model.export(), np.empty(len(X), np.int64), np.empty((len(X), 3))
    for message, call in [
        ("X must have two dimensions", lambda: kernels.predict(exported, X[0], out)),
        ("n_features columns", lambda: kernels.predict(exported, X[:, :3].copy(), out)),
        ("a place for each row", lambda: kernels.predict(exported, X, out[1:])),
        ("one dimension", lambda: kernels.predict(exported, X, scores)),
        ("out must hold integers", lambda: kernels.predict(exported, X, X[:, 0].copy())),
        ("out must have shape", lambda: kernels.scores(exported, X, np.empty((len(X), 2)))),
        ("allowed must have shape", lambda: kernels.predict(exported, X, out, np.ones((2, 3), bool))),
        ("allowed must have shape", lambda: kernels.predict(exported, X, out, np.ones((len(X), 4), bool))),
        ("mask of booleans", lambda: kernels.predict(exported, X, out, np.arange(3))),
        ("without any allowed", lambda: kernels.predict(exported, X, out, np.zeros((len(X), 3), bool))),
        ("no probabilities", lambda: kernels.predict(exported, X, out, np.ones(3, bool), np.ones((len(X), 3, 3)))),
        ("another version", lambda: kernels.predict(exported._replace(build=1), X, out)),
    ]:
        with pytest.raises(ValueError, match=message):
            call()


@each("learner", [cs.Logistic(), cs.KernelSVM("poly"), cs.RandomForest(2)])
def test_values_that_predict_refuses_are_refused(learner):
    model = cs.CSOVO(learner).fit(X, y)
    for value in [np.inf] + [1e14] * isinstance(learner, cs.KernelSVM) + [1e200] * isinstance(learner, cs.Logistic):
        rows, out = X[:3].copy(), np.full(3, 7)
        rows[1, 2] = value
        with pytest.raises(ValueError, match="X contains inf, a value too large"):
            kernels.predict(model.export(), rows, out)
        assert out.tolist() == [*model.predict(X[:1]), -1, -1]
        with pytest.raises(ValueError, match=r"row 1, column 2|overflows"):
            model.predict(rows)


def test_a_new_blank_warns_from_python_and_gets_the_same_answer(model):
    row = np.array([[1, np.nan, 0, 0]])
    with pytest.warns(cs.InputWarning, match="column 1 is blank"):
        expected = model.predict(row)
    with pytest.warns(cs.InputWarning, match="column 1 is blank"):
        assert answers(model.export(), model.encode(row)) == expected


@pytest.mark.filterwarnings("ignore::csovo_numba.InputWarning")
def test_codes_of_categories_must_be_encoded():
    coded = np.column_stack([X, y + 1])
    model = cs.CSOVO(cs.Logistic(), categorical=[4]).fit(coded, y)
    coded[0, 4], coded[1, 4] = 9, np.nan
    assert_exports_alike(model, coded)
    with pytest.raises(ValueError, match=r"not a number from model\.encode"):
        answers(model.export(), coded[1:])


def test_python_code_cannot_be_exported():
    class Shifted(cs.CSOVO):
        def predict(self, X):
            return super().predict(X) + 1

    for model in (cs.CSOVO(LogisticRegression()), cs.MinimumRisk(cs.Untouched(LogisticRegression())), Shifted()):
        with pytest.raises(cs.NotFittedError):
            model.export()
        with pytest.raises(ValueError, match="cannot be exported"):
            model.fit(X, y).export()


def test_threads_may_share_a_model_and_its_export():
    model = cs.MinimumRisk([cs.KernelSVM(), cs.RandomForest(9)], cost_matrix=MATRIX).fit(X, y)
    exported, rows = model.export(), np.split(X, len(X)) * 4
    with ThreadPoolExecutor(4) as pool:
        alone = np.concatenate(list(pool.map(model.decision_function, rows)))
        assert np.array_equal(alone, model.decision_function(np.concatenate(rows)))
        assert all(np.array_equal(found, model.predict(X)) for found in pool.map(answers, [exported] * 8, [X] * 8))


SCRIPT = """
import pickle, sys, numba, numpy as np
from numba.core.runtime import rtsys
from csovo_numba import kernels

@numba.njit(parallel=True, cache=True)
def decide(exported, X, out):
    for n in numba.prange(len(X)):
        kernels.predict(exported, X[n : n + 1], out[n : n + 1])

exported, X, expected = pickle.load(open(sys.argv[1], "rb"))
out = np.empty(len(X), np.int64)
decide(exported, X, out)
counts = [rtsys.get_allocation_stats().alloc]
for n_rows in (10, len(X)):
    decide(exported, X[:n_rows], out[:n_rows])
    counts.append(rtsys.get_allocation_stats().alloc)
print((out == expected).all(), np.ptp(np.diff(counts)), sum(decide.stats.cache_hits.values()))
"""


@pytest.mark.slow
def test_a_cached_parallel_caller_in_other_processes_allocates_nothing_for_a_row(model, tmp_path):
    (tmp_path / "data").write_bytes(pickle.dumps((model.export(), X, model.predict(X))))
    (tmp_path / "caller.py").write_text(SCRIPT)
    outputs = [run("import caller", "data", cwd=tmp_path, NUMBA_NRT_STATS=1) for _ in range(2)]
    assert outputs == ["True 0 0", "True 0 1"]


def test_it_runs_as_plain_python_too(tmp_path):
    code = """
        import sys, numpy as np, csovo_numba as cs
        X, out = np.random.default_rng(0).normal(size=(9, 4)), np.empty(9, int)
        for path in sys.argv[1:]:
            model = cs.load(path)
            cs.kernels.predict(model.export(), X, out)
            print((out == model.predict(X)).all())
    """
    models = cs.FilterTree(cs.KernelSVM()), cs.MinimumRisk(cs.RandomForest(2)), cs.OneVsAll(cs.SGDSVM(), voting="hard")
    paths = [tmp_path / str(number) for number in range(len(models))]
    for model, path in zip(models, paths):
        model.fit(X, y).save(path)
    assert run(code, *paths, NUMBA_DISABLE_JIT=1).split() == ["True"] * 3
