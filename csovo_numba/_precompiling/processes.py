"""Worker processes that compile for one processor. Tasks and results are pickles on their standard streams."""

import contextlib
import importlib
import os
import pickle
import queue
import subprocess
import sys
import threading
import traceback
import warnings
from collections.abc import Iterator
from typing import Any

from .._runtime.cache import Entry, store
from .._runtime.notice import announcing_compilation
from .._runtime.places import Place
from .._runtime.processors import Processor
from .workloads import STAGES

Entries = dict[str, Entry]

# Ctrl-C is for the parent, which then ends the workers.
_START = f"""import signal, sys
signal.signal(signal.SIGINT, signal.SIG_IGN)
sys.path[:] = sys.argv[1:]
from {__name__} import serve
serve()"""


class WorkerError(Exception):
    pass


class Pool:
    """Up to `n_jobs` workers, which last until `close`, since each needs a second or two to start."""

    def __init__(self, place: Place, processor: Processor, n_jobs: int) -> None:
        self.place = place
        self.n_jobs = n_jobs
        self.environment = {
            **os.environ,
            "NUMBA_CPU_NAME": processor.name,
            "NUMBA_CPU_FEATURES": processor.features,
            "OMP_NUM_THREADS": "1",
            "OPENBLAS_NUM_THREADS": "1",
        }
        self.label = processor.label
        self.workers: list[subprocess.Popen[bytes]] = []

    def run(self, tasks: dict[str, Entries | None]) -> Iterator[tuple[str, Entries]]:
        """Each workload with the entries that it used, as it ends. Given its entries, a workload itself is not run."""
        while len(self.workers) < min(self.n_jobs, len(tasks)):
            command = [sys.executable, "-c", _START, *sys.path]
            pipe = subprocess.PIPE
            self.workers.append(subprocess.Popen(command, stdin=pipe, stdout=pipe, env=self.environment))
        waiting = iter(list(tasks.items()))
        results: queue.SimpleQueue[tuple[str, Entries | str]] = queue.SimpleQueue()

        def feed(worker: Any) -> None:
            for workload, entries in waiting:
                try:
                    pickle.dump((self.place, self.label, workload, entries), worker.stdin)
                    worker.stdin.flush()
                    results.put((workload, pickle.load(worker.stdout)))
                except Exception:
                    with contextlib.suppress(subprocess.TimeoutExpired):
                        worker.wait(5)
                    why = f"It ended with status {worker.returncode}. If memory ran out, try --jobs 1."
                    results.put((workload, why))
                    return

        for worker in self.workers:
            threading.Thread(target=feed, args=(worker,), daemon=True).start()
        for _ in tasks:
            workload, result = _next(results)
            if isinstance(result, str):
                raise WorkerError(f"the worker for {workload!r} failed.\n{result}")
            yield workload, result

    def close(self) -> None:
        for worker in self.workers:
            worker.kill()
        for worker in self.workers:
            worker.wait()


def _next(results: queue.SimpleQueue[Any]) -> Any:
    while True:
        with contextlib.suppress(queue.Empty):
            return results.get(timeout=0.2)  # on Windows, an endless wait would not see Ctrl-C


def serve() -> None:
    """The life of a worker. It reads only the place that it fills, so that nothing is left to another place."""
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever is printed must stay out of the replies
    warnings.simplefilter("ignore")
    workloads = {name: workload for stage in STAGES for name, workload in stage.items()}
    # The parent reports the progress. If it is gone, so are the pipes.
    with announcing_compilation(lambda _: None), contextlib.suppress(EOFError, BrokenPipeError):
        while True:
            place, label, name, entries = pickle.load(sys.stdin.buffer)
            own = store()
            own.places, own.labels, own.used = [place], [label], {}
            try:
                if entries is None:
                    workloads[name]()
                for module, function, signature in (entries or {}).values():
                    getattr(importlib.import_module(module), function).compile(signature)
                reply = pickle.dumps(own.used)
            except Exception:
                reply = pickle.dumps(traceback.format_exc().rstrip())
            replies.write(reply)
            replies.flush()
