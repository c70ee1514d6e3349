"""The register tile: LANES x LANES results held in registers while two panels stream past.

A *panel* is a float32 array (depth, LANES) whose columns are LANES rows of some matrix. Kernel
matrices, predictions and SGD epochs are all loops around the functions here. Every result sums its
terms in the order of the depth, so it does not depend on its batch or on the number of threads.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numba.core import cgutils, types

from ..arrays import Array
from .lanes import LANES, REGISTERS, VECTOR, Emitter, multiply_add, primitive

_index = cgutils.intp_t
_ROOMY = REGISTERS > LANES  # a whole tile fits in the registers
_CHUNK = 128  # else it is made a few rows at a time, over this much of the depth, which stays in the cache
_CHAINS = 4 if _ROOMY else REGISTERS - 2  # independent sums in `tile_update`, to hide a multiply-add's latency


def _depth(e: Emitter) -> Any:
    return e.builder.extract_value(e.array(0).shape, 0)


def _left(e: Emitter, k: Any, row: int) -> Any:
    return e.broadcast(e.builder.load(e.address(0, [k], 1, lane=row)))


def _accumulate(term: Callable[[Emitter, Any, Any, Any], Any], spare: int) -> Callable[[Emitter], None]:
    """Sums `term` over the depth, leaving it `spare` registers to work in."""

    def add_terms(e: Emitter, rows: range, start: Any, stop: Any) -> None:
        sums = {row: cgutils.alloca_once_value(e.builder, e.load(2, [_index(row)])) for row in rows}
        with cgutils.for_range_slice(e.builder, start, stop, _index(1)) as (k, _):
            right = e.load(1, [k])
            for row, total in sums.items():
                e.builder.store(term(e, _left(e, k, row), right, e.builder.load(total)), total)
        for row, total in sums.items():
            e.store(2, [_index(row)], e.builder.load(total))

    def emit(e: Emitter) -> None:
        build = e.builder
        depth = _depth(e)
        n_groups = math.ceil(LANES / (REGISTERS - spare))
        for row in range(LANES):
            e.store(2, [_index(row)], VECTOR([0.0] * LANES))
        if _ROOMY:
            return add_terms(e, range(LANES), _index(0), depth)
        with cgutils.for_range_slice(build, _index(0), depth, _index(_CHUNK)) as (start, _):
            end = build.add(start, _index(_CHUNK))
            stop = build.select(build.icmp_signed("<", end, depth), end, depth)
            for group in range(n_groups):
                add_terms(e, range(group, LANES, n_groups), start, stop)

    return emit


def _product(e: Emitter, left: Any, right: Any, total: Any) -> Any:
    return e.call("fmuladd", left, right, total)


def _squared_gap(e: Emitter, left: Any, right: Any, total: Any) -> Any:
    gap = e.builder.fsub(right, left)
    return e.call("fmuladd", gap, gap, total)


def _absolute_gap(e: Emitter, left: Any, right: Any, total: Any) -> Any:
    return e.builder.fadd(total, e.call("fabs", e.builder.fsub(right, left)))


def _in_order(add_term: Callable[[Array, Array, Array], Array], left: Array, right: Array) -> Array:
    total = np.zeros((LANES, LANES), np.float32)
    for a, b in zip(left, right):
        total = add_term(a[:, None], b, total)
    return total


@primitive(_accumulate(_product, spare=2), types.none)
def tile_dot(left: Array, right: Array, out: Array) -> None:
    out[:LANES] = _in_order(multiply_add, left, right)


@primitive(_accumulate(_squared_gap, spare=3), types.none)
def tile_squared_distance(left: Array, right: Array, out: Array) -> None:
    """Subtracts first: expanding the square would lose near neighbours to float32 cancellation."""
    out[:LANES] = _in_order(lambda a, b, total: multiply_add(b - a, b - a, total), left, right)


@primitive(_accumulate(_absolute_gap, spare=3), types.none)
def tile_manhattan_distance(left: Array, right: Array, out: Array) -> None:
    out[:LANES] = _in_order(lambda a, b, total: total + abs(b - a), left, right)


def _emit_update(e: Emitter) -> None:
    build = e.builder
    held = [e.load(1, [_index(row)]) for row in range(LANES)] if _ROOMY else None  # the steps, in registers
    stop = _index(0)
    for chains in sorted({_CHAINS, _CHAINS // 2, 1}, reverse=True):
        start, stop = stop, build.sub(_depth(e), build.urem(_depth(e), _index(chains)))
        with cgutils.for_range_slice(build, start, stop, _index(chains)) as (first, _):
            ks = [build.add(first, _index(chain)) for chain in range(chains)]
            sums = [e.load(2, [k]) for k in ks]
            for row in range(LANES):
                step = held[row] if held else e.load(1, [_index(row)])
                sums = [_product(e, _left(e, k, row), step, total) for k, total in zip(ks, sums)]
            for k, total in zip(ks, sums):
                e.store(2, [k], total)


@primitive(_emit_update, types.none)
def tile_update(left: Array, steps: Array, out: Array) -> None:
    out[: len(left)] += left @ steps[:LANES]


def _emit_transpose(e: Emitter) -> None:
    build = e.builder
    column = e.number(2, types.intp)
    rows = [build.load(e.address(1, [_index(row)], 1)) for row in range(LANES)]
    vectors = [e.load(0, [row, column]) for row in rows]
    half = LANES // 2
    zips = [[start + lane // 2 + LANES * (lane % 2) for lane in range(LANES)] for start in (0, half)]
    for _ in range(half.bit_length()):  # log2(LANES) perfect shuffles make a transpose
        vectors = [e.shuffle(vectors[i], vectors[i + half], order) for i in range(half) for order in zips]
    for offset, vector in enumerate(vectors):
        e.store(3, [build.add(column, _index(offset))], vector)


@primitive(_emit_transpose, types.none)
def tile_transpose(matrix: Array, rows: Array, column: int, out: Array) -> None:
    out[column : column + LANES] = matrix[rows[:LANES], column : column + LANES].T
