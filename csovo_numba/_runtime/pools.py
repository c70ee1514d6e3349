"""The thread pools of BLAS and OpenMP, which other libraries' code uses without being asked.

They are reached through threadpoolctl, which comes with scikit-learn. Without it, they are left alone.
"""

import contextlib
import functools
import sys
import threading
from typing import Any

_lock = threading.Lock()


def one_thread_in(*kinds: str) -> contextlib.AbstractContextManager[Any]:
    """Within it, the pools of these kinds ("blas", "openmp") have one thread.

    Some limits hold for one thread and others for the whole process. A pool that is at 1 already is not touched, so
    calls that overlap in several threads can never restore it to 1.
    """
    pools = _loaded_pools(len(sys.modules))
    if pools is None:
        return contextlib.nullcontext()
    with _lock:  # or another thread could set the limit between this look and the saving of the old count
        ours = (pool for pool in pools.lib_controllers if pool.user_api in kinds)
        wide = [pool.filepath for pool in ours if (pool.num_threads or 1) > 1]
        return pools.select(filepath=wide).limit(limits=1) if wide else contextlib.nullcontext()


@functools.lru_cache(maxsize=1)
def _loaded_pools(n_modules: int) -> Any:
    """Finding them takes milliseconds, so it is done again only after an import."""
    try:
        from threadpoolctl import ThreadpoolController
    except ImportError:
        return None
    return ThreadpoolController()
