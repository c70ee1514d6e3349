"""The drawing of where a method's avoidable cost goes."""

import textwrap
from typing import Any

import numpy as np

from .._runtime.arrays import Array
from .._showing.axes import new_axes, plain
from .._showing.text import figure


def heat_map(cells: Array, truths: Array, answers: Array, title: str, ax: Any) -> Any:
    ax = ax or new_axes(min(11, 4.5 + 0.3 * len(answers)), min(10, 3 + 0.3 * len(truths)))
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
    ax.set_title("\n".join(textwrap.fill(plain(line), 45) for line in title.splitlines()), size=11)
    ax.figure.colorbar(image, ax=ax, label="part of the mean avoidable cost")
    return ax


def _ticks(labels: Array) -> tuple[range, list[str]]:
    places = range(0, len(labels), 1 + len(labels) // 40)
    return places, [plain(label) for label in labels[:: places.step].tolist()]
