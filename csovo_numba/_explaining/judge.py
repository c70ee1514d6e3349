"""What an explanation needs of a fitted model."""

from collections.abc import Callable
from typing import Any, NamedTuple

from .._features.batch import Batch
from .._runtime.arrays import Array

ENDLESS = 1e280  # an expected cost that only an infinite one explains


class Judge(NamedTuple):
    """How a model weighs the answers, for the rows of one call."""

    answers: Array
    decoder: Callable[[slice], Any]  # that decides a span of the rows
    merits: Callable[[Batch, slice], Array]  # of each answer, higher for the better
    outputs: Callable[[Batch], Array]  # for any rows: their merits or, if there are `matrices`, their chances
    matrices: Array | None  # of costs: one, or one for each row
    unit: str
