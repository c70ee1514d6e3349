"""Cells: a few neighbouring floats of a flat array, which one instruction loads, adds or stores.

A cell in a register is a tuple of its array's floats. A tuple's length is part of its type, so a function that is given
one, as `like`, is compiled for that width. As in `lanes`, each Python body is the definition.
"""

from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba.core import types

from ..arrays import Array
from .lanes import LANES, Emitter, Lanes, primitive

Cell: TypeAlias = tuple[Any, ...]
_INT = ir.IntType(32)


def empty_cell(width: int, dtype: Any = np.float32) -> Cell:
    """`width` is a power of two, up to LANES."""
    return (dtype(0),) * width


def _vector(e: Emitter, length: int) -> Any:
    """The type of a vector of the first argument's floats."""
    return ir.VectorType(e.context.get_value_type(e.signature.args[0].dtype), length)


def _pointer(e: Emitter, length: int, shift: int = 0) -> Any:
    """To a vector of `length` floats in the first argument, `shift` places after the index in the second."""
    index = e.number(1, types.intp)
    address = e.address(0, [e.builder.add(index, index.type(shift))], length)
    return e.builder.bitcast(address, _vector(e, length).as_pointer())


def _emit_cell_at(e: Emitter) -> Any:
    width = len(e.signature.return_type)
    vector = e.builder.load(_pointer(e, width), align=4)
    values = [e.builder.extract_element(vector, _INT(k)) for k in range(width)]
    return e.context.make_tuple(e.builder, e.signature.return_type, values)


@primitive(_emit_cell_at, lambda array, index, like, _: like)
def cell_at(array: Array, index: int, like: Cell) -> Cell:
    return tuple(array[index : index + len(like)])


def _emit_add_cell(e: Emitter) -> None:
    width = len(e.signature.args[2])
    vector = _vector(e, width)(ir.Undefined)
    for k in range(width):
        vector = e.builder.insert_element(vector, e.builder.extract_value(e.values[2], k), _INT(k))
    pointer = _pointer(e, width)
    e.builder.store(e.builder.fadd(e.builder.load(pointer, align=4), vector), pointer, align=4)


@primitive(_emit_add_cell, types.none)
def add_cell(array: Array, index: int, cell: Cell) -> None:
    array[index : index + len(cell)] += np.array(cell)


def _emit_store_cell(e: Emitter) -> None:
    width = len(e.signature.args[3])
    first = e.builder.shuffle_vector(e.values[2], e.values[2], ir.VectorType(_INT, width)(list(range(width))))
    e.builder.store(first, _pointer(e, width), align=4)


@primitive(_emit_store_cell, types.none)
def store_cell(array: Array, index: int, lanes: Lanes, like: Cell) -> None:
    """Write the first lanes."""
    array[index : index + len(like)] = lanes[: len(like)]


def _emit_add_transposed(e: Emitter) -> None:
    width = len(e.signature.args[3])
    vectors = [e.builder.load(_pointer(e, LANES, k * LANES), align=4) for k in range(width)]
    for _ in range(width.bit_length() - 1):  # each round parts the even places from the odd ones
        pairs = list(zip(vectors[::2], vectors[1::2]))
        vectors = [e.shuffle(a, b, list(range(odd, 2 * LANES, 2))) for odd in (0, 1) for a, b in pairs]
    for k, vector in enumerate(vectors):
        row = [e.context.get_constant(types.intp, k)]
        e.store(2, row, e.builder.fadd(e.load(2, row), vector))


@primitive(_emit_add_transposed, types.none)
def add_transposed(array: Array, index: int, panel: Array, like: Cell) -> None:
    """Add LANES consecutive cells to the columns of a panel."""
    panel[: len(like)] += array[index : index + LANES * len(like)].reshape(LANES, -1).T
