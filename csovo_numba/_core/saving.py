"""An estimator and its fitted model, as the header of a model file."""

import numbers
import os
from collections.abc import Set
from typing import Any

import numpy as np

from .. import __version__
from .._records.file import write_file
from .._records.values import Writer
from .._tables.frames import is_frame, is_pandas
from .configurable import Configurable
from .model import Model


def save(estimator: Configurable, model: Model, path: "str | os.PathLike[str]") -> None:
    writer = Writer(Configurable)
    header = {
        "estimator": writer.write(_with_plain_settings(estimator, model)),
        "model": writer.write(model),
        "records": writer.records,
        "library": __version__,
    }
    write_file(path, header, writer.arrays)


def _with_plain_settings(estimator: Configurable, model: Model) -> Configurable:
    """The estimator with a frame turned into a dict, a generator into the seed that it gave, and `cv` into a name."""
    given = estimator.get_params(deep=False)
    changes: dict[str, Any] = {}
    if is_frame(given.get("cost_matrix")) and model.matrix is not None:
        changes["cost_matrix"] = model.matrix.as_dict()
    if isinstance(given.get("random_state"), np.random.Generator | np.random.RandomState):
        changes["random_state"] = model.seed
    if is_pandas(given.get("at_most")):
        changes["at_most"] = dict(given["at_most"].items())
    if isinstance(given.get("categorical"), Set):
        changes["categorical"] = list(given["categorical"])
    if not isinstance(given.get("cv"), numbers.Integral | str | None):
        changes["cv"] = type(given["cv"]).__name__  # a splitter is code, and splits are of rows that the file lacks
    return estimator._with(**changes)
