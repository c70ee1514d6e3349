"""The drawn columns of a boosted tree, packed so that one load gives an entry's bins for a whole group.

Columns of few bins, such as flags, share a byte as the digits of one number. One addition to the histogram of such a
*bundle* then serves them all, and `histograms` sums it up by digit afterwards.
"""

import numpy as np

from ..._runtime.arrays import Array, int64
from ..._runtime.compiler import compiled
from ..._runtime.simd.bits import WORDS_AT_ONCE, join_bytes
from ..._runtime.simd.cells import Like
from .histograms import GROUP, Binned, Layout, new_layout

_ROWS_FOR_A_VALUE = 64  # with fewer, summing up a bundle would take longer than it saves


def bundled_layout(binned: Binned, like: Like) -> Layout:
    """With as many groups as the columns of most bins would need. Those of few bins lie together in the pool."""
    n_values = binned.n_bins - 1 + binned.has_blanks
    binned = binned._replace(pool=binned.pool[np.argsort(n_values[binned.pool], kind="stable")])
    most_values = min(256, len(binned.codes) // _ROWS_FOR_A_VALUE)
    widest = new_layout(binned, like, 1, most_values)
    widest.columns[:] = binned.pool[-binned.n_drawn :]
    bundle(widest)
    return new_layout(binned, like, -(-int(widest.bytes[-1]) // GROUP), most_values)


@compiled(compact=True)
def bundle(layout: Layout) -> None:
    """Put the drawn columns into bytes, and share those evenly among the groups."""
    byte, product = -1, 257
    for slot, column in enumerate(layout.columns):
        layout.lowest[slot] = 1 - layout.has_blanks[column]
        n_values = max(2, layout.n_bins[column] - layout.lowest[slot])
        if product * n_values > layout.most_values:
            byte, product = byte + 1, 1
        layout.byte_of[slot], layout.units[slot] = byte, product
        product *= n_values
    slot, n_groups = 0, len(layout.groups) - 1
    for group in range(n_groups + 1):
        layout.bytes[group] = (byte + 1) * group // n_groups
        while slot < len(layout.columns) and layout.byte_of[slot] < layout.bytes[group]:
            slot += 1
        layout.groups[group] = slot


@compiled(compact=True)
def pack(columns: Array, layout: Layout, first: int, room: Array, words: Array) -> None:
    """Fill `words` (n_entries, n_groups), for the entries from `first` on. `columns` has the bins column by column."""
    for start in range(0, len(words), room.shape[1]):
        block = words[start : start + room.shape[1]]
        for group in range(words.shape[1]):
            for slot in range(layout.groups[group], layout.groups[group + 1]):
                codes = columns[layout.columns[slot]][first + start :]
                bytes_ = room[layout.byte_of[slot] - layout.bytes[group]][: len(block)]
                _add_digits(codes, layout.lowest[slot], layout.units[slot], bytes_)
            for at in range(0, len(block), WORDS_AT_ONCE):
                join_bytes(room, at, block[at:, group])


@compiled()
def _add_digits(codes: Array, lowest: int, unit: int, bytes_: Array) -> None:
    """The lowest digit starts a byte afresh."""
    if unit == 1:
        for at in range(len(bytes_)):
            bytes_[at] = int64(codes[at]) - lowest
    else:
        for at in range(len(bytes_)):
            bytes_[at] += (int64(codes[at]) - lowest) * unit
