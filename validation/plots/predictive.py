"""The predictive distribution over the data."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from validation.plots import style
from validation.plots.scenes import Plottable, scene

_MOST_POINTS = 1000


def predictive_band(
    result: Plottable, ax: Axes | None = None, *, x: ArrayLike | None = None
) -> Axes:
    """Draw the median and central 95% of a new observation, over the data.

    ``x`` places each row along the axis, for a design made of basis functions.
    """
    band, ax = scene(result).band(x), style.prepared(ax)
    order = np.argsort(band.grid)
    grid = band.grid[order]
    if not np.ptp(grid):  # A band of no width could not be seen.
        order, grid = order[[0, 0]], grid[0] + np.array([-0.5, 0.5])
    if band.closed_form is not None and np.isfinite(band.closed_form).all():
        lower, median, upper = band.closed_form[:, order]
        ax.fill_between(grid, lower, upper, color=style.SKY, alpha=0.3, lw=0, label="exact 95%")
        ax.plot(grid, median, **style.EXACT)
    for name, curves, look in (
        ("MCMC 95%", band.mcmc, style.SAMPLED),
        ("claimed 95%", band.claimed, style.CLAIMED),
    ):
        if curves is not None:
            ax.plot(grid, curves[:, order].T, **look)[0].set_label(name)
    step = -(-len(band.y) // _MOST_POINTS)
    ax.plot(
        band.x[::step],
        band.y[::step],
        "o",
        color=style.INK,
        markersize=4.5 if len(band.y) < 100 else 2.5,
        alpha=1 if len(band.y) < 300 else 0.4,
        label="data" if step == 1 else f"1 row in {step:,}",
    )
    if (band.x == band.x.round()).all():
        ax.xaxis.set_major_locator(MaxNLocator(5, integer=True, min_n_ticks=1))
    return style.finish(ax, band.covariate, band.response)
