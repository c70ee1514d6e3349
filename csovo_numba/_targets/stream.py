"""Refusing batches of `partial_fit` that come sorted by class.

A *tally* has two rows, which count each true class: among the rows so far, and among the latest of small batches,
which wait until there are enough to judge.
"""

import numpy as np

from .._runtime.arrays import Array
from .forms import Targets

_ENOUGH = 10  # rows of a typical class, on each side of a comparison
_UNLIKE = 4
_MISSING = 30  # rows of other classes, that a run of one class would have had by chance


def tallied(targets: Targets, earlier: Array | None = None) -> Array:
    """The new tally, unless these rows share their class with each other far more often than with earlier ones."""
    names, labels = targets.true_classes()
    past, recent = earlier if earlier is not None and earlier.shape[1] == len(names) else np.zeros((2, len(names)))
    recent = recent + np.bincount(labels[targets.weight > 0], minlength=len(names))
    n_recent, n_past = recent.sum(), past.sum()
    among_recent = recent @ (recent - 1) / max(1, n_recent * (n_recent - 1))
    if n_recent * among_recent < _ENOUGH:
        return np.array([past, recent])
    with_earlier = recent @ past / n_recent / max(n_past, 1)
    has_taken_over = n_past * among_recent >= _ENOUGH and among_recent > _UNLIKE * with_earlier
    is_one_class = n_past > 0 and recent.max() == n_recent
    if has_taken_over or (is_one_class and n_recent * (1 - with_earlier) >= _MISSING):
        raise ValueError(
            f"The batches are sorted by class: the latest rows are mostly {names.tolist()[recent.argmax()]!r}, unlike "
            "the earlier ones. An online learner would forget the other classes. Shuffle the rows or, if "
            "the classes really have changed, mix earlier rows into this batch or start again with a new model."
        )
    return np.array([past, recent] if is_one_class else [past + recent, 0 * recent])
