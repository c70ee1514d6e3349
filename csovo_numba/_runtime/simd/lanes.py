"""`Lanes`: a vector of float32 values that lives in registers.

It is a plain LLVM vector, so the compiler maps it to AVX-512, AVX2, SSE or NEON. Kernels use
`+ - * /` and the functions below; a scalar operand stands for itself in every lane. Each function's
Python body is its definition, and is what runs under NUMBA_DISABLE_JIT.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar

import llvmlite.binding
import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import lower_builtin, models, register_model, type_callable

from ..arrays import Array
from ..compiler import compiled

F = TypeVar("F", bound=Callable[..., Any])
Lanes: TypeAlias = Any


def _features() -> list[str]:
    """Of the processor that Numba compiles for."""
    if numba.config.CPU_FEATURES is not None:
        return numba.config.CPU_FEATURES.split(",")
    try:
        return llvmlite.binding.get_host_cpu_features().flatten().split(",")
    except RuntimeError:
        return []


_FEATURES = _features()
_IS_ARM = llvmlite.binding.get_process_triple().startswith(("aarch64", "arm64"))
_FUSES = _IS_ARM or "+fma" in _FEATURES or "+fma4" in _FEATURES

LANES = 16  # one cache line
REGISTERS = 32 if "+avx512f" in _FEATURES else 8 if {"+avx", "+avx2"} & {*_FEATURES} or _IS_ARM else 4  # of `Lanes`
VECTOR = ir.VectorType(ir.FloatType(), LANES)
_INT = ir.IntType(32)
_INTS = ir.VectorType(_INT, LANES)


class _LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__(name=f"csovo_numba.Lanes{LANES}")


_lanes = _LanesType()


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, VECTOR)


class Emitter:
    """Writes the LLVM instructions of one primitive call."""

    def __init__(self, context: Any, builder: Any, signature: Any, values: Any) -> None:
        self.context = context
        self.builder = builder
        self.signature = signature
        self.values = values

    def number(self, position: int, wanted: Any = None) -> Any:
        """An argument as the call's result type, or as `wanted`; a scalar fills all lanes."""
        value, given = self.values[position], self.signature.args[position]
        wanted = wanted or self.signature.return_type
        if given == wanted:
            return value
        if wanted != _lanes:
            return self.context.cast(self.builder, value, given, wanted)
        return self.broadcast(self.context.cast(self.builder, value, given, types.float32))

    def broadcast(self, scalar: Any) -> Any:
        one = self.builder.insert_element(VECTOR(ir.Undefined), scalar, _INT(0))
        return self.shuffle(one, one, [0] * LANES)

    def shuffle(self, first: Any, second: Any, order: list[int]) -> Any:
        return self.builder.shuffle_vector(first, second, _INTS(order))

    def array(self, position: int) -> Any:
        return self.context.make_array(self.signature.args[position])(self.context, self.builder, self.values[position])

    def address(self, position: int, index: list[Any], length: int = LANES, lane: int = 0) -> Any:
        """The pointer to `length` consecutive floats of an array argument, or from a `lane` of a panel's row."""
        array_type, array = self.signature.args[position], self.array(position)
        checked = bool(self.context.enable_boundscheck)
        if len(index) < array_type.ndim:
            if array_type.layout == "C" and not checked:  # a constant stride leaves the integer registers free
                row = self.builder.gep(array.data, [self.builder.mul(index[0], cgutils.intp_t(LANES))])
                return self.builder.gep(row, [cgutils.intp_t(lane)])
            index = [*index, cgutils.intp_t(lane)]
        last = [*index[:-1], self.builder.add(index[-1], cgutils.intp_t(length - 1))]
        for place in (last, index) if checked else (index,):
            pointer = cgutils.get_item_pointer(
                self.context, self.builder, array_type, array, place, boundscheck=checked
            )
        return pointer

    def load(self, position: int, index: list[Any]) -> Any:
        pointer = self.builder.bitcast(self.address(position, index), VECTOR.as_pointer())
        return self.builder.load(pointer, align=4)

    def store(self, position: int, index: list[Any], value: Any) -> None:
        pointer = self.builder.bitcast(self.address(position, index), VECTOR.as_pointer())
        self.builder.store(value, pointer, align=4)

    def call(self, name: str, *operands: Any) -> Any:
        """Apply one of LLVM's own functions, which exist for every target."""
        kind = operands[0].type
        suffix = {VECTOR: f"v{LANES}f32", ir.FloatType(): "f32", ir.DoubleType(): "f64"}[kind]
        declared = ir.FunctionType(kind, [kind] * len(operands))
        function = cgutils.get_or_insert_function(self.builder.module, declared, f"llvm.{name}.{suffix}")
        return self.builder.call(function, operands)

    def where_less(self, a: Any, b: Any, yes: Any, no: Any) -> Any:
        return self.builder.select(self.builder.fcmp_ordered("<", a, b), yes, no)


