"""`to_c`: the compiled file answers as `predict` does, and its users' text stays text."""

import os
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import scipy.sparse as sp
from sklearn.linear_model import LogisticRegression

import csovo_numba as cs
from csovo_numba._export.c import files

import pins
from common import LEARNERS, MATRIX, REDUCTIONS, ROOT, blobs, each
from compiled_c import COMPILER, InC, assert_answers_alike, compile_c, needs_compiler
from simulated_logs import tempting
from tables import loan_costs, loans, orders, tickets

pytestmark = [needs_compiler, pytest.mark.filterwarnings("ignore::csovo_numba.InputWarning")]
X, y = blobs(gap=1.5)
RELEASED = sorted((ROOT / "tests" / "compatibility" / "releases").glob("*/*.csovo"))
KERNELS = [cs.KernelSVM(kernel, C=0.1) for kernel in ("rbf", "laplacian", "linear", "poly")]
OTHER_RULES = [
    cs.CSOVO(voting="soft"),
    cs.OneVsAll(voting="hard"),
    cs.WeightedBinary(),
    cs.WeightedBinary(strategy="costing", n_estimators=4),
    cs.MinimumRisk(n_folds=2),
]


def messy(n_classes=3, n_levels=9):
    """Training rows with a long tail, blanks and two categories; their labels; and new rows with a new level."""
    rows, labels = blobs(340, n_classes, 6, gap=1.5)
    rng = np.random.default_rng(0)
    rows[:, 3] = np.exp(3 * rows[:, 3])
    rows[:, 4:] = rng.permutation(340)[:, None] % [3, n_levels]
    rows[rng.random(rows.shape) < 0.03] = np.nan
    rows[-2:, 4:] = 777
    return rows[:300], labels[:300], rows[300:]


def fitted(method, learner, n_levels=9):
    rows, labels, new = messy(2 if isinstance(method, cs.WeightedBinary) else 4, n_levels)
    settings = method.get_params(deep=False) | {"learner": learner, "categorical": [4, 5]}
    return type(method)(**settings).fit(rows, labels), new


@each("learner", [*LEARNERS, *KERNELS, cs.Nystroem(cs.KernelSVM(), n_components=7)])
def test_each_learner(learner, tmp_path):
    model, new = fitted(cs.CSOVO(), learner, n_levels=140)
    assert_answers_alike(model, new, InC(model, tmp_path))


@each("method", [*(method() for method in REDUCTIONS), *OTHER_RULES])
def test_each_reduction(method, tmp_path):
    model, new = fitted(method, cs.Logistic())
    assert_answers_alike(model, new, InC(model, tmp_path, flags=["-O0"]))


@pytest.mark.slow
@pytest.mark.parametrize("level", ["-O0", "-O3"])
def test_each_reduction_over_each_kind_of_learner(level, tmp_path):
    learners = cs.SGDSVM(), cs.KernelSVM(), cs.GradientBoosting(5, n_differences=2), cs.RandomForest(3)
    for method in (*(method() for method in REDUCTIONS), *OTHER_RULES):
        for learner, n_levels in zip(learners, (140, 9, 9, 140)):
            model, new = fitted(method, learner, n_levels)
            assert_answers_alike(model, new, InC(model, tmp_path, flags=[level]))


@pytest.mark.slow
def test_the_models_of_earlier_releases(tmp_path):
    for path in RELEASED:
        form, _ = pins.pinned(path)
        if path.stem not in ("own-learner", "own-reduction") and form != "export":  # which has words
            model = cs.load(path)
            assert_answers_alike(model, pins.data("array" if form == "sparse" else form)[0], InC(model, tmp_path))


def special_models():
    table, labels = orders()
    yield cs.PolicyTree(cost_matrix=MATRIX).fit(table, labels), table
    yield cs.MinimumRisk(cs.RandomForest(9)).fit(X, costs=np.exp(np.sin(3 * X[:, :3]) * 3)), X
    trial = tempting(400)  # in which an answer was never tried on some rows
    for method in (cs.CSOVO, cs.MinimumRisk):
        yield method().fit(trial.X, costs=trial.log()), trial.X
    yield cs.MinimumRisk([], cost_matrix=MATRIX).fit(X, y), X
    yield cs.MinimumRisk(cs.Pretrained()).fit(X[:, :3], y), X[:, :3]
    yield cs.FilterTree(cs.SGDSVM()).fit(wide := sp.hstack([X, sp.eye(len(X), 5000)]).tocsr(), y), wide
    for learner in (cs.KernelSVM(), cs.GradientBoosting(3)):  # with nothing to learn
        yield cs.CSOVO(learner).fit(0 * X, costs=np.tile([2, 0, 1], (len(X), 1))), X


