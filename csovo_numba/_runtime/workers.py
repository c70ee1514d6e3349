"""Threads, cancellation and progress for one call.

Threads live for one `map`, so nothing is inherited through a fork. Compiled functions return every
few milliseconds, and the loops around them call `check`, which is how Ctrl-C reaches every thread.
"""

import os
import sys
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from .compiler import announcing_compilation

if TYPE_CHECKING:
    from concurrent.futures import Executor

T = TypeVar("T")
R = TypeVar("R")

SLICE_WORK = 1 << 29  # multiply-adds between two checks
_THREAD_WORK = 1 << 24  # below this many multiply-adds, a thread costs more than it saves


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Demand(NamedTuple):
    """Roughly, what scoring one row takes. It sets the size of a batch, and whether threads are worth it."""

    work: int = 0  # multiply-adds
    width: int = 0  # temporary values
    compiled: bool = True  # all of it is our own steps, which threads may share and a tape can hold

    def plus(self, other: "Demand") -> "Demand":
        return Demand(self.work + other.work, self.width + other.width, self.compiled and other.compiled)


class _Cancelled(BaseException):
    """Unwinds a thread after another one has failed or been interrupted."""


class _ThreadState(threading.local):
    busy = False  # in a task of a threaded map, so nested maps stay on this thread
    quiet = False  # in a task of a stage, so nested stages report nothing


class Workers:
    """The threads, and perhaps the executor, that one fit or prediction may use."""

    def __init__(self, n_jobs: int | None = None, verbose: bool = False, executor: "Executor | None" = None) -> None:
        self.n_jobs = n_jobs
        self.verbose = verbose
        self.executor = executor
        wanted = -1 if n_jobs is None else n_jobs
        self.n_threads = wanted if wanted > 0 else max(1, usable_cores() + 1 + wanted)
        self._stop = threading.Event()
        self._inside = _ThreadState()
        self._started = self._reported = time.perf_counter()
        self._stage = ""
        self._done = 0
        self._stage_start = self._started, 0  # when, and with how much done

    def check(self) -> None:
        """Leave this thread if the call has been abandoned."""
        if self._stop.is_set():
            raise _Cancelled

    def say(self, text: str) -> None:
        if self.verbose:
            print(f"[{time.perf_counter() - self._started:6.1f} s] {text}", file=sys.stderr, flush=True)

    def announcing(self) -> AbstractContextManager[Any]:
        """Within it, `verbose` also says when a wait is due to compiling."""
        return announcing_compilation(self.say) if self.verbose else nullcontext()

    def report(self, stage: str, done: int, total: int, may_end_sooner: bool = False) -> None:
        """Show progress if asked to: at the start and end of a stage, and once a second between, with the time left."""
        if not self.verbose or self._inside.quiet:
            return
        now = time.perf_counter()
        if stage != self._stage or done <= self._done:
            self._stage, self._stage_start = stage, (now, done)
        self._done = done
        since, first = self._stage_start
        if done in (first, total):
            self.say(f"{stage}: {done}/{total}")
        elif now - self._reported >= 1:
            left = (now - since) * (total - done) / (done - first)
            self.say(f"{stage}: {done}/{total}, {'at most' if may_end_sooner else 'about'} {left:,.0f} s left")
        else:
            return
        self._reported = now

    def threads_for(self, work: float) -> int:
        """How many threads `map` would use for that many multiply-adds. Nested maps use one."""
        return 1 if work < _THREAD_WORK or self._inside.busy else self.n_threads

    def n_tasks(self, usual: int) -> int:
        """Into how many tasks a job for the executor is cut: `n_jobs`, if that is a number of workers."""
        return self.n_jobs if self.n_jobs is not None and self.n_jobs > 0 else usual

    def map(
        self,
        task: Callable[[T], R],
        items: Sequence[T],
        work: float = float("inf"),
        stage: str = "",
        threaded: bool = True,
    ) -> list[R]:
        """`[task(item) for item in items]`, on several threads if `work` multiply-adds repay them."""
        n_threads = min(self.threads_for(work), len(items)) if threaded else 1
        results: dict[int, R] = {}
        queue = iter(range(len(items)))
        failures: list[BaseException] = []

        def drain() -> None:
            inside = self._inside
            was_busy, was_quiet = inside.busy, inside.quiet
            inside.busy = was_busy or n_threads > 1
            try:
                for position in queue:
                    self.check()
                    inside.quiet = was_quiet or bool(stage)
                    results[position] = task(items[position])
                    inside.quiet = was_quiet
                    if stage:
                        self.report(stage, len(results), len(items))
            finally:
                inside.busy, inside.quiet = was_busy, was_quiet

        def help_out() -> None:
            try:
                drain()
            except _Cancelled:
                pass
            except BaseException as error:
                failures.append(error)
                self._stop.set()

        helpers = [threading.Thread(target=help_out, daemon=True) for _ in range(n_threads - 1)]
        try:
            for helper in helpers:
                helper.start()
            drain()
            for helper in helpers:
                helper.join()
            self.check()
        except BaseException:
            if helpers:
                self._stop.set()
            for helper in helpers:
                if helper.is_alive():
                    helper.join()
            if failures:
                raise failures[0] from None
            raise
        return [results[position] for position in range(len(items))]

    def submit(self, task: Callable[..., R], calls: Sequence[tuple[Any, ...]], stage: str) -> list[R]:
        """`[task(*call) for call in calls]` on the executor, which does all scheduling and retrying."""
        assert self.executor is not None
        futures = [self.executor.submit(task, *call) for call in calls]
        try:
            results = []
            for future in futures:
                results.append(future.result())
                self.report(stage, len(results), len(futures))
            return results
        finally:
            for future in futures:
                future.cancel()
