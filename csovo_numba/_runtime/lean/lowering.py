"""Numba's lowering to LLVM, with fewer instructions for the commonest statements. All others are left to Numba."""

import functools
import operator
from collections import Counter
from typing import Any

from llvmlite.ir import Constant, VectorType
from numba.core import cgutils, ir, lowering, types
from numba.core.types.containers import BaseTuple

from . import values
from .values import Fields, index_constant

CALLEES: dict[Any, Any] = {}  # a signature, a description and a library, by the function and its arguments' types
_SIMD = __name__.replace("lean.lowering", "simd.")
_ZERO, _ONE = index_constant(0), index_constant(1)
_operators: dict[Any, Any] = {}  # Numba's code for an operator and its signature, by the operands' types and `reorder`


def python_function(called: Any) -> Any:
    return called.typing_key if isinstance(called, types.Function) else None


def is_written_in_place(called: Any, arguments: tuple[Any, ...]) -> bool:
    """Numba would compile these as functions, for each type of numbers."""
    are_numbers = all(isinstance(kind, types.Integer | types.Float) for kind in arguments)
    return are_numbers and python_function(called) in (min, max, int)


class Lower(lowering.Lower):
    """For a function that counts no references. The `attributes` are LLVM's, for the function."""

    def __init__(self, context: Any, library: Any, description: Any, code: Any, attributes: list[str]) -> None:
        super().__init__(context, library, description, code)
        self.attributes = attributes
        self.reading = self.context.subtarget(make_array=lambda kind: functools.partial(Fields, kind))

    def setup_function(self, description: Any) -> None:
        super().setup_function(description)
        self.builder = values.Builder(self.entry_block)
        for attribute in self.attributes:
            self.function.attributes.add(attribute)

    def lower_normal_function(self, description: Any) -> None:
        super().lower_normal_function(description)
        self.builder.drop_unused_fields()

    def create_cpython_wrapper(self, release_gil: bool = False) -> None:
        context = self.context.subtarget(get_python_api=functools.partial(values.Unboxing, self.context))
        context.create_cpython_wrapper(self.library, self.fndesc, self.env, self.call_helper, release_gil)

    def _find_singly_assigned_variable(self) -> None:
        """Those need no memory, unless a block that is lowered earlier uses them."""
        counts: Counter[str] = Counter()
        for _, block in sorted(self.blocks.items()):
            for statement in block.body:
                target = statement.target if isinstance(statement, ir.Assign) else None
                counts.update(used.name for used in statement.list_vars() if used is target or used.name not in counts)
        self._singly_assigned_vars = {name for name, count in counts.items() if count == 1}
        self._blk_local_varmap: dict[str, Any] = {}

    def lower_block(self, block: Any) -> None:
        for statement in block.body:
            self.loc = statement.loc
            self.lower_inst(statement)

    def storevar(self, value: Any, name: str, argidx: int | None = None) -> None:
        if name in self._singly_assigned_vars:
            self._blk_local_varmap[name] = value
        else:
            self.builder.store(value, self.getvar(name))

    def _load(self, variable: Any, wanted: Any) -> Any:
        return self.context.cast(self.builder, self.loadvar(variable.name), self.typeof(variable.name), wanted)

    def _fields(self, variable: Any) -> Fields:
        return Fields(self.typeof(variable.name), self.context, self.builder, self.loadvar(variable.name))

    def _structure(self, kind: Any, **fields: Any) -> Any:
        return values.structure(kind, self.context, self.builder, **fields)

    def _lower_call_normal(self, called: Any, call: Any, signature: Any) -> Any:
        build, function, kinds, result = self.builder, python_function(called), signature.args, signature.return_type
        if (called, kinds) in CALLEES:
            _, description, library = CALLEES[called, kinds]
            self.library.add_callee(library)
            return self.context.call_internal(build, description, signature, self._arguments(called, call, signature))
        if is_written_in_place(called, kinds):
            best, *others = self._arguments(called, call, signature)
            for other in others:
                is_better = self._operate(operator.lt if function is min else operator.gt, kinds[:2], other, best)
                best = build.select(is_better, other, best)
            return self.context.cast(build, best, kinds[0], result)
        if function is len and values.is_plain_array(kinds[0]):
            return build.extract_value(self._fields(call.args[0]).shape, 0)
        if function is range and result == types.range_state64_type:
            ends = self._arguments(called, call, signature)
            start, stop, step = [*[_ZERO] * (len(ends) == 1), *ends, _ONE][:3]
            return self._structure(result, start=start, stop=stop, step=step)
        if function is slice and len(kinds) == 2 and set(kinds) <= {types.none, types.intp}:
            given = zip(self._arguments(called, call, signature), kinds, (0, types.intp.maxval))
            start, stop = (index_constant(default) if kind == types.none else end for end, kind, default in given)
            return self._structure(result, start=start, stop=stop, step=_ONE)
        if str(getattr(function, "__module__", "")).startswith(_SIMD):  # these primitives only read arrays' fields
            return self.reading.get_function(called, signature)(build, self._arguments(called, call, signature))
        return super()._lower_call_normal(called, call, signature)

    def _arguments(self, called: Any, call: Any, signature: Any) -> Any:
        return self.fold_call_args(called, signature, call.args, call.vararg, call.kws)

    def lower_binop(self, wanted: Any, expression: Any, symbol: Any) -> Any:
        signature = self.fndesc.calltypes[expression]
        if symbol is operator.pow or not all(map(self._is_scalar, signature.args)):  # a constant power is special
            return super().lower_binop(wanted, expression, symbol)
        result = self._operate(
            symbol, signature.args, *map(self._load, (expression.lhs, expression.rhs), signature.args)
        )
        return self.context.cast(self.builder, result, signature.return_type, wanted)

    def _is_scalar(self, kind: Any) -> bool:
        is_number = isinstance(kind, types.Integer | types.Float | types.Boolean)
        return is_number or isinstance(self.context.get_value_type(kind), VectorType)

    def _operate(self, symbol: Any, kinds: tuple[Any, ...], *operands: Any) -> Any:
        use = (symbol, kinds, bool(self.context.fastmath))
        if use not in _operators:
            called = self.context.typing_context.resolve_value_type(symbol)
            signature = called.get_call_type(self.context.typing_context, kinds, {})
            key = called.get_impl_key(signature)
            _operators[use] = self.context._defns[key].find(signature.args), signature
        emit, signature = _operators[use]
        self.context.add_linking_libs(getattr(emit, "libs", ()))
        return emit(self.context, self.builder, signature, operands)

    def lower_expr(self, wanted: Any, expression: Any) -> Any:
        shortcut = getattr(self, f"_lower_{expression.op}", None)
        value = shortcut and shortcut(wanted, expression, self.typeof(expression.value.name))
        return value or super().lower_expr(wanted, expression)

    def _lower_pair_first(self, wanted: Any, expression: Any, kind: Any) -> Any:
        return self._fields(expression.value).first

    def _lower_pair_second(self, wanted: Any, expression: Any, kind: Any) -> Any:
        return self._fields(expression.value).second

    def _lower_getattr(self, wanted: Any, expression: Any, kind: Any) -> Any:
        is_shape = values.is_plain_array(kind) and expression.attr == "shape"
        return self._fields(expression.value).shape if is_shape else None

    def _lower_getiter(self, wanted: Any, expression: Any, kind: Any) -> Any:
        if kind != types.range_state64_type:
            return None
        build, whole = self.builder, self._fields(expression.value)
        start, stop, step = whole.start, whole.stop, whole.step
        if not (isinstance(step, Constant) and (step.constant or 0) > 0):
            return None
        count = span = build.sub(stop, start)
        if step.constant > 1:
            count = build.add(build.sdiv(build.sub(span, _ONE), step), _ONE)
        count = build.select(build.icmp_signed(">", span, _ZERO), count, _ZERO)
        place, left = (cgutils.alloca_once_value(build, value) for value in (start, count))
        return self._structure(wanted, iter=place, stop=stop, step=step, count=left)

    def _lower_iternext(self, wanted: Any, expression: Any, kind: Any) -> Any:
        if kind != types.range_iter64_type:
            return None
        build, state = self.builder, self._fields(expression.value)
        value, left = build.load(state.iter), build.load(state.count)
        build.store(build.add(value, state.step), state.iter)
        build.store(build.sub(left, _ONE, flags=["nsw"]), state.count)
        return self._structure(wanted, first=value, second=build.icmp_signed(">", left, _ZERO))

    def _lower_getitem(self, wanted: Any, expression: Any, kind: Any) -> Any:
        index = expression.index if expression.op == "getitem" else expression.index_var
        if index is None or not (indices := self._indices(kind, index)):
            return None
        context, build, whole = self.context, self.builder, self._fields(expression.value)
        result = self.fndesc.calltypes[expression].return_type
        data, lengths = values.locate(kind, context, build, whole, indices)
        if lengths:
            strides = [build.extract_value(whole.strides, axis) for axis in lengths]
            item = values.array(result, context, build, data, list(lengths.values()), strides)
        else:
            item = context.unpack_value(build, kind.dtype, data)
        return context.cast(build, item, result, wanted)

    _lower_static_getitem = _lower_getitem

    def lower_setitem(self, array: Any, index: Any, value: Any, signature: Any) -> None:
        context, build, kind = self.context, self.builder, self.typeof(array.name)
        indices = self._indices(kind, index)
        if not indices or sum(isinstance(given, types.Integer) for given, _ in indices) < kind.ndim:
            return super().lower_setitem(array, index, value, signature)
        item = context.cast(build, self._load(value, signature.args[2]), signature.args[2], kind.dtype)
        context.pack_value(
            build, kind.dtype, item, values.locate(kind, context, build, self._fields(array), indices)[0]
        )

    def _indices(self, kind: Any, index: Any) -> list[Any]:
        """As `values.locate` takes them; none if it does not."""
        given, value = self.typeof(index.name), self.loadvar(index.name)
        is_tuple = isinstance(given, BaseTuple)
        kinds = list(given) if is_tuple else [given]
        if values.is_plain_array(kind) and all(isinstance(k, types.Integer) or k == types.slice2_type for k in kinds):
            return list(zip(kinds, cgutils.unpack_tuple(self.builder, value) if is_tuple else [value]))
        return []
