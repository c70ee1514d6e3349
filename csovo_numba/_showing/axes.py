"""What all plots share. matplotlib is imported only when one is drawn."""

import textwrap
from typing import Any

import numpy as np

from .._runtime.arrays import Array
from .text import figure

BLUE, ORANGE, GREY = "#3b76af", "#e08a3c", "#b0b0b0"


def new_axes(width: float, height: float) -> Any:
    try:
        import matplotlib.pyplot as plt
    except ImportError as error:
        raise ImportError("Plots need matplotlib: install it, or this package's `plot` extra.") from error
    return plt.subplots(figsize=(width, height), layout="constrained")[1]


def plain(label: Any) -> str:
    return str(label).replace("$", r"\$")  # or matplotlib would read it as mathematics


def bars(names: list[str], costs: Array, errors: Array, colours: list[str], label: str, ax: Any) -> Any:
    ax = ax or new_axes(7, 1.2 + 0.45 * len(names))
    lengths, errors = np.where(np.isfinite(costs), costs, 0), np.nan_to_num(errors, posinf=0)
    ax.barh(range(len(names)), lengths, xerr=errors, color=colours, capsize=3)
    for place, (cost, end) in enumerate(zip(costs, np.maximum(0, lengths + errors))):
        ax.annotate(figure(cost), (end, place), (5, 0), textcoords="offset points", va="center")
    ax.set_yticks(range(len(names)), [textwrap.fill(plain(name), 40) for name in names])
    ax.margins(x=0.12)
    return finished(ax, label)


def finished(ax: Any, label: str) -> Any:
    """A plot whose lines read from the top down, over a labelled scale."""
    ax.set_xlabel(plain(label))
    ax.invert_yaxis()
    ax.spines[["top", "right"]].set_visible(False)
    return ax