def _widest(*arguments: Any) -> Any:
    return _lanes if _lanes in arguments else types.float64


def primitive(emit: Callable[[Emitter], Any], result: Any = _widest) -> Callable[[F], F]:
    """Let compiled code call a Python function: `emit` writes its instructions in place of the call."""

    def register(function: F) -> F:
        def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            value = emit(Emitter(context, builder, signature, values))
            return context.get_dummy_value() if result is types.none else value

        def typer(a: Any = None, b: Any = None, c: Any = None, d: Any = None) -> Any:
            return result if isinstance(result, types.Type) else result(a, b, c, d)

        typer.pysig = numba.core.utils.pysignature(function)  # type: ignore[attr-defined]
        type_callable(function)(lambda context: typer)
        lower_builtin(function, numba.types.VarArg(types.Any))(lower)
        return function

    return register


def _register_operator(symbol: Any, instruction: str) -> None:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        emit = Emitter(context, builder, signature, values)
        return getattr(builder, instruction)(emit.number(0), emit.number(1), flags=("contract",))

    type_callable(symbol)(lambda context: lambda a, b: _lanes if _lanes in (a, b) else None)
    for operands in ((_LanesType, _LanesType), (_LanesType, types.Number), (types.Number, _LanesType)):
        lower_builtin(symbol, *operands)(lower)


_register_operator(operator.add, "fadd")
_register_operator(operator.sub, "fsub")
_register_operator(operator.mul, "fmul")
_register_operator(operator.truediv, "fdiv")


def _start(array: Array, index: int) -> Array:
    return array[index] if array.ndim == 2 else array[index : index + LANES]


@primitive(lambda e: e.load(0, [e.number(1, types.intp)]), _lanes)
def load(array: Array, index: int) -> Lanes:
    """Row `index` of a float32 panel, or the LANES values from `index` on of a flat float32 array."""
    return _start(array, index).copy()


@primitive(lambda e: e.store(0, [e.number(1, types.intp)], e.number(2, _lanes)), types.none)
def store(array: Array, index: int, value: Lanes) -> None:
    """Write where `load` reads."""
    _start(array, index)[:] = value


@primitive(lambda e: e.number(0), _lanes)
def filled(value: float) -> Lanes:
    return np.full(LANES, value, np.float32)


@primitive(lambda e: VECTOR([float(lane) for lane in range(LANES)]), _lanes)
def lane_numbers() -> Lanes:
    return np.arange(LANES, dtype=np.float32)


@primitive(lambda e: e.where_less(*map(e.number, range(4))))
def where_less(a: Lanes, b: Lanes, yes: Lanes, no: Lanes) -> Lanes:
    chosen: Any = np.where(a < b, yes, no)
    return chosen[()]


@primitive(lambda e: e.where_less(*map(e.number, (0, 1, 0, 1))))
def smaller(a: Lanes, b: Lanes) -> Lanes:
    return np.minimum(a, b)


