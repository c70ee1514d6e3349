"""The steps that add one tree to a boosted model, on a team of threads.

The splits come from a sketch of some rows, and the leaves' values from all rows and outputs.
"""

from typing import NamedTuple

from ..._runtime.arrays import Array
from ..._runtime.compiler import compiled
from ..._runtime.team import Board, begin, finish, post, wait_for_all, wait_to_begin
from .best_first import Growth, divide, examine, split_best_leaf, start_root
from .bundles import bundle, pack
from .draws import draw_in_order
from .histograms import Layout, Sample, lay_out
from .leaf_values import add_values, newton_steps, sum_by_leaf
from .losses import LOGISTIC, MULTINOMIAL, logistic, multinomial, squared
from .sketch import draw_projection, sketch
from .splits import Search

STEP, N_LEAVES, _LEAF, _N_TREES, SEEDS = range(5)  # the fields of a plan; the last holds three
PLAN_SIZE = SEEDS + 3
_NOT_BEGUN, _START, _EXAMINE, _DIVIDE, _SUM, _ADD = range(6)  # the steps
_SLICE = 1 << 24  # entries times steps, between two returns to Python


class Fit(NamedTuple):
    """How well a model fits each entry, and room for its next tree. The first seven have a row for each shard."""

    targets: Array  # these five are as `losses` takes them
    weights: Array  # empty if the loss is logistic
    scores: Array
    slopes: Array
    curvatures: Array
    kept: Array  # uint32: the shard's entries, with those that train first
    n_kept: Array
    projection: Array
    scales: Array  # of the outputs in the sketch
    sums: Array  # (n_shards, 2, n_leaves, n_outputs): of the slopes and of the curvatures
    values: Array  # (n_leaves, n_outputs)
    plan: Array  # what the team is doing. For a new tree, set STEP to 0 and fill in SEEDS.
    loss: int
    row_share: float
    learning_rate: float


@compiled(compact=True)
def work_on_tree(
    fit: Fit, growth: Growth, layout: Layout, sample: Sample, search: Search, board: Board, thread: int
) -> bool:
    """The leader returns after a slice of work, and says whether the tree is done. A helper stays until dismissed."""
    for _ in range(1 << 62 if thread else 1 + _SLICE // growth.leaf_of.size):
        if thread:
            if not wait_to_begin(board, thread):
                return True
        elif _plan_next_step(fit, growth, layout, sample, search.l2):
            post(board)
        else:
            return True
        for part in range(thread, thread + 1 if thread else board.n_parts):
            if thread or begin(board, part):
                _do_part(fit, growth, layout, sample, search, part, board.n_parts)
                finish(board, part)
        if not thread:
            wait_for_all(board)
    return False


@compiled(inline=True)
def _plan_next_step(fit: Fit, growth: Growth, layout: Layout, sample: Sample, l2: float) -> bool:
    """Do what cannot be shared, and write the next step to the plan. False if there is none."""
    plan = fit.plan
    done, is_full = plan[STEP], plan[N_LEAVES] == len(growth.tree)
    if done == _NOT_BEGUN:
        draw_in_order(layout.pool, plan[SEEDS], layout.columns)
        bundle(layout)
        lay_out(layout, sample.codes, growth.entries[:0])
        draw_projection(fit.scales, plan[SEEDS + 1], fit.projection)
        plan[STEP], plan[N_LEAVES], plan[_LEAF] = _START, 1, 0
    elif done in (_START, _DIVIDE):
        plan[STEP] = _SUM if is_full else _EXAMINE
    elif done == _EXAMINE:
        plan[_LEAF] = split_best_leaf(growth, plan[N_LEAVES])
        plan[STEP] = _SUM if plan[_LEAF] < 0 else _DIVIDE
        plan[N_LEAVES] += plan[_LEAF] >= 0
    elif done == _SUM:
        newton_steps(fit.sums, l2, fit.learning_rate, fit.values, fit.scales)
        plan[STEP] = _ADD
        plan[_N_TREES] += 1
    return done != _ADD


@compiled(inline=True)
def _do_part(fit: Fit, growth: Growth, layout: Layout, sample: Sample, search: Search, part: int, n_parts: int) -> None:
    step, leaf, new, n_outputs = fit.plan[STEP], fit.plan[_LEAF], fit.plan[N_LEAVES] - 1, len(fit.scales)
    n_pieces = len(layout.groups) - 1 if step == _EXAMINE else len(growth.leaf_of)
    first, end = n_pieces * part // n_parts, n_pieces * (part + 1) // n_parts
    if step == _EXAMINE:
        examine(sample, layout, search, growth, leaf, new, first, end)
        return
    for shard in range(first, end):
        leaf_of, slopes, curvatures = growth.leaf_of[shard], fit.slopes[shard], fit.curvatures[shard]
        if step == _START:
            _start(fit, growth, layout, sample, shard)
        elif step == _DIVIDE:
            divide(growth, shard, leaf, new)
        elif step == _SUM:
            kept = fit.kept[shard][: fit.n_kept[shard]]
            sum_by_leaf(leaf_of, kept, slopes, curvatures, n_outputs, sample.like, fit.sums[shard])
        else:
            add_values(leaf_of, fit.values, n_outputs, sample.like, slopes, fit.scores[shard])


@compiled(inline=True)
def _start(fit: Fit, growth: Growth, layout: Layout, sample: Sample, shard: int) -> None:
    """Draw a shard's entries for the root, and make their cells and their packed bins."""
    size, slopes, curvatures = growth.leaf_of.shape[1], fit.slopes[shard], fit.curvatures[shard]
    start_root(growth, shard, fit.row_share, fit.plan[SEEDS + 2])
    if fit.loss == LOGISTIC:
        logistic(fit.targets[shard], fit.scores[shard], slopes, curvatures, False)
    elif fit.loss == MULTINOMIAL:
        multinomial(fit.targets[shard], fit.weights[shard], fit.scores[shard], slopes, curvatures, len(fit.scales))
    else:
        squared(fit.targets[shard], fit.weights[shard], fit.scores[shard], slopes, curvatures)
    drawn = growth.entries[growth.bounds[shard, 0] : growth.bounds[shard, 1]]
    sketch(slopes, curvatures, fit.projection, drawn, shard * size, sample.cells, sample.like)
    if fit.plan[_N_TREES] == 0 or len(layout.columns) < len(layout.pool):
        pack(growth.columns, layout, shard * size, sample.some_bytes, growth.packed[shard * size : (shard + 1) * size])
