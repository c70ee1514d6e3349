"""The plain description of a fitted model, from which both the player's program and the C source are made.

It holds no estimator and no type of Numba's or C's. A *program* is a list of calls of steps, which answers one row.
An argument is a number, None, a `View` of a buffer, or a tuple of those. The buffers are the model's constants, which
all programs share, and each program's own scratch, some of which the caller fills in first.
"""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from .._runtime.arrays import Array
from .._runtime.tape import Call, Tape
from .._tables.schema import Schema

SCORES, CHANCES, SCORES_AT_COSTS = "scores", "chances", "scores at costs"  # the programs
ROW, ALLOWED, COSTS = "row", "allowed", "costs"  # their inputs
_SMALL = 1 << 16  # values; a smaller constant may have been made again for each program


class View(NamedTuple):
    """A C-ordered array, which is a stretch of a buffer."""

    is_constant: bool
    buffer: int  # its place among the constants, or among the scratch
    start: int  # in values
    dtype: str
    shape: tuple[int, ...]


class Program(NamedTuple):
    calls: list[Call]
    scratch: list[Array]  # only their types and sizes matter
    inputs: dict[str, View]
    output: View


class Description(NamedTuple):
    schema: Schema
    answers: Array
    truths: Array  # the classes that the chances and the rows of the costs are of; none without probabilities
    programs: dict[str, Program]
    constants: list[Array]


def describe(schema: Schema, answers: Array, truths: Array, tapes: Mapping[str, Tape]) -> Description:
    constants: list[Array] = []
    known: dict[tuple[bytes | int, int, str], int] = {}

    def constant(array: Array) -> View:
        array = np.ascontiguousarray(array)
        content = array.tobytes() if array.size < _SMALL else array.ctypes.data
        place = known.setdefault((content, array.size, array.dtype.name), len(constants))
        if place == len(constants):
            constants.append(array)
        return View(True, place, 0, array.dtype.name, array.shape)

    return Description(schema, answers, truths, {name: _program(tapes[name], constant) for name in tapes}, constants)


def _program(tape: Tape, constant: Callable[[Array], View]) -> Program:
    owners = {id(array.base): place for place, array in enumerate(tape.scratch)}  # a view has the base of its source

    def plain(value: Any) -> Any:
        if not isinstance(value, np.ndarray):
            return value.item() if isinstance(value, np.generic) else value
        if (place := owners.get(id(value.base))) is None:
            return constant(value)
        buffer = tape.scratch[place]
        assert value.flags.c_contiguous and value.dtype == buffer.dtype
        start = (value.ctypes.data - buffer.ctypes.data) // value.itemsize if value.size else 0
        return View(False, place, start, value.dtype.name, value.shape)

    calls = [call._replace(arguments=mapped(plain, call.arguments)) for call in tape.calls]
    return Program(calls, tape.scratch, {name: plain(array) for name, array in tape.inputs.items()}, plain(tape.output))


def is_group(value: Any) -> bool:
    """Whether it is a tuple of arguments, plain or named."""
    return isinstance(value, tuple) and not isinstance(value, View)


def mapped(function: Callable[..., Any], *values: Any) -> Any:
    """As `map`, through tuples within tuples, which keep their types."""
    if not is_group(values[0]):
        return function(*values)
    members = [mapped(function, *each) for each in zip(*values)]
    return getattr(values[0], "_make", tuple)(members)


def flattened(value: Any) -> Iterator[Any]:
    if is_group(value):
        for member in value:
            yield from flattened(member)
    else:
        yield value
