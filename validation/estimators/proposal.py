"""The bridge's proposal: a triangular map from standard normals, fitted to posterior draws.

A posterior is rarely an ellipse, because a few coordinates (log scales, mostly) set the spread of
the rest. Those come first, one at a time, and the remainder follow as one block. Each block is

    x = mean(earlier blocks) + root @ (spread(earlier blocks) * tail(z)),    z ~ N(0, I),

where ``tail`` is Johnson's S_U curve. It takes up the skew, and its tails are heavier than
exponential, which keeps the importance weights bounded.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

_MOST_SINGLES = 10
_STRETCH = 0.55
_SIGNIFICANT = 3.0  # A term of the map that is within this many standard errors of 0 is dropped.


@dataclass(frozen=True)
class _Tail:
    """r = shift + odd·sinh(c t) + even·cosh(c t), where t = sinh(stretch z) / stretch.

    The first part is fitted to each coordinate. The stretch leaves the bulk alone and sends a few
    points far beyond any draw, where a heavy-tailed posterior keeps much of its moments.
    """

    c: np.ndarray
    shift: np.ndarray
    odd: np.ndarray
    even: np.ndarray
    stretch: float

    def forward(self, z: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return r and log dr/dz."""
        slope: np.ndarray | float = 1.0
        if self.stretch:
            grow = np.exp(self.stretch * z)
            z, slope = (grow - 1 / grow) / (2 * self.stretch), (grow + 1 / grow) / 2
        grow = np.exp(self.c * z)
        up, down = (self.odd + self.even) / 2 * grow, (self.odd - self.even) / 2 / grow
        return self.shift + up - down, np.log(self.c * slope * (up + down))

    def inverse(self, r: np.ndarray) -> np.ndarray:
        angle = np.arcsinh((r - self.shift) / np.sqrt(self.odd**2 - self.even**2))
        t = (angle - np.arctanh(self.even / self.odd)) / self.c
        return np.arcsinh(self.stretch * t) / self.stretch if self.stretch else t


@dataclass(frozen=True)
class _Block:
    rows: slice
    mean: np.ndarray
    root: np.ndarray
    log_spread: np.ndarray
    tail: _Tail


