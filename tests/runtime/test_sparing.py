"""With an empty cache, a loaded model answers a record without compiling, and to the last bit as it does compiled."""

import pickle

import numpy as np
import pytest

import csovo_numba as cs

import pins
from common import MATRIX, blobs, run

START = """
import pickle, sys, warnings, numpy as np
from pathlib import Path
from numba.core import event
import csovo_numba as cs
warnings.simplefilter("error")
warnings.simplefilter("ignore", cs.InputWarning)
"""
EACH_MODEL = """
from csovo_numba._runtime import sparing
said = []
with event.install_recorder("numba:compile") as compiling:
    for path, rows, methods in pickle.loads(Path(sys.argv[1]).read_bytes()):
        sparing._left = sparing._Allowance()
        sparing._left.seconds = np.inf
        model = cs.load(path)
        said.append([getattr(model, method)(rows) for method in methods])
Path(sys.argv[1]).write_bytes(pickle.dumps(said))
print(sorted({each.data["dispatcher"].__name__ for _, each in compiling.buffer}))
"""
MANY_CALLS = """
model, counts = cs.load(sys.argv[1]), []
model.predict(np.zeros((int(sys.argv[2]), 4)))
for _ in range(30):
    with event.install_recorder("numba:compile") as compiling:
        model.predict([[0, 1, 2, 3]])
    counts.append(len(compiling.buffer))
print(np.flatnonzero(counts).tolist())
"""


@pytest.mark.filterwarnings("ignore::csovo_numba.InputWarning")
@pytest.mark.slow
def test_every_kind_of_model(tmp_path, install):
    jobs, expected = [], []
    for name, (model, form) in pins.cases().items():
        if not name.startswith("own-"):
            pins.fitted(model, form).save(tmp_path / name)
            rows = pins.data(form, start=100)[0][:2]
            if form == "array":
                rows[1, 0] = np.nan  # which warns, and so takes the way of a batch
            names = ["decision_function", "expected_costs"] + ["predict_proba"] * (form != "log")
            methods = [each for each in names if hasattr(model, each)]
            jobs += [(tmp_path / name, part, methods) for part in (rows[:1], rows)]
            expected += [[getattr(model, method)(part) for method in methods] for part in (rows[:1], rows)]
    (tmp_path / "jobs").write_bytes(pickle.dumps(jobs))
    assert run(START + EACH_MODEL, tmp_path / "jobs", cwd=install.parent) == "[]"
    said = pickle.loads((tmp_path / "jobs").read_bytes())
    assert [job[0].name for job, a, b in zip(jobs, said, expected) if not all(map(np.array_equal, a, b))] == []


@pytest.mark.slow
def test_it_compiles_after_a_few_calls_or_a_batch_and_uses_what_is_cached(tmp_path, install):
    cs.PolicyTree(cost_matrix=MATRIX).fit(*blobs()).save(tmp_path / "model")

    def compiling_calls(first_rows, cache):
        return run(
            START + MANY_CALLS, tmp_path / "model", first_rows, cwd=install.parent, NUMBA_CACHE_DIR=tmp_path / cache
        )

    assert compiling_calls(1, "a") == "[15]" and compiling_calls(1, "a") == "[]"
    assert compiling_calls(50, "b") == "[0]"
