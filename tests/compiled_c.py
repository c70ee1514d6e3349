"""A model's C file, compiled with the system's compiler and called through ctypes."""

import ctypes
import os
import re
import shutil
import subprocess

import numpy as np
import pytest

COMPILER = shutil.which(os.environ.get("CC", "cc"))
STRICT = ["-std=c99", "-Wall", "-Wextra", "-pedantic", "-Werror"]
needs_compiler = pytest.mark.skipif(COMPILER is None, reason="there is no C compiler")


def compile_c(*arguments):
    process = subprocess.run([COMPILER, *STRICT, *map(str, arguments), "-lm"], capture_output=True, text=True)
    assert process.returncode == 0 and not process.stderr, process.stderr


def _address(array):
    assert array.dtype == np.float64 and array.flags.c_contiguous
    return array.ctypes.data_as(ctypes.c_void_p)


class InC:
    def __init__(self, model, folder, name="model", flags=("-O1",)):
        model.to_c(folder / f"{name}.c")
        self.name, self.header = name, (folder / f"{name}.h").read_text("utf-8")
        library = folder / f"{os.urandom(8).hex()}.so"  # a name that was loaded before would not be read again
        compile_c(*flags, "-shared", "-fPIC", folder / f"{name}.c", "-o", library)
        self.library = ctypes.CDLL(str(library))

    def _function(self, name, result=ctypes.c_int):
        function = self.library[f"{self.name}_{name}"]
        function.restype = result
        return function

    def count(self, what):
        return int(re.search(rf"#define {self.name.upper()}_N_{what} (\d+)", self.header)[1])

    def names(self, kind, count):
        texts = (ctypes.c_char_p * self.count(count)).in_dll(self.library, f"{self.name}_{kind}_names")
        return [text.decode() for text in texts]

    def predict(self, rows, costs=None):
        if costs is None:
            return np.array([self._function("predict")(_address(row)) for row in rows])
        function = self._function("predict_with_costs")
        return np.array([function(_address(row), _address(own)) for row, own in zip(rows, costs, strict=True)])

    def _filled(self, name, rows, count):
        out = np.full((len(rows), self.count(count)), np.nan)
        for row, own in zip(rows, out):
            self._function(name)(_address(row), _address(own))
        return out

    def scores(self, rows):
        return self._filled("scores", rows, "ANSWERS")

    def probabilities(self, rows):
        return self._filled("probabilities", rows, "CLASSES")

    def encode(self, cells):
        return self._filled("encode", np.array(cells, np.float64), "FEATURES")

    def level(self, column, text):
        return self._function("level", ctypes.c_double)(column, None if text is None else text.encode())

    def time(self, column, text):
        return self._function("time", ctypes.c_double)(column, None if text is None else text.encode())


def assert_answers_alike(model, X, code):
    """Without a fused multiply-add, C rounds otherwise; so a pair may vote otherwise where its margin is about 0."""
    rows, expected = model.encode(X), model.decision_function(X)
    scores = code.scores(rows)
    close = np.isclose(scores if scores.shape[1] > 2 else np.diff(scores)[:, 0], expected, rtol=1e-4, atol=1e-4)
    assert close.all()
    answers = code.predict(rows)
    assert np.array_equal(answers, scores.argmax(axis=1))
    is_clear = np.ptp(np.sort(scores)[:, -2:], axis=1) > 1e-4
    assert np.array_equal(model.decisions_[answers][is_clear], model.predict(X)[is_clear])
