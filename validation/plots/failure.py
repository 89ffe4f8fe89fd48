"""A failed claim against the reference, at its counterexample."""

from collections.abc import Callable
from functools import partial

import numpy as np
from matplotlib.axes import Axes

from validation.claims.case import Case
from validation.inputs import digest
from validation.plots import curves, style
from validation.plots.posterior import draw_density
from validation.plots.scene import LEVELS, Marginal, quantiles
from validation.plots.scenes import attempt, claimed_marginals, only
from validation.plots.style import NothingToPlot
from validation.results import DerivationResult, Exhibit, Result, Row

_VISIBLE = 0.005  # Curves that are closer than this look like one.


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
    case, exhibit = Case.of(found.derivation, failed[name].inputs, 0), found.exhibit
    if exhibit and digest(exhibit.inputs) != digest(case.inputs):
        exhibit = None
    if name in ("posterior", "posterior_hyperparameters"):
        marginal = attempt(_furthest, case, name, exhibit)
        return draw_density(marginal, ax) if marginal else _numbers(failed[name].rows[0], ax)
    sampled = exhibit.log_evidence.value if exhibit else None
    tracers: dict[str, Callable[[Case, str], curves.Curve | None]] = {
        "log_evidence": curves.evidence,
        "predictive": curves.predictive,
        "predictive_logpdf": curves.predictive,
        "conditionals": curves.conditional,
        "posterior_logpdf": partial(curves.joint_density, log_evidence=sampled),
    }
    trace = tracers.get(name)
    curve = attempt(trace, case, name) if trace and not failed[name].digits_lost else None
    if curve is None or curve.gap < _VISIBLE:
        return _numbers(failed[name].rows[0], ax)
    ax, marker = style.prepared(ax), "o" if curve.x.dtype.kind == "i" else ""
    ax.plot(curve.x, curve.exact, **style.EXACT, marker=marker, label="exact")
    ax.plot(curve.x, curve.claimed, **style.CLAIMED, marker=marker, label="claimed")
    return style.finish(ax, curve.x_label, curve.y_label)


def _furthest(case: Case, claim: str, exhibit: Exhibit | None) -> Marginal | None:
    """The element, or the combination that shows a correlation, on which the claim is worst."""
    found = []
    for name, claimed in claimed_marginals(case, claim).items():
        known = case.closed_marginals.get(name)
        exact = quantiles(known)
        for margin in claimed.margins(LEVELS):
            draws = margin.of(np.concatenate(exhibit.draws[name])) if exhibit else None
            reference = exact.get(margin.label)
            each = Marginal(margin.label, draws, reference, margin.quantiles)
            if reference is None and draws is not None:
                reference = np.quantile(draws, LEVELS)
            if reference is not None and np.isfinite(margin.quantiles).all():
                gap = np.abs(np.interp(margin.quantiles, reference, LEVELS) - LEVELS).max()
                # Draws alone are noisy, so they must show more to be chosen over an exact curve.
                found.append((gap if each.exact is not None else gap / 2 - 0.02, each))
    gap, worst = max(found, key=lambda pair: pair[0], default=(0, None))
    return worst if gap >= _VISIBLE else None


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
