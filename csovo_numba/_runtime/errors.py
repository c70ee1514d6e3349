"""The library's own exception and warning types."""

import functools
import sys
import warnings
from typing import Any


class NotFittedError(ValueError, AttributeError):
    """A model was used before `fit`. If scikit-learn is imported, its own `NotFittedError` catches this too.

    Examples
    --------
    >>> from csovo_numba import CSOVO, NotFittedError
    >>> try:
    ...     CSOVO().predict([[1]])
    ... except NotFittedError as error:
    ...     print(error)
    This CSOVO is not fitted yet; call fit first.
    """


class ConvergenceWarning(UserWarning):
    """A solver stopped at its iteration cap. The model can be used, and its `converged_` is False.

    Examples
    --------
    >>> import warnings
    >>> from csovo_numba import CSOVO, ConvergenceWarning, Logistic
    >>> with warnings.catch_warnings():
    ...     warnings.simplefilter("ignore", ConvergenceWarning)
    ...     model = CSOVO(Logistic(max_iter=1)).fit([[1], [2], [8], [9]], [0, 0, 1, 1])
    >>> model.converged_
    False
    """


class InputWarning(UserWarning):
    """A result is right by a stated rule, but may surprise you. The message names the place, and says how it was read.

    `warnings.simplefilter("error", InputWarning)` makes each of these an error, and "ignore" silences them.

    Examples
    --------
    >>> import warnings
    >>> from csovo_numba import CSOVO, InputWarning
    >>> with warnings.catch_warnings(record=True) as caught:
    ...     warnings.simplefilter("always", InputWarning)
    ...     answers = CSOVO().fit({"city": ["Oslo", "Rome"]}, [0, 1]).predict({"city": ["Lima"]})
    >>> caught[0].category.__name__
    'InputWarning'
    """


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
