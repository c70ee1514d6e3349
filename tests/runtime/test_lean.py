"""The shorter way through the compiler means what Numba's own way means, and leaves other people's functions alone."""

import gc
import itertools

import numba
import numpy as np
import pytest

from csovo_numba._runtime.compiler import compiled
from csovo_numba._runtime.lean import pipeline

from common import run

pytestmark = pytest.mark.skipif(numba.config.DISABLE_JIT, reason="nothing is compiled")
CUBE = np.arange(60.0).reshape(3, 4, 5)


def lean(function, **options):
    """Compiled with no way back to Numba's own."""

    def refuse(*_):
        raise AssertionError(f"{function.__name__} did not compile the lean way")

    dispatcher = compiled(**options)(function)
    dispatcher._compiler._compile_core = refuse
    return dispatcher


def describe(view):
    total = 0.0
    for row in range(len(view)):
        for column in range(view.shape[1]):
            total = 3 * total % 1009 + view[row, column]
    return view.shape, view.strides, view.size, view.itemsize, total


@pytest.mark.parametrize(
    "cube",
    [CUBE, CUBE.astype(np.uint8), CUBE % 3 == 0, np.asfortranarray(CUBE), np.tile(CUBE, 2)[::-1, :, ::2]],
    ids=["C", "bytes", "booleans", "Fortran", "strided"],
)
def test_items_and_views_are_numpys(cube):
    inner = lean(describe)

    def views(cube, i, start, stop):
        plane = cube[i]
        return cube[i, -1, i], inner(plane[start:stop]), inner(cube[i, :stop, start:]), inner(cube[start:, i])

    fast = lean(views)
    for i, start, stop in itertools.product((-3, -1, 0, 2), (-9, -2, 0, 1, 4, 9), (-9, -1, 0, 3, 9)):
        got = fast(cube, i, start, stop)
        assert got[0] == cube[i, -1, i]
        for (shape, strides, *rest), view in zip(
            got[1:], (cube[i, start:stop], cube[i, :stop, start:], cube[start:, i])
        ):
            assert (shape, *rest) == (view.shape, *describe(view)[2:])
            assert strides == view.strides or not view.size


def test_writing_items_and_slices():
    def write(cube, i, value):
        cube[i, -1, np.uint8(2)] = value
        cube[1][1:][0, i] += 7
        cube[0, 1:3] = 5

    ours, theirs = CUBE.astype(np.int32), CUBE.astype(np.int32)
    lean(write)(ours[:, :, ::-1], -1, 2.75)
    write(theirs[:, :, ::-1], -1, 2.75)
    assert ours.tolist() == theirs.tolist()


def test_ranges_are_pythons():
    def walk(start, stop, step):
        code, last = 0, -99
        for last in range(stop):
            code = (3 * code + last) % 1009
        for at in range(start, stop):
            code = (5 * code + at) % 1009
        for at in range(start, stop, 3):
            code = (7 * code + at) % 1009
        for at in range(start, stop, -2):
            code = (11 * code + at) % 1009
        for at in range(start, stop, step):
            code = (13 * code + at) % 1009
        return code, last

    fast = lean(walk)
    for case in itertools.product(range(-4, 5), range(-4, 8), (-3, 1, 2)):
        assert fast(*case) == walk(*case)
    with pytest.raises(ValueError, match="zero"):
        fast(0, 1, 0)


@pytest.mark.parametrize(
    "a, b",
    [
        (1.5, np.nan),
        (np.nan, 1.5),
        (0.0, -0.0),
        (np.float32(0.1), 3),
        (np.uint8(200), np.int32(-7)),
        (np.uint64(5), -2),
    ],
)
def test_numbers_and_their_types_are_numbas(a, b):
    def mix(a, b):
        return min(a, b), max(a, b), max(b, a, 1), int(a if a == a else b), a + b, a * a, a**2, a / b, a < b

    ours, theirs = lean(mix), numba.njit(error_model="numpy")(mix)
    assert repr(ours(a, b)) == repr(theirs(a, b))
    assert ours.nopython_signatures == theirs.nopython_signatures


