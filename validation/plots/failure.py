"""A failed claim against the reference, at its counterexample."""

import re

import numpy as np
from matplotlib.axes import Axes

from validation.plots import style
from validation.plots.posterior import draw_density
from validation.plots.scenes import only
from validation.plots.style import NothingToPlot
from validation.results import DerivationResult, Marginal, Result, Row


def counterexample(
    result: Result | DerivationResult, claim: str | None = None, ax: Axes | None = None
) -> Axes:
    """Draw a failed claim, the first by default, against the reference.

    A claim that is a curve is drawn as one. If it is a number, or its error is too small to show
    in a curve, the number that decided the verdict is set beside each route's value.
    """
    found = only(result)
    failed = {c.name: c.counterexample for c in found.claims if c.counterexample}
    name = claim or next(iter(failed), "")
    if name not in failed:
        raise NothingToPlot(f"{claim} has not failed" if claim else "no claim has failed")
    if not failed[name].rows:
        raise NothingToPlot(f"{name} gave no number to compare")
    curve = failed[name].picture
    if curve is None:
        return _numbers(failed[name].rows[0], ax)
    if isinstance(curve, Marginal):
        return draw_density(curve, ax)
    ax, marker = style.prepared(ax), "o" if curve.x.dtype.kind == "i" else ""
    ax.plot(curve.x, curve.exact, **style.EXACT, marker=marker, label="exact")
    ax.plot(curve.x, curve.claimed, **style.CLAIMED, marker=marker, label="claimed")
    name, *rest = re.split(r"(?=, [a-z])", curve.x_label, maxsplit=1)
    return style.finish(ax, style.symbol(name) + "".join(rest), curve.y_label)


def _numbers(row: Row, ax: Axes | None) -> Axes:
    if not np.isfinite(row.claimed):
        raise NothingToPlot(f"the claimed value is {row.claimed}")
    values = {
        "claimed": ((row.claimed, 0), style.INK, "X"),
        "exact": (row.exact is not None and (row.exact, 0), style.BLUE, "o"),
        "MCMC": (row.mcmc, style.ORANGE, "s"),
        "bridge": (row.bridge, style.VERMILION, "D"),
    }
    ax = style.prepared(ax)
    names: list[str] = []
    for name, (found, colour, marker) in values.items():
        if found:
            ax.errorbar(found[0], len(names), xerr=2 * found[1], fmt=marker, color=colour, ms=9)
            names.append(name)
    ax.set_yticks(range(len(names)), names)
    ax.set_ylim(len(names) - 0.5, -0.5)
    ax.margins(x=0.15)
    return style.finish(ax, row.quantity, "")
