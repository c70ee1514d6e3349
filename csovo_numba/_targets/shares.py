"""The arguments that are shares of rows: the promises of `at_most`, and `priors`."""

import numbers
from typing import Any, NamedTuple

import numpy as np

from .._runtime.arrays import Array
from .._tables.arrays import as_numbers
from .._tables.frames import is_numbered, is_pandas
from .labels import key_places, positions, show

ANY_CLASS = -1
_MOST_PROMISES = 100
_ROUNDED = 0.011  # by which shares that are typed may miss 1


class Promise(NamedTuple):
    """At most `limit` of the rows of a true class, or of `ANY_CLASS`, get an answer."""

    truth: int
    answer: int
    limit: float
    name: str  # for messages


def as_promises(at_most: Any, truths: Array, answers: Array) -> list[Promise]:
    form = 'at_most must map (true class or None, answer) to a share, as in {("bad", "approve"): 0.05}'
    if not hasattr(at_most, "items"):
        raise ValueError(f"{form}; got {at_most!r}.")
    if len(at_most) > _MOST_PROMISES:
        raise ValueError(f"at_most has {len(at_most):,} promises, but may have at most {_MOST_PROMISES}.")
    promises: dict[tuple[int, int], Promise] = {}
    for key, limit in at_most.items():
        if not (isinstance(key, tuple) and len(key) == 2):
            raise ValueError(f"{form}; it has the key {key!r}.")
        name = f"at_most[{key!r}]"
        if not (isinstance(limit, numbers.Real) and 0 < float(limit) < 1):
            raise ValueError(f"{name} must be a share above 0 and below 1, such as 0.05 for 5%; got {limit!r}.")
        truth = ANY_CLASS
        if key[0] is not None:
            (truth,) = key_places("at_most names the true class", [key[0]], truths, "the true classes")
        (answer,) = key_places("at_most names the answer", [key[1]], answers)
        if (truth, answer) in promises:
            raise ValueError(f"{name} and {promises[truth, answer].name} are the same promise; give it once.")
        promises[truth, answer] = Promise(truth, answer, float(limit), name)
    return list(promises.values())


def is_bare_priors(priors: Any) -> bool:
    return not hasattr(priors, "items") or (is_pandas(priors) and is_numbered(priors.index))


def as_priors(priors: Any, truths: Array, trained: Array, listed: Array) -> Array:
    """The true classes' shares. Bare ones follow `listed`, which may also hold answers that are no class."""
    if isinstance(priors, str | numbers.Number):
        raise ValueError(f"priors must be 'estimate', or a share for each of {show(truths)}; got {priors!r}.")
    if is_bare_priors(priors):
        given = as_numbers("priors", priors).astype(np.float64)
        if given.shape not in (truths.shape, listed.shape):
            raise ValueError(f"priors must have a share for each of {show(listed)}, but has shape {given.shape}.")
        named = truths if given.shape == truths.shape else listed
    else:
        keys, values = [key for key, _ in priors.items()], [value for _, value in priors.items()]
        named = listed[key_places("priors names", keys, listed, "the classes")]
        given = as_numbers("priors", values).astype(np.float64)
    if given.shape != named.shape or not (given >= 0).all():
        raise ValueError(f"priors must be shares from 0 to 1, got {show(given)}.")
    known, shares = np.zeros(len(listed)), np.zeros(len(listed))
    known[positions("classes_", truths, listed)] = trained
    if len(named):
        places = positions("priors", named, listed)
        shares[places] = given
        if len(unseen := listed[(shares > 0) & (known == 0)]):
            raise ValueError(f"priors gives a share to {show(unseen)}, of which training had no rows.")
        known[places] = 0
    if known.any():
        shares += known / known.sum() * max(0, 1 - given.sum())
    if not abs(shares.sum() - 1) <= _ROUNDED:
        raise ValueError(f"priors must be shares that sum to 1, but they sum to {shares.sum():g}.")
    return shares[positions("classes_", truths, listed)] / shares.sum()
