"""Sparing the compiler: a script that only loads a model and answers a record runs the inner loops as Python.

Compiling them would take seconds, to save milliseconds. The results are the same, since a step's Python is its
definition. A process stops sparing after a few such calls, or once it needs machine code for anything else.
"""

import contextlib
import functools
import threading
import time
import types
from collections.abc import Callable, Iterator
from typing import Any

import numba
import numpy as np
from numba.core.dispatcher import OmittedArg

_MOST_ROWS = 4
_MOST_WORK = 30_000_000  # operations; more may take longer than compiling
_MOST_CALLS = 16  # a prediction makes about two
_MOST_SECONDS = 2.0


class _Allowance:
    calls = _MOST_CALLS
    seconds = _MOST_SECONDS


_left = _Allowance()
IN_NUMPY: dict[Any, Callable[..., Any]] = {}  # for a compiled function, one that does the same faster as Python
_thread = threading.local()
_AS_USUAL = contextlib.nullcontext()


def brief_call(n_rows: int, row_work: int = 0) -> contextlib.AbstractContextManager[None]:
    """Within it, a function that would have to be compiled may run as Python."""
    is_brief = _left.calls > 0 and _left.seconds > 0 and n_rows <= _MOST_ROWS and n_rows * row_work <= _MOST_WORK
    return _sparing() if is_brief else _AS_USUAL


@contextlib.contextmanager
def _sparing() -> Iterator[None]:
    was_sparing, _thread.is_sparing = getattr(_thread, "is_sparing", False), True
    started = time.perf_counter()
    try:
        yield
    finally:
        _thread.is_sparing = was_sparing
        if not was_sparing:
            _left.calls -= 1
            _left.seconds -= time.perf_counter() - started


def allow_sparing(dispatcher: Any, is_cached: Callable[[tuple[Any, ...]], bool]) -> None:
    """Numba calls `_compile_for_args` when it has no code for a call's types, and then calls what that returns."""

    def code_for(*arguments: Any) -> Any:
        if not getattr(_thread, "is_sparing", False):
            _left.calls = 0
        elif not is_cached(tuple(map(numba.typeof, arguments))):
            return functools.partial(run_as_python, dispatcher)
        return usual(*arguments)

    with contextlib.suppress(AttributeError):  # that name is private
        usual, dispatcher._compile_for_args = dispatcher._compile_for_args, code_for


def run_as_python(function: Any, *arguments: Any) -> Any:
    """A float is float64 even beside a float32, and nothing warns, as in compiled code."""
    given = (each.value if isinstance(each, OmittedArg) else each for each in arguments)
    with np.errstate(all="ignore"):
        return _as_python(function)(*(np.float64(each) if isinstance(each, float) else each for each in given))


@functools.cache
def _as_python(function: Any) -> Any:
    """A copy of a compiled function's source, which calls such copies of the others."""
    source = IN_NUMPY.get(function) or function.py_func
    used = {name: source.__globals__[name] for name in source.__code__.co_names if name in source.__globals__}
    names = source.__globals__ | {name: _as_python(each) for name, each in used.items() if hasattr(each, "py_func")}
    return types.FunctionType(source.__code__, names, source.__name__, source.__defaults__)