def test_a_policy_tree_estimated_costs_pretrained_scores_a_wide_table_and_constant_answers(tmp_path):
    for model, table in special_models():
        assert_answers_alike(model, table, InC(model, tmp_path))


def test_the_tables_of_a_large_model_are_bytes_and_mean_the_same(tmp_path, monkeypatch):
    model, new = fitted(cs.MinimumRisk(n_folds=2), [cs.KernelSVM(), cs.RandomForest(9)])
    in_digits = InC(model, tmp_path).scores(model.encode(new))
    monkeypatch.setattr(files, "MOST_IN_DIGITS", 1000)
    assert np.array_equal(InC(model, tmp_path).scores(model.encode(new)), in_digits)
    assert "u8 bytes[" in (tmp_path / "model.c").read_text()


def test_a_search_gives_probabilities_and_decides_by_a_loans_own_amount(tmp_path):
    (table, outcome), new = loans(), loans(seed=1)[0]
    model = cs.CostSensitiveCV().fit(table, outcome, costs=loan_costs(table))
    code, rows = InC(model, tmp_path, flags=["-O2"]), model.encode(new)
    assert_answers_alike(model, new, code)
    truths, answers = code.names("class", "CLASSES"), code.names("answer", "ANSWERS")
    assert (truths, answers) == (model.classes_.tolist(), model.decisions_.tolist())
    assert np.allclose(code.probabilities(rows), model.predict_proba(new), atol=1e-5)
    costs = loan_costs(new.assign(amount=new.amount[::-1].to_numpy()))
    matrices = np.array([[np.broadcast_to(costs[t][a], len(new)) for a in answers] for t in truths], float)
    found = model.decisions_[code.predict(rows, np.ascontiguousarray(matrices.transpose(2, 0, 1)))]
    assert np.array_equal(found, model.predict(new, costs=costs)) and (found != model.predict(new)).any()


def test_promises_hold_under_the_callers_costs_and_bad_costs_are_refused(tmp_path):
    rows, labels = blobs(900, gap=1.0)
    model = cs.MinimumRisk(cs.Logistic(), cost_matrix=MATRIX, at_most={(0, 1): 0.1}).fit(rows, labels)
    code, costs = InC(model, tmp_path), np.random.default_rng(0).exponential(size=(len(rows), 3, 3))
    costs[::7, 1, 2] = np.inf
    assert_answers_alike(model, rows, code)
    found = code.predict(rows, costs)
    assert np.array_equal(found, model.predict(rows, cost_matrix=costs))
    assert (found != model.expected_costs(rows, cost_matrix=costs).argmin(axis=1)).any()
    costs[0, 0, 0], costs[1, 2, 1], costs[2, 1] = np.nan, -np.inf, np.inf
    assert code.predict(rows[:4], costs[:4]).tolist() == [-1, -1, -1, found[3]]


@each("learner", [cs.Logistic(), cs.KernelSVM("poly"), cs.RandomForest(2)])
def test_a_row_that_predict_refuses_gets_minus_one(learner, tmp_path):
    coded = np.column_stack([X, y])
    model = cs.CSOVO(learner, categorical=[4]).fit(coded, y)
    code = InC(model, tmp_path)
    for value in [np.inf] + [1e14] * isinstance(learner, cs.KernelSVM) + [1e200] * isinstance(learner, cs.Logistic):
        row = np.array([[0, 0, value, 0, 1]])
        with pytest.raises(ValueError, match=r"column 2|overflows"):
            model.predict(row)
        assert code.predict(row) == -1
    assert code.predict(np.array([[0, 0, 0, 0, level] for level in (3, -2, 0.5, 1e300)])).tolist() == [-1] * 4


def test_it_needs_only_the_maths_library_keeps_no_state_and_serves_threads(tmp_path):
    table, labels = orders()
    model = cs.MinimumRisk([cs.KernelSVM(), cs.RandomForest(9)], n_folds=2).fit(table, labels)
    code, rows = InC(model, tmp_path), model.encode(table)
    source = (tmp_path / "model.c").read_text()
    assert re.findall("#include (.*)", code.header + source) == ["<math.h>", '"model.h"']
    assert not re.search(r"alloc|\bstatic (?!const |inline |\w+ \w+\()", source.replace("allocate nothing", ""))
    with ThreadPoolExecutor(4) as pool:
        assert all(np.array_equal(found, code.scores(rows)) for found in pool.map(code.scores, [rows] * 8))


