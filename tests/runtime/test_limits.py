"""The limits of a container, read from mock folders, and of the pools that may call us."""

import math
import os
import sys

import joblib
import pytest

from csovo_numba._runtime import limits
from csovo_numba._runtime.workers import Workers

from common import run

GIB = 2**30


@pytest.fixture
def system(tmp_path, monkeypatch):
    """Makes a machine of 64 cores and 100 GiB, with the given files."""

    def make(own_groups, files):
        machine = {"proc/meminfo": f"MemAvailable: {90 * 2**20} kB\nSwapFree: {10 * 2**20} kB"}
        for name, text in (machine | {"proc/self/cgroup": own_groups} | files).items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(f"{text}\n")

    monkeypatch.setattr(limits, "_PROC", tmp_path / "proc")
    monkeypatch.setattr(limits, "_CGROUPS", tmp_path)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    monkeypatch.setitem(sys.modules, "resource", None)
    for name in ("NUMBA_NUM_THREADS", "OMP_NUM_THREADS"):
        monkeypatch.delenv(name, raising=False)
    limits._cpu_quotas.cache_clear()
    yield make
    limits._cpu_quotas.cache_clear()


def test_no_limits(system):
    system("0::/job", {"job/cpu.max": "max 100000", "job/memory.max": "max"})
    assert (Workers().n_threads, limits.free_memory()) == (64, 100 * GIB)


def test_nested_groups_of_version_2(system):
    files = {
        "pod/cpu.max": "250000 100000",
        "pod/job/cpu.max": "800000 100000",
        "pod/memory.max": 8 * GIB,
        "pod/memory.current": 7 * GIB,
        "pod/memory.stat": f"anon {5 * GIB}\nactive_file {GIB}\ninactive_file {GIB}",
        "pod/job/memory.max": 6 * GIB,
        "pod/job/memory.current": GIB,
    }
    system("0::/pod/job", files)
    assert (Workers().n_threads, Workers(-2).n_threads, Workers(9).n_threads) == (3, 2, 9)
    assert limits.free_memory() == 3 * GIB


@pytest.mark.parametrize("folder", ["pod/", ""], ids=["on the host", "inside the container"])
def test_groups_of_version_1(system, folder):
    files = {
        f"cpu/{folder}cpu.cfs_quota_us": 50_000,
        f"cpu/{folder}cpu.cfs_period_us": 100_000,
        f"cpu/{folder}job/cpu.cfs_quota_us": -1,
        f"memory/{folder}memory.limit_in_bytes": 4 * GIB,
        f"memory/{folder}memory.usage_in_bytes": 3 * GIB,
        f"memory/{folder}memory.stat": f"inactive_file 0\ntotal_inactive_file {GIB}",
    }
    system("5:cpu,cpuacct:/pod/job\n4:memory:/pod/job\n3:cpuset:/\n0::/", files)
    assert (Workers().n_threads, limits.free_memory()) == (1, 2 * GIB)


def test_a_system_that_tells_nothing_as_windows(system, monkeypatch):
    monkeypatch.delattr(os, "sched_getaffinity")
    monkeypatch.delattr(os, "sysconf", raising=False)
    assert (Workers().n_threads, limits.free_memory()) == (os.cpu_count(), math.inf)


@pytest.mark.parametrize(
    ("numba", "openmp", "expected"),
    [("3", "", 3), ("", "5", 5), ("3", "1", 3), ("", "4,2", 4), ("0", "many", 64), ("100", "", 64)],
)
def test_the_environment_limits_only_the_default(system, monkeypatch, numba, openmp, expected):
    system("0::/", {})
    monkeypatch.setenv("NUMBA_NUM_THREADS", numba)
    monkeypatch.setenv("OMP_NUM_THREADS", openmp)
    assert [Workers(n_jobs).n_threads for n_jobs in (None, -1, -2, 9)] == [expected, 64, 63, 9]


@pytest.mark.parametrize(("n_jobs", "expected"), [(1, 64), (4, 16), (70, 1)])
def test_the_threads_of_joblib_share_the_cores(system, n_jobs, expected):
    system("0::/", {})
    tasks = [joblib.delayed(lambda: (Workers().n_threads, Workers(9).n_threads))()] * 4
    assert set(joblib.Parallel(n_jobs, backend="threading")(tasks)) == {(expected, 9)}


@pytest.mark.slow
def test_workers_of_joblib_and_dask():
    code = """
        import os
        import distributed, joblib

        def threads():
            from csovo_numba._runtime import limits, workers

            limits.usable_cores = lambda: 64
            return workers.Workers().n_threads

        del os.environ["NUMBA_NUM_THREADS"], os.environ["OMP_NUM_THREADS"]
        print(threads())
        for config in ({"backend": "loky", "inner_max_num_threads": 3}, {"backend": "multiprocessing"}):
            with joblib.parallel_config(**config):
                print(*joblib.Parallel(2)([joblib.delayed(threads)()]))
        with distributed.Client(processes=False, protocol="tcp", host="127.0.0.1", dashboard_address=None) as client:
            print(client.submit(threads).result(), threads())
    """
    assert run(code).split() == ["64", "3", "1", "1", "64"]