def test_a_callee_gets_machine_code_only_when_python_calls_it():
    @lean
    def inner(x, extra=None, factor=2):
        if x < 0:
            raise ValueError("negative")
        return factor * x if extra is None else factor * x + extra

    outer = lean(lambda x: inner(x) + inner(1, factor=5) + inner(x, 100))
    assert outer(3) == 117 and not inner.signatures
    with pytest.raises(ValueError, match="negative"):
        outer(-1)
    assert inner(4) == 8


def test_a_callee_keeps_strict_sums_inside_a_caller_that_reorders():
    def add_up(values):
        total = 0.0
        for at in range(len(values)):
            total += values[at]
        return total

    values, strict = np.tile([1e30, 1, -1e30, 1], 64), lean(add_up, inline=True)
    assert lean(add_up, reorder=True)(values) != 1
    assert lean(lambda values: strict(values), reorder=True)(values) == 1


def test_other_peoples_functions_call_ours_and_compile_as_ever():
    inner = lean(describe)
    ours = lean(lambda plane: inner(plane)[-1])
    theirs = numba.njit(lambda plane: ours(plane + 1) + inner(plane[1:].copy())[-1])
    assert theirs(CUBE[0]) == describe(CUBE[0] + 1)[-1] + describe(CUBE[0, 1:])[-1]
    assert type(theirs.overloads[theirs.signatures[0]].library) is numba.core.codegen.JITCodeLibrary


def test_numba_takes_over_if_the_lean_way_fails(monkeypatch):
    monkeypatch.delattr(pipeline, "ssa")
    inner = compiled()(lambda x: x + 1)
    assert compiled()(lambda x: 2 * inner(x))(3) == 8 and inner.signatures


def test_a_mistake_gets_numbas_message():
    with pytest.raises(numba.TypingError, match="Unknown attribute 'nothing'"):
        compiled()(lambda x: x.nothing)(1)


def test_a_list_in_place_of_an_array_is_named():
    with pytest.raises(TypeError, match="costs must be a NumPy array"):
        compiled()(lambda X, costs: X[0] + costs[0][0])(np.ones(1), [[0, 1]])


@pytest.mark.parametrize("is_on", [False, True])
def test_the_garbage_collector_is_left_as_it_was(is_on):
    (gc.enable if is_on else gc.disable)()
    try:
        lean(lambda: 1)()
        assert gc.isenabled() == is_on
    finally:
        gc.enable()


def test_bounds_are_checked_on_request():
    code = """
    import numpy as np
    from csovo_numba._runtime.compiler import compiled
    inner = compiled()(lambda a, i, j: a[i][j])
    outer = compiled()(lambda a, i, j: inner(a, i, j))
    for i, j in (1, -3), (2, 0), (0, 3), (0, -4):
        try:
            print(outer(np.ones((2, 3)), i, j))
        except IndexError:
            print("out")
    print(len(inner.signatures))
    """
    assert run(code, NUMBA_BOUNDSCHECK=1).split() == ["1.0", "out", "out", "out", "0"]


@pytest.mark.slow
def test_a_first_search_never_falls_back(tmp_path):
    """Falling back gives the same answers, so nothing else would show that the first run has become slow."""
    code = """
    import numpy as np
    from numba.core import event
    import csovo_numba as cs
    numbers = np.random.default_rng(0).normal(size=(3, 600))
    X = {"a": numbers[0], "b": np.where(numbers[2] > 1, np.nan, numbers[1]), "level": np.array(list("xyz") * 200)}
    with event.install_recorder("numba:run_pass") as usual, event.install_recorder("numba:compile") as compiles:
        for model in cs.CostSensitiveCV(), cs.CSOVO(cs.SGDSVM()):
            model.fit(X, numbers.argmax(axis=0)).predict(X)
    modules = {each.data["module"] for _, each in usual.buffer}
    print(len(compiles.buffer) > 40, *(module for module in modules if module.startswith("csovo_numba")))
    """
    assert run(code, NUMBA_CACHE_DIR=tmp_path) == "True"
