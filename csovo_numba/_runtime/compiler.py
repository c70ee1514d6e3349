"""The one decorator of compiled functions."""

import contextlib
import gc
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

import numba

from .cache import attach_cache, is_hashed
from .interrupts import holding_ctrl_c
from .sparing import allow_sparing

F = TypeVar("F", bound=Callable[..., Any])


def compiled(
    *, reorder: bool = False, allocates: bool = False, inline: bool = False, compact: bool = False
) -> Callable[[F], F]:
    """Compile a function lazily, without the GIL, with a safe disk cache.

    `reorder` lets the compiler regroup sums; it is for feature arithmetic, never for costs or
    votes. Unless it `allocates` or returns an array, a function counts no references, which makes
    array views free. `inline` is for small helpers of inner loops. A `compact` function's loops
    are not unrolled, and seldom use vectors; it compiles faster, and is for loops that gain nothing by those.
    """

    def decorate(function: F) -> F:
        dispatcher = numba.njit(
            nogil=True,
            fastmath={"reassoc", "contract"} if reorder else False,  # unset, it would be inherited
            error_model="numpy",
            forceinline=inline,
            no_cfunc_wrapper=True,
            _nrt=allocates,
        )(function)
        if dispatcher is not function:  # they are the same under NUMBA_DISABLE_JIT
            if not allocates:
                _prefer_the_lean_way(dispatcher, {**dispatcher.targetoptions, "compact": compact})
            dispatcher.compile = holding_ctrl_c(dispatcher.compile)
            if is_hashed(function):
                allow_sparing(dispatcher, is_cached=attach_cache(dispatcher, function))
        return dispatcher

    return decorate


def _prefer_the_lean_way(dispatcher: Any, options: dict[str, Any]) -> None:
    """Compile through `lean`. If that fails, as it may under a later Numba, Numba compiles or says what is wrong."""

    def compile_types(arguments: tuple[Any, ...], result: Any) -> Any:
        for name, kind in zip(dispatcher.py_func.__code__.co_varnames, arguments):
            if isinstance(kind, numba.types.List):
                raise TypeError(f"{name} must be a NumPy array, not a list.")
        if result is None:
            with contextlib.suppress(Exception), _collector_paused():
                from .lean.pipeline import compile_entry  # a run that finds its code in the cache needs none of it

                return compile_entry(dispatcher.py_func, tuple(arguments), options)
        return usual(arguments, result)

    with contextlib.suppress(AttributeError):
        usual, dispatcher._compiler.compile = dispatcher._compiler.compile, compile_types
        dispatcher.lean_options = options


@contextlib.contextmanager
def _collector_paused() -> Iterator[None]:
    """The compiler's many objects live as long as it runs, and the collector would go over them again and again."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()
