"""Sets of 64 things, held as the bits of one word. As in `lanes`, each Python body is the definition."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import types

from ..arrays import Array, uint64
from .lanes import Emitter, primitive

WORD = 64  # bits
WORDS_AT_ONCE = 16


def n_words(n_bits: int) -> int:
    return (n_bits + WORD - 1) // WORD


def _emit_where_equal(e: Emitter) -> Any:
    address = e.address(0, [e.number(1, types.intp)], WORD)
    vector, lane = ir.VectorType(address.type.pointee, WORD), ir.IntType(32)
    one = e.builder.insert_element(vector(ir.Undefined), e.number(2, e.signature.args[0].dtype), lane(0))
    wanted = e.builder.shuffle_vector(one, one, ir.VectorType(lane, WORD)([0] * WORD))
    found = e.builder.load(e.builder.bitcast(address, vector.as_pointer()), align=1)
    return e.builder.bitcast(e.builder.icmp_unsigned("==", found, wanted), ir.IntType(WORD))


@primitive(_emit_where_equal, types.uint64)
def where_equal(array: Array, index: int, value: int) -> Any:
    """Which of the WORD whole numbers from `index` on have that value."""
    return np.packbits(array[index : index + WORD] == value, bitorder="little").view("<u8")[0]


def _emit_word_at(e: Emitter) -> Any:
    address = e.address(0, [e.number(1, types.intp)], WORD // 8)
    return e.builder.load(e.builder.bitcast(address, ir.IntType(WORD).as_pointer()), align=1)


@primitive(_emit_word_at, types.uint64)
def word_at(array: Array, index: int) -> Any:
    """The eight bytes from `index` on."""
    return array[index : index + WORD // 8].view(np.uint64)[0]


def _emit_join_bytes(e: Emitter) -> None:
    build, number = e.builder, ir.IntType(32)
    start = e.number(1, types.intp)
    rows = []
    for row in range(WORD // 8):
        address = e.address(0, [start.type(row), start], WORDS_AT_ONCE)
        rows.append(
            build.load(build.bitcast(address, ir.VectorType(ir.IntType(8), WORDS_AT_ONCE).as_pointer()), align=1)
        )
    zipped = ir.VectorType(number, 2 * WORDS_AT_ONCE)(
        [at // 2 + at % 2 * WORDS_AT_ONCE for at in range(2 * WORDS_AT_ONCE)]
    )
    for bits in (16, 32, 64):
        wider = ir.VectorType(ir.IntType(bits), WORDS_AT_ONCE)
        rows = [build.bitcast(build.shuffle_vector(a, b, zipped), wider) for a, b in zip(rows[::2], rows[1::2])]
    for at in range(WORDS_AT_ONCE):
        build.store(build.extract_element(rows[0], number(at)), e.address(2, [start.type(at)], 1))


@primitive(_emit_join_bytes, types.none)
def join_bytes(rows: Array, start: int, words: Array) -> None:
    """Make words of the columns of eight rows of bytes, from the column `start` on. The first row is the lowest."""
    words[:WORDS_AT_ONCE] = rows[:, start : start + WORDS_AT_ONCE].T.copy().view("<u8")[:, 0]


@primitive(lambda e: e.builder.cttz(e.number(0, types.uint64), ir.IntType(1)(0)), types.int64)
def lowest_bit(word: Any) -> int:
    """Its place, or WORD if there is none."""
    return (int(word) & -int(word)).bit_length() - 1 if word else WORD


@primitive(lambda e: e.builder.ctpop(e.number(0, types.uint64)), types.int64)
def count_bits(word: Any) -> int:
    return int(word).bit_count()


def _emit_without_lowest_bit(e: Emitter) -> Any:
    word = e.number(0, types.uint64)
    return e.builder.and_(word, e.builder.sub(word, word.type(1)))


@primitive(_emit_without_lowest_bit, types.uint64)
def without_lowest_bit(word: Any) -> Any:
    return uint64(int(word) & (int(word) - 1))
