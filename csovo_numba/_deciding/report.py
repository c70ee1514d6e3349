"""What a fitted model says of its decisions: the bands of its score, and its promises."""

from collections.abc import Callable
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from .._core.scorer import Encoded
from .._features.batch import Batch
from .._learners.pretrained.learner import Calibrated
from .._learners.pretrained.scores import Scores
from .._runtime.arrays import Array
from .._showing.text import digits_for, figure
from .._targets.shares import ANY_CLASS
from .risk import Risk


class Section(NamedTuple):
    rows: list[list[str]]  # the first is the header
    note: str
    are_numbers: bool


class _OneScore(NamedTuple):
    name: str
    knots: Array
    decide: Callable[[Any], Array]  # from scores to places among the answers


def _one_score(risk: Risk) -> _OneScore | None:
    """None unless the answer follows from one pretrained score alone."""
    scorer = risk.sources[0].scorer if len(risk.sources) == 1 else None
    if not (isinstance(scorer, Encoded) and isinstance(scorer.inner, Calibrated)):
        return None
    encoding = scorer.encoding
    if not isinstance(encoding, Scores) or len(encoding.columns) > 1 or risk.direct or risk.prices.limits is not None:
        return None

    def decide(scores: Any) -> Array:
        return risk.decide(Batch(np.array(scores, np.float64).reshape(-1, 1), encoding), None)

    return _OneScore(encoding.name, scorer.inner.knots, decide)


def bands(risk: Risk, answers: Array) -> list[tuple[float, float, Any]] | None:
    if (score := _one_score(risk)) is None:
        return None
    edges = [-np.inf, *_cut_offs(score), np.inf]
    given = answers[score.decide([score.knots[0], *edges[1:-1]])].tolist()
    return [(low, high, answer) for (low, high), answer in zip(pairwise(edges), given)]


def _cut_offs(score: _OneScore) -> list[float]:
    """The least score of each band but the first, to the last bit."""
    found = []
    at_knots = score.decide(score.knots)
    for place in np.flatnonzero(np.diff(at_knots)):
        start, end = score.knots[place : place + 2]
        while (own := score.decide(start)[0]) != at_knots[place + 1]:
            low, start = start, end
            for _ in range(12):
                between = np.linspace(low, start, 65)
                first = int((score.decide(between) != own).argmax())
                low, start = between[first - 1 : first + 1]
            found.append(float(start))
    return found


def promised(risk: Risk, answers: Array) -> dict[tuple[Any, Any], dict[str, float]]:
    if (promises := risk.promises) is None:
        return {}
    truths = [None if truth == ANY_CLASS else risk.truths.tolist()[truth] for truth in promises.truths]
    columns = promises.limits, promises.bounds, promises.rates, promises.n_rows, promises.costs
    return {
        key: dict(zip(("limit", "bound", "rate", "n_rows", "cost"), figures))
        for key, *figures in zip(zip(truths, answers[promises.answers].tolist()), *(each.tolist() for each in columns))
    }


def sections(risk: Risk, answers: Array, has_matrix: bool) -> list[Section]:
    found = []
    if (score := _one_score(risk)) is not None:
        note = "" if has_matrix else "These are for each class's mean costs. A row's own costs move its cut-offs."
        found.append(Section(_band_rows(score, bands(risk, answers) or []), note, are_numbers=False))
    if risk.promises is not None:
        rows = [["promise", "at most", "bound", "seen", "in rows", "cost a row"]]
        for (truth, answer), each in promised(risk, answers).items():
            shares = [f"{100 * each[name]:.3g}%" for name in ("limit", "bound", "rate")]
            name = f"{'any row' if truth is None else truth} gets {answer}"
            rows.append([name, *shares, f"{each['n_rows']:,}", figure(each["cost"], 3)])
        note = (
            f"The bounds hold on new rows like the training rows, with {100 * risk.promises.confidence:g}% confidence."
        )
        found.append(Section(rows, note, are_numbers=True))
    return found


def _band_rows(score: _OneScore, listed: list[tuple[float, float, Any]]) -> list[list[str]]:
    """A cut-off is rounded, and a score that equals it is put on the side that the model puts it."""
    cut_offs = [low for low, _, _ in listed[1:]]
    digits = max(6, digits_for([*cut_offs, score.knots[0], score.knots[-1]]) + 2, digits_for(cut_offs))
    conditions = [score.name] * len(listed)
    for place, cut_off in enumerate(cut_offs):
        text = f"{cut_off:.{digits}g}"
        is_above = float(text) >= cut_off
        conditions[place] += f" {'<' if is_above else '<='} {text}"
        conditions[place + 1] = f"{text} {'<=' if is_above else '<'} {conditions[place + 1]}"
    rows = [
        [condition if cut_offs else f"any {score.name}", str(band[2])] for condition, band in zip(conditions, listed)
    ]
    return [["band", "answer"], *rows]
