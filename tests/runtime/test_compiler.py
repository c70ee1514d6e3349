"""The compile cache, and Ctrl-C while compiling."""

import ctypes
import runpy
import shutil
import signal
from pathlib import Path

import numba
import pytest

import csovo_numba as cs
from csovo_numba._runtime.compiler import compiled

from common import run

SHIFT = """
from csovo_numba import costs, kernels
print(costs.minimum_shift([1, 0, 1, 2]), sum(kernels.minimum_shift.stats.cache_hits.values()))
"""


@pytest.fixture
def install(tmp_path, monkeypatch):
    """A private copy of the package, which a process started in `tmp_path` imports."""
    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)
    return shutil.copytree(
        Path(cs.__file__).parent, tmp_path / "csovo_numba", ignore=shutil.ignore_patterns("__pycache__")
    )


@pytest.mark.slow
def test_a_damaged_cache_is_a_miss(install):
    assert [run(SHIFT, cwd=install.parent) for _ in range(2)] == ["2.0 0", "2.0 1"]
    for damage in (lambda data: b"", lambda data: data[:900] + bytes(50) + data[950:]):
        for entry in install.rglob("*.nbc"):
            entry.write_bytes(damage(entry.read_bytes()))
        assert run(SHIFT, cwd=install.parent) == "2.0 0"
    assert run(SHIFT, cwd=install.parent) == "2.0 1"


def test_an_older_versions_cache_is_not_used(install):
    run(SHIFT, cwd=install.parent)
    old = set(install.rglob("*.nbc"))
    with (install / "_core" / "model.py").open("a") as other_file:
        other_file.write("# a new release\n")
    assert run(SHIFT, cwd=install.parent) == "2.0 0"
    assert old and not old & set(install.rglob("*.nbc"))


def test_a_read_only_install(install):
    """Files stand where the cache folders would go, which stops even root."""
    for folder in [install, *(path for path in install.rglob("*") if path.is_dir())]:
        (folder / "__pycache__").touch()
    nowhere = install / "__pycache__" / "home"
    assert run(SHIFT, cwd=install.parent, HOME=nowhere, XDG_CACHE_HOME=nowhere) == "2.0 0"


def test_it_runs_uncached_if_numba_moves_its_cache_classes():
    assert run("import numba.core.ccallback, numba.core.caching as c; del c.FunctionCache" + SHIFT) == "2.0 0"


def test_a_zipped_package_is_not_stale(install, tmp_path):
    code = "import sys; sys.path.insert(0, 'library.zip')" + SHIFT + "print('.zip' in costs.__file__)"
    (tmp_path / "elsewhere").mkdir()
    for _ in range(2):
        with (install / "_core" / "model.py").open("a") as other_file:
            other_file.write("# a new release\n")
        shutil.make_archive(tmp_path / "elsewhere" / "library", "zip", tmp_path, "csovo_numba")
        assert run(code, cwd=tmp_path / "elsewhere", XDG_CACHE_HOME=tmp_path / "cache").split() == ["2.0", "0", "True"]


def test_someone_elses_function_is_not_stale(tmp_path):
    for number in (1.5, 22.5):
        source = f"from csovo_numba._runtime.compiler import compiled\n@compiled()\ndef own():\n    return {number}"
        (tmp_path / "own.py").write_text(source)
        assert runpy.run_path(str(tmp_path / "own.py"))["own"]() == number


def test_ctrl_c_that_arrives_in_a_callback_of_llvm(monkeypatch):
    """An exception in a call from C is printed and dropped."""
    library = numba.core.codegen.JITCodeLibrary
    finalize = library._finalize_specific

    def interrupted(self):
        ctypes.CFUNCTYPE(None)(lambda: signal.raise_signal(signal.SIGINT))()
        finalize(self)

    double = compiled()(lambda x: 2 * x)
    monkeypatch.setattr(library, "_finalize_specific", interrupted)
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            double(1)
        assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    finally:
        signal.signal(signal.SIGINT, earlier)
    assert double(2) == 4
