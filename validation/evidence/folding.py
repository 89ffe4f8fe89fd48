"""A posterior with its repeats folded away: one turn of each angle, and one labelling."""

from collections.abc import Sequence
from itertools import pairwise, permutations

import numpy as np
from scipy.special import logsumexp

from validation.estimators.bridge import LogDensity
from validation.evidence.box import Box
from validation.evidence.labels import Labelling, moved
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

    def __init__(self, layout: Layout, logp: LogDensity, labellings: Sequence[Labelling]) -> None:
        self._layout, self._logp, self._labellings = layout, logp, labellings
        self._inexact = next((each for each in labellings if not each.exact), None)
        size = len(self._inexact.centre) if self._inexact else 1
        self._orders = np.array(list(permutations(range(size))))

    @property
    def evaluations(self) -> int:
        """Of the model, for each point."""
        return len(self._orders)

    @np.errstate(all="ignore")
    def fold(self, x: np.ndarray, rng: np.random.Generator, chains: int = 0) -> np.ndarray:
        """Relabel points. If they are ``chains`` of draws, the result follows `logp`."""
        if not self._labellings:
            return x
        natural, sound = self._layout.natural(x), np.isfinite(x).all(axis=1)
        for labelling in self._labellings:
            sources = labelling.draw_sources(natural, rng)
            natural = moved(labelling.parts, natural, sources)
            if not labelling.exact:
                groups = np.unique(sources, axis=0, return_inverse=True)[1]
        folded = np.where(sound[:, None], self._layout.unconstrained(natural), x)
        if self._inexact is None or not chains:
            return folded
        # A draw follows the density of the labelling that it came from, and not their mean.
        log_weights = self._mean_logp(self._inexact, natural) - self._logp(x)
        return folded[_resampled(np.where(sound, log_weights, -np.inf), groups, chains, rng)]

    @np.errstate(all="ignore")
    def logp(self, x: np.ndarray) -> np.ndarray:
        if not self._labellings:
            return self._logp(x)
        natural = self._layout.natural(x)
        heights = self._mean_logp(self._inexact, natural) if self._inexact else self._logp(x)
        return heights + sum(labelling.log_weight(natural) for labelling in self._labellings)

    def _mean_logp(self, labelling: Labelling, natural: np.ndarray) -> np.ndarray:
        logp = self._layout.at_natural(self._logp)
        heights = [logp(moved(labelling.parts, natural, order)) for order in self._orders]
        return logsumexp(heights, axis=0) - np.log(len(heights))


def _resampled(
    log_weights: np.ndarray, groups: np.ndarray, chains: int, rng: np.random.Generator
) -> np.ndarray:
    """Weigh each group's draws among themselves, by Metropolis steps along each chain.

    A rejection repeats a draw, so the diagnostics see what the weighting has cost.
    """
    log_weights = log_weights.copy()
    for group in (groups == label for label in range(groups.max() + 1)):
        log_weights[group] -= logsumexp(log_weights[group]) - np.log(group.sum())
    steps = np.arange(len(groups)).reshape(chains, -1).T.copy()
    for before, now in pairwise(steps):
        stays = log_weights[before] - log_weights[now] > rng.exponential(size=chains)
        now[stays] = before[stays]
    return steps.T.ravel()