@dataclass(frozen=True)
class Proposal:
    """Arrays of points have one coordinate to a row here, so that NumPy's loops are long."""

    order: np.ndarray
    centre: np.ndarray
    scale: np.ndarray
    blocks: tuple[_Block, ...]

    def draw(self, z: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Map standard normals to points, and return them with their log density."""
        u, logq = self._walk(z, inverse=False)
        x = np.empty_like(u)
        x[self.order] = self.centre + self.scale * u
        return x, logq

    def logpdf(self, x: np.ndarray) -> np.ndarray:
        return self.normals(x)[1]

    def normals(self, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The inverse of `draw`: the normals behind the points, and the points' log density."""
        return self._walk((x[self.order] - self.centre) / self.scale, inverse=True)

    def _walk(self, given: np.ndarray, inverse: bool) -> tuple[np.ndarray, np.ndarray]:
        found = np.empty_like(given)
        u, normals = (given, found) if inverse else (found, given)
        features = _Features(len(self.blocks), given.shape[1])
        logq = -np.log(self.scale).sum() - len(u) / 2 * np.log(2 * np.pi)
        for block in self.blocks:
            mean = block.mean @ features.of_mean()
            log_spread = block.log_spread @ features.of_spread()
            if inverse:
                r = np.linalg.solve(block.root, u[block.rows] - mean) * np.exp(-log_spread)
                normals[block.rows] = block.tail.inverse(r)
            z = normals[block.rows]
            r, log_slope = block.tail.forward(z)
            if not inverse:
                u[block.rows] = mean + block.root @ (np.exp(log_spread) * r)
            logq = logq - (z**2 / 2 + log_slope + log_spread).sum(axis=0)
            logq -= np.linalg.slogdet(block.root)[1]
            features.add(u[block.rows][0], r[0])
        return found, logq


class _Features:
    """What a block may depend on: each earlier coordinate, its residual, and a bend in that."""

    def __init__(self, blocks: int, size: int) -> None:
        self._mean, self._spread = np.ones((2, 1 + 2 * blocks, size))
        self._used = 1

    def add(self, coordinate: np.ndarray, residual: np.ndarray) -> None:
        bend = np.sqrt(1 + residual**2)  # Like a parabola near 0, but linear in the tails.
        self._mean[self._used : self._used + 2] = coordinate, bend
        self._spread[self._used : self._used + 2] = residual, bend
        self._used += 2

    def of_mean(self) -> np.ndarray:
        return self._mean[: self._used]

    def of_spread(self) -> np.ndarray:
        return self._spread[: self._used]


def fit(draws: np.ndarray) -> Proposal:
    """Fit the map to draws, one coordinate to a row. Each coordinate must vary."""
    dimension, size = draws.shape
    centre, scale = draws.mean(axis=1, keepdims=True), draws.std(axis=1, keepdims=True)
    u = (draws - centre) / scale
    order, singles = drivers_first(u)
    u = u[order]
    edges = [*range(singles + 1), *([dimension] if singles < dimension else [])]
    features = _Features(len(edges), size)
    lightest = min(
        0.3, 0.6 / np.sqrt(dimension)
    )  # The cost of heavy tails adds up over coordinates.
    stretch = _STRETCH / max(singles, 1) ** 0.25
    blocks = []
    for rows in map(slice, edges, edges[1:]):
        mean, root, log_spread, r = _fit_block(u[rows], features)
        tail = _fit_tail(r, *((0.3, stretch) if rows.start < singles else (lightest, 0)))
        blocks.append(_Block(rows, mean, root, log_spread, tail))
        features.add(u[rows][0], r[0])
    return Proposal(order, centre[order], scale[order], tuple(blocks))


def drivers_first(u: np.ndarray) -> tuple[np.ndarray, int]:
    """Order the coordinates by how far each sets the others' spread, and count those that do."""
    dimension, size = u.shape
    sizes = np.log(0.05 + np.abs(u))
    sizes = (sizes - sizes.mean(axis=1, keepdims=True)) / sizes.std(axis=1, keepdims=True)
    effect = (u @ sizes.T) ** 2 / size - 4  # Chance gives about 1, or 2 with autocorrelation.
    np.fill_diagonal(effect, 0)
    strength = effect.clip(0).sum(axis=1)
    drivers = int((strength > 20 + dimension).sum())
    singles = dimension if dimension <= _MOST_SINGLES else min(drivers, _MOST_SINGLES)
    return np.argsort(-strength, kind="stable"), singles


def _fit_block(u: np.ndarray, features: _Features) -> tuple[np.ndarray, ...]:
    """Alternate weighted least squares for the mean with Fisher scoring for the log spread."""
    of_mean, of_spread = features.of_mean(), features.of_spread()
    weight, log_spread = np.ones(u.shape[1]), np.zeros((len(u), len(of_spread)))
    for last in (False, False, True) if len(of_spread) > 1 else (True,):
        mean = _regress(u * weight, of_mean * weight, keep=slice(1, None, 2))
        residual = u - mean @ of_mean
        root = _covariance_root(residual * weight)
        white = np.linalg.inv(root) @ residual
        fitted = log_spread @ of_spread
        sizes = np.abs(white) * np.exp(-fitted)
        sizes /= sizes.mean(axis=1, keepdims=True)
        log_spread = _regress(fitted + np.minimum(sizes, 6) - 1, of_spread, keep=slice(0))
        if not last:
            weight = np.exp(-log_spread.mean(axis=0) @ of_spread)
    r = white * np.exp(-log_spread @ of_spread)
    sd = r.std(axis=1, keepdims=True)
    log_spread[:, :1] += np.log(sd)
    return mean, root, log_spread, r / sd


def _regress(targets: np.ndarray, features: np.ndarray, keep: slice) -> np.ndarray:
    """Least squares for each target. A feature that helps none of them measurably is left out."""
    gram, moments = features @ features.T, targets @ features.T
    gram[np.diag_indices_from(gram)] *= 1 + 1e-13
    inverse = np.linalg.inv(gram)
    coefficients = moments @ inverse
    variance = (targets - coefficients @ features).var(axis=1, keepdims=True)
    squared_scores = (coefficients**2 / (variance * inverse.diagonal() + 1e-300)).mean(axis=0)
    used = squared_scores > 2 + (_SIGNIFICANT**2 - 2) / np.sqrt(len(targets))
    used[0] = used[keep] = True
    coefficients[:] = 0
    coefficients[:, used] = np.linalg.solve(gram[np.ix_(used, used)], moments[:, used].T).T
    return coefficients


def _covariance_root(residual: np.ndarray) -> np.ndarray:
    """A root of the covariance, whose eigenvalues are cross-validated to undo overfitting."""
    sd = residual.std(axis=1, keepdims=True)
    if len(residual) == 1:
        return sd
    folds = [part @ part.T for part in np.array_split(residual / sd, 4, axis=1)]
    total = sum(folds)
    correlation = np.zeros_like(total)
    for fold in folds:
        axes = np.linalg.eigh(total - fold)[1]
        correlation += axes * (axes * (fold @ axes)).sum(axis=0) @ axes.T / residual.shape[1]
    values, axes = np.linalg.eigh(correlation)
    return sd * (axes * np.sqrt(values.clip(1e-16)) @ axes.T)


def _fit_tail(r: np.ndarray, lightest: float, stretch: float) -> _Tail:
    """Match each coordinate's quantiles, trying a few weights of tail."""
    levels = (np.arange(64) + 0.5) / 64
    quantiles = np.sort(r, axis=1)[:, (levels * r.shape[1]).astype(int)]
    quantiles = quantiles[None]
    c = lightest * np.array([1, 1.4, 2, 2.8])[:, None, None]
    odd, even = np.sinh(c * ndtri(levels)), np.cosh(c * ndtri(levels))
    level = even.mean(axis=-1, keepdims=True)
    a = (quantiles * odd).sum(axis=-1, keepdims=True) / (odd**2).sum(axis=-1, keepdims=True)
    b = (quantiles * (even - level)).sum(-1, keepdims=True) / ((even - level) ** 2).sum(
        -1, keepdims=True
    )
    b = b.clip(-0.7 * a, 0.7 * a)  # Beyond this, one tail would be lighter than the posterior's.
    shift = quantiles.mean(axis=-1, keepdims=True) - b * level
    best = ((quantiles - shift - a * odd - b * even) ** 2).sum(axis=-1).argmin(axis=0)
    rows = np.arange(len(r))
    return _Tail(c[best, 0], shift[best, rows], a[best, rows], b[best, rows], stretch)
