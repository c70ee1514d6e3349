"""Updating and scoring *strips*: float32 rows, padded to a multiple of `STEP`, with the vectors along them.

Unlike a column of a panel, a strip can be changed alone, so rows whose steps are zero are skipped. Each sum has
one order, whichever strip goes with it.
"""

import itertools
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types

from ..arrays import Array
from .lanes import LANES, Emitter, primitive

STEP = LANES // 2  # so that eight sums and their operands fit the registers of AVX2
BLOCK = 4  # rows
_HALF = ir.VectorType(ir.FloatType(), STEP)
_index = cgutils.intp_t


def _start(e: Emitter, position: int, strip: Any) -> Any:
    return e.builder.bitcast(e.address(position, [strip, _index(0)], STEP), _HALF.as_pointer())


def _shuffle(e: Emitter, first: Any, second: Any, order: list[int]) -> Any:
    return e.builder.shuffle_vector(first, second, ir.VectorType(ir.IntType(32), len(order))(order))


def _multiply_add(e: Emitter, *operands: Any) -> Any:
    declared = ir.FunctionType(_HALF, [_HALF] * 3)
    return e.builder.call(cgutils.get_or_insert_function(e.builder.module, declared, "llvm.fmuladd.v8f32"), operands)


def _broadcast(e: Emitter, row: Any, lane: Any) -> Any:
    step = e.broadcast(e.builder.load(e.address(3, [row, lane], 1)))
    return _shuffle(e, step, step, [0] * STEP)


def _rows_with_steps(e: Emitter, lanes: list[Any]) -> tuple[Any, list[Any]]:
    """How many rows of the block have a step in either lane, and the block's rows with those first."""
    build = e.builder
    mask = _index(0)
    for row, lane in itertools.product(range(BLOCK), lanes):
        step = build.load(e.address(3, [_index(row), lane], 1))
        is_taken = build.zext(build.fcmp_unordered("!=", step, step.type(0)), _index)
        mask = build.or_(mask, build.shl(is_taken, _index(row)))
    count, rows = build.ctpop(mask), []
    for _ in range(BLOCK):
        rows.append(build.cttz(mask, cgutils.false_bit))
        mask = build.and_(mask, build.sub(mask, _index(1)))
    return count, rows


def _emit_loop(e: Emitter, lanes: list[Any], taken: list[Any], sums: list[Any]) -> None:
    """Adds the rows that are `taken` to the two strips, and the products of the next block to the `sums`."""
    build = e.builder
    terms = [(_start(e, 0, row), [_broadcast(e, row, lane) for lane in lanes]) for row in taken]
    rows = [_start(e, 0, _index(BLOCK + row)) for row in range(BLOCK)]
    targets = [_start(e, 1, lane) for lane in lanes]
    with cgutils.for_range(build, build.udiv(build.extract_value(e.array(0).shape, 1), _index(STEP))) as loop:
        places = [build.gep(target, [loop.index]) for target in targets]
        pair = [build.load(place, align=4) for place in places]
        for strip, steps in terms:
            values = build.load(build.gep(strip, [loop.index]), align=4)
            pair = [_multiply_add(e, values, step, weights) for step, weights in zip(steps, pair)]
        for place, weights in zip(places, pair) if terms else ():
            build.store(weights, place, align=4)
        for row, strip in enumerate(rows):
            values = build.load(build.gep(strip, [loop.index]), align=4)
            for total, weights in zip(sums[2 * row :], pair):
                build.store(_multiply_add(e, values, weights, build.load(total)), total)


def _totals(e: Emitter, vectors: list[Any]) -> Any:
    """The sum of each of eight vectors, as one vector."""
    neighbours, halves = [0, 2, 8, 10, 4, 6, 12, 14], [0, 1, 2, 3, 8, 9, 10, 11]
    for low, gap in ((neighbours, 1), (neighbours, 1), (halves, 4)):
        high = [place + gap for place in low]
        pairs = zip(vectors[::2], vectors[1::2])
        vectors = [e.builder.fadd(_shuffle(e, a, b, low), _shuffle(e, a, b, high)) for a, b in pairs]
    return vectors[0]


def _emit(e: Emitter) -> None:
    """There is a loop for each count of rows with steps."""
    build = e.builder
    lanes = [build.add(e.number(2, types.intp), _index(offset)) for offset in range(2)]
    count, rows = _rows_with_steps(e, lanes)
    sums = [cgutils.alloca_once_value(build, _HALF([0.0] * STEP)) for _ in range(2 * BLOCK)]
    done = build.append_basic_block()
    cases = build.switch(count, done)
    for case in range(BLOCK + 1):
        build.position_at_end(build.append_basic_block())
        cases.add_case(_index(case), build.block)
        _emit_loop(e, lanes, rows[:case], sums)
        build.branch(done)
    build.position_at_end(done)
    totals = _totals(e, [build.load(total) for total in sums])
    for row in range(BLOCK):
        two = _shuffle(e, totals, totals, [2 * row, 2 * row + 1])
        place = e.address(3, [_index(BLOCK + row), lanes[0]], 2)
        build.store(two, build.bitcast(place, two.type.as_pointer()), align=4)


@primitive(_emit, types.none)
def update_and_score(rows: Array, weights: Array, lane: int, tile: Array) -> None:
    """Add one block of `rows` to two strips of `weights`, and score the next block, in one reading of those.

    In their two lanes of `tile`, the first block of rows holds the steps, and the second gets the scores.
    """
    for own in (lane, lane + 1):
        for row in range(BLOCK):
            weights[own] += tile[row, own] * rows[row]
        tile[BLOCK : 2 * BLOCK, own] = (rows[BLOCK : 2 * BLOCK] * weights[own]).sum(axis=1)
