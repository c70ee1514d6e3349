"""The compile cache, each case in a fresh interpreter."""

import shutil
from pathlib import Path

import pytest

import csovo_numba as cs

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
