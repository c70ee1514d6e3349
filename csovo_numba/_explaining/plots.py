"""The drawing behind an `Explanation`'s two plots."""

from typing import Any

import numpy as np

from .._runtime.arrays import Array
from .._showing.axes import BLUE, GREY, ORANGE, finished, new_axes, plain
from .._showing.text import figure, one_line, signed

_MOST_COLUMNS, _MOST_DOTS, _MOST_COLOURS = 15, 2000, 10


def waterfall(names: list[str], steps: Array, baseline: float, label: str, ax: Any) -> Any:
    ax = ax or new_axes(7.5, 1.6 + 0.36 * len(names))
    ends = baseline + np.append(0, steps.cumsum())
    starts, lengths = np.array([0, *ends[:-1], 0]), np.array([baseline, *steps, ends[-1]])
    colours = [GREY, *(BLUE if step > 0 else ORANGE for step in steps), GREY]
    ax.barh(range(len(lengths)), lengths, left=starts, color=colours)
    texts = [figure(baseline, 3), *map(signed, steps), figure(ends[-1], 3)]
    for place, (start, length, text) in enumerate(zip(starts, lengths, texts)):
        ax.annotate(text, (max(start, start + length), place), (4, 0), textcoords="offset points", va="center", size=9)
    ax.set_yticks(range(len(lengths)), ["a background row, on average", *map(plain, names), "this row"])
    ax.use_sticky_edges = False
    ax.margins(x=0.12, y=0.02)
    return _around_zero(ax, label)


def dots(names: list[str], contributions: Array, answers: Array, unit: str, ax: Any) -> Any:
    order = np.argsort(-abs(contributions).mean(axis=0), kind="stable")[:_MOST_COLUMNS]
    ax = ax or new_axes(7.5, 1.6 + 0.36 * len(order))
    step = 1 + len(answers) // _MOST_DOTS
    values, answers = contributions[::step, order], answers[::step]
    heights = np.arange(len(order)) + np.random.default_rng(0).uniform(-0.25, 0.25, values.shape)
    given = sorted(set(answers.tolist()), key=str)
    drawn = [
        ax.scatter(values[answers == each], heights[answers == each], s=9, alpha=0.5, linewidths=0) for each in given
    ]
    if len(given) <= _MOST_COLOURS:
        ax.legend(drawn, [" " + plain(one_line(each)) for each in given], title="answer", markerscale=2)
    ax.set_yticks(range(len(order)), [plain(names[at]) for at in order])
    return _around_zero(ax, f"contribution to the advantage of a row's answer, in {unit}")


def _around_zero(ax: Any, label: str) -> Any:
    ax.axvline(0, color="black", linewidth=0.8, zorder=0)
    return finished(ax, label)
