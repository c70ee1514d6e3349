"""Keeping each copy of another library's classifier to one thread, unless its own settings ask for more.

`n_jobs` then says how many copies are fitted at once. A lone copy does not get the spare threads, since its sums
would then depend on `n_jobs`.
"""

import contextlib
import inspect
import sys
from collections.abc import Iterator
from typing import Any

from ..._core.configurable import has_params, is_prefitted
from ..._runtime.pools import one_thread_in

# The libraries that take every core unless this setting is given. In scikit-learn, an unset `n_jobs` means 1.
_SETTING_OF = {"lightgbm": "n_jobs", "xgboost": "n_jobs", "catboost": "thread_count", "csovo_numba": "n_jobs"}
_THREAD_SETTINGS = ("n_jobs", "nthread", "nthreads", "n_threads", "num_thread", "num_threads", "thread_count")


def set_one_thread(model: Any) -> None:
    """In an unfitted copy and its parts, such as a pipeline's steps, fill in the thread counts that are not set."""
    for part in _parts(model):
        setting = _setting(part)
        if setting and not _own_counts(part):
            part.set_params(**{setting: 1})


def asks_for_threads(model: Any) -> bool:
    return any(count != 1 for part in _parts(model) for count in _own_counts(part))


def predict_options(model: Any, method: str) -> dict[str, int]:
    """CatBoost's methods ignore its setting, and take an argument of that name. A pipeline may pass it on."""
    last = model.steps[-1][1] if hasattr(model, "steps") else model
    if not (has_params(last) and _setting(last) == "thread_count" and (counts := _own_counts(last))):
        return {}
    sklearn = sys.modules.get("sklearn")
    is_routed = last is not model and sklearn and sklearn.get_config().get("enable_metadata_routing")
    takes_it = "thread_count" in inspect.signature(getattr(last, method)).parameters
    return {"thread_count": counts[0]} if takes_it and not is_routed else {}


@contextlib.contextmanager
def limited_pools(has_own_threads: bool) -> Iterator[None]:
    """For a call of the classifier. Its own threads, if it asks for some, come from OpenMP or joblib."""
    with contextlib.ExitStack() as limits:
        limits.enter_context(one_thread_in("blas") if has_own_threads else one_thread_in("blas", "openmp"))
        if not has_own_threads and hasattr(joblib := sys.modules.get("joblib"), "parallel_config"):
            limits.enter_context(joblib.parallel_config(n_jobs=1))  # type: ignore[union-attr]
        yield


def _parts(model: Any) -> list[Any]:
    """Itself and all within it that have settings, but for the frozen, which are the user's own objects."""
    if not has_params(model) or is_prefitted(model):
        return []
    inner = (value for name, value in model.get_params().items() if "__" not in name)
    return [model, *(part for value in inner for part in _parts(value))]


def _own_counts(part: Any) -> list[Any]:
    params = part.get_params()
    return [params[name] for name in _THREAD_SETTINGS if params.get(name) is not None]


def _setting(part: Any) -> str | None:
    libraries = (kind.__module__.partition(".")[0] for kind in type(part).__mro__)
    setting = next((_SETTING_OF[library] for library in libraries if library in _SETTING_OF), None)
    return None if setting == "n_jobs" and setting not in part.get_params() else setting
