"""Programs and model files from every release keep working. `pins.py` says how a release is pinned."""

import json
from pathlib import Path

import numpy as np
import pytest

import csovo_numba as cs
from csovo_numba._records.file import read_file
from csovo_numba._records.record import Record, is_ours
from csovo_numba._records.upgrades import upgraded

import pins
from common import ESTIMATORS, LINEAR, each

RELEASES = sorted((Path(__file__).parent / "releases").iterdir(), key=lambda path: [*map(int, path.name.split("."))])
MODELS = [path for release in RELEASES for path in sorted(release.glob("*.csovo"))]
each_model = pytest.mark.parametrize("path", MODELS, ids=lambda path: f"{path.parent.name}-{path.stem}")


def broken_calls(released, today):
    """Why a call that the released arguments took might now fail, or mean something else."""
    now = {name: (kind, default) for name, kind, default in today}
    faults = [
        f"{name} is gone or changed"
        for name, kind, default in released
        if name not in now or now[name][0] != kind or default not in (None, now[name][1])  # it may gain a default
    ]
    old_names = [name for name, _, _ in released]
    faults += [f"{name} is new and required" for name in now if name not in old_names and now[name][1] is None]
    positional = [name for name, kind, _ in released if kind.startswith("POSITIONAL")]
    if list(now)[: len(positional)] != positional:
        faults.append("the positional arguments moved")
    return faults


@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
def test_every_public_name_and_argument_stays(release):
    released, today = json.loads((release / "surface.json").read_text()), pins.surface()
    assert sorted(set(released) - set(today)) == []
    faults = {name: broken_calls(arguments, today[name]) for name, arguments in released.items() if arguments}
    assert {name: found for name, found in faults.items() if found} == {}


@each(
    "changed",
    [lambda X, *, costs=None: 0, lambda y, X, *, costs=None: 0, lambda X, y, *, costs=0: 0, lambda X, y, z, costs: 0],
)
def test_a_changed_signature_is_noticed(changed):
    released = pins.arguments(lambda X, y, *, costs=None: 0)
    assert broken_calls(released, pins.arguments(changed))
    assert not broken_calls(released, pins.arguments(lambda X, y, *, more=1, costs=None: 0))


def test_the_error_classes_keep_their_bases():
    assert issubclass(cs.NotFittedError, ValueError) and issubclass(cs.NotFittedError, AttributeError)
    assert issubclass(cs.ConvergenceWarning, UserWarning)


def assert_same_answers(model, path):
    form, expected = pins.pinned(path)
    said = pins.answers(model, form, list(expected))
    for name, value in expected.items():
        if np.asarray(value).dtype.kind == "f":
            assert np.array(said[name]) == pytest.approx(np.array(value), rel=1e-4, abs=1e-4), name
        else:
            assert said[name] == value, name


@each_model
def test_a_saved_model_answers_as_it_did(path):
    assert_same_answers(cs.load(path), path)


@each_model
def test_it_still_does_after_saving_it_again(path, tmp_path):
    cs.load(path).save(tmp_path / "model")
    assert_same_answers(cs.load(tmp_path / "model"), path)


def tags_in(path):
    with path.open("rb") as file:
        return {record["tag"] for record in read_file(file)[0]["records"]}


def test_every_record_is_in_a_file_of_a_release_or_in_a_case_for_the_next(tmp_path):
    """A new record needs a case in `pins.py`."""
    for name in cs.__all__:
        getattr(cs, name)  # a tag is known once its module is imported
    saved = set().union(*map(tags_in, MODELS))
    for name, (model, form) in pins.cases().items():
        if not (RELEASES[-1] / f"{name}.csovo").exists():
            pins.fitted(model, form).save(tmp_path / name)
            saved |= tags_in(tmp_path / name)
    assert saved == {tag for tag, kind in Record.by_tag.items() if is_ours(kind)}


@pytest.mark.filterwarnings("ignore::csovo_numba.InputWarning")
def test_a_model_of_release_1_1_reads_an_export_as_it_did():
    """That release wrote both files, from typed money, text dates, twin levels and strays. Never write them again."""
    folder = Path(__file__).parent / "models" / "v2"
    expected = json.loads((folder / "expected.json").read_text())
    model = cs.load(folder / "export.csovo")
    np.testing.assert_array_equal(model.encode(expected["X"]), np.array(expected["encoded"], float))
    assert model.decision_function(expected["X"]) == pytest.approx(np.array(expected["scores"]), rel=1e-4, abs=1e-4)
    assert model.columns_["day"].startswith("category")


@pytest.mark.parametrize("release", RELEASES[:2], ids=lambda path: path.name)
@each("name", ["csovo", "wap-soft", "one-vs-one"])
def test_an_old_file_gets_the_rule_that_a_fit_gives(release, name):
    fresh = pins.fitted(*pins.cases()[name])
    assert cs.load(release / f"{name}.csovo")._model.decoder.rule == fresh._model.decoder.rule


def test_an_upgrade_keeps_a_users_setting_that_is_called_record():
    method = {"class": "mine:Mine", "params": {"record": 0}}
    records = [{"tag": "posed", "fields": {"method": method}}]
    header, _ = upgraded(2, {"estimator": method, "model": {"record": 0}, "records": records}, [])
    assert header["estimator"] == header["records"][0]["fields"]["method"] == method
    assert header["model"] == {"record": 1}


def test_format_1_files_of_the_default_models():
    """These files were written by release 1.0.0 too. Never write them again."""
    folder = Path(__file__).parent / "models" / "v1"
    expected = json.loads((folder / "expected.json").read_text())
    kinds = set()
    for name, scores in expected["scores"].items():
        model = cs.load(folder / name)
        assert model.decision_function(expected["X"]) == pytest.approx(np.array(scores), rel=1e-4, abs=1e-4)
        kinds |= {type(model), type(model.learner_)}
    assert kinds >= {*ESTIMATORS, *map(type, LINEAR), cs.KernelSVM, cs.Nystroem}
    assert cs.load(folder / "CSOVO-SGDSVM.csovo").partial_fit(expected["X"], ["a", "b", "c"]).converged_


def test_a_format_1_model_does_not_pass_regrets_off_as_costs():
    path = RELEASES[0] / "risk-trend.csovo"
    model, (X, _) = cs.load(path), pins.data(pins.pinned(path)[0])
    with pytest.raises(ValueError, match="knows only each answer's cost above the cheapest"):
        model.expected_costs(X)
    matrix = 1 - np.eye(3)
    assert model.expected_costs(X, cost_matrix=matrix) == pytest.approx(model.predict_proba(X) @ matrix)


def test_a_format_1_model_reads_its_inputs_as_it_did():
    model, (X, _) = cs.load(RELEASES[0] / "frame.csovo"), pins.data("frame")
    expected = model.decision_function(X)
    for same in (X.astype({"a": "category"}), X.astype({"a": str}), X.astype({"flag": int}), X.to_numpy(float)):
        assert np.array_equal(model.decision_function(same), expected)
    with pytest.raises(ValueError, match="X contains NaN at row 2"):
        model.predict(X.assign(a=X.a.mask(X.index == 2)))
    with pytest.raises(ValueError, match="column 'a'"):
        model.predict(X.assign(a=X.a.astype(str).mask(X.index == 2, "n/a")))
