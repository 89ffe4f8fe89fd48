"""One parameter's draws against its analytic distribution."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from validation.claims.quantiles import PLOT_LEVELS, SCORES
from validation.plots import style
from validation.plots.scenes import Plottable, scene
from validation.plots.style import NothingToPlot
from validation.results import Marginal


def density(result: Plottable, parameter: str | None = None, ax: Axes | None = None) -> Axes:
    """Draw the analytic density over a histogram of the draws.

    ``parameter`` is one number, such as "mu" or "beta[1]", and the first by default.
    """
    return draw_density(scene(result).marginal(parameter), ax)


def ecdf_difference(
    result: Plottable, parameter: str | None = None, ax: Axes | None = None
) -> Axes:
    """Draw the share of the draws below each analytic quantile, less its level.

    A right formula stays wholly inside the band 95% of the time. The band is ArviZ's simultaneous
    one, for as many independent draws as the chains are worth.
    """
    from arviz_stats.base import array_stats
    from arviz_stats.ecdf_utils import get_pointwise_confidence_band, simulate_confidence_bands

    found = scene(result).marginal(parameter)
    analytic = found.exact if found.claimed is None else found.claimed
    if analytic is None or found.draws is None:
        raise NothingToPlot(f"{found.label} needs both draws and an analytic distribution")
    worth = [array_stats.ess(found.draws, method="quantile", prob=p) for p in (0.1, 0.5, 0.9)]
    size = int(np.nanmin([*worth, found.draws.size]))
    pointwise = simulate_confidence_bands(size, 1, PLOT_LEVELS, 0.95, 400, np.random.default_rng(0))
    lower, upper = get_pointwise_confidence_band(pointwise, size, PLOT_LEVELS)
    below = np.searchsorted(np.sort(found.draws, axis=None), analytic, "right") / found.draws.size
    ax = style.prepared(ax)
    ax.fill_between(
        PLOT_LEVELS,
        lower - PLOT_LEVELS,
        upper - PLOT_LEVELS,
        color=style.SKY,
        alpha=0.3,
        lw=0,
        label="95% band",
    )
    ax.axhline(0, color=style.GREY, linewidth=0.8)
    name = "exact" if found.claimed is None else "claimed"
    ax.plot(PLOT_LEVELS, below - PLOT_LEVELS, **style.SAMPLED, label=f"draws − {name}")
    return style.finish(ax, f"{name} CDF of {style.symbol(found.label)}", "ECDF difference")


def trace(result: Plottable, parameter: str | None = None, ax: Axes | None = None) -> Axes:
    """Draw the first 500 draws of up to four chains, with ArviZ's trace plot."""
    import arviz_plots
    from arviz_base import from_dict
    from xarray import Dataset, DataTree

    found = scene(result).marginal(parameter)
    if found.draws is None:
        raise NothingToPlot(f"{found.label} has no draws")
    ax, data = style.prepared(ax), from_dict({"posterior": {"value": found.draws[:4, :500]}})
    target = Dataset({"figure": np.array(ax.figure, object), "plot": np.array(ax, object)})
    collection = arviz_plots.PlotCollection(
        data["posterior"].dataset,
        DataTree(target),
        aes={"color": ["chain"]},
        backend="matplotlib",
        color=[style.BLUE, style.ORANGE, style.GREEN, style.PURPLE],
    )
    visuals: Any = {"trace": {"width": 0.7, "alpha": 0.8}}
    visuals |= dict.fromkeys(["title", "ticklabels", "xlabel"], False)
    arviz_plots.plot_trace(data, plot_collection=collection, visuals=visuals)
    if found.draws.min() > 0 and found.draws.max() > 10 * np.median(found.draws):
        ax.set_yscale("log")
        ax.yaxis.set(major_formatter="{x:g}", minor_formatter="")
    else:
        ax.set_ylim(_window([np.quantile(found.draws, PLOT_LEVELS)], reach=8))
    return style.finish(ax, "draw", style.symbol(found.label))


def draw_density(found: Marginal, ax: Axes | None) -> Axes:
    ax, heights = style.prepared(ax), []
    curves = {"exact": (found.exact, style.EXACT), "claimed": (found.claimed, style.CLAIMED)}
    spreads = [values for values, _ in curves.values() if values is not None]
    if found.draws is not None:
        spreads.append(np.quantile(found.draws, PLOT_LEVELS))
        counts, edges = np.histogram(found.draws, 36, _window(spreads[-1:]))
        bars = counts / found.draws.size / np.diff(edges)
        ax.stairs(bars, edges, fill=True, color=style.ORANGE, alpha=0.55, label="MCMC draws")
        heights.append(bars.max())
    for name, (values, look) in curves.items():
        if values is not None:
            with np.errstate(all="ignore"):
                height = np.gradient(PLOT_LEVELS, SCORES) / np.gradient(values, SCORES)
            ax.plot(values, height, **look, label=name)
            # A pole at the edge of the support would flatten everything else.
            heights.append(min(height.max(), 3 * height[np.abs(SCORES) < 0.7].max()))
    ax.set_xlim(_window(spreads))
    ax.set_ylim(0, 1.08 * max(filter(np.isfinite, heights), default=1))
    return style.finish(ax, style.symbol(found.label), "posterior density")


def _window(spreads: list[np.ndarray], reach: float = 3) -> tuple[float, float]:
    """A range that holds the body of each distribution, however heavy its tails."""
    first, third = np.array([np.interp([0.25, 0.75], PLOT_LEVELS, each) for each in spreads]).T
    ends, room = np.array(spreads)[:, [0, -1]].T, reach * (third - first)
    low, high = np.maximum(ends[0], first - room).min(), np.minimum(ends[1], third + room).max()
    margin = 1e-13 * max(abs(low), abs(high)) if high > low else 0.5
    return float(low - margin), float(high + margin)
