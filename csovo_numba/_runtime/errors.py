"""The library's own exception and warning types."""

import functools
import sys
import warnings
from typing import Any


class NotFittedError(ValueError, AttributeError):
    """A model was used before `fit`."""


class ConvergenceWarning(UserWarning):
    """A solver stopped at its iteration cap; the model's `converged_` is False."""


class InputWarning(UserWarning):
    """The data can be used, but looks like a mistake. The message names the place, and says how it was read."""


def warn_about_input(message: str) -> None:
    """Give an `InputWarning` that points at the first line outside this library."""
    frame: Any = sys._getframe()
    level = 1
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("csovo_numba."):
        frame = frame.f_back
        level += 1
    warnings.warn(message, InputWarning, stacklevel=level)


def not_fitted(message: str) -> NotFittedError:
    """The error to raise, which is also scikit-learn's where the user has imported that."""
    theirs = sys.modules.get("sklearn.exceptions")
    return (_joint_error(theirs.NotFittedError) if theirs else NotFittedError)(message)


@functools.cache
def _joint_error(theirs: type) -> type[NotFittedError]:
    members = {"__reduce__": lambda self: (not_fitted, self.args)}
    return type("NotFittedError", (NotFittedError, theirs), members)


def warn_column_vector() -> None:
    """Give the warning that scikit-learn's protocol asks for, to its users only."""
    if theirs := sys.modules.get("sklearn.exceptions"):
        message = "A column-vector y was passed when a 1d array was expected; it is read as labels."
        warnings.warn(message, theirs.DataConversionWarning, stacklevel=5)
