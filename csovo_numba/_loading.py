"""`load`. It stands above everything else, since a file may hold any estimator, learner or record."""

from __future__ import annotations

import importlib
import os
from typing import TYPE_CHECKING, Any, BinaryIO

from ._core.configurable import Configurable
from ._core.estimator import Estimator
from ._core.model import Model
from ._records.file import read_file
from ._records.record import expect, is_ours
from ._records.values import Reader, class_name, require_known

if TYPE_CHECKING:
    from ._deciding.estimator import RiskEstimator

    class LoadedModel(RiskEstimator, Any):
        """Only the file knows the class. So editors offer every estimator's methods, and it passes for any."""

else:
    LoadedModel = Estimator


def load(path: str | os.PathLike[str]) -> LoadedModel:
    """Read a model that its `save` method wrote, in this release or an earlier one.

    Nothing is imported or run on the file's word. So if it names a class of your own, define or import that first.

    Parameters
    ----------
    path : str or path-like
        The file to read.

    Returns
    -------
    estimator
        The fitted model, of the class that was saved.

    Raises
    ------
    ValueError
        If the file is damaged or altered, or comes from a newer release.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> from csovo_numba import CSOVO, load
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "sizes.csovo")
    ...     CSOVO().fit([[1], [9]], ["small", "large"]).save(path)
    ...     model = load(path)
    >>> model.predict([[8]]).tolist()
    ['large']
    """
    with open(os.fspath(path), "rb") as file:
        try:
            return _estimator_in(file)
        except (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, RecursionError) as error:
            reason = error if isinstance(error, ValueError) else f"its header is inconsistent ({error!r})"
            raise ValueError(f"Cannot load {os.fspath(path)!r}: {reason}.") from None


def _estimator_in(file: BinaryIO) -> Any:
    header, arrays = read_file(file)
    ours = _public_classes()
    reader = Reader(header["records"], arrays, lambda name: _find_class(name, ours))
    estimator = reader.read(header["estimator"])
    model = reader.read(header["model"])
    expect(isinstance(estimator, Estimator) and isinstance(model, Model), "its header")
    model.check()
    estimator._adopt(model)
    return estimator


def _public_classes() -> dict[str, type]:
    """The estimators and learners. Importing them also makes the tags of all their records known."""
    package = importlib.import_module(__package__)
    public = {name: getattr(package, name) for name in package.__all__}
    return {name: kind for name, kind in public.items() if isinstance(kind, type) and issubclass(kind, Configurable)}


def _find_class(name: str, ours: dict[str, type]) -> type:
    module, _, own_name = name.rpartition(":")
    if not module:
        require_known("the class", [name], ours)
        return ours[name]
    theirs = [kind for kind in _descendants(Configurable) if not is_ours(kind) and kind.__qualname__ == own_name]
    found = [kind for kind in theirs if class_name(kind) == name]
    if not found:  # a script's class is in `__main__` when it is run, and in its own module when it is imported
        found = [kind for kind in theirs if "__main__" in (module, kind.__module__)]
    modules = sorted({kind.__module__ for kind in found})
    if len(modules) > 1:
        raise ValueError(f"it holds the class {own_name} of a script, and {' and '.join(modules)} each define one")
    if not found:
        raise ValueError(f"it holds the class {own_name} of the module {module}; define or import that first")
    return max(found, key=lambda kind: kind._number)  # a notebook may have defined it several times


def _descendants(kind: Any) -> list[Any]:
    return [each for child in kind.__subclasses__() for each in (child, *_descendants(child))]
