"""The drawing behind a `Comparison`'s two plots."""

import textwrap
from typing import Any

import numpy as np

from .._core.display import figure
from .._runtime.arrays import Array


def bars(names: list[str], costs: Array, errors: Array, colours: list[str], ax: Any) -> Any:
    ax = ax or _new_axes(7, 1.2 + 0.45 * len(names))
    lengths, errors = np.where(np.isfinite(costs), costs, 0), np.nan_to_num(errors)
    ax.barh(range(len(names)), lengths, xerr=errors, color=colours, capsize=3)
    for place, (cost, end) in enumerate(zip(costs, np.maximum(0, lengths + errors))):
        ax.annotate(figure(cost), (end, place), (5, 0), textcoords="offset points", va="center")
    ax.set_yticks(range(len(names)), [textwrap.fill(_plain(name), 40) for name in names])
    ax.set_xlabel("cross-validated mean cost, with its standard error")
    ax.margins(x=0.12)
    ax.invert_yaxis()
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def heat_map(cells: Array, truths: Array, answers: Array, title: str, ax: Any) -> Any:
    ax = ax or _new_axes(min(11, 4.5 + 0.3 * len(answers)), min(10, 3 + 0.3 * len(truths)))
    largest = cells[np.isfinite(cells)].max(initial=0) or 1
    image = ax.imshow(np.minimum(cells, largest), cmap="Reds", vmin=0, vmax=largest, aspect="auto")
    for (true, answer), value in np.ndenumerate(cells):
        if value and max(cells.shape) <= 12:
            ink = "white" if value > 0.6 * largest else "black"
            ax.text(answer, true, figure(value, 2), ha="center", va="center", color=ink, size=9)
    places, names = _ticks(answers)
    rotation, anchor = (45, "right") if sum(map(len, names)) > 30 else (0, "center")
    ax.set_xticks(places, names, rotation=rotation, ha=anchor)
    ax.set_yticks(*_ticks(truths))
    ax.set_title("\n".join(textwrap.fill(_plain(line), 45) for line in title.splitlines()), size=11)
    ax.figure.colorbar(image, ax=ax, label="part of the mean avoidable cost")
    return ax


def _ticks(labels: Array) -> tuple[range, list[str]]:
    places = range(0, len(labels), 1 + len(labels) // 40)
    return places, [_plain(label) for label in labels[:: places.step].tolist()]


def _plain(label: Any) -> str:
    return str(label).replace("$", r"\$")  # or matplotlib would read it as mathematics


def _new_axes(width: float, height: float) -> Any:
    try:
        import matplotlib.pyplot as plt
    except ImportError as error:
        raise ImportError("Plots need matplotlib: install it, or this package's `plot` extra.") from error
    return plt.subplots(figsize=(width, height), layout="constrained")[1]
