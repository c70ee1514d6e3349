"""The mask of the classes that a prediction may return."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from .._runtime.arrays import Array
from .._tables.arrays import as_numbers, refuse
from .._tables.frames import column_labels, has_numbered_columns, is_frame, is_numbered
from .labels import as_classes, label_array, positions, respell
from .order import require_one_row_order


def as_allowed(value: Any, n_rows: int, classes: Array, **beside: Any) -> Array | None:
    """A mask (n_rows, n_classes). A frame, series or dict is aligned by its labels.

    A frame's rows must be in the order of the arguments `beside` it.
    """
    if value is None:
        return None
    names = None
    if is_frame(value):
        names = None if has_numbered_columns(value) else column_labels(value)
        require_one_row_order(**beside, allowed=value)
    elif hasattr(value, "keys"):
        names = value.keys()
    mask = np.asarray(list(value.values()) if isinstance(value, Mapping) else value)
    n_classes = len(classes)
    if mask.ndim == 2 or all(isinstance(item, bool) for item in mask.ravel().tolist()):
        mask = as_numbers("allowed", mask)
    else:  # [0, 1] might be a list of labels
        raise ValueError("allowed must be a mask of booleans, one for each class, not a list of labels or numbers.")
    if mask.shape not in ((n_classes,), (n_rows, n_classes)) or not np.isin(mask, (0, 1)).all():
        raise ValueError(
            f"allowed must be a boolean mask of shape ({n_classes},) or ({n_rows}, {n_classes}), "
            f"got {mask.dtype} of shape {mask.shape}."
        )
    if names is not None and not is_numbered(names):
        labels = respell(as_classes("allowed", label_array(list(names))), [classes])
        mask = mask[..., positions("classes_", classes, labels, "the labels of allowed")]
    mask = np.broadcast_to(mask.astype(bool), (n_rows, n_classes))
    refuse("allowed", ~mask.any(axis=1), "no allowed class")
    return mask
