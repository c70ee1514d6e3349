"""Arrays as values in registers.

Numba passes every array, range and slice through memory, field by field, and leaves it to LLVM to tidy up. That makes
dozens of instructions for `a[i]`, each of which is built and printed in Python. The meaning here is Numba's, negative
indices included.
"""

import functools
from typing import Any

from llvmlite import ir
from numba.core import cgutils, pythonapi, types

index_constant = cgutils.intp_t
_ZERO = index_constant(0)


class Builder(ir.IRBuilder):
    def extract_value(self, whole: Any, position: Any, name: str = "") -> Any:
        """A field that was put in is taken as it was, with no instruction."""
        first, *rest = position if isinstance(position, list | tuple) else [position]
        while isinstance(whole, ir.InsertValue) and len(whole.indices) == 1:
            if whole.indices[0] == first:
                return self.extract_value(whole.value, rest) if rest else whole.value
            whole = whole.aggregate
        return super().extract_value(whole, position, name)

    def drop_unused_fields(self) -> None:
        """So most structures are never used whole, and need not be printed."""
        kinds = (ir.InsertValue, ir.ExtractValue)
        blocks, used = self.function.blocks, set()
        pending = [each for block in blocks for each in block.instructions if not isinstance(each, kinds)]
        for instruction in pending:  # which grows meanwhile
            is_phi = isinstance(instruction, ir.PhiInstr)
            for operand in [value for value, _ in instruction.incomings] if is_phi else instruction.operands:
                if isinstance(operand, kinds) and id(operand) not in used:
                    used.add(id(operand))
                    pending.append(operand)
        for block in blocks:
            block.instructions = [
                each for each in block.instructions if id(each) in used or not isinstance(each, kinds)
            ]

    def at_least_zero(self, value: Any) -> Any:
        return self.select(self.icmp_signed(">", value, _ZERO), value, _ZERO)


class Fields:
    """Reads the fields of a structure by their names."""

    def __init__(self, kind: Any, context: Any, builder: Any, value: Any) -> None:
        self._model, self._builder, self._value = context.data_model_manager[kind], builder, value

    def __getattr__(self, name: str) -> Any:
        return self._builder.extract_value(self._value, self._model.get_field_position(name))


def structure(kind: Any, context: Any, builder: Any, **fields: Any) -> Any:
    """The fields that are not given are zero."""
    model = context.data_model_manager[kind]
    value = model.get_value_type()(None)
    for name, field in fields.items():
        value = builder.insert_value(value, field, model.get_field_position(name))
    return value


def is_plain_array(kind: Any) -> bool:
    is_array = type(kind) is types.Array and kind.aligned and kind.ndim > 0
    return is_array and isinstance(kind.dtype, types.Number | types.Boolean)


def array(kind: Any, context: Any, builder: Any, data: Any, shape: list[Any], strides: list[Any], **more: Any) -> Any:
    return structure(
        kind,
        context,
        builder,
        nitems=functools.reduce(builder.mul, shape),
        itemsize=index_constant(getattr(kind.dtype, "bitwidth", 8) // 8),
        data=data,
        shape=cgutils.pack_array(builder, shape),
        strides=cgutils.pack_array(builder, strides),
        **more,
    )


def locate(kind: Any, context: Any, builder: Any, whole: Fields, indices: list[Any]) -> tuple[Any, dict[int, Any]]:
    """The address of the first item, and the length of each axis that is left.

    `indices` has a type and a value for each of the first axes: an integer, or a slice without a step.
    """

    def wrapped(index: Any, length: Any) -> Any:
        if isinstance(index, ir.Constant) and (index.constant or 0) >= 0:
            return index
        return builder.select(builder.icmp_signed("<", index, _ZERO), builder.add(index, length), index)

    def clipped(index: Any, length: Any) -> Any:
        index = builder.at_least_zero(wrapped(index, length))
        return builder.select(builder.icmp_signed("<", index, length), index, length)

    shape = cgutils.unpack_tuple(builder, whole.shape)
    starts, lengths = [_ZERO] * kind.ndim, dict(enumerate(shape))
    for axis, (given, index) in enumerate(indices):
        if given != types.slice2_type:
            index = context.cast(builder, index, given, types.intp if given.signed else types.uintp)
            starts[axis] = wrapped(index, shape[axis]) if given.signed else index
            if context.enable_boundscheck:
                cgutils.do_boundscheck(context, builder, starts[axis], shape[axis], axis)
            del lengths[axis]
        else:
            ends = Fields(given, context, builder, index)
            starts[axis] = clipped(ends.start, shape[axis])
            lengths[axis] = builder.at_least_zero(builder.sub(clipped(ends.stop, shape[axis]), starts[axis]))
    if kind.layout != "C":
        strides = cgutils.unpack_tuple(builder, whole.strides)
        return cgutils.get_item_pointer2(context, builder, whole.data, shape, strides, kind.layout, starts), lengths
    offset = starts[0]
    for start, length in zip(starts[1:], shape[1:]):
        offset = builder.add(builder.mul(offset, length), start)
    return builder.gep(whole.data, [offset]), lengths


class Unboxing(pythonapi.PythonAPI):
    """Reads an array argument straight from NumPy's object. The dispatcher has checked its type."""

    def to_native_value(self, kind: Any, boxed: Any) -> Any:
        if not is_plain_array(kind):
            return super().to_native_value(kind, boxed)
        builder, numbers = self.builder, index_constant.as_pointer()
        items = self.context.get_data_type(kind.dtype).as_pointer()
        header = ir.ArrayType(ir.IntType(8), object.__basicsize__)
        fields = ir.LiteralStructType([header, items, ir.IntType(32), numbers, numbers])  # the start of PyArrayObject
        start = builder.bitcast(boxed, fields.as_pointer())
        data, *rows = (builder.load(cgutils.gep_inbounds(builder, start, 0, field)) for field in (1, 3, 4))
        shape, strides = ([builder.load(cgutils.gep(builder, row, k)) for k in range(kind.ndim)] for row in rows)
        return pythonapi.NativeValue(array(kind, self.context, builder, data, shape, strides, parent=boxed))
