"""What `rows` needs from LLVM: a call to the player by its address, scratch on the stack, and the kind of a dtype.

Numba copies a callee into each caller, and optimises it again. With all the steps in it, that would take many seconds
for every function of the user's. So the player is compiled once, and a caller asks for its address on first use.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types

from .._core.export import ALIGNMENT
from .._runtime.arrays import Array
from .._runtime.simd.lanes import Emitter, primitive
from .player import ARGUMENT_TYPES, address, emit_array, play_program

STACK_BYTES = 1 << 17  # the kernel values of 16,384 vectors take half; the smallest usual stack is four times this
_index = cgutils.intp_t


def _emit_asking(e: Emitter) -> Any:
    """Call `player.address()` with the GIL. No address is compiled in, so the caller may be cached."""
    python = e.context.get_python_api(e.builder)
    found = cgutils.alloca_once_value(e.builder, _index(0))
    state = python.gil_ensure()
    function = python.unserialize(python.serialize_object(address))
    with cgutils.if_likely(e.builder, cgutils.is_not_null(e.builder, function)):
        number = python.call_function_objargs(function, [])
        python.decref(function)
        with cgutils.if_likely(e.builder, cgutils.is_not_null(e.builder, number)):
            e.builder.store(python.number_as_ssize_t(number), found)
            python.decref(number)
    python.gil_release(state)
    return e.builder.load(found)


def _emit_play(e: Emitter) -> Any:
    build, convention = e.builder, e.context.call_conv
    address()  # so that the player is compiled now, and not by a thread of the running caller
    known = cgutils.add_global_variable(build.module, _index, build.module.get_unique_name("player"))
    known.linkage = "internal"
    known.initializer = _index(0)
    with cgutils.if_unlikely(build, cgutils.is_null(build, build.load(known))):
        build.store(_emit_asking(e), known)
        with cgutils.if_unlikely(build, cgutils.is_null(build, build.load(known))):
            convention.return_exc(build)
    kind = convention.get_function_type(types.boolean, ARGUMENT_TYPES)
    player = build.inttoptr(build.load(known), kind.as_pointer())
    status, result = convention.call_function(build, player, types.boolean, ARGUMENT_TYPES, e.values)
    return build.and_(status.is_ok, result)


@primitive(_emit_play, types.boolean)
def play_by_address(program: Array, constants: Array, scratch: Array) -> bool:
    return play_program(program, constants, scratch)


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
