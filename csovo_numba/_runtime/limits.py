"""How many cores and how much memory this process may use, within the limits of its container and its caller."""

import contextlib
import functools
import math
import os
import sys
import threading
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

_PROC = Path("/proc")
_CGROUPS = Path("/sys/fs/cgroup")

# For versions 2 and 1 of control groups: the limit, the use, and the prefix of the lines of `memory.stat`.
_MEMORY_FILES = [("memory.max", "memory.current", ""), ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_")]


def usable_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min([cores, *_cpu_quotas()])


def allowed_threads() -> int:
    """The usable cores, or this caller's share of them if it is one of several workers."""
    told = _threads_in_environment()
    cores = min(usable_cores(), told or sys.maxsize)
    if _in_dask_task():  # its worker runs a task for each of its threads
        return 1
    if _in_joblib_task():
        me = threading.current_thread()
        if me is not threading.main_thread():  # the threads of a pool are of a class of their own
            return max(1, cores // sum(type(thread) is type(me) for thread in threading.enumerate()))
        if not told:  # the "multiprocessing" backend does not say how many workers there are
            return 1
    return cores


def _threads_in_environment() -> int | None:
    """joblib's processes are given both variables, and Dask's the second. That one may be a list, outermost first."""
    for name in ("NUMBA_NUM_THREADS", "OMP_NUM_THREADS"):
        text = os.environ.get(name, "").partition(",")[0].strip()
        if text.isdecimal() and int(text):
            return int(text)
    return None


def _in_joblib_task() -> bool:
    active_backend = getattr(sys.modules.get("joblib.parallel"), "get_active_backend", None)
    return active_backend is not None and bool(active_backend()[0].nesting_level)


def _in_dask_task() -> bool:
    state = getattr(sys.modules.get("distributed.worker"), "thread_state", None)
    return hasattr(state, "key")


@functools.cache  # every large prediction asks
def _cpu_quotas() -> list[int]:
    """In cores, rounded up."""
    quotas = []
    for group in _control_groups("cpu"):
        words = _text(group / "cpu.max").split()
        quota, period = words or (_text(group / "cpu.cfs_quota_us"), _text(group / "cpu.cfs_period_us"))
        if quota.isdigit() and period.isdigit():  # no quota is "max" or "-1"
            quotas.append(math.ceil(int(quota) / int(period)))
    return quotas


def free_memory() -> float:
    """The bytes that this process can still get. It is inf where the system does not tell, as on Windows."""
    return max(0, min([_free_in_machine(), *_free_in_groups(), *_free_in_process()]))


def _free_in_machine() -> float:
    kilobytes = _numbers(_PROC / "meminfo")
    if "MemAvailable" in kilobytes:
        return 1024 * (kilobytes["MemAvailable"] + kilobytes.get("SwapFree", 0))
    with contextlib.suppress(AttributeError, ValueError, OSError):
        return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    return math.inf


def _free_in_groups() -> Iterator[int]:
    for group in _control_groups("memory"):
        for limit_file, use_file, prefix in _MEMORY_FILES:
            limit = _text(group / limit_file)
            if limit.isdigit():
                stat = _numbers(group / "memory.stat")
                # Cached files count as use, but give way when memory is asked for.
                cached = stat.get(prefix + "active_file", 0) + stat.get(prefix + "inactive_file", 0)
                yield int(limit) - int(_text(group / use_file) or 0) + cached


def _free_in_process() -> Iterator[int]:
    """Within `ulimit -v` and `ulimit -d`."""
    try:
        import resource
    except ImportError:
        return
    for kind, use in ((resource.RLIMIT_AS, "VmSize"), (resource.RLIMIT_DATA, "VmData")):
        limit = resource.getrlimit(kind)[0]
        if limit != resource.RLIM_INFINITY:
            yield limit - 1024 * _numbers(_PROC / "self" / "status").get(use, 0)


def _control_groups(controller: str) -> Iterator[Path]:
    """The folders of this process's group and of all that enclose it, since the limits of each one apply.

    A container may see its own group at the top, so some of them need not exist.
    """
    for line in _text(_PROC / "self" / "cgroup").splitlines():
        _, controllers, name = line.split(":", 2)
        if not controllers or controller in controllers.split(","):  # version 2 has one tree for all
            top = _CGROUPS / controller if controllers else _CGROUPS
            own = PurePosixPath(name.lstrip("/"))
            yield from (top / group for group in (own, *own.parents))


def _text(path: Path) -> str:
    try:
        return path.read_text(errors="replace").strip()
    except OSError:
        return ""


def _numbers(path: Path) -> dict[str, int]:
    """Of a file with lines such as `MemFree: 1024 kB`."""
    lines = (line.split() for line in _text(path).splitlines())
    return {words[0].rstrip(":"): int(words[1]) for words in lines if len(words) > 1 and words[1].isdigit()}
