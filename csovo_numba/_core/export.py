"""A model's description as two arrays, with which `kernels.predict` answers in compiled code."""

from typing import Any, NamedTuple

import numpy as np

from .._export.description import ALLOWED, COSTS, ROW, SCORES, SCORES_AT_COSTS, Description, Program, View
from .._export.player import Signature, link, signatures_in, words_of
from .._export.rows import BUILD, HEADER_SIZE
from .._export.scratch import ALIGNMENT
from .._runtime.arrays import Array, read_only
from .._runtime.memory import aligned_empty


class Exported(NamedTuple):
    """A fitted model as plain arrays, for `kernels.predict` and `kernels.scores`. A model's `export()` returns it.

    All models have the same Numba type, so your compiled function serves any of them. It may be pickled for another
    process with the same version of this library. For keeping, `save` the model.

    Attributes
    ----------
    n_features : int
        The number of columns that X must have.
    n_classes : int
        The number of answers, which is the number of columns of the scores and of `costs`.
    n_true_classes : int
        The number of rows of `costs`. It is 0 for a model without probabilities, which takes none.
    build, programs, constants : int or ndarray
        The library's own. They are not for you to read, and may change in any release.

    Examples
    --------
    >>> from csovo_numba import CSOVO
    >>> exported = CSOVO().fit([[1], [5], [9]], ["low", "mid", "high"]).export()
    >>> exported.n_features, exported.n_classes
    (1, 3)
    """

    n_features: int
    n_classes: int
    n_true_classes: int
    build: int  # of the library that made it
    programs: Array  # int64: a header for the fitted costs and one for given ones, as `rows` reads them; then the calls
    constants: Array  # uint8

    def __repr__(self) -> str:
        size = self.programs.nbytes + self.constants.nbytes
        return f"<Exported model of {self.n_features} features and {self.n_classes} classes, {size:,} bytes>"

    def __reduce__(self) -> tuple[Any, ...]:
        """A plain copy would be writable, and so of another type; and another process must link the steps."""
        return _restored, (signatures_in(self.programs[2 * HEADER_SIZE :]) if self.build == BUILD else [], *self)


def _restored(signatures: list[Signature], *fields: Any) -> Exported:
    copy = Exported._make(fields)
    for signature in signatures if copy.build == BUILD else ():
        link(signature)
    return copy._replace(programs=_frozen([copy.programs], np.int64), constants=_frozen([copy.constants], np.uint8))


def export(description: Description) -> Exported:
    headers: list[int] = []
    calls: list[int] = []
    constant_starts = _starts(description.constants)
    for name in (SCORES, SCORES_AT_COSTS):
        if (program := description.programs.get(name)) is None:
            headers += [0] * HEADER_SIZE
            continue
        places, words = _laid_out(program, constant_starts)
        first = 2 * HEADER_SIZE + len(calls)
        headers += [first, first + len(words), *places]
        calls += words
        for call in program.calls:
            link(Signature.of(call))
    return Exported(
        n_features=description.schema.width,
        n_classes=len(description.answers),
        n_true_classes=len(description.truths),
        build=BUILD,
        programs=_frozen([np.array(headers + calls, np.int64)], np.int64),
        constants=_frozen(description.constants, np.uint8),
    )


def _laid_out(program: Program, constant_starts: list[int]) -> tuple[list[int], list[int]]:
    """The size of its scratch, and where its inputs and its output start there; and its calls."""
    starts = _starts(program.scratch)

    def byte_of(view: View) -> int:
        home = constant_starts if view.is_constant else starts
        return home[view.buffer] + view.start * np.dtype(view.dtype).itemsize

    inputs = [byte_of(program.inputs[name]) if name in program.inputs else 0 for name in (ROW, ALLOWED, COSTS)]
    words = [word for call in program.calls for word in words_of(call, byte_of)]
    return [starts[-1], *inputs, byte_of(program.output)], words


def _starts(arrays: list[Array]) -> list[int]:
    """Of arrays laid end to end, each from the start of a cache line; and then their end."""
    return np.cumsum([0, *(array.nbytes + -array.nbytes % ALIGNMENT for array in arrays)], dtype=np.int64).tolist()


def _frozen(arrays: list[Array], dtype: Any) -> Array:
    """The bytes of some arrays, as `_starts` places them, without padding at the end."""
    starts = _starts(arrays)
    joined = aligned_empty((starts[-2] + arrays[-1].nbytes,), np.uint8)
    joined.fill(0)
    for start, array in zip(starts, arrays):
        joined[start : start + array.nbytes] = array.reshape(-1).view(np.uint8)
    assert joined.base is not None
    joined.base.flags.writeable = False
    return read_only(joined.view(dtype))
