"""What all plots share. Each role has an Okabe-Ito colour, and a line style for want of colour."""

import re
from textwrap import wrap
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from rich.cells import cell_len

BLUE, ORANGE, VERMILION, GREEN, PURPLE = "#0072B2", "#E69F00", "#D55E00", "#009E73", "#CC79A7"
SKY, GREY, INK = "#56B4E9", "#777777", "#1A1A1A"

EXACT: dict[str, Any] = {"color": BLUE, "linewidth": 2.2}
CLAIMED: dict[str, Any] = {"color": INK, "linewidth": 1.8, "linestyle": "--"}
SAMPLED: dict[str, Any] = {"color": ORANGE, "linewidth": 1.8}

PANEL_WIDTH = 4.4  # Inches. On a screen of 390 px, its 10-point labels still have 10 px.
PANEL_HEIGHT = 3.3
LINE_LETTERS = 38  # What fits across a panel, even in capitals.
_UPRIGHT_LETTERS = 26  # And up its side.
_LEGEND_LETTERS = 27  # And in one row of a legend, between three keys.

GREEK = {
    "alpha": "α",
    "beta": "β",
    "kappa": "κ",
    "Lambda": "Λ",
    "mu": "μ",
    "nu": "ν",
    "Sigma": "Σ",
    "sigma": "σ",
    "sigma2": "σ²",
    "tau": "τ",
    "theta": "θ",
}


class NothingToPlot(ValueError):
    """The result does not hold what the plot would show. The message says what is missing."""


def panel(height: float = PANEL_HEIGHT) -> Axes:
    """Return the Axes of a figure that pyplot does not track, and that a phone can show."""
    return prepared(Figure(figsize=(PANEL_WIDTH, height), layout="constrained").subplots())


def panels(count: int = 1) -> tuple[Figure, list[Axes]]:
    """Return a figure that pyplot does not track, and its row of Axes."""
    layout = ConstrainedLayoutEngine(wspace=0.06)
    figure = Figure(figsize=(7.0 if count == 1 else 9.6, 3.3), layout=layout)
    return figure, [prepared(ax) for ax in figure.subplots(1, count, squeeze=False)[0]]


def prepared(ax: Axes | None) -> Axes:
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.subplots(figsize=(6.4, 3.8), layout="constrained")[1]
    ax.spines[["top", "right"]].set_visible(False)
    ax.locator_params(nbins=5)
    return ax


def finish(ax: Axes, x: str, y: str) -> Axes:
    """Label the axes, and put the legend above them, where it can hide nothing."""
    ax.set(xlabel=literal(x), ylabel=literal(y, _UPRIGHT_LETTERS))
    if labels := ax.get_legend_handles_labels()[1]:
        fits = len(labels) <= 3 and len("".join(labels)) <= _LEGEND_LETTERS
        ax.legend(
            loc="lower center",
            bbox_to_anchor=(0.5, 1.03),
            ncols=3 if fits else 2,
            frameon=False,
            borderaxespad=0,
            columnspacing=1.1,
            handletextpad=0.5,
        )
    return ax


def literal(text: str, width: int = LINE_LETTERS, most_lines: int | None = 3) -> str:
    """Users' text as a label: never mathematics, and in lines of at most ``width`` letters."""
    text = "".join(each if each.isprintable() else " " for each in text)
    if cell_len(text) > len(text):  # Chinese letters, for one, are twice as wide.
        width = width * 2 // 3
    lines = wrap(text, width)
    if most_lines and len(lines) > most_lines:
        lines = [*lines[: most_lines - 1], "…" + text[1 - width :]]
    return "\n".join(lines).replace("$", r"\$")


def symbol(label: str) -> str:
    """Write the parameter that starts a label in Greek, if that is its name."""
    return re.sub(r"^\w+", lambda word: GREEK.get(word[0], word[0]), label)
