"""How a parameter is described once, and shown in full in every docstring that names it."""

import inspect
import re
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")


def glossary(text: str) -> Callable[[T], T]:
    """A decorator that writes the numpydoc entries of `text` into the docstring of a class or function.

    A line of that docstring with nothing but their names, such as `X, sample_weight`, is replaced by those entries.
    """
    entries = {entry.partition(" : ")[0]: entry for entry in re.split(r"\n(?=\S)", text.strip())}

    def expanded(line: str) -> str:
        names = line.split(", ")
        return "\n".join(entries[name] for name in names) if all(name in entries for name in names) else line

    def describe(target: T) -> T:
        if target.__doc__:  # `python -OO` drops docstrings
            target.__doc__ = "\n".join(map(expanded, inspect.cleandoc(target.__doc__).splitlines()))
        return target

    return describe
