"""The player of an exported program: a switch over all steps, whose cases unpack the arguments.

As in `lanes`, each Python body is the definition, and is what runs under NUMBA_DISABLE_JIT.
"""

import itertools
import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from numba.core import cgutils, types
from numba.core.types.containers import BaseNamedTuple, BaseTuple

from .._core.export import ARGUMENTS, IS_CHECK, KEY, LENGTH, step_key
from .._runtime.arrays import Array
from .._runtime.compiler import compiled
from .._runtime.simd.lanes import Emitter, primitive
from .steps import STEPS

ARGUMENT_TYPES = (types.int64[::1].copy(readonly=True), types.uint8[::1].copy(readonly=True), types.uint8[::1])
_index = cgutils.intp_t


def _kinds(arguments: Any) -> Iterator[tuple[str, int]]:
    for kind in arguments:
        if isinstance(kind, BaseTuple):
            yield from _kinds(kind)
        else:
            yield (kind.dtype.name, kind.ndim) if isinstance(kind, types.Array) else (kind.name, 0)


_BY_KEY = {step_key(step, _kinds(arguments)): (step, arguments) for step, *arguments in STEPS}


def emit_array(e: Emitter, kind: Any, start: Any, shape: list[Any]) -> Any:
    """A C-ordered array that owns nothing."""
    element = e.context.get_data_type(kind.dtype)
    strides = [_index(e.context.get_abi_sizeof(element))]
    for size in reversed(shape[1:]):
        strides.insert(0, e.builder.mul(strides[0], size))
    array = e.context.make_array(kind)(e.context, e.builder)
    data = e.builder.bitcast(start, element.as_pointer())
    e.context.populate_array(array, data=data, shape=shape, strides=strides, itemsize=strides[-1], meminfo=None)
    return array._getvalue()


def _emit_argument(e: Emitter, kind: Any, words: Iterator[Any]) -> Any:
    if isinstance(kind, BaseTuple):
        return e.context.make_tuple(e.builder, kind, [_emit_argument(e, member, words) for member in kind])
    if not isinstance(kind, types.Array):
        return e.builder.bitcast(next(words), e.context.get_value_type(kind))
    home = e.builder.select(cgutils.is_true(e.builder, next(words)), e.array(3).data, e.array(2).data)
    start = e.builder.gep(home, [next(words)])
    return emit_array(e, kind, start, [next(words) for _ in range(kind.ndim)])


def _emit_call(e: Emitter) -> Any:
    build, typing = e.builder, e.context.typing_context
    call = build.gep(e.array(0).data, [e.number(1, types.intp)])

    def word(place: int) -> Any:
        return build.load(build.gep(call, [_index(place)]))

    may_go_on = cgutils.alloca_once_value(build, cgutils.false_bit)
    end = build.append_basic_block()
    switch = build.switch(word(KEY), end)
    for key, (step, kinds) in _BY_KEY.items():
        case = build.append_basic_block()
        switch.add_case(key, case)
        build.position_at_end(case)
        words = map(word, itertools.count(ARGUMENTS))
        callee = typing.resolve_value_type(step)
        signature = callee.get_call_type(typing, tuple(kinds), {})
        result = e.context.get_function(callee, signature)(build, [_emit_argument(e, kind, words) for kind in kinds])
        held = result if signature.return_type == types.boolean else cgutils.true_bit
        build.store(build.or_(held, cgutils.is_false(build, word(IS_CHECK))), may_go_on)
        build.branch(end)
    build.position_at_end(end)
    return build.load(may_go_on)


def _argument(kind: Any, words: Iterator[int], homes: tuple[Array, Array]) -> Any:
    if isinstance(kind, BaseTuple):
        members = [_argument(member, words, homes) for member in kind]
        return kind.instance_class(*members) if isinstance(kind, BaseNamedTuple) else tuple(members)
    if not isinstance(kind, types.Array):
        return np.int64(next(words)).view(kind.name).item()
    home, start = homes[next(words)], next(words)
    shape = [next(words) for _ in range(kind.ndim)]
    return np.frombuffer(home, kind.dtype.name, math.prod(shape), start).reshape(shape)


@primitive(_emit_call, types.boolean)
def _make_call(program: Array, at: int, constants: Array, scratch: Array) -> bool:
    """Make the call that starts `at` that place. False if it is a check that fails, or if its step is not listed."""
    call = program[at : at + program[at + LENGTH]]
    if call[KEY] not in _BY_KEY:
        return False
    step, kinds = _BY_KEY[call[KEY]]
    words = iter(call[ARGUMENTS:].tolist())
    result = step(*(_argument(kind, words, (constants, scratch)) for kind in kinds))
    return bool(not call[IS_CHECK] or result)


@compiled()
def play_program(program: Array, constants: Array, scratch: Array) -> bool:
    """Answer the row that is in the scratch, and say whether every check held."""
    at = 0
    while at < len(program):
        if not _make_call(program, at, constants, scratch):
            return False
        at += program[at + LENGTH]
    return True


def address() -> int:
    """Of the machine code of `play_program`, which is compiled or loaded if need be."""
    dispatcher: Any = play_program
    dispatcher.compile(ARGUMENT_TYPES)
    result = dispatcher.overloads[ARGUMENT_TYPES]
    return result.library.get_pointer_to_function(result.fndesc.llvm_func_name)
