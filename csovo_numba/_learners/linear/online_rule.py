"""The update rule of the online learners, and their state.

The functions take scalars, for one problem, or lanes, for a panel of them.

A problem's state is one float32 vector [v, s, scale, mass, total, clock, rate], where v and s have
one value for each feature and a last one for the bias. The current weights are `scale * v`, and
their average is `(s + mass * v) / total`. So shrinking and averaging change scalars only, and a
sparse row costs only its non-zeros.

Rows come in *stretches* of 64. The rate is fixed within a stretch. At its end the weights shrink,
and join the average with a weight proportional to the number of rows seen so far.
"""

from typing import Any, NamedTuple

import numpy as np

from ..._runtime.arrays import Array
from ..._runtime.compiler import compiled
from ..._runtime.simd.lanes import Lanes, absolute, larger, multiply_add, root, smaller, where_less
from ..._runtime.simd.rows import row_dot, row_entry, row_places, row_square

STRETCH = 64
SCALE, MASS, TOTAL, CLOCK, RATE = range(5)  # positions after v and s
N_SCALARS = 5
SMALLEST_SCALE = 0.25  # below this `scale` is folded into v, or `s + mass * v` would cancel
HEAVIEST = 1e12  # keeps every product within float32
PACE = 16.0  # the hinge rate times the mean squared row length; costs are flat from a quarter to twice this


class Rule(NamedTuple):
    hinge: bool  # else the perceptron
    alpha: float  # hinge: the strength of the penalty
    step: float  # hinge: the scale of the rate
    ceiling: float  # the heaviest weight that is no freak


@compiled(inline=True)
def rate_now(clock: Lanes, seen: int, rule: Rule) -> Lanes:
    """AdaGrad's norm rate, held below the 1 / (alpha t) that suits a strongly convex objective."""
    return 1.0 / (root(clock + 1.0) / rule.step + rule.alpha * seen)


@compiled(inline=True)
def step_and_tick(score: Lanes, weight: Lanes, inverse_square: float, rate: Lanes, rule: Rule) -> tuple[Lanes, Lanes]:
    """The multiple of a row to add to the weights, and what the row adds to the clock.

    The step is `rate * weight`, but a heavy row stops where many light copies of it would have stopped
    (Karampatziakis and Langford, 2011): at the hinge, or a little past the perceptron's boundary. The tick is the
    square of the hinge gradient. It fades in across the margin, so rounding cannot make it jump.
    """
    sign, size = where_less(weight, 0.0, -1.0, 1.0), absolute(weight)
    if rule.hinge:
        slack = larger(multiply_add(-1.0 * sign, score, 1.0), 0.0)
        gradient = smaller(size, rule.ceiling) * smaller(slack, 1.0)
        return sign * smaller(slack * inverse_square, rate * size), gradient * gradient
    margin = sign * score
    most = smaller(smaller(size, HEAVIEST), rule.ceiling - margin * inverse_square)
    return where_less(0.0, margin, 0.0, sign * most), 0.0 * sign


@compiled(inline=True)
def learn_row(X: Any, row: int, weight: float, state: Array, rule: Rule) -> None:
    """One problem's update for one row, dense or sparse."""
    depth = (len(state) - N_SCALARS) // 2
    v = state[:depth]
    s = state[depth:]
    scalars = state[2 * depth :]
    score = scalars[SCALE] * (row_dot(X, row, v) + v[depth - 1])
    if (score if weight > 0 else -score) > (1 if rule.hinge else 0):  # there is no step
        return
    step, tick = step_and_tick(score, weight, 1 / (row_square(X, row) + 1), scalars[RATE], rule)
    change = np.float32(step / scalars[SCALE])
    offset = -scalars[MASS] * change
    for place in range(*row_places(X, row)):
        column, value = row_entry(X, row, place)
        v[column] += change * value
        s[column] += offset * value
    v[depth - 1] += change
    s[depth - 1] += offset
    scalars[CLOCK] += tick


@compiled()
def end_stretch(states: Array, count: int, seen: int, rule: Rule) -> None:
    """Shrink, average and set the next rate, after a stretch of `count` rows that brought the total to `seen`."""
    depth = (states.shape[1] - N_SCALARS) // 2
    for p in range(len(states)):
        state, scalars = states[p], states[p, 2 * depth :]
        scalars[SCALE] /= 1 + count * rule.alpha * scalars[RATE]
        scalars[MASS] += scalars[SCALE] * count * seen
        scalars[TOTAL] += count * seen
        scalars[RATE] = rate_now(scalars[CLOCK], seen, rule)
        if scalars[SCALE] < SMALLEST_SCALE:
            fold(state, depth)


@compiled()
def fold(state: Array, depth: int) -> None:
    """Move `scale` and `mass` into v and s."""
    scalars = state[2 * depth :]
    for k in range(depth):
        state[depth + k] += scalars[MASS] * state[k]
        state[k] *= scalars[SCALE]
    scalars[SCALE], scalars[MASS] = 1, 0


def new_states(n_problems: int, n_features: int, rule: Rule) -> Array:
    states = np.zeros((n_problems, 2 * (n_features + 1) + N_SCALARS), np.float32)
    states[:, SCALE - N_SCALARS] = 1
    states[:, RATE - N_SCALARS] = rule.step
    return states


def widened(states: Array, n_features: int) -> Array:
    """A copy of the states for at least as many features. The new ones come last, and have the weight 0."""
    depth = (states.shape[1] - N_SCALARS) // 2
    biases = [depth - 1, 2 * depth - 1]  # of v and of s
    return np.insert(states, np.repeat(biases, n_features + 1 - depth), 0, axis=1)


def averages(states: Array) -> Array:
    """The averaged weights (n_problems, n_features + 1)."""
    depth = (states.shape[1] - N_SCALARS) // 2
    weights = states[:, :depth] * states[:, [2 * depth + MASS]]
    weights += states[:, depth : 2 * depth]
    weights /= states[:, [2 * depth + TOTAL]]
    return weights
