"""Whole numbers that threads hand to each other. As in `lanes`, each Python body is the definition."""

import threading
import time
from typing import Any

from llvmlite import ir
from numba.core import types

from ..arrays import Array
from .lanes import Emitter, primitive

_lock = threading.Lock()


def _pointer(e: Emitter) -> Any:
    return e.address(0, [e.number(1, types.intp)], 1)


def _emit_replace_if(e: Emitter) -> Any:
    expected, value = e.number(2, types.int64), e.number(3, types.int64)
    return e.builder.extract_value(e.builder.cmpxchg(_pointer(e), expected, value, "acq_rel", "acquire"), 1)


@primitive(_emit_replace_if, types.boolean)
def replace_if(array: Array, index: int, expected: int, value: int) -> bool:
    """Write a value if the expected one is there. A thread that reads it also sees all that this one wrote earlier."""
    with _lock:
        is_there = bool(array[index] == expected)
        if is_there:
            array[index] = value
    return is_there


@primitive(lambda e: e.builder.load_atomic(_pointer(e), "acquire", 8), types.int64)
def read(array: Array, index: int) -> int:
    return int(array[index])


def _emit_give_way(e: Emitter) -> None:
    function = ir.FunctionType(ir.IntType(32), []).as_pointer()
    e.builder.call(e.builder.inttoptr(e.number(0, types.int64), function), [])


@primitive(_emit_give_way, types.none)
def give_way(address: int) -> None:
    """Let another thread have this core, by the system's function at that address."""
    time.sleep(0)
