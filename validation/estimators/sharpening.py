"""Correct a proposal's covariance with the density's own values.

A covariance from n draws in d dimensions is wrong enough to give log w a variance of d² / 2n. That
error is a quadratic in the normals z behind each point. So regress log w on those quadratics, and
draw z from the normal that takes them up.
"""

from dataclasses import dataclass

import numpy as np

from validation.estimators.bridge import LogDensity, Sampler
from validation.estimators.proposal import Proposal

_POINTS_A_TERM = 4  # The regression's noise puts back one part in this many of what it removes.
_OUTLYING = 3.0  # Interquartile ranges, beyond which a log weight is capped.
_LARGEST_CHANGE = 0.5  # In a precision.
_BATCH = 1024


@dataclass(frozen=True)
class _Sharpened:
    inner: Proposal
    shift: np.ndarray
    root: np.ndarray

    def draw(self, z: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        moved = self.shift + self.root @ z
        x, logq = self.inner.draw(moved)
        return x, logq + self._log_ratio(z, moved)

    def logpdf(self, x: np.ndarray) -> np.ndarray:
        moved, logq = self.inner.normals(x)
        return logq + self._log_ratio(np.linalg.solve(self.root, moved - self.shift), moved)

    def _log_ratio(self, z: np.ndarray, moved: np.ndarray) -> np.ndarray:
        squares = np.einsum("ij,ij->j", moved, moved) - np.einsum("ij,ij->j", z, z)
        return squares / 2 - np.linalg.slogdet(self.root)[1]


def points_needed(dimension: int) -> int:
    return _BATCH * -(-_POINTS_A_TERM * dimension * (dimension + 3) // 2 // _BATCH)


@np.errstate(all="ignore")
def sharpen(fitted: Proposal, logp: LogDensity, rng: np.random.Generator) -> Sampler:
    dimension = len(fitted.order)
    points, limits = points_needed(dimension), None
    linear, quadratic = np.zeros((dimension, 1)), np.zeros((dimension, dimension))
    for _ in range(points // _BATCH):
        z = rng.standard_normal((dimension, _BATCH))
        x, logq = fitted.draw(z)
        ratios = np.nan_to_num(logp(x.T) - logq, nan=-1e300, neginf=-1e300, posinf=1e300)
        if limits is None:
            low, high = np.quantile(ratios, [0.25, 0.75])
            if low == -1e300:  # Much of the proposal lies beyond a wall, which no quadratic fits.
                return fitted
            limits = low - _OUTLYING * (high - low), high + _OUTLYING * (high - low)
        ratios = ratios.clip(*limits)
        weighted = z * (ratios - ratios.mean()) / points
        linear += weighted.sum(axis=1, keepdims=True)
        quadratic += weighted @ z.T
    kept = _POINTS_A_TERM / (_POINTS_A_TERM + 1)  # Shrinking by the share of signal is best.
    changes, axes = np.linalg.eigh(kept * quadratic)
    root = axes / np.sqrt(1 - changes.clip(-_LARGEST_CHANGE, _LARGEST_CHANGE)) @ axes.T
    return _Sharpened(fitted, root @ root @ (kept * linear), root)
