"""Saved models."""

import hashlib
import json
import os
import pickle
import re
import struct
from itertools import product

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.svm import SVC

import csovo_numba as cs
from csovo_numba._records.record import Record
from csovo_numba._records.upgrades import FORMAT_VERSION

import extensions  # noqa: F401 (a file names one of its classes)
from common import ESTIMATORS, LEARNERS, MATRIX, ROOT, blobs, data_for, each, run
from tables import orders

X, y = blobs(60)
FIXTURES = ROOT / "tests" / "compatibility" / "models" / "v1"


@each("method", ESTIMATORS)
@each("learner", [None, *LEARNERS, cs.Nystroem(cs.KernelSVM(), n_components=9)])
def test_round_trip(method, learner, tmp_path):
    X, y, matrix = data_for(method, n=45)
    model = method(learner, cost_matrix=matrix).fit(X, y)
    model.save(tmp_path / "model")
    joblib.dump(model, tmp_path / "joblib")
    for copy in (cs.load(tmp_path / "model"), pickle.loads(pickle.dumps(model)), joblib.load(tmp_path / "joblib")):
        assert type(copy) is method and repr(copy) == repr(model) and vars(copy).keys() == vars(model).keys()
        assert np.array_equal(copy.decision_function(X + 1), model.decision_function(X + 1))
        assert copy.score(X, y) == model.score(X, y)


def table_of_every_encoding():
    """The orders, with a column of many levels, an ordered one, and one with a heavy tail."""
    columns, labels = orders()
    rows = np.arange(len(labels))
    table = pd.DataFrame(columns).assign(
        street=[f"street {row % 80}" for row in rows],
        size=pd.Categorical.from_codes(rows % 3, ["S", "M", "L"], ordered=True),
        price=1.05**rows,
    )
    return table, labels


@each("method", [cs.CSOVO, cs.FilterTree, cs.MinimumRisk, cs.CostSensitiveCV])
@each("learner", [None, cs.SGDSVM(), cs.Nystroem(n_components=9), cs.RandomForest(5)])
def test_the_encoding_of_a_raw_table_is_in_the_file(method, learner, tmp_path):
    table, labels = table_of_every_encoding()
    model = method(learner, cost_matrix=MATRIX, categorical={"count"}).fit(table, labels)
    model.save(tmp_path / "model")
    loaded = cs.load(tmp_path / "model")
    assert np.array_equal(loaded.decision_function(table), model.decision_function(table))
    record = [table.iloc[1].to_dict() | {"street": "a new street"}, table.iloc[2].to_dict()]
    assert np.array_equal(loaded.decision_function(record), model.decision_function(record))


def test_labels_names_and_settings_survive(tmp_path):
    classes = ["b", 7, "é"]
    matrix = pd.DataFrame(np.where(MATRIX == 9, np.inf, MATRIX), classes, classes).iloc[:, ::-1]
    frame, labels = pd.DataFrame(X, columns=list("wxyz")), [classes[k] for k in y]
    model = cs.FilterTree(
        cost_matrix=matrix, hierarchy={"top": [7, "é"], "b": "b"}, random_state=np.random.default_rng(1)
    )
    model.fit(frame, labels).save(tmp_path / "model")
    loaded = cs.load(str(tmp_path / "model"))
    assert loaded.feature_names_in_.tolist() == list("wxyz")
    assert (
        loaded.predict(frame).tolist()
        == model.predict(frame).tolist()
        == loaded.fit(frame, labels).predict(frame).tolist()
    )


@each("method", [cs.CSOVO, cs.OneVsAll])
def test_partial_fit_goes_on_after_loading(method, tmp_path):
    model = method(cs.SGDSVM(), cost_matrix=MATRIX).partial_fit(X[:30], y[:30])
    model.save(tmp_path / "model")
    resumed = cs.load(tmp_path / "model").partial_fit(X[30:], y[30:])
    assert np.array_equal(resumed.decision_function(X), model.partial_fit(X[30:], y[30:]).decision_function(X))


def test_loading_in_a_fresh_process():
    code = "import csovo_numba, sys; print(type(csovo_numba.load(sys.argv[1])).__name__)"
    assert run(code, FIXTURES / "CostSensitiveCV.csovo") == "CostSensitiveCV"


