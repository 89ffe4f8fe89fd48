"""Take a block out in closed form: fit a distribution to the density, and see that it holds.

If f = log Z + log q on the block, then f - log q is the integral, at any point. So the same
witnesses that check the form give its integral, and their spread is its error.
"""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from validation.reference.eliminate.integrand import MOST_NUMBERS, Integrand, Rule, evaluate
from validation.reference.estimate import Estimate

NEAR = 4  # Witnesses in the bulk, the first at its centre. Any others are in the far tails.
FAR = 7.5  # Standard deviations. A wall beyond them cuts off less than 1e-12.
GROSS = 1e-3  # Far out only a gross misfit matters: a wall, a kink or another mode.

_PASSES = 5  # From a start that is 1e20 times too wide, each pass gains about seven digits.
_SHARP = 3e-11  # An error that no further pass is spent on.


class Form(Protocol):
    """A family of distributions. A ``state`` holds a batch of them, along its first axis, and
    ``points`` are indexed by distribution, point and column."""

    evaluations: int

    def start(self, probes: np.ndarray) -> np.ndarray:
        """One distribution that is roughly where the probes are."""

    def design(self, state: np.ndarray) -> np.ndarray:
        """Just enough points to determine a member of the family."""

    def refit(self, state: np.ndarray, heights: np.ndarray) -> np.ndarray:
        """The members whose log densities are ``heights`` at the `design`, up to a constant."""

    def witnesses(self, state: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Points that played no part in the fit, and their log densities."""

    def logpdf(self, state: np.ndarray, points: np.ndarray) -> np.ndarray: ...

    def element_logpdf(self, state: np.ndarray, points: np.ndarray) -> np.ndarray:
        """Each column's marginal."""

    def moments(self, state: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each column's mean and variance, which are infinite if they do not exist."""

    def covariance(self, state: np.ndarray) -> np.ndarray:
        """Between each pair of columns."""

    def cubature(self, state: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Points, and two sets of weights that agree wherever either is exact."""


@dataclass(frozen=True, eq=False)
class Closed:
    form: Form
    columns: np.ndarray
    start: np.ndarray

    @property
    def evaluations(self) -> float:
        return 1.3 * self.form.evaluations  # Some points take a second pass.

    def integrate(self, f: Integrand, x: np.ndarray) -> Estimate:
        return self.fit(f, x)[1]

    def fit(self, f: Integrand, x: np.ndarray) -> tuple[np.ndarray, Estimate]:
        """The block's distribution given each row of ``x``, and its log integral."""
        states = np.repeat(self.start, len(x), axis=0)
        found = Estimate(np.full(len(x), np.nan), np.full(len(x), np.inf))
        step = max(1, MOST_NUMBERS // (self.form.evaluations * len(self.columns)))
        for first in range(0, len(x), step):
            self._refine(f, x, np.arange(first, min(first + step, len(x))), states, found)
        found.value[~(found.error < 0.3)] = np.nan
        return states, Estimate(found.value, np.where(np.isnan(found.value), 0, found.error))

    def _refine(
        self, f: Integrand, x: np.ndarray, rows: np.ndarray, best: np.ndarray, found: Estimate
    ) -> None:
        """Each pass measures in units of the last fit, which keeps the digits."""
        state = best[rows]
        for done in range(_PASSES):
            heights = evaluate(f, x[rows], self.columns, self.form.design(state)).value
            ruled_out = rows[(heights == -np.inf).all(axis=1) & (done == 0)]
            found.value[ruled_out], found.error[ruled_out] = -np.inf, 0
            usable = np.isfinite(heights).all(axis=1)
            if not len(rows := rows[usable]):
                return
            state = self.form.refit(state[usable], heights[usable])
            points, logpdfs = self.form.witnesses(state)
            seen = evaluate(f, x[rows], self.columns, points)
            gaps = np.where(np.isfinite(logpdfs), seen.value - logpdfs, np.nan)
            misfits = np.abs(gaps - gaps[:, :1])
            misfit, noise = misfits[:, :NEAR].max(axis=1), seen.error[:, :NEAR].max(axis=1)
            size = np.abs(logpdfs - logpdfs[:, :1])
            allowed = GROSS + 10 * seen.error + (1e-9 + 10 * misfit[:, None]) * (1 + size)
            broken = (misfits > allowed)[:, NEAR:].any(axis=1)
            error = np.where(broken, np.inf, misfit + noise)
            stalled = (misfit < GROSS) & (broken | (error > found.error[rows] / 4))
            better = error < found.error[rows]
            best[rows[better]] = state[better]
            found.value[rows[better]], found.error[rows[better]] = gaps[better, 0], error[better]
            again = ~(stalled | (misfit <= _SHARP + 20 * noise))
            if not len(rows := rows[again]):
                return
            state = state[again]

    def rule(self, f: Integrand, x: np.ndarray) -> Rule:
        states, found = self.fit(f, x)
        points, (first, second) = self.form.cubature(states)
        points[np.isnan(found.value)] = np.nan
        weights = np.tile([first, first, first, second], len(x))
        rows = np.repeat(np.arange(len(x)), len(first))
        values = points.reshape(len(rows), -1)
        return Rule(rows, values, weights, np.zeros(len(rows), bool), float(found.error.min()))


def solve(matrices: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    """NaN where a matrix is singular, in place of an error for the whole batch."""
    regular = np.isfinite(np.linalg.slogdet(np.nan_to_num(matrices)).logabsdet)
    regular &= np.isfinite(matrices).all(axis=(-2, -1))
    safe = np.where(regular[..., None, None], matrices, np.eye(matrices.shape[-1]))
    return np.where(regular[..., None, None], np.linalg.solve(safe, vectors), np.nan)


def near_scores(*shape: int) -> np.ndarray:
    """Standard normal scores for the near witnesses. They need only be unlike the design's."""
    scores = np.random.default_rng(0).normal(size=(NEAR, *shape)).clip(-2, 2)
    scores[0] = 0
    return scores
