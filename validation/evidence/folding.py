"""A posterior with its repeats folded away: one turn of each angle, and one labelling."""

from collections.abc import Sequence

import numpy as np

from validation.estimators.bridge import LogDensity
from validation.evidence.box import Box
from validation.evidence.labels import Labelling
from validation.evidence.layout import Layout


class Turn:
    """One turn of each angle, cut opposite the draws, and stretched over the whole line."""

    def __init__(self, angles: np.ndarray, draws: np.ndarray) -> None:
        self._angles = np.flatnonzero(angles)
        self._cut = np.angle(np.exp(1j * draws[:, self._angles]).sum(axis=0)) - np.pi
        self._box = Box(self._cut, self._cut + 2 * np.pi, len(self._angles))

    def fold(self, x: np.ndarray) -> np.ndarray:
        u = x.copy()
        with np.errstate(invalid="ignore"):
            wrapped = self._cut + (x[:, self._angles] - self._cut) % (2 * np.pi)
        u[:, self._angles] = self._box.unconstrain(wrapped)
        return u

    def density(self, logp: LogDensity) -> LogDensity:
        def folded(u: np.ndarray) -> np.ndarray:
            x = u.copy()
            x[:, self._angles], log_jacobian = self._box.constrain(u[:, self._angles])
            return logp(x) + log_jacobian

        return folded if len(self._angles) else logp


class Labels:
    """Each set of exchangeable components, in the sampler's coordinates."""

    def __init__(self, layout: Layout, labellings: Sequence[Labelling]) -> None:
        self._layout, self._labellings = layout, labellings

    @np.errstate(all="ignore")
    def fold(self, x: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        if not self._labellings:
            return x
        natural = self._layout.natural(x)
        for labelling in self._labellings:
            natural = labelling.relabel(natural, rng)
        return np.where(np.isfinite(x).all(axis=1)[:, None], self._layout.unconstrained(natural), x)

    def density(self, logp: LogDensity) -> LogDensity:
        @np.errstate(all="ignore")
        def folded(x: np.ndarray) -> np.ndarray:
            natural = self._layout.natural(x)
            return logp(x) + sum(labelling.log_weight(natural) for labelling in self._labellings)

        return folded if self._labellings else logp
