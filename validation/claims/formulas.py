"""A formula for a log density against a reference's, with one call of the claim for each point."""

from collections.abc import Callable, Sequence

import numpy as np

from validation.claims.comparison import Comparison, show_point
from validation.claims.densities import log_densities
from validation.model.density import Points, count, joined
from validation.model.example import Model
from validation.model.probes import NEGLIGIBLE
from validation.reference.estimate import Estimate

UNDERFLOW = -500.0  # A right formula may give a log density below this as -inf.

_MOST_REMOTE = 6, 12  # For a continuous parameter, and for a discrete one.


def points_to_try(model: Model, moved: Sequence[str]) -> tuple[Points, np.ndarray]:
    """The probes, then the landmarks of the ``moved`` parameters, and which of them are remote. A
    discrete parameter's are not: its probes may all be alike, and rounding does not grow there."""
    batches, remote = [model.probes], [False] * count(model.probes)
    for name in moved:
        discrete = model.is_discrete(name)
        batches.append({n: v[: _MOST_REMOTE[discrete]] for n, v in model.remote(name).items()})
        remote += [not discrete] * count(batches[-1])
    return joined(batches), np.array(remote)


def beside_density(
    formula: Callable[[int], float],
    points: Points,
    theirs: Estimate,
    remote: np.ndarray,
    *,
    proportional: bool,
    settles: bool = True,
    where: str = "",
    quantity: str = "log density",
) -> Comparison:
    """Outside the support a formula need not hold, so it is not called there."""
    heights = np.nan_to_num(theirs.value, nan=-np.inf, neginf=-np.inf)
    flat = np.hstack([values.reshape(len(heights), -1) for values in points.values()])
    repeated = ~np.isin(np.arange(len(flat)), np.unique(flat, axis=0, return_index=True)[1])
    faint = heights < heights.max() - NEGLIGIBLE
    discrete = all(values.dtype.kind != "f" for values in points.values())
    wanted = (heights > -np.inf) & ~repeated & ~(faint & (remote | discrete))
    ours = np.zeros(len(wanted))
    ours[wanted] = [formula(index) for index in np.flatnonzero(wanted).tolist()]
    wanted &= (ours > -np.inf) | (heights > UNDERFLOW + (heights.max() if proportional else 0))
    return log_densities(
        lambda row, _: show_point(points, row),
        ours[:, None],
        Estimate(np.where(wanted, theirs.value, np.nan), theirs.error)[:, None],
        remote=(remote | repeated | (~wanted & ~np.isnan(theirs.value)))[:, None],
        proportional=proportional,
        settles=settles,
        where=where,
        quantity=quantity,
    )
