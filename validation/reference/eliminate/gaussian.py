"""A block in which the log density is quadratic. Differences are then exact at any step."""

import numpy as np

from validation.reference.eliminate.closed import FAR, near_scores, solve
from validation.reference.eliminate.integrand import EPSILON

_LOG_ROOT_TWO_PI = np.log(2 * np.pi) / 2


class Gaussian:
    """A state's first row is the mean, and the rest is R, with x = mean + z R for standard z.

    The orthonormal rows of ``basis`` span the directions in which the block can move.
    """

    def __init__(self, basis: np.ndarray) -> None:
        self._basis, self.size = basis, (size := len(basis))
        self.evaluations = (size + 1) * (size + 2) // 2 + 2 * size + 4
        self._pairs = np.triu_indices(size, 1)

    def start(self, probes: np.ndarray) -> np.ndarray:
        x = probes @ self._basis.T
        spread = np.maximum(np.abs(x - x[0]).mean(axis=0), 1e-9 * np.abs(x[0]))
        return np.vstack([probes[0], np.where(spread > 0, spread, 1)[:, None] * self._basis])[None]

    def design(self, state: np.ndarray) -> np.ndarray:
        mean, root = state[:, :1], state[:, 1:]
        pairs = root[:, self._pairs[0]] + root[:, self._pairs[1]]
        return mean + np.concatenate([0 * mean, root, -root, pairs], axis=1)

    def refit(self, state: np.ndarray, heights: np.ndarray) -> np.ndarray:
        d, (i, j) = self.size, self._pairs
        centre, up, down, both = np.split(heights, [1, 1 + d, 1 + 2 * d], axis=1)
        noise = EPSILON * (2 * np.abs(centre) + np.abs(up) + np.abs(down)) + 1e-30
        scale = np.sqrt(np.maximum(2 * centre - up - down, noise))
        correlation = np.tile(np.eye(d), (len(state), 1, 1))
        mixed = (up[:, i] + up[:, j] - both - centre) / (scale[:, i] * scale[:, j])
        correlation[:, i, j] = correlation[:, j, i] = np.nan_to_num(mixed).clip(-2, 2)
        # A direction whose curvature was lost to rounding gets a longer step in the next pass.
        values, vectors = np.linalg.eigh(correlation)
        floor = np.nan_to_num(noise / scale**2).min(axis=1, keepdims=True) * d
        whiten = vectors.mT / np.sqrt(np.maximum(np.abs(values), floor))[..., None] / scale[:, None]
        root = whiten @ state[:, 1:]
        slope = whiten @ (up - down)[..., None] / 2
        return np.concatenate([state[:, :1] + slope.mT @ root, root], axis=1)

    def witnesses(self, state: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The far ones take each column to the ends of its own marginal, where a bound would be."""
        root = state[:, 1:]
        far = FAR * (root / np.linalg.norm(root, axis=1, keepdims=True)).mT
        near = np.broadcast_to(near_scores(self.size), (len(state), 4, self.size))
        z = np.concatenate([near, far, -far], axis=1)
        return state[:, :1] + z @ root, self._standard_logpdf(state, z)

    def enclosure(self, state: np.ndarray) -> np.ndarray:
        """Corners of a region that holds the bulk, as does any convex support that has them."""
        corners = FAR * np.sqrt(self.size) * state[:, 1:]
        return state[:, :1] + np.concatenate([corners, -corners], axis=1)

    def logpdf(self, state: np.ndarray, points: np.ndarray) -> np.ndarray:
        root, away = state[:, 1:] @ self._basis.T, (points - state[:, :1]) @ self._basis.T
        return self._standard_logpdf(state, solve(root.mT, away.mT).mT)

    def _standard_logpdf(self, state: np.ndarray, z: np.ndarray) -> np.ndarray:
        volume = np.linalg.slogdet(np.nan_to_num(state[:, 1:]) @ self._basis.T).logabsdet[:, None]
        return -(z**2).sum(axis=2) / 2 - volume - self.size * _LOG_ROOT_TWO_PI

    def element_logpdf(self, state: np.ndarray, points: np.ndarray) -> np.ndarray:
        mean, variance = (moment[:, None] for moment in self.moments(state))
        return -((points - mean) ** 2 / variance + np.log(variance)) / 2 - _LOG_ROOT_TWO_PI

    def moments(self, state: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return state[:, 0], (state[:, 1:] ** 2).sum(axis=1)

    def covariance(self, state: np.ndarray) -> np.ndarray:
        return state[:, 1:].mT @ state[:, 1:]

    def cubature(self, state: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Both rules are exact for cubics. The second is turned, and reaches past any kink."""
        d, mean, root = self.size, state[:, :1], state[:, 1:]
        turned = np.linalg.qr(np.random.default_rng(0).normal(size=(d, d))).Q @ root
        radii = np.sqrt(d) * np.array([1, FAR])
        steps = [0 * mean, radii[0] * root, -radii[0] * root, radii[1] * turned, -radii[1] * turned]
        weights = np.zeros((2, 1 + 4 * d))
        weights[0, 1 : 1 + 2 * d], weights[1, 1 + 2 * d :] = 1 / (2 * radii**2)
        weights[:, 0] = 1 - d / radii**2
        return mean + np.concatenate(steps, axis=1), weights