def test_a_failed_save_leaves_the_earlier_file(tmp_path, monkeypatch):
    model, path = cs.CSOVO().fit(X, y), tmp_path / "model"
    model.save(path)
    before = path.read_bytes()
    with pytest.raises(ValueError, match="pickle or joblib"):
        cs.CSOVO(SVC()).fit(X, y).save(path)
    with pytest.raises(cs.NotFittedError):
        cs.CSOVO().save(path)

    def full(descriptor):
        raise OSError("disk full")

    monkeypatch.setattr("os.fsync", full)
    with pytest.raises(OSError, match="disk full"):
        cs.OneVsOne().fit(X, y).save(path)
    assert path.read_bytes() == before and list(tmp_path.iterdir()) == [path]


def write_anew(path, content):
    path.unlink(missing_ok=True)  # some file systems wait for the disk when a file is overwritten
    path.write_bytes(content)


def test_damage_anywhere_is_refused(tmp_path):
    whole, path = (FIXTURES / "CSOVO-SGDSVM.csovo").read_bytes(), tmp_path / "model"
    places = [*range(24), *range(24, len(whole), 13)]
    flipped = [whole[:at] + bytes([whole[at] ^ 4]) + whole[at + 1 :] for at in places]
    for damaged in [*flipped, *(whole[:at] for at in places), whole + b"\0", pickle.dumps(1)]:
        write_anew(path, damaged)
        with pytest.raises(ValueError, match="Cannot load"):
            cs.load(path)


def taken_apart(path):
    whole = path.read_bytes()
    end = 20 + struct.unpack("<Q", whole[12:20])[0]
    return json.loads(whole[20:end]), whole[end:-32]


def put_together(path, header, arrays, version=1):
    text = json.dumps(header).encode()
    body = b"CSOVONB\n" + struct.pack("<IQ", version, len(text)) + text + arrays
    write_anew(path, body + hashlib.sha256(body).digest())
    return path


def test_newer_and_oversized_files_are_refused(tmp_path):
    header, arrays = taken_apart(FIXTURES / "CSOVO-SGDSVM.csovo")
    with pytest.raises(ValueError, match=rf"version {FORMAT_VERSION + 1} is newer.*upgrade"):
        cs.load(put_together(tmp_path / "model", header, arrays, version=FORMAT_VERSION + 1))
    for change in ({"shape": [10**6, 10**6]}, {"dtype": "|O"}):
        with pytest.raises(ValueError, match="inconsistent"):
            cs.load(put_together(tmp_path / "model", {**header, "arrays": [{**header["arrays"][0], **change}]}, arrays))


def slots(node):
    for key, value in node.items() if isinstance(node, dict) else enumerate(node):
        yield node, key
        if isinstance(value, dict | list):
            yield from slots(value)


def altered_models(source, part, version, path):
    """Change each value of a part of the header in turn, with a good checksum. Yields None for a refused file."""
    header, arrays = taken_apart(source)
    for node, key in list(slots(header[part])):
        original = node[key]
        is_position = key in ("array", "record") and f"{key}s" in header
        for other in [None, "x", -1, *(range(len(header[f"{key}s"])) if is_position else [10**9])]:
            node[key] = other
            try:
                yield cs.load(put_together(path, header, arrays, version))
            except ValueError:
                yield None
        node[key] = original


@pytest.mark.slow
@each("name", sorted(path.name for path in FIXTURES.glob("*.csovo")))
def test_an_inconsistent_file_of_format_1_is_refused_or_works(name, tmp_path):
    models = list(altered_models(FIXTURES / name, "model", 1, tmp_path / "model"))
    assert models.count(None) > 50
    assert all(model.predict(X[:3, :3]).shape == (3,) for model in models if model is not None)


@pytest.mark.slow
@each("learner", [cs.KernelSVM(), cs.SGDSVM(), cs.RandomForest(2)])
@pytest.mark.filterwarnings("ignore::csovo_numba.InputWarning")
def test_an_inconsistent_encoding_is_refused_or_works(learner, tmp_path):
    table, labels = table_of_every_encoding()
    cs.CSOVO(learner).fit(table, labels).save(tmp_path / "source")
    refused = 0
    for model in altered_models(tmp_path / "source", "records", FORMAT_VERSION, tmp_path / "model"):
        try:
            assert model is None or model.predict(table[:3]).shape == (3,)
        except ValueError as error:  # the file now describes another table
            assert re.match("X |The feature names", str(error))
        refused += model is None
    assert refused > 50


@pytest.mark.slow
@each("name", ["csovo-soft", "one-vs-one", "own-pairwise"])
def test_an_inconsistent_file_of_format_2_is_refused_or_works(name, tmp_path):
    source = ROOT / "tests" / "compatibility" / "releases" / "1.1.0" / f"{name}.csovo"
    models = list(altered_models(source, "records", 2, tmp_path / "model"))
    assert models.count(None) > 50
    assert all(model.predict(X[:3, :3]).shape == (3,) for model in models if model is not None)