HOSTILE = [
    'a"b',
    "back\\",
    "*/ int x; /*",
    "// x",
    "??/",
    "new\nline",
    "%s {name}",
    "lanes_total",
    "é€😀",
    "a b",
    "a_b",
    "-1",
]


def test_names_and_levels_stay_text(tmp_path):
    labels = np.resize(HOSTILE, 120)
    table = {name: np.roll(labels, place).tolist() for place, name in enumerate(HOSTILE)}
    model = cs.CSOVO(cs.Logistic(), categorical=HOSTILE).fit(table, labels)
    code = InC(model, tmp_path)
    assert code.names("column", "COLUMNS") == HOSTILE and code.names("answer", "ANSWERS") == model.classes_.tolist()
    cells = [[code.level(place, table[name][n]) for place, name in enumerate(HOSTILE)] for n in range(12)]
    assert model.classes_[code.predict(code.encode(cells))].tolist() == HOSTILE


def test_two_models_link_into_one_program_whatever_their_names(tmp_path):
    for name, method in (("code", cs.SECOC), ("pick", cs.FilterTree)):  # two steps are called `..._scores`
        method(cs.RandomForest(3)).fit(X, y).to_c(tmp_path / f"{name}.c")
    (tmp_path / "main.c").write_text(
        '#include "code.h"\n#include "pick.h"\n#include "code.h"\n'
        "int main(void) { double row[] = {0, 0, 5, 0}; return 10 * code_predict(row) + pick_predict(row); }\n"
    )
    compile_c(*tmp_path.glob("*.c"), "-o", tmp_path / "main")
    assert subprocess.run([tmp_path / "main"]).returncode == 22


def test_fast_maths_and_another_models_header_do_not_compile(tmp_path):
    def error(*flags):
        return subprocess.run(
            [COMPILER, "-fsyntax-only", *flags, tmp_path / "m.c"], capture_output=True, text=True
        ).stderr

    cs.CSOVO(cs.Logistic()).fit(X[:, :2], y).to_c(tmp_path / "m.c")
    earlier = (tmp_path / "m.h").read_text()
    cs.CSOVO(cs.Logistic()).fit(X, y).to_c(tmp_path / "m.c")
    assert not error() and "without -ffast-math" in error("-ffast-math")
    (tmp_path / "m.h").write_text(earlier)
    assert "different models" in error()


def test_what_cannot_be_written_is_refused_and_loses_nothing(tmp_path, monkeypatch):
    model, path = cs.CSOVO(cs.Logistic()).fit(X, y), tmp_path / "model.c"
    model.to_c(path)
    (tmp_path / "mine.h").write_text("int mine;")
    (tmp_path / "main.c").write_text("int main(void) {}")
    before = {each: each.read_bytes() for each in tmp_path.iterdir()}
    texts, topics = tickets()
    other = cs.CSOVO(cs.Logistic()).fit(X[:, :2], y)
    for error, message, refused, where in [
        (cs.NotFittedError, "not fitted", cs.CSOVO(), path),
        (ValueError, "cannot be exported", cs.CSOVO(LogisticRegression()).fit(X, y), path),
        (ValueError, "words of column 'note'", cs.CSOVO(cs.Logistic()).fit({"note": texts}, topics), path),
        *((ValueError, "NAME.c", other, tmp_path / name) for name in ("my-model.c", "1.c", "model", "model.h", "é.c")),
        (FileNotFoundError, "does not exist", other, tmp_path / "none" / "model.c"),
        (FileExistsError, "mine.h", other, tmp_path / "mine.c"),
        (FileExistsError, "main.c", other, tmp_path / "main.c"),
    ]:
        with pytest.raises(error, match=message):
            refused.to_c(where)
    for limit in ("MOST_NUMBERS", "MOST_STACK"):
        with monkeypatch.context() as patch, pytest.raises(ValueError, match="writes at most 9"):
            patch.setattr(files, limit, 9)
            other.to_c(path)

    def full_at_the_second_file(_, calls=[]):  # noqa: B006
        calls.append(None)
        if len(calls) == 2:
            raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full_at_the_second_file)
    with pytest.raises(OSError, match=r"No space left.*model\.h"):
        other.to_c(path)
    assert {each: each.read_bytes() for each in tmp_path.iterdir()} == before
