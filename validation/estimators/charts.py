"""Coordinates in which a posterior is simple, and the sparse proposals that are fitted in them.

A curved ridge is easy to follow along its own axes, and hopeless a few degrees off them. Draws give
the axes only roughly, but the density's Hessians give them exactly: where a posterior is a product
of parts in some linear coordinates, every Hessian has the same blocks in them.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.sparse.csgraph import connected_components

from validation.estimators import sparse_map
from validation.estimators.bridge import LogDensity, Sampler
from validation.estimators.differences import hessian

_MOST_WORK = 2e9  # Coordinates² × draws, for which a fit takes about ten seconds.
_HESSIANS = 48  # With fewer, their mean is often not positive on a ridge.
_MOST_ROTATED = 128  # Beyond this, the Hessians' points no longer fit in memory with ease.
_LARGEST_BLOCK = 8
_COUPLED = 0.02  # An entry of a Hessian, as a share of the mean curvature, that joins two axes.


@dataclass(frozen=True)
class _Chart:
    """y = matrix @ x, once the coordinates that are ``logits`` are put back between bounds."""

    logits: np.ndarray
    matrix: np.ndarray

    def forward(self, x: np.ndarray) -> np.ndarray:
        return self.matrix @ np.where(self.logits[:, None], np.tanh(x / 2), x)

    def backward(self, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return x, and which points lie between the bounds."""
        x = np.linalg.inv(self.matrix) @ y
        inside = (np.abs(x[self.logits]) < 1).all(axis=0)
        x[self.logits] = 2 * np.arctanh(np.where(inside, x[self.logits], 0))
        return x, inside

    def log_jacobian(self, x: np.ndarray) -> np.ndarray:
        size = np.abs(x[self.logits])
        slopes = np.log(2) - size - 2 * np.log1p(np.exp(-size))
        return slopes.sum(axis=0) + np.linalg.slogdet(self.matrix)[1]


@dataclass(frozen=True)
class _Charted:
    chart: _Chart
    inner: Sampler

    def draw(self, z: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        y, logq = self.inner.draw(z)
        x, inside = self.chart.backward(y)
        return x, np.where(inside, logq + self.chart.log_jacobian(x), np.inf)  # No weight outside.

    def logpdf(self, x: np.ndarray) -> np.ndarray:
        return self.inner.logpdf(self.chart.forward(x)) + self.chart.log_jacobian(x)


def learnt_proposals(
    draws: np.ndarray,
    logp: LogDensity,
    logits: np.ndarray | None,
    budget: int,
    rng: np.random.Generator,
) -> Iterator[Sampler]:
    """Proposals for ``draws``, one coordinate to a row, from at most ``budget`` evaluations."""
    dimension = len(draws)
    if (most_draws := int(_MOST_WORK / dimension**2)) < 1000:
        return
    draws = draws[:, :: -(-draws.shape[1] // most_draws)]
    yield sparse_map.fit(draws)
    if dimension > _MOST_ROTATED or _HESSIANS * dimension * (dimension + 1) > budget:
        return
    bounded = [logits] if logits is not None and logits.any() else []
    for undone in (*bounded, np.zeros(dimension, dtype=bool)):
        if (matrix := _own_axes(_Chart(undone, np.eye(dimension)), draws, logp, rng)) is not None:
            chart = _Chart(undone, matrix)
            yield _Charted(chart, sparse_map.fit(chart.forward(draws), in_order=True))


def _own_axes(
    chart: _Chart, draws: np.ndarray, logp: LogDensity, rng: np.random.Generator
) -> np.ndarray | None:
    """A matrix that takes the chart to coordinates in small independent blocks, if there are."""

    def charted(y: np.ndarray) -> np.ndarray:
        x, inside = chart.backward(y.T)
        return np.where(inside, logp(x.T) - chart.log_jacobian(x), -np.inf)

    y = chart.forward(draws)
    scale = np.diag(y.std(axis=1))
    some = rng.choice(y.shape[1], _HESSIANS, replace=False)
    curvatures = -np.array([hessian(charted, point, scale) for point in y.T[some]])
    # Their mean has the same blocks, so whitening by it leaves only a rotation to find.
    values, vectors = np.linalg.eigh(curvatures.mean(axis=0))
    if not values.min() > 0:
        return None
    white = vectors / np.sqrt(values)
    changes = white.T @ (curvatures - curvatures.mean(axis=0)) @ white
    rotation = np.linalg.eigh((changes @ changes).sum(axis=0))[1]
    changes = rotation.T @ changes @ rotation
    count, blocks = connected_components(np.sqrt((changes**2).mean(axis=0)) > _COUPLED)
    if np.bincount(blocks).max() > _LARGEST_BLOCK:
        return None
    axes = []
    for block in (np.flatnonzero(blocks == label) for label in range(count)):
        axes.append(rotation[:, block] @ _straightest_last(changes[:, block][:, :, block], rng))
    return np.linalg.inv(scale @ white @ np.hstack(axes))


def _straightest_last(changes: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Rotate a block so that its last axis is that along which the curvature varies least.

    Given the others, the posterior is most nearly normal along it.
    """
    size = changes.shape[1]
    if size == 1:
        return np.ones((1, 1))

    def variation(axis: np.ndarray) -> float:
        return float(np.log(((changes @ axis @ axis / (axis @ axis)) ** 2).mean() + 1e-12))

    start = min(rng.normal(size=(200, size)), key=variation)
    last = minimize(variation, start, method="Nelder-Mead", options={"xatol": 1e-6}).x
    frame = np.linalg.qr(last[:, None], mode="complete")[0]
    rest = frame[:, 1:]
    return np.c_[rest @ _straightest_last(rest.T @ changes @ rest, rng), frame[:, 0]]
