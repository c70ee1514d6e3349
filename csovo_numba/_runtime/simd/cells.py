"""Cells: a few neighbouring floats of a flat array, which one instruction loads, adds or stores.

A function learns their width from a tuple that it is given, as `like`. A tuple's length is part of its type, so the
function is compiled for that width. Cells take `+`, `-` and `*`. As in `lanes`, each Python body is the definition.
"""

import operator
from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba.core import types
from numba.extending import lower_builtin, models, register_model, type_callable

from ..arrays import Array
from .lanes import LANES, Emitter, primitive

Cell: TypeAlias = Any
Like: TypeAlias = tuple[Any, ...]
_INT = ir.IntType(32)


def cells_of(width: int, dtype: Any = np.float32) -> Like:
    """`width` is a power of two, up to LANES."""
    return (dtype(0),) * width


class _CellType(types.Type):
    def __init__(self, like: Any) -> None:
        self.like = like
        super().__init__(name=f"csovo_numba.Cell({like})")


@register_model(_CellType)
class _CellModel(models.PrimitiveModel):
    def __init__(self, manager: Any, cell: _CellType) -> None:
        vector = ir.VectorType(manager.lookup(cell.like.dtype).get_value_type(), len(cell.like))
        super().__init__(manager, cell, vector)


def _register_operator(symbol: Any, instruction: str) -> None:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return getattr(builder, instruction)(*values, flags=("contract",))

    type_callable(symbol)(lambda context: lambda a, b: a if isinstance(a, _CellType) and a == b else None)
    lower_builtin(symbol, _CellType, _CellType)(lower)


_register_operator(operator.add, "fadd")
_register_operator(operator.sub, "fsub")
_register_operator(operator.mul, "fmul")


def _pointer(e: Emitter, length: int, shift: int = 0) -> Any:
    """To a vector of `length` floats in the first argument, `shift` places after the index in the second."""
    index = e.number(1, types.intp)
    address = e.address(0, [e.builder.add(index, index.type(shift))], length)
    return e.builder.bitcast(address, ir.VectorType(address.type.pointee, length).as_pointer())


def _emit_cell_at(e: Emitter) -> Any:
    return e.builder.load(_pointer(e, len(e.signature.args[2])), align=4)


@primitive(_emit_cell_at, lambda array, index, like, _: _CellType(like))
def cell_at(array: Array, index: int, like: Like) -> Cell:
    return array[index : index + len(like)].copy()


def _emit_filled_cell(e: Emitter) -> Any:
    like, vector = e.signature.args[1], e.context.get_value_type(e.signature.return_type)
    one = e.builder.insert_element(vector(ir.Undefined), e.number(0, like.dtype), _INT(0))
    return e.builder.shuffle_vector(one, one, ir.VectorType(_INT, len(like))([0] * len(like)))


@primitive(_emit_filled_cell, lambda value, like, *_: _CellType(like))
def filled_cell(value: float, like: Like) -> Cell:
    return np.full(len(like), value, type(like[0]))


def _emit_store_cell(e: Emitter) -> None:
    e.builder.store(e.values[2], _pointer(e, e.values[2].type.count), align=4)


@primitive(_emit_store_cell, types.none)
def store_cell(array: Array, index: int, cell: Cell) -> None:
    array[index : index + len(cell)] = cell


def _emit_add_cell(e: Emitter) -> None:
    pointer = _pointer(e, e.values[2].type.count)
    e.builder.store(e.builder.fadd(e.builder.load(pointer, align=4), e.values[2]), pointer, align=4)


@primitive(_emit_add_cell, types.none)
def add_cell(array: Array, index: int, cell: Cell) -> None:
    array[index : index + len(cell)] += cell


def _emit_transpose_cells(e: Emitter) -> None:
    """Blocks of 4 x 4 floats are transposed two at a time, by shuffles that stay within each half of a register."""
    width, build = len(e.signature.args[2]), e.builder

    def shuffle(a: Any, b: Any, order: list[int]) -> Any:
        return build.shuffle_vector(a, b, ir.VectorType(_INT, 8)(order))

    def pair(cell: int, field: int) -> Any:
        low, high = (build.load(_pointer(e, 4, each * width + field), align=4) for each in (cell, cell + 4))
        return shuffle(low, high, list(range(8)))

    results = {}
    for first in range(0, LANES, 8):
        for field in range(0, width, 4):
            a, b, c, d = (pair(first + cell, field) for cell in range(4))
            for half in (0, 2):
                zipped = [place + half for place in (0, 8, 1, 9, 4, 12, 5, 13)]
                left, right = shuffle(a, b, zipped), shuffle(c, d, zipped)
                for odd in (0, 1):
                    order = [place + 2 * odd for place in (0, 1, 8, 9, 4, 5, 12, 13)]
                    results[(field + half + odd) * LANES + first] = shuffle(left, right, order)
    for shift, vector in results.items():
        build.store(vector, _pointer(e, 8, shift), align=4)


@primitive(_emit_transpose_cells, types.none)
def transpose_cells(array: Array, index: int, like: Like) -> None:
    """Turn LANES consecutive cells, of four floats or more, into one vector of lanes for each of their fields."""
    tile = array[index : index + LANES * len(like)]
    tile[:] = tile.reshape(LANES, -1).T.ravel()