@primitive(lambda e: e.where_less(*map(e.number, (1, 0, 0, 1))))
def larger(a: Lanes, b: Lanes) -> Lanes:
    return np.maximum(a, b)


@primitive(lambda e: e.call("fmuladd", *map(e.number, range(3))))
def multiply_add(a: Lanes, b: Lanes, c: Lanes) -> Lanes:
    """Rounded once wherever the processor can, as in a tile."""
    if not _FUSES or not any(isinstance(each, np.ndarray) for each in (a, b, c)):
        return a * b + c
    a, b, c = (np.asarray(each, np.float32) for each in (a, b, c))
    return (np.multiply(a, b, dtype=np.float64) + c).astype(np.float32)  # the product is exact


@primitive(lambda e: e.call("fabs", e.number(0)))
def absolute(a: Lanes) -> Lanes:
    return abs(a)


@primitive(lambda e: e.call("sqrt", e.number(0)))
def root(a: Lanes) -> Lanes:
    return np.sqrt(a)


@primitive(lambda e: e.call("floor", e.number(0)))
def floor(a: Lanes) -> Lanes:
    return np.floor(a)


def _emit_power_of_two(e: Emitter) -> Any:
    exponent = e.builder.add(e.builder.fptosi(e.number(0), _INTS), _INTS([127] * LANES))
    return e.builder.bitcast(e.builder.shl(exponent, _INTS([23] * LANES)), VECTOR)


@primitive(_emit_power_of_two, _lanes)
def power_of_two(whole: Lanes) -> Lanes:
    """2 ** whole, for whole numbers from -126 to 127."""
    return np.exp2(whole)


def _emit_prefetch(e: Emitter) -> None:
    byte = ir.IntType(8).as_pointer()
    declared = ir.FunctionType(ir.VoidType(), [byte, _INT, _INT, _INT])
    function = cgutils.get_or_insert_function(e.builder.module, declared, "llvm.prefetch.p0")
    pointer = e.builder.bitcast(e.address(0, [e.number(1, types.intp)], 1), byte)
    e.builder.call(function, [pointer, _INT(0), _INT(2), _INT(1)])  # to read, into the second-level cache


@primitive(_emit_prefetch, types.none)
def prefetch(array: Array, index: int) -> None:
    """A hint that `array[index]` will soon be needed."""


def _emit_folded(e: Emitter, combine: Callable[[Any, Any], Any]) -> Any:
    value = e.values[0]
    step = LANES // 2
    while step:
        other = e.shuffle(value, value, [lane ^ step for lane in range(LANES)])
        value = combine(value, other)
        step //= 2
    return e.builder.extract_element(value, _INT(0))


@primitive(lambda e: _emit_folded(e, lambda a, b: e.where_less(b, a, a, b)), types.float32)
def largest(a: Lanes) -> float:
    """The largest value in any lane."""
    return a.max()


@primitive(lambda e: _emit_folded(e, e.builder.fadd), types.float32)
def total(a: Lanes) -> float:
    while len(a) > 1:
        a = a[: len(a) // 2] + a[len(a) // 2 :]
    return a[0]


@compiled(inline=True)
def exp(x: Lanes) -> Lanes:
    """e^x for x <= 80, to float32 precision. It stops at e^-50, since denormal numbers are slow."""
    x = larger(x, -50.0)
    whole = floor(multiply_add(x, 1.4426950408889634, 0.5))
    r = multiply_add(whole, 2.1219444005469057e-4, multiply_add(whole, -0.693359375, x))  # ln 2 in two parts, one exact
    series = multiply_add(r, multiply_add(r, multiply_add(r, 1 / 5040, 1 / 720), 1 / 120), 1 / 24)
    series = multiply_add(r, multiply_add(r, multiply_add(r, multiply_add(r, series, 1 / 6), 1 / 2), 1.0), 1.0)
    return series * power_of_two(whole)
