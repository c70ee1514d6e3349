"""Saved models."""

import hashlib
import json
import pickle
import struct

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.svm import SVC

import csovo_numba as cs

from common import ESTIMATORS, LEARNERS, MATRIX, ROOT, blobs, data_for, each, run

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


def test_damage_anywhere_is_refused(tmp_path):
    whole, path = (FIXTURES / "CSOVO-SGDSVM.csovo").read_bytes(), tmp_path / "model"
    places = [*range(24), *range(24, len(whole), 13)]
    flipped = [whole[:at] + bytes([whole[at] ^ 4]) + whole[at + 1 :] for at in places]
    for damaged in [*flipped, *(whole[:at] for at in places), whole + b"\0", pickle.dumps(1)]:
        path.write_bytes(damaged)
        with pytest.raises(ValueError, match="Cannot load"):
            cs.load(path)


def taken_apart(name):
    whole = (FIXTURES / name).read_bytes()
    end = 20 + struct.unpack("<Q", whole[12:20])[0]
    return json.loads(whole[20:end]), whole[end:-32]


def put_together(path, header, arrays, version=1):
    text = json.dumps(header).encode()
    body = b"CSOVONB\n" + struct.pack("<IQ", version, len(text)) + text + arrays
    path.write_bytes(body + hashlib.sha256(body).digest())
    return path


def test_newer_and_oversized_files_are_refused(tmp_path):
    header, arrays = taken_apart("CSOVO-SGDSVM.csovo")
    with pytest.raises(ValueError, match=r"version 3 is newer.*upgrade"):
        cs.load(put_together(tmp_path / "model", header, arrays, version=3))
    for change in ({"shape": [10**6, 10**6]}, {"dtype": "|O"}):
        with pytest.raises(ValueError, match="inconsistent"):
            cs.load(put_together(tmp_path / "model", {**header, "arrays": [{**header["arrays"][0], **change}]}, arrays))


def slots(node):
    for key, value in node.items() if isinstance(node, dict) else enumerate(node):
        yield node, key
        if isinstance(value, dict | list):
            yield from slots(value)


@each("name", sorted(path.name for path in FIXTURES.glob("*.csovo")))
def test_an_inconsistent_file_with_a_good_checksum_is_refused_or_works(name, tmp_path):
    header, arrays = taken_apart(name)
    refused = 0
    for node, key in list(slots(header["model"])):
        original = node[key]
        for other in [None, "x", -1, *(range(len(header["arrays"])) if key == "array" else [10**9])]:
            node[key] = other
            try:
                model = cs.load(put_together(tmp_path / "model", header, arrays))
            except ValueError:
                refused += 1
            else:
                assert model.predict(X[:3, :3]).shape == (3,)
        node[key] = original
    assert refused > 50
