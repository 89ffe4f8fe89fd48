"""Integrate one scalar parameter out of a model's density, to nearly full precision."""

from typing import TYPE_CHECKING

import numpy as np
from scipy.special import logsumexp

if TYPE_CHECKING:
    from validation.model.density import Density, Points

# The trapezoid rule after x = centre + width·sinh(t) converges geometrically on a smooth density,
# whether its tails are light or heavy.
_STEP = 0.04
_T = _STEP * np.arange(-500, 501)


@np.errstate(all="ignore")
def integrate(density: "Density", points: "Points", name: str) -> np.ndarray | None:
    """Return log ∫ p(data, parameters) over ``name``, with the others at each of the ``points``.

    It is None unless ``name`` is one number. It is NaN wherever halving the step would change it,
    as it would at a wall or a second, narrow mode.
    """
    sizes = [int(np.prod(shape)) for shape in density.shapes]
    index = density.graphs.parameters.index(name)
    if sizes[index] != 1:
        return None
    axis, x = sum(sizes[:index]), density.unconstrain(points)
    inside = np.isfinite(x).all(axis=1)
    centre, width = x[:, axis, None].copy(), np.ones((len(x), 1))
    for t in (_T[::4], _T[::4], _T):  # The coarse passes find the peak and its width.
        lines = np.repeat(x[:, None], len(t), axis=1)
        lines[..., axis] = nodes = centre + width * np.sinh(t)
        terms = density.logp(lines.reshape(-1, x.shape[1])).reshape(nodes.shape)
        terms += np.log(width * np.cosh(t) * (t[1] - t[0]))
        total = logsumexp(terms, axis=1)
        reached = np.exp(terms - total[:, None]).cumsum(axis=1)
        low, high = ((reached < level).sum(axis=1, keepdims=True) for level in (0.2, 0.8))
        ends = np.take_along_axis(nodes, np.hstack([low - 1, high + 1]).clip(0, len(t) - 1), 1)
        centre, width = ends.mean(axis=1, keepdims=True), np.diff(ends) / 2
    coarser = logsumexp(terms[:, ::2], axis=1) + np.log(2)
    converged = (np.abs(total - coarser) < 1e-10) & (terms[:, [0, -1]].max(axis=1) < total - 30)
    # The others are held in unconstrained coordinates, which must hold their values too.
    moved = density.constrain(lines[:, len(_T) // 2 + 10])
    for other in (other for other in moved if other != name):
        close = np.isclose(moved[other], points[other], rtol=1e-9, atol=0)
        converged &= close.reshape(len(x), -1).all(axis=1)
    jacobians = density.log_jacobians(x)
    total -= sum(term for other, term in jacobians.items() if other != name)
    return np.where(inside & converged, total, np.nan)
