"""Random numbers for growing trees. Each is a hash of a seed plus a counter, so it depends on no order of work."""

import math

from ..._runtime.arrays import Array, uint64
from ..._runtime.compiler import compiled

_DIGITS = 16  # binary, of a share of the rows


@compiled(inline=True)
def uniform(key: int) -> float:
    """A number in [0, 1)."""
    return _random_half_word(key) / 2.0**32


@compiled(inline=True)
def _random_half_word(key: int) -> int:
    bits = key & 0xFFFFFFFF
    for _ in range(2):
        bits = ((bits >> 16 ^ bits) * 0x45D9F3B) & 0xFFFFFFFF
    return bits >> 16 ^ bits


@compiled(compact=True)
def draw_in_order(pool: Array, seed: int, drawn: Array) -> None:
    """Fill `drawn` from the pool, by Knuth's selection sampling."""
    n_drawn = place = 0
    while n_drawn < len(drawn):
        drawn[n_drawn] = pool[place]
        n_drawn += uniform(seed + place) * (len(pool) - place) < len(drawn) - n_drawn
        place += 1


@compiled(inline=True)
def draw_by_shuffling(pool: Array, seed: int, drawn: Array) -> None:
    """The same in any order, by as many steps of a shuffle of the pool."""
    for place in range(len(drawn)):
        other = place + int(uniform(seed + place) * (len(pool) - place))
        pool[place], pool[other] = pool[other], pool[place]
        drawn[place] = pool[place]


@compiled()
def draw_bits(pool: Array, share: float, seed: int, drawn: Array) -> None:
    """Keep each bit of the pool's words with that chance.

    A fair bit OR-ed in moves a chance halfway to 1, and one AND-ed in halves it. So the share's digits say which to do.
    """
    digits = math.ceil(share * (1 << _DIGITS))
    is_all = digits >> _DIGITS
    for word in range(len(pool)):
        drawn[word] = pool[word] * uint64(is_all)
    for digit in range(0 if is_all else _DIGITS):
        for word in range(len(pool)):
            key = seed + 2 * (word * _DIGITS + digit)
            fair = uint64(_random_half_word(key)) << uint64(32) | uint64(_random_half_word(key + 1))
            drawn[word] = drawn[word] | fair & pool[word] if digits >> digit & 1 else drawn[word] & fair
