"""Noticing that the batches of `partial_fit` come sorted by class."""

from typing import NamedTuple

import numpy as np

from .._runtime.arrays import Array
from .._runtime.errors import warn_about_input
from .targets import Targets

_ENOUGH = 10  # rows of a typical class, on each side of a comparison
_UNLIKE = 4


class Tally(NamedTuple):
    """The rows of each true class so far. Small batches wait in `recent` until there are enough to judge."""

    past: Array | int = 0
    recent: Array | int = 0

    def after(self, targets: Targets) -> "Tally":
        """It warns if the recent rows share their class with each other far more often than with earlier rows."""
        names, labels = targets.true_classes()
        recent = self.recent + np.bincount(labels[targets.weight > 0], minlength=len(names))
        n_recent, n_past = recent.sum(), np.sum(self.past)
        among_recent = recent @ (recent - 1) / max(1, n_recent * (n_recent - 1))
        if n_recent * among_recent < _ENOUGH:
            return Tally(self.past, recent)
        if n_past * among_recent >= _ENOUGH and among_recent > _UNLIKE * np.sum(recent * self.past) / n_recent / n_past:
            warn_about_input(
                "The batches seem to be sorted by class: this one's classes were rare in the earlier ones. "
                "An online learner forgets the classes that it no longer sees, so shuffle the rows first."
            )
        return Tally(self.past + recent)
