"""The player of an exported program, which calls each step by its address.

A call is a run of int64 words: its length, its step's key, whether it is a check, and then its arguments. A number is
itself, or its bits if it is a float, and a tuple is its members. An array is the byte at which it starts among the
constants or in the scratch, and its shape.

`link` compiles a step for the arguments that a model really gives it, and enters its address in a table, under its key.
So a user's function holds no step and no address: it compiles quickly, serves every model, and may be cached.
As in `lanes`, each Python body is the definition, and is what runs under NUMBA_DISABLE_JIT.
"""

import importlib
import itertools
import math
import threading
import zlib
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import llvmlite.binding
import numba
import numpy as np
from numba.core import cgutils, types
from numba.core.types.containers import BaseTuple
from numba.core.types.misc import CPointer, Phantom
from numba.extending import models, register_model

from .._runtime.arrays import Array
from .._runtime.compiler import compiled
from .._runtime.simd.lanes import Emitter, primitive
from .._runtime.tape import Call
from .description import View, flattened, mapped

LENGTH, KEY, IS_CHECK, ARGUMENTS = range(4)

_N_SLOTS = 1 << 10  # ten times the steps that there are, with all their types
_SYMBOL = "csovo_numba_linked_steps"
_table = np.zeros((_N_SLOTS, 2), np.int64)  # a hash table of keys and addresses
llvmlite.binding.add_symbol(_SYMBOL, _table.ctypes.data)
_linked: dict[int, "Signature"] = {}
_linking = threading.Lock()
_index = cgutils.intp_t


class Signature(NamedTuple):
    """A step, with the arguments of a call of it. Only their kinds count: numbers are 0, and arrays are empty."""

    module: str
    name: str
    arguments: tuple[Any, ...]

    @classmethod
    def of(cls, call: Call) -> "Signature":
        def emptied(value: Any) -> Any:
            if isinstance(value, View):
                return value._replace(buffer=0, start=0, shape=(0,) * len(value.shape))
            return type(value)()

        return cls(call.step.__module__, call.step.__name__, mapped(emptied, call.arguments))

    @property
    def step(self) -> Any:
        return getattr(importlib.import_module(self.module), self.name)

    @property
    def key(self) -> int:
        return 1 + zlib.crc32(repr(self).encode())


def words_of(call: Call, byte_of: Callable[[View], int]) -> list[int]:
    words: list[int] = []
    for value in flattened(call.arguments):
        if isinstance(value, View):
            words += [byte_of(value), *value.shape]
        else:
            words.append(int(np.float64(value).view(np.int64)) if isinstance(value, float) else value)
    return [ARGUMENTS + len(words), Signature.of(call).key, call.is_check, *words]


def link(signature: Signature) -> None:
    """Compile that step, or load it, so that the programs of this process can call it."""
    if (key := signature.key) in _linked:
        return
    address = 1
    if not numba.config.DISABLE_JIT:
        dispatcher: Any = _unpack_and_call
        kinds = (_StepType(signature), *_POINTERS)
        dispatcher.compile(kinds)
        result = dispatcher.overloads[kinds]
        address = result.library.get_pointer_to_function(result.fndesc.llvm_func_name)
    with _linking:
        slot = key % _N_SLOTS
        while _table[slot, 0] not in (0, key):
            slot = (slot + 1) % _N_SLOTS
        _table[slot, 1] = address  # first, since other threads may be reading
        _table[slot, 0] = key
        _linked[key] = signature


def signatures_in(calls: Array) -> list[Signature]:
    """Of calls that lie end to end, and have been linked."""
    found, at = [], 0
    while at < len(calls):
        found.append(_linked[calls[at + KEY]])
        at += calls[at + LENGTH]
    return found


class _StepType(Phantom):
    """An argument without a value, by which one function is compiled, and cached, for each signature."""

    def __init__(self, signature: Signature) -> None:
        self.signature = signature
        super().__init__(f"{signature.name}_{signature.key}")


register_model(_StepType)(models.OpaqueModel)
_POINTERS = CPointer(types.int64), CPointer(types.uint8), CPointer(types.uint8)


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


