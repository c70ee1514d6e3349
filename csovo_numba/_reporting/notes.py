"""What a comparison says of how its methods were judged, where that is not plain."""

from typing import Any

from .._core.configurable import is_prefitted
from .._core.learner import is_pretrained
from .._deciding.estimator import RiskEstimator
from .._showing.text import shortened
from .comparison import BLIND
from .methods import is_priced, ours_in

_PRICED = "Judged by the answers of least expected cost under its probabilities"
_OWN_RULE = "Judged by its own answers, as it has class weights, a threshold or no probabilities"
_PRETRAINED = "Not refitted, so its cost is honest only if it never learnt from these rows"
_REFITTED = "Fitted anew on each fold; to judge it as it is, wrap it in Pretrained"
_RANKED = "Kept within the limits by its scores, as it has no expected costs"


def notes_on(named: dict[str, Any], is_limited: bool) -> list[str]:
    names: dict[str, list[str]] = {}
    for name, method in named.items():
        for note in _notes(name, method, is_limited):
            names.setdefault(note, []).append(shortened(name))
    return [f"{note}: {', '.join(listed)}." for note, listed in names.items()]


def _notes(name: str, method: Any, is_limited: bool) -> list[str]:
    ours, priced = ours_in(method), is_priced(name, method)
    deciders = [each for each in ours if isinstance(each, RiskEstimator)]
    learners = [given for each in deciders for given in each._given_learners()]
    notes = [] if ours or name == BLIND else [_PRICED if priced else _OWN_RULE]
    if is_prefitted(method) or any(map(is_pretrained, learners)):
        notes.append(_PRETRAINED)
    elif hasattr(method, "classes_") and not ours:
        notes.append(_REFITTED)
    if is_limited and not (priced or deciders):
        notes.append(_RANKED)
    return notes