def test_a_tree_with_a_loop_or_a_loose_end_is_refused(tmp_path):
    model = cs.CSOVO(cs.GradientBoosting(2, n_leaves=4, n_folds=None)).fit(*blobs())
    splits = model._model.decoder.scorer.inner.splits
    no_column, back_to_the_root, no_split, no_leaf = (0, 4), (1, 0), (2, 6), (1, 9)
    for split, (field, value) in product(splits, [no_column, back_to_the_root, no_split, no_leaf]):
        original, split[field] = split[field], value
        model.save(tmp_path / "model")
        split[field] = original
        with pytest.raises(ValueError, match="a tree is inconsistent"):
            cs.load(tmp_path / "model")
    assert len(splits) > 2


def test_what_a_later_release_added_asks_for_an_upgrade(tmp_path):
    path = tmp_path / "model"
    cs.CSOVO().fit(X, y).save(path)
    header, arrays = taken_apart(path)
    *records, last = header["records"]
    estimator = header["estimator"]
    for change in (
        {"records": [*records, {**last, "tag": "oracle"}]},
        {"records": [*records, {**last, "fields": {**last["fields"], "oracle": 1}}]},
        {"estimator": {**estimator, "class": "oracle"}},
        {"estimator": {**estimator, "params": {"oracle": 1}}},
    ):
        with pytest.raises(ValueError, match="'oracle', which this version does not know; upgrade csovo_numba"):
            cs.load(put_together(path, {**header, **change}, arrays, FORMAT_VERSION))


def test_a_class_of_the_same_name_does_not_affect_loading(tmp_path):
    model = cs.CSOVO().fit(X, y)
    model.save(tmp_path / "model")

    class Posed(Record):
        pass

    with pytest.raises(ValueError, match="'posed' already belongs to Posed"):

        class Rival(Record, tag="posed"):
            pass

    assert np.array_equal(cs.load(tmp_path / "model").predict(X), model.predict(X))


@pytest.mark.skipif(os.name != "posix", reason="it needs the modes of files")
@each("mode", [0o600, 0o666])
def test_a_draft_is_no_less_private_than_the_file_that_it_replaces(mode, tmp_path, monkeypatch):
    model, path, drafts = cs.CSOVO(cs.Logistic()).fit(X, y), tmp_path / "model", []
    model.save(path)
    path.chmod(mode)
    monkeypatch.setattr(os, "fsync", lambda descriptor: drafts.append(os.fstat(descriptor).st_mode & 0o777))
    model.save(path)
    assert [draft & ~mode for draft in drafts] == [0] and path.stat().st_mode & 0o777 == mode


@pytest.mark.parametrize(
    ("depth", "width", "message"),
    [
        (60, 2, "more than 32 deep"),
        (5000, 1, "more than 32 deep"),
        (25, 2, "shared so much"),
        (4, 900, "shared so much"),
    ],
)
def test_records_that_stand_for_far_more_than_the_file_are_refused(depth, width, message, tmp_path):
    path = tmp_path / "model"
    cs.CSOVO(cs.Logistic()).fit(X, y).save(path)
    header, arrays = taken_apart(path)
    *records, encoded, rule, posed, model = header["records"]
    posed["fields"]["rule"] = {"record": len(records)}
    records += [rule, {**records[-1]}]
    for _ in range(depth):
        records.append({"tag": "side_by_side", "fields": {"parts": {"tuple": [{"record": len(records) - 1}] * width}}})
    for record, field in ((encoded, "inner"), (posed, "scorer"), (model, "decoder")):
        record["fields"][field] = {"record": len(records) - 1}
        records.append(record)
    header |= {"records": records, "model": {"record": len(records) - 1}}
    with pytest.raises(ValueError, match=f"Cannot load .*{message}"):
        cs.load(put_together(path, header, arrays, FORMAT_VERSION))


def test_a_header_past_the_limit_is_neither_read_nor_written(tmp_path, monkeypatch):
    model, path = cs.CSOVO(cs.Logistic()).fit(X, y), tmp_path / "model"
    model.save(path)
    before = path.read_bytes()
    monkeypatch.setattr("csovo_numba._records.limits._LONGEST_HEADER", 100)
    for call in (cs.load, model.save):
        with pytest.raises(ValueError, match=r"its header has .* bytes, and the limit is 100"):
            call(path)
    assert path.read_bytes() == before
