"""A tape: the compiled calls that answer one row, noted down in place of being made.

Encodings, scorers and decoders do their arithmetic in *steps*: compiled functions that write to arrays which they
are given. So one text serves a batch, a quick answer from Python, which replays the tape, and an exported model,
which is made from it. While a tape is being made, its arrays hold no values, so only steps may read them.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from .arrays import Array
from .memory import aligned_empty


class Call(NamedTuple):
    step: Callable[..., Any]
    arguments: tuple[Any, ...]
    is_check: bool  # then the row cannot be answered unless the step returns True


class Tape:
    """Fill in the `inputs`, replay it, and read the `output`. Each is of one row."""

    output: Array

    def __init__(self) -> None:
        self.calls: list[Call] = []
        self.scratch: list[Array] = []  # what the steps write to; all other arguments are constants
        self.inputs: dict[str, Array] = {}

    def input(self, name: str, *shape: int, dtype: Any) -> Array:
        self.inputs[name] = self.zeros((1, *shape), dtype)
        return self.inputs[name]

    def zeros(self, shape: tuple[int, ...], dtype: Any) -> Array:
        array = aligned_empty(shape, dtype)
        array.fill(0)
        self.scratch.append(array)
        return array

    def replay(self) -> bool:
        """Make the calls, and say whether every check held."""
        for step, arguments, is_check in self.calls:
            result = step(*arguments)
            if is_check and not result:
                return False
        return True
