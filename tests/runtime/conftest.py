"""Private caches, and tiny functions that the library takes for its own."""

import shutil
from pathlib import Path

import numba
import pytest

import csovo_numba as cs
from csovo_numba._runtime import cache, places
from csovo_numba._runtime.compiler import compiled


@pytest.fixture
def install(tmp_path, monkeypatch):
    """A private copy of the package, which a process started in `tmp_path` imports."""
    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "home"))
    return shutil.copytree(
        Path(cs.__file__).parent, tmp_path / "csovo_numba", ignore=shutil.ignore_patterns("__pycache__")
    )


@pytest.fixture
def folders(tmp_path, monkeypatch):
    """The three places of this process's cache, moved into `tmp_path`."""
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "named"))  # Numba reads its settings again as it compiles
    numba.config.reload_config()
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("LOCALAPPDATA", str(tmp_path / "home"))
    monkeypatch.setattr(places, "PACKAGE_FOLDER", tmp_path / "package")
    cache.store.cache_clear()
    yield [place.folder for place in places.places()]
    monkeypatch.undo()
    numba.config.reload_config()
    cache.store.cache_clear()


@pytest.fixture
def tiny(folders):
    """Makes a function of ours anew, as another process would."""

    def make():
        def double(x):
            return 2 * x

        double.__module__ = "csovo_numba.costs"
        return compiled()(double)

    return make
