"""The one decorator of compiled functions."""

from collections.abc import Callable
from typing import Any, TypeVar

import numba

from .cache import attach_cache, is_hashed
from .interrupts import holding_ctrl_c
from .sparing import allow_sparing

F = TypeVar("F", bound=Callable[..., Any])


def compiled(*, reorder: bool = False, allocates: bool = False, inline: bool = False) -> Callable[[F], F]:
    """Compile a function lazily, without the GIL, with a safe disk cache.

    `reorder` lets the compiler regroup sums; it is for feature arithmetic, never for costs or
    votes. Unless it `allocates` or returns an array, a function counts no references, which makes
    array views free. `inline` is for small helpers of inner loops.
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
            dispatcher.compile = holding_ctrl_c(dispatcher.compile)
            if is_hashed(function):
                attach_cache(dispatcher, function)
                allow_sparing(dispatcher, lambda signature: False)
        return dispatcher

    return decorate
