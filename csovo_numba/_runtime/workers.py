"""Threads, cancellation and progress for one call.

Threads live for one `map`, so nothing is inherited through a fork. Compiled functions return every
few milliseconds, and the loops around them call `check`, which is how Ctrl-C reaches every thread.
"""

import copy
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

from .limits import allowed_threads, usable_cores
from .notice import announcing_compilation
from .progress import Progress

T = TypeVar("T")
R = TypeVar("R")

SLICE_WORK = 1 << 29  # multiply-adds between two checks
_THREAD_WORK = 1 << 24  # below this many multiply-adds, a thread costs more than it saves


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

    def __init__(self, n_jobs: int | None = None, verbose: bool = False, executor: Any = None) -> None:
        self.n_jobs = n_jobs
        self.verbose = verbose
        if hasattr(executor, "get_executor"):
            # A Dask client's own futures are shared by equal calls, so that cancelling one would cancel a later one.
            executor = executor.get_executor(pure=False)
        self.executor = executor
        self._stop = threading.Event()
        self._inside = _ThreadState()
        self._progress = Progress()
        self._learner = ""

    @cached_property
    def n_threads(self) -> int:
        if self.n_jobs is None:
            return allowed_threads()
        return self.n_jobs if self.n_jobs > 0 else max(1, usable_cores() + 1 + self.n_jobs)

    def named(self, learner: str) -> "Workers":
        """The same workers, whose progress lines name a learner. One inside another goes by the outer one's name."""
        named = copy.copy(self)
        named._learner = self._learner or learner
        return named

    def at_most(self, n_threads: int) -> "Workers":
        """The same workers, for tasks that each need much memory."""
        fewer = copy.copy(self)
        fewer.n_threads = min(self.n_threads, n_threads)
        return fewer

    def check(self) -> None:
        """Leave this thread if the call has been abandoned."""
        if self._stop.is_set():
            raise _Cancelled

    def announcing(self) -> AbstractContextManager[Any]:
        """Within it, `verbose` also says when a wait is due to compiling."""
        return announcing_compilation(self._progress.say) if self.verbose else nullcontext()

    def report(self, stage: str, done: int, total: int, may_end_sooner: bool = False) -> None:
        """Show progress, if asked to. A stage ends with `done == total`, or else with `report_early_end`."""
        if self._reports:
            self._progress.report(self._title(stage), done, total, may_end_sooner)

    def report_early_end(self, stage: str, done: int, reason: str) -> None:
        if self._reports:
            self._progress.end_early(self._title(stage), done, reason)

    @property
    def _reports(self) -> bool:
        return self.verbose and not self._inside.quiet

    def _title(self, stage: str) -> str:
        return f"{self._learner}, {stage}" if self._learner else stage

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
        counting = threading.Lock()
        caller_is_quiet = self._inside.quiet
        if stage:
            self.report(stage, 0, len(items))

        def drain() -> None:
            inside = self._inside
            was_busy, was_quiet = inside.busy, inside.quiet
            inside.busy = was_busy or n_threads > 1
            try:
                for position in queue:
                    self.check()
                    inside.quiet = caller_is_quiet or bool(stage)
                    result = task(items[position])
                    inside.quiet = caller_is_quiet
                    with counting:
                        results[position] = result
                        if stage:
                            self.report(stage, len(results), len(items))
            finally:
                inside.busy, inside.quiet = was_busy, was_quiet

        # Another library's classifier must run as it would on the caller's thread.
        sklearn = sys.modules.get("sklearn") if n_threads > 1 else None
        config = sklearn.get_config() if sklearn else {}

        def help_out() -> None:
            try:
                if sklearn:
                    sklearn.set_config(**config)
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
        self.report(stage, 0, len(calls))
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
