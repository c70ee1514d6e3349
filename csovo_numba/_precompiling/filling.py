"""Filling one place of the cache, for one processor after another."""

import contextlib
import pickle
import sys
from collections.abc import Callable

import numba

from .._runtime.cache import INDEX, Entry, Store, is_hashed
from .._runtime.limits import free_memory, usable_cores
from .._runtime.places import Place, places
from .._runtime.processors import Processor
from .._runtime.progress import Progress
from .processes import Pool, WorkerError
from .workloads import STAGES

Index = dict[str, dict[str, Entry]]  # the entries that each workload uses, by the names of their files

_WORKER_BYTES = 1 << 29


def fill_cache(portable: bool, n_jobs: int | None) -> None:
    """Exits with a message if it cannot."""
    if numba.config.DISABLE_JIT:
        sys.exit("Nothing can be compiled while NUMBA_DISABLE_JIT is set.")
    if not is_hashed(fill_cache):
        sys.exit("Nothing can be cached, since the package was installed without its .py files.")
    own = Processor.own()
    if portable and not own.levels():
        sys.exit(f"--portable knows the families x86-64 and arm64, but this is {own.triple}.")
    # The workloads run once, on code that this machine can run. For other levels their functions are only compiled.
    first = next(iter(own.usable_levels()), own) if portable else own
    processors = [first, *(level for level in own.levels() if portable and level != first)]
    n_jobs = n_jobs or int(max(1, min(usable_cores(), free_memory() / _WORKER_BYTES)))

    say = Progress().say
    place = _place_for(processors, say)
    index = None
    for processor in processors:
        if (stored := _whole_index(place, processor)) is None:
            say(f"compiling for {processor.name} into {place.folder}")
            try:
                stored = _fill(place, processor, index, n_jobs, say)
            except (WorkerError, OSError) as error:
                sys.exit(f"The cache in {place.folder} could not be filled: {error}")
        index = index or stored
    say(f"the cache in {place.folder} is full for {', '.join(processor.name for processor in processors)}")


def _place_for(processors: list[Processor], say: Callable[[str], None]) -> Place:
    """The first that is full already, or can be written to."""
    for place in places():
        if all(_whole_index(place, processor) is not None for processor in processors):
            return place
        if not (reason := place.why_unwritable()):
            return place
        say(f"cannot use {place.folder}: {reason}")
    sys.exit("There is nowhere to write the cache. Set NUMBA_CACHE_DIR to a folder that you can write to.")


def _whole_index(place: Place, processor: Processor) -> Index | None:
    """None unless every entry that it lists is sound."""
    store = Store([place], [processor.label])
    if (body := store.find(INDEX)) is None:
        return None
    index: Index = pickle.loads(body)
    return index if _holds(store, index) else None


def _holds(store: Store, index: Index) -> bool:
    return all(store.find(name) is not None for name in set().union(*index.values()))


def _fill(place: Place, processor: Processor, known: Index | None, n_jobs: int, say: Callable[[str], None]) -> Index:
    """Run the workloads, or just compile their entries if those are `known`."""
    index: Index = {}
    with contextlib.closing(Pool(place, processor, n_jobs)) as pool:
        for stage in STAGES:
            for workload, entries in pool.run({name: known[name] if known else None for name in stage}):
                index[workload] = entries
                say(f"{processor.name}: {len(index)}/{sum(map(len, STAGES))}, {workload}")
    store = Store([place], [processor.label])
    if not any(index.values()) or not _holds(store, index):
        raise OSError("some entries could not be written. Is the disk full?")
    store.keep(INDEX, pickle.dumps(index))
    return index
