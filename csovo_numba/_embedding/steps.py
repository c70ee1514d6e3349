"""Every step that a tape can hold, with the types of its arguments.

Those that take less time than a call does are compiled `inline`.
"""

from typing import Any

from numba.core import types
from numba.core.types.containers import NamedTuple, UniTuple

from .._core.decoder import forbid
from .._core.recording import has_level_numbers, is_readable
from .._core.scorer import pick_scores
from .._deciding.direct import mix_in_roots
from .._deciding.prices import add_change, apply_change, subtract_cheapest
from .._deciding.promises import keep_promises
from .._deciding.risk import negate, weigh_costs
from .._features.batch import copy_columns
from .._features.bins import find_bins
from .._features.curves import Curves, apply_curves
from .._features.differences import append_differences
from .._features.levels import look_up_slots, set_one_hot, set_signs
from .._features.narrowed import rescale_used
from .._features.noise import row_noise
from .._features.standardised import fill_blanks, rescale, set_flags
from .._learners.kernel.function import Code, all_finite, kernel_row
from .._learners.linear.scorer import dense_dots, row_product, sparse_dots
from .._learners.pretrained.learner import follow_curves
from .._learners.pretrained.scores import pick_columns
from .._learners.trees.bagging import subtract_columns, take_logs
from .._learners.trees.lone_row import CompactTrees, score_row
from .._policy.rules import follow_rules
from .._probability.chances import add_evidence, lift_chances, softmax
from .._probability.evidence import couple, normalise_logs
from .._reductions.all_pairs_filter_tree import pair_up, play
from .._reductions.descent import open_vertices, step_down
from .._reductions.one_vs_all import count_claims
from .._reductions.secoc import code_scores
from .._reductions.voting import halve_margin, soft_vote, vote
from .._reductions.weighted_binary import count_lead
from .._runtime.simd.rows import Sparse


def _array(dtype: Any, ndim: int, readonly: bool = False) -> Any:
    return types.Array(dtype, ndim, "C", readonly=readonly)


INT, FLOAT = types.int64, types.float64
INTS, FLOATS, SINGLES = (_array(dtype, 1) for dtype in (INT, FLOAT, types.float32))
INT_TABLE, TABLE, SINGLE_TABLE = (_array(dtype, 2) for dtype in (INT, FLOAT, types.float32))
MASK, BYTE_TABLE, WORD_TABLE = (_array(dtype, 2) for dtype in (types.boolean, types.uint8, types.uint32))
MATRICES, PANELS = _array(FLOAT, 3), _array(types.float32, 3)
# Steps get these read-only from Python too, and so are compiled once for both.
ROW, CELL, FEATURES = _array(FLOAT, 2, True), _array(FLOAT, 1, True), _array(types.float32, 2, True)
BINS = _array(types.uint8, 2, True)
SPARSE = NamedTuple(
    [*(_array(dtype, 1, True) for dtype in (types.float32, types.uint32, INT)), UniTuple(INT, 2)], Sparse
)
WORDS = _array(types.uint32, 1)
TREES = NamedTuple([WORDS, WORDS, WORDS, SINGLES, SINGLES, SINGLE_TABLE, INT], CompactTrees)

STEPS = [
    # Encodings
    (is_readable, TABLE, _array(types.boolean, 1)),
    (has_level_numbers, TABLE, INT_TABLE),
    (rescale, ROW, FLOATS, FLOATS, FLOAT, SINGLE_TABLE),
    (rescale_used, ROW, INTS, FLOATS, FLOAT, SINGLE_TABLE),
    (apply_curves, ROW, NamedTuple([INTS, INTS, FLOATS, FLOATS], Curves), SINGLE_TABLE),
    (fill_blanks, ROW, FLOATS, FLOAT, SINGLE_TABLE),
    (set_flags, ROW, INTS, INTS, SINGLE_TABLE),
    (set_one_hot, CELL, INTS, SINGLE_TABLE),
    (set_signs, CELL, _array(types.int8, 2), INT, SINGLE_TABLE),
    (look_up_slots, CELL, INTS, INT, WORD_TABLE),
    (look_up_slots, CELL, _array(types.uint8, 1), INT, BYTE_TABLE),
    (append_differences, ROW, INTS, INTS, FLOATS, TABLE),
    (find_bins, ROW, ROW, INTS, BYTE_TABLE),
    (pick_columns, ROW, INTS, INT, TABLE),
    # Scorers
    (row_product, FEATURES, PANELS, SINGLE_TABLE),
    (row_product, SPARSE, PANELS, SINGLE_TABLE),
    (dense_dots, FEATURES, SINGLE_TABLE, INT_TABLE, TABLE),
    (sparse_dots, SPARSE, SINGLE_TABLE, INT_TABLE, TABLE),
    (kernel_row, NamedTuple([INT, FLOAT, INT, FLOAT], Code), FEATURES, PANELS, SINGLE_TABLE),
    (all_finite, FEATURES),
    (score_row, TREES, BINS, WORD_TABLE, SINGLE_TABLE),
    (subtract_columns, SINGLE_TABLE, INTS, INTS, SINGLE_TABLE),
    (take_logs, SINGLES, SINGLE_TABLE),
    (follow_curves, TABLE, INTS, FLOATS, TABLE, FLOATS, TABLE),
    (pick_scores, SINGLE_TABLE, INT_TABLE, TABLE),
    *((copy_columns, kind, INT, kind) for kind in (TABLE, SINGLE_TABLE, INT_TABLE, WORD_TABLE)),
    (copy_columns, SINGLE_TABLE, INT, TABLE),
    # Decoders
    (forbid, MASK, TABLE),
    (vote, SINGLE_TABLE, TABLE, MASK),
    (soft_vote, SINGLE_TABLE, TABLE, MASK),
    (halve_margin, SINGLE_TABLE, TABLE),
    (halve_margin, TABLE, TABLE),
    (count_lead, TABLE, TABLE),
    (row_noise, FEATURES, _array(types.uint64, 1), TABLE),
    (row_noise, SPARSE, _array(types.uint64, 1), TABLE),
    (row_noise, BINS, _array(types.uint64, 1), TABLE),
    (count_claims, TABLE, TABLE),
    (code_scores, SINGLE_TABLE, TABLE, TABLE),
    (open_vertices, INT_TABLE, MASK, MASK),
    (step_down, INT_TABLE, INT_TABLE, MASK, TABLE, INT_TABLE, TABLE),
    (pair_up, INT_TABLE, INT_TABLE, INT_TABLE, INT_TABLE),
    (play, INT_TABLE, INT, FLOATS, TABLE, MASK, INT_TABLE, TABLE),
    (follow_rules, ROW, INT_TABLE, FLOATS, _array(types.boolean, 1), TABLE, TABLE),
    # Least expected cost
    (normalise_logs, TABLE),
    (couple, SINGLE_TABLE, FLOAT, TABLE),
    (add_evidence, TABLE, FLOAT, FLOAT, TABLE),
    (softmax, TABLE),
    (add_change, SINGLE_TABLE, FLOAT, MATRICES),
    (apply_change, TABLE, FLOAT, MATRICES, MATRICES),
    (subtract_cheapest, MATRICES),
    (weigh_costs, TABLE, MATRICES, TABLE),
    (mix_in_roots, SINGLE_TABLE, INTS, FLOATS, FLOATS, FLOAT, TABLE),
    (keep_promises, TABLE, INTS, INTS, FLOATS, MASK, TABLE),
    (negate, TABLE),
    (lift_chances, FLOATS, TABLE),
]