def _emit_argument(e: Emitter, value: Any, words: Iterator[Any]) -> tuple[Any, Any]:
    """Its type, and its value."""
    kind: Any
    if isinstance(value, View):
        kind = types.Array(numba.from_dtype(np.dtype(value.dtype)), len(value.shape), "C", readonly=value.is_constant)
        start = e.builder.gep(e.values[2 if value.is_constant else 3], [next(words)])
        return kind, emit_array(e, kind, start, [next(words) for _ in value.shape])
    if isinstance(value, tuple):
        kinds, members = zip(*(_emit_argument(e, member, words) for member in value))
        kind = BaseTuple.from_types(kinds, type(value))
        return kind, e.context.make_tuple(e.builder, kind, members)
    kind = types.float64 if isinstance(value, float) else types.int64
    return kind, e.builder.bitcast(next(words), e.context.get_value_type(kind))


def _emit_step(e: Emitter) -> Any:
    build, typing, signature = e.builder, e.context.typing_context, e.signature.args[0].signature
    words = (build.load(build.gep(e.values[1], [_index(place)])) for place in itertools.count(ARGUMENTS))
    kinds, arguments = zip(*(_emit_argument(e, value, words) for value in signature.arguments))
    callee = typing.resolve_value_type(signature.step)
    called = callee.get_call_type(typing, kinds, {})
    result = e.context.get_function(callee, called)(build, arguments)
    return result if called.return_type == types.boolean else cgutils.true_bit


@primitive(_emit_step, types.boolean)
def _step(signature: Signature, call: Array, constants: Array, scratch: Array) -> bool:
    """Unpack the arguments and call the step. False only if it returns that."""
    words = iter(call[ARGUMENTS:].tolist())

    def unpacked(value: Any) -> Any:
        if not isinstance(value, View):
            return np.int64(next(words)).view(type(value) if isinstance(value, float) else np.int64).item()
        start, shape = next(words), [next(words) for _ in value.shape]
        home = constants if value.is_constant else scratch
        return np.frombuffer(home, value.dtype, math.prod(shape), start).reshape(shape)

    result = signature.step(*mapped(unpacked, signature.arguments))
    return result is None or bool(result)


@compiled()
def _unpack_and_call(signature: Any, call: Any, constants: Any, scratch: Any) -> bool:
    return _step(signature, call, constants, scratch)


def _emit_table(e: Emitter) -> Any:
    module = e.builder.module
    table = module.globals.get(_SYMBOL) or cgutils.add_global_variable(module, _index, _SYMBOL)
    return emit_array(e, e.signature.return_type, table, [_index(_N_SLOTS), _index(2)])


@primitive(_emit_table, types.int64[:, ::1])
def _linked_steps() -> Array:
    return _table


def _emit_call_at(e: Emitter) -> Any:
    convention, kinds = e.context.call_conv, (types.voidptr, *_POINTERS)
    function = e.builder.inttoptr(e.values[0], convention.get_function_type(types.boolean, kinds).as_pointer())
    arguments = [cgutils.voidptr_t(None), *(e.array(place).data for place in (1, 2, 3))]
    status, result = convention.call_function(e.builder, function, types.boolean, kinds, arguments)
    return e.builder.and_(status.is_ok, result)


@primitive(_emit_call_at, types.boolean)
def _call_at(address: int, call: Array, constants: Array, scratch: Array) -> bool:
    return _unpack_and_call(_linked[call[KEY]], call[: call[LENGTH]], constants, scratch)


@compiled(inline=True)
def play(calls: Array, constants: Array, scratch: Array) -> bool:
    """Answer the row that is in the scratch, and say whether every step is linked and every check held."""
    table = _linked_steps()
    at = 0
    while at < len(calls):
        call = calls[at:]
        slot = call[KEY] & (_N_SLOTS - 1)
        while table[slot, 0] != call[KEY]:
            if not table[slot, 0]:
                return False
            slot = (slot + 1) & (_N_SLOTS - 1)
        if not _call_at(table[slot, 1], call, constants, scratch) and call[IS_CHECK]:
            return False
        at += call[LENGTH]
    return True
