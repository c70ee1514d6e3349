"""Where machine code is kept, who may read it, and which processor's is used."""

import os
import shutil
import stat
from pathlib import Path

import numba
import pytest

from csovo_numba._runtime import cache, places
from csovo_numba._runtime.places import Place
from csovo_numba._runtime.processors import Processor

from common import run

posix = pytest.mark.skipif(os.name != "posix", reason="it needs file modes")
as_root = pytest.mark.skipif(os.name != "posix" or os.geteuid() != 0, reason="it needs a second user")
STRANGER = 4321

SHIFT = """
from csovo_numba import costs, kernels
print(costs.minimum_shift([1, 0, 1, 2]), sum(kernels.minimum_shift.stats.cache_hits.values()))
"""


@pytest.fixture
def is_loaded(tiny):
    def call():
        cache.store.cache_clear()
        double = tiny()
        assert double(21) == 42
        return bool(double.stats.cache_hits)

    return call


def entries(folder):
    return list(folder.rglob("*.nbc"))


def block(folder):
    """A file stands where the folder would go, which stops even root."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    folder.touch()


def test_a_damaged_entry_is_a_miss(folders, is_loaded):
    assert [is_loaded(), is_loaded()] == [False, True]
    (entry,) = entries(folders[0])
    for damage in (lambda data: b"", lambda data: data[:900] + b"?" * 50 + data[950:]):
        entry.write_bytes(damage(entry.read_bytes()))
        assert [is_loaded(), is_loaded()] == [False, True]


def test_each_signature_has_its_entry(folders, tiny):
    assert [repr(tiny()(x)) for x in (1, 1.0, 1, 1.0)] == ["2", "2.0", "2", "2.0"]
    assert len(entries(folders[0])) == 2


def test_the_cache_tells_what_it_holds(tiny):
    tiny()(1.0)
    double = tiny()
    holds = cache.attach_cache(double, double.py_func)
    assert holds((numba.float64,)) and not holds((numba.int64,)) and not double.overloads


def test_code_without_bounds_checks_does_not_stand_in_for_code_with_them(is_loaded, monkeypatch):
    monkeypatch.setenv("NUMBA_BOUNDSCHECK", "0")
    numba.config.reload_config()
    is_loaded()
    monkeypatch.setenv("NUMBA_BOUNDSCHECK", "1")
    numba.config.reload_config()
    assert [is_loaded(), is_loaded()] == [False, True]


def test_a_filled_place_is_read_whatever_its_path_and_times(folders, is_loaded):
    is_loaded()
    cache.store().keep(cache.INDEX, b"")
    for source, target in zip(folders, folders[1:]):
        shutil.copytree(source, target, copy_function=shutil.copy)
        shutil.rmtree(source)
        assert is_loaded() and not entries(source)


def test_an_empty_named_folder_is_an_empty_cache(folders, is_loaded):
    is_loaded()
    shutil.copytree(folders[0], folders[1])
    shutil.rmtree(folders[0])
    assert [is_loaded(), is_loaded()] == [False, True]


def test_a_place_that_cannot_be_written_is_still_read(folders, is_loaded, monkeypatch):
    is_loaded()
    monkeypatch.setattr(os, "access", lambda path, mode: path != folders[0])
    assert is_loaded() and not entries(folders[1])


@pytest.mark.parametrize("n_blocked", range(4))
def test_the_first_place_that_can_be_is_written(folders, is_loaded, n_blocked):
    for folder in folders[:n_blocked]:
        block(folder)
    assert [is_loaded(), is_loaded()] == [False, n_blocked < 3]
    assert [folder.is_dir() for folder in folders] == [n == n_blocked for n in range(3)]


def test_without_a_home_nothing_goes_to_the_working_folder(folders, monkeypatch):
    monkeypatch.delenv("XDG_CACHE_HOME")
    monkeypatch.delenv("LOCALAPPDATA")
    monkeypatch.setattr(os.path, "expanduser", lambda path: path)
    assert [place.folder for place in places.places()] == folders[:2]


@posix
@pytest.mark.parametrize("umask", [0o077, 0])
def test_all_may_read_and_only_the_owner_write(folders, tmp_path, umask):
    folders[1].parent.mkdir(0o700, parents=True)
    earlier = os.umask(umask)
    try:
        for folder in folders:
            Place(folder).write("build/processor/entry", b"code")
    finally:
        os.umask(earlier)
    made = [path for path in tmp_path.rglob("*") if path.name != "package"]
    assert {(path.is_dir(), stat.S_IMODE(path.stat().st_mode)) for path in made} == {(True, 0o755), (False, 0o644)}


@posix
@pytest.mark.parametrize("opened", [".", "entry"])
def test_what_others_can_write_is_not_read(folders, opened):
    named, package, _ = map(Place, folders)
    for place in (named, package):
        place.write("entry", b"code")
        assert place.read("entry") == b"code"
        (place.folder / opened).chmod(0o777)
    assert named.read("entry") is None
    assert package.read("entry") == b"code"  # as on a drive without modes


@posix
def test_a_place_that_others_can_write_to_is_passed_over(folders, is_loaded):
    folders[0].mkdir(parents=True)
    folders[0].chmod(0o1777)
    is_loaded()
    assert not entries(folders[0]) and entries(folders[1])


@as_root
def test_another_users_place_is_read_unless_anyone_could_have_made_it(tmp_path, monkeypatch):
    monkeypatch.setattr(Path, "parents", property(lambda path: [path.parent]))  # `tmp_path` is in a shared folder
    place = Place(tmp_path / "cache")
    place.write("entry", b"code")
    os.chown(place.folder / "entry", STRANGER, STRANGER)
    assert place.read("entry") is None
    os.chown(place.folder, STRANGER, STRANGER)
    assert place.read("entry") == b"code"
    tmp_path.chmod(0o1777)
    assert place.read("entry") is None and "another user's" in place.why_unwritable()


def test_a_shared_place_keeps_the_latest_builds(folders, is_loaded):
    builds = [folders[0] / f"{n:016}-00000000" for n in range(5)]
    for age, build in enumerate([*builds, folders[0] / "notes"]):
        Place(folders[0]).write(f"{build.name}/entry", b"")
        os.utime(build, (0, 1000 - age))
    is_loaded()
    assert [build.exists() for build in builds] == [True, True, True, False, False]
    assert (folders[0] / "notes").exists()


def test_it_runs_uncached_if_numba_moves_its_private_names(folders, is_loaded, monkeypatch):
    is_loaded()
    for name in ("_reduce", "_rebuild"):
        monkeypatch.delattr(numba.core.compiler.CompileResult, name)
    assert not is_loaded()


@pytest.mark.slow
def test_an_older_versions_cache_is_removed(install):
    run(SHIFT, cwd=install.parent)
    old = set(entries(install))
    with (install / "_core" / "model.py").open("a") as other_file:
        other_file.write("# a new release\n")
    assert run(SHIFT, cwd=install.parent) == "2.0 0"
    assert old and not old & set(entries(install))


@pytest.mark.slow
def test_a_zipped_package_is_cached_and_not_stale(install, tmp_path):
    code = "import sys; sys.path.insert(0, 'library.zip')" + SHIFT + "print('.zip' in costs.__file__)"
    (tmp_path / "elsewhere").mkdir()
    for _ in range(2):
        with (install / "_core" / "model.py").open("a") as other_file:
            other_file.write("# a new release\n")
        shutil.make_archive(tmp_path / "elsewhere" / "library", "zip", tmp_path, "csovo_numba")
        for hits in "01":
            assert run(code, cwd=tmp_path / "elsewhere").split() == ["2.0", hits, "True"]


X86 = "x86_64-unknown-linux-gnu"
NEHALEM = "+cx16,+popcnt,+sahf,+sse3,+sse4.1,+sse4.2,+ssse3,-avx,-fma"
HASWELL = NEHALEM + ",+avx,+avx2,+bmi,+bmi2,+f16c,+fma,+lzcnt,+movbe,+xsave,-avx512f"
SKYLAKE = HASWELL + ",+avx512bw,+avx512cd,+avx512dq,+avx512f,+avx512vl"


@pytest.mark.parametrize(
    ("triple", "features", "levels"),
    [
        (X86, SKYLAKE, ["x86-64-v4", "x86-64-v3"]),
        (X86, SKYLAKE + ",-avx512vl", ["x86-64-v3"]),
        (X86, HASWELL, ["x86-64-v3"]),
        (X86, HASWELL + ",-bmi2", []),  # v2 would round otherwise
        (X86, NEHALEM + ",+avx", ["x86-64-v2"]),
        (X86, NEHALEM + ",-popcnt", []),
        (X86, "", []),
        ("arm64-apple-darwin24.0.0", "", ["generic"]),
        ("aarch64-unknown-linux-gnu", "+neon,+sve", ["generic"]),
        ("powerpc64le-unknown-linux-gnu", "", []),
    ],
)
def test_the_levels_that_a_processor_may_use(triple, features, levels):
    assert [level.name for level in Processor(triple, "some", features).usable_levels()] == levels


def test_one_full_folder_serves_a_process(folders, monkeypatch):
    own = Processor(X86, "haswell", HASWELL)
    monkeypatch.setattr(Processor, "own", lambda: own)

    def keep(label, name, place=0):
        cache.Store([Place(folders[place])], [label]).keep(name, label.encode())
        cache.store.cache_clear()

    for label in (own.label, "x86-64-v2", "x86-64-v3", "x86-64-v4"):
        keep(label, "entry")
    keep("x86-64-v2", cache.INDEX)
    keep("x86-64-v4", cache.INDEX)
    assert cache.store().find("entry").decode() == own.label
    keep("x86-64-v3", cache.INDEX, place=2)
    assert cache.store().find("entry") == b"x86-64-v3"

    cache.store().keep("lacking", b"for this processor")
    assert cache.store().find("lacking") and not cache.Store(places.places(), ["x86-64-v3", own.label]).find("lacking")
    keep(own.label, cache.INDEX, place=1)
    assert cache.store().find("entry").decode() == own.label


def test_an_entry_in_another_processors_folder_is_a_miss(folders):
    place = Place(folders[0])
    place.write("x86-64-v4/entry", b"code")
    (place.folder / "x86-64-v4").rename(place.folder / "x86-64-v2")
    assert place.read("x86-64-v2/entry") is None
