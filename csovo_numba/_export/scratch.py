"""What `rows` needs from LLVM: scratch on the stack, floats within it, and the kind of a dtype."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types

from .._runtime.arrays import Array
from .._runtime.simd.lanes import Emitter, primitive
from .player import emit_array

ALIGNMENT = 64
STACK_BYTES = 1 << 17  # the kernel values of 16,384 vectors take half; the smallest usual stack is four times this
_index = cgutils.intp_t


def _emit_stack_bytes(e: Emitter) -> Any:
    start = cgutils.alloca_once(e.builder, ir.IntType(8), size=STACK_BYTES)
    start.align = ALIGNMENT
    return emit_array(e, e.signature.return_type, start, [_index(STACK_BYTES)])


@primitive(_emit_stack_bytes, types.uint8[::1])
def stack_bytes() -> Array:
    """Scratch on the calling function's own stack, which must not outlive that function."""
    return np.empty(STACK_BYTES, np.uint8)


def _emit_floats_at(e: Emitter) -> Any:
    start = e.builder.gep(e.array(0).data, [e.number(1, types.intp)])
    return emit_array(e, e.signature.return_type, start, [e.number(2, types.intp)])


@primitive(_emit_floats_at, types.float64[::1])
def floats_at(scratch: Array, start: int, count: int) -> Array:
    return scratch[start : start + 8 * count].view(np.float64)


@primitive(lambda e: _index(ord(np.dtype(e.signature.args[0].dtype.name).kind)), types.intp)
def dtype_kind(array: Array) -> int:
    """The code of the letter, since Numba would need long to compile a comparison of strings."""
    return ord(array.dtype.kind)
