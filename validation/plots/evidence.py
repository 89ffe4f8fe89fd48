"""The evidence: how the bridge reaches it, and what it is made of."""

from functools import partial
from itertools import takewhile
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import NullLocator, StrMethodFormatter

from validation.plots import style
from validation.plots.scenes import Plottable, scene

if TYPE_CHECKING:
    from validation.datasets.selection import ModelScore, Selection

MOST_MODELS = 20


def bridge_convergence(result: Plottable, ax: Axes | None = None) -> Axes:
    """Draw the log evidence as the bridge's points accumulate, against the exact value.

    The line is the running mean of their importance ratios, within two standard errors. The
    final estimate also weighs the MCMC draws.
    """
    found, ax = scene(result).evidence(), style.prepared(ax)
    (replicates, length), (value, error) = found.log_ratios.shape, found.bridge
    used = np.unique(np.geomspace(min(4, length), length, 60).round().astype(int))
    means = np.exp(found.log_ratios - value).cumsum(axis=1)[:, used - 1] / used
    mean = means.mean(axis=0)
    running, spread = value + np.log(mean), 2 * means.std(axis=0, ddof=1) / mean / replicates**0.5
    points = used * replicates
    ax.fill_between(points, running - spread, running + spread, color=style.ORANGE, alpha=0.2, lw=0)
    ax.plot(points, running, **style.SAMPLED, label="running estimate")
    for name, level, look in (
        ("exact", found.exact, style.EXACT),
        ("claimed", found.claimed, style.CLAIMED),
    ):
        if level is not None:
            ax.plot(points[[0, -1]], [level, level], **look, label=name)
    ax.errorbar(
        points[-1], value, 2 * error, fmt="D", color=style.VERMILION, zorder=3, label="bridge"
    )
    ax.set_xscale("log", base=4)
    ax.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    ax.xaxis.set_minor_locator(NullLocator())
    ax.ticklabel_format(axis="y", useOffset=False, style="plain")
    return style.finish(ax, "evaluations of the model", "log evidence")


def occam(result: "Selection", ax: Axes | None = None) -> Axes:
    """Draw each model's log evidence as its best fit, pulled back by its Occam factor.

    Of more than `MOST_MODELS` models, the most probable are drawn.
    """
    models, ax = _drawn(result), style.prepared(ax)
    fits, evidences = np.array([[m.log_best_fit, m.log_evidence] for m in models]).T
    labels, rows = _labels(models), _rows(models)
    write = partial(ax.text, 0.01, transform=ax.get_yaxis_transform())
    # A hopeless model would squash the contest between the others, so it gets an arrow instead.
    far = fits < evidences.max() - 4 * np.abs(fits - evidences).max()
    for row, evidence in zip(rows[far], evidences[far], strict=True):
        write(row, f"← {evidence:,.1f}".replace("-", "−"), va="center")
    for row, label in zip(rows, labels, strict=True):
        write(row - 0.5, label, va="bottom", bbox={"color": "white", "pad": 0}, in_layout=False)
    ax.set(yticks=[], ylim=(rows[-1] + 1, 0))
    ax.spines["left"].set_visible(False)
    fits, evidences, rows = fits[~far], evidences[~far], rows[~far]
    ax.plot(evidences, rows, "D", color=style.BLUE, markersize=8, zorder=3, label="log evidence")
    ax.plot(fits, rows, "o", color=style.INK, markersize=7, zorder=3, label="log best fit")
    ax.hlines(rows, evidences, fits, color=style.ORANGE, linewidth=7, label="log Occam factor")
    ax.axvline(evidences.max(), color=style.BLUE, linewidth=0.8, linestyle=":")
    ax.locator_params(axis="x", nbins=4)
    ax.ticklabel_format(axis="x", useOffset=False)
    return style.finish(ax, "log probability of the data", "")


def occam_height(result: "Selection") -> float:
    """The inches that `occam` needs: for its lines of text, and for the legend and the axis."""
    return 0.19 * float(_rows(_drawn(result))[-1]) + 1.3


def _drawn(result: "Selection") -> list["ModelScore"]:
    kept = {id(model) for model in result.ranked[:MOST_MODELS]}
    return [model for model in result.listed if id(model) in kept]


def _rows(models: list["ModelScore"]) -> np.ndarray:
    """How many lines down each model's bar is. Its label goes above it."""
    return np.cumsum([len(label.splitlines()) + 1.5 for label in _labels(models)]) - 0.75


def _labels(models: list["ModelScore"]) -> list[str]:
    """Long formulas lose only the words with which they all start, so they stay distinct."""
    words = [model.formula.split() for model in models]
    shared = 0
    if max(len(model.formula) for model in models) > style.LINE_LETTERS and len(models) > 1:
        places = zip(*(each[:-1] for each in words), strict=False)
        shared = len(list(takewhile(lambda place: len(set(place)) == 1, places)))
    short = (" ".join(["…"] * bool(shared) + each[shared:]) for each in words)
    return [style.literal(text, most_lines=None) for text in short]
