"""Where the posterior may have mass that chains would miss.

Starting some chains there can withhold a verdict, but cannot make one: if they stay, they disagree
with the other chains, and the example is unresolved.
"""

from contextlib import suppress

import numpy as np

from validation.errors import Unavailable
from validation.model.density import Points, take
from validation.model.example import Model
from validation.model.probes import NEGLIGIBLE
from validation.reference.base import Reference

_TRIES = 256  # Values of the parameters that a suggestion leaves out, of which it takes the best.
_FAINT = 12  # Nats below the best point. A mode that is fainter is below what sampling resolves.


def restarts(model: Model, mass: Points, count: int, exact: Reference | None = None) -> np.ndarray:
    """Unconstrained points: at the model's own other modes, and where the claim or `closedform`
    puts its ``mass``."""
    density, rng = model.density, model.rng("restarts")
    found = [np.empty((0, len(density.centre)))]
    with suppress(Unavailable):
        if model.landmarks.peaks:
            found.append(_modes(model))
        for name in model.layout.parameters if exact else ():
            if exact and name not in mass and (known := exact.marginal(name)):
                mass = mass | {name: known.draw(count, rng)}
        mass = {n: v for n, v in mass.items() if n in model.layout.parameters and len(v) == count}
        if mass:
            found.append(_completed(model, mass, count, rng))
    return rng.permutation(np.vstack(found))[:, ~density.discrete]


def _modes(model: Model) -> np.ndarray:
    layout, rows = model.layout, []
    base = layout.flatten(model.probes)[0]
    for column, peaks in model.landmarks.peaks.items():
        points = np.where(np.arange(layout.size) == column, peaks[:, None], base)
        x = model.density.unconstrain(layout.unflatten(points))
        heights = model.density.finite_logp(x)
        rows.append(x[heights > heights.max() - _FAINT])
    return np.vstack(rows)


def _completed(model: Model, mass: Points, count: int, rng: np.random.Generator) -> np.ndarray:
    density, probes = model.density, model.density.unconstrain(model.probes)
    around = probes[0] + 3 * rng.standard_t(3, (count * _TRIES, probes.shape[1]))
    x = density.unconstrain(density.constrain(around) | take(mass, np.arange(count).repeat(_TRIES)))
    x = (x + 1e-6 * rng.normal(size=x.shape)).reshape(count, _TRIES, -1)
    heights = density.finite_logp(x)
    # A start with next to no density is not where any mass was missed, and may never climb out.
    worthwhile = heights.max(axis=1) > density.finite_logp(probes).min() - NEGLIGIBLE
    return x[np.arange(count), heights.argmax(axis=1)][worthwhile]
