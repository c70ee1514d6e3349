"""`load`. It stands above everything else, since a file may hold any estimator, learner or record."""

import importlib
import os
from typing import Any, BinaryIO

from ._core.configurable import Configurable
from ._core.estimator import Estimator
from ._core.model import Model
from ._records.file import read_file
from ._records.record import expect
from ._records.values import Reader


def load(path: "str | os.PathLike[str]") -> Any:
    """Read a model that `save` wrote. A damaged, altered or newer file raises ValueError."""
    with open(os.fspath(path), "rb") as file:
        try:
            return _estimator_in(file)
        except (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, RecursionError) as error:
            reason = error if isinstance(error, ValueError) else f"its header is inconsistent ({error!r})"
            raise ValueError(f"Cannot load {os.fspath(path)!r}: {reason}.") from None


def _estimator_in(file: BinaryIO) -> Estimator:
    header, arrays = read_file(file)
    reader = Reader(header["records"], arrays, _public_classes())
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
