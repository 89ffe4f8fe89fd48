"""Take discrete columns out by summing over their values.

With f a sum over parts, each part is summed alone. As with a closed form, that is a guess until it
holds at witnesses, which move all the parts at once. A range with no end is widened until its
outer quarter has no mass to speak of.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from validation.errors import TooLarge
from validation.model.configurations import Configurations
from validation.model.probes import NEGLIGIBLE
from validation.reference.eliminate.integrand import MOST_NUMBERS, Integrand, Rule, evaluate
from validation.reference.estimate import Estimate

MOST_CONFIGURATIONS = 2**16
WITNESSES = 8

_FAINT_EDGE = 1e-15  # A share of the mass that needs no wider range.
_BEYOND = 10  # Times the edge's mass. A tail that falls as fast as k^-1.4 has less beyond the edge.
_WIDENINGS = 3  # At one point. A point that needs more is far from the probes, and has little mass.


class Sums(NamedTuple):
    """For each point: the log of the sum, each configuration's probability within its part, and
    the share of the mass at the edge of the ranges."""

    total: Estimate
    shares: np.ndarray
    at_edge: np.ndarray


class Tables:
    """A state has a row for each column: its first value, whether the table ends before the support
    does, below and above, and then the probability of each value."""

    def element_logpdf(self, state: np.ndarray, points: np.ndarray) -> np.ndarray:
        low, below, above = (state[:, None, :, field] for field in range(3))
        place, width = (points - low).astype(int), state.shape[2] - 3
        rows, columns = np.arange(len(state))[:, None, None], np.arange(state.shape[1])
        found = state[rows, columns, 3 + place.clip(0, width - 1)]
        found = np.where((place < 0) | (place >= width) | (points != points.round()), 0, found)
        unknown = ((place < 0) & (below > 0)) | ((place >= above) & (above > 0))
        return np.where(unknown, np.nan, np.log(found))

    def moments(self, state: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        shares, places = state[..., 3:], np.arange(state.shape[2] - 3)
        mean = shares @ places
        squares = shares * (places - mean[..., None]) ** 2
        # A tail that is cut off may hold little of the mass, and still much of a moment.
        end = state[..., 2:3]
        lost = (squares * ((end > 0) & (places > 0.75 * end))).sum(axis=2)
        variance = squares.sum(axis=2)
        sound = lost <= 1e-10 * variance
        return np.where(sound, state[..., 0] + mean, np.nan), np.where(sound, variance, np.nan)


@dataclass(frozen=True, eq=False)
class Enumeration:
    listed: Configurations
    form = Tables()

    @property
    def columns(self) -> np.ndarray:
        return self.listed.columns

    @property
    def evaluations(self) -> float:
        return self.listed.count + (1 + WITNESSES) * (len(self.listed.parts) > 1)

    def integrate(self, f: Integrand, x: np.ndarray) -> Estimate:
        found, rows = Estimate(np.empty(len(x)), np.empty(len(x))), np.arange(len(x))
        for stage in self._wider():
            sums = stage.sums(f, x[rows])
            found.value[rows], found.error[rows] = sums.total.value, sums.total.error
            if not len(rows := rows[sums.at_edge > _FAINT_EDGE]):
                break
        return found

    def covering(
        self, f: Integrand, x: np.ndarray, most: int = _WIDENINGS
    ) -> tuple["Enumeration", Sums]:
        """The stage with ranges that are wide enough for every row of ``x``, if they can be."""
        for stage in self._wider(most):
            if not ((sums := stage.sums(f, x)).at_edge > _FAINT_EDGE).any():
                break
        return stage, sums

    def _wider(self, most: int = _WIDENINGS) -> Iterator["Enumeration"]:
        yield self
        if most and (wider := self.listed.widened()).count <= MOST_CONFIGURATIONS:
            yield from Enumeration(wider)._wider(most - 1)

    def sums(self, f: Integrand, x: np.ndarray, witnesses: int = WITNESSES) -> Sums:
        step = max(1, MOST_NUMBERS // ((int(self.listed.count) + witnesses) * len(self.columns)))
        each = [
            self._sums(f, x[start : start + step], witnesses) for start in range(0, len(x), step)
        ]
        fields = zip(*((s.total.value, s.total.error, *s[1:]) for s in each), strict=True)
        value, error, *others = map(np.concatenate, fields)
        return Sums(Estimate(value, error), *others)

    def _sums(self, f: Integrand, x: np.ndarray, witnesses: int) -> Sums:
        listed = self.listed
        heights = evaluate(f, x, self.columns, listed.around(x[:, self.columns]))
        parts = np.logaddexp.reduceat(heights.value, listed.starts, axis=1)
        logs = heights.value - parts[:, listed.owners]
        shares = np.nan_to_num(np.exp(logs))
        at_edge = shares @ listed.edge
        value, error = parts.sum(axis=1), (shares * heights.error).sum(axis=1) + _BEYOND * at_edge
        if len(listed.parts) > 1:
            base = f(x)
            value = base.value + (parts - base.value[:, None]).sum(axis=1)
            error += len(listed.parts) * base.error
            error += self._misfit(f, x, logs, value, witnesses) if witnesses else 0
        value = np.where(error < 0.3, value, np.nan)
        return Sums(Estimate(value, np.where(np.isfinite(value), error, 0)), shares, at_edge)

    def _misfit(
        self, f: Integrand, x: np.ndarray, logs: np.ndarray, total: np.ndarray, count: int
    ) -> np.ndarray:
        """Half the witnesses are drawn as the parts' probabilities say. The others take any value
        that is not negligible, and two of those the lowest and the highest."""
        noise = np.random.default_rng(0).gumbel(size=(count, logs.shape[1]))
        noise[-2:] = np.outer([1, -1], np.arange(logs.shape[1]))
        flat = np.where(logs > -NEGLIGIBLE / 2, 0, -np.inf)
        likely = (np.arange(count) < count // 2)[:, None]
        rows = self.listed.draw(np.where(likely, logs[:, None], flat[:, None]) + noise)
        expected = total[:, None] + np.take_along_axis(logs[:, None], rows, axis=2).sum(axis=2)
        seen = evaluate(f, x, self.columns, self.listed.values(rows))
        return np.abs(seen.value - expected).max(axis=1)

    def fit(self, f: Integrand, x: np.ndarray) -> tuple[np.ndarray, Estimate]:
        """Each column's probabilities given each row of ``x``, as `Tables`, and the log sum."""
        stage, sums = self.covering(f, x)
        listed = stage.listed
        states = np.zeros((len(x), len(self.columns), 3 + listed.widths.max()))
        states[..., 0], states[..., 1] = listed.low, listed.low > listed.support.lower
        states[..., 2] = np.where(listed.high < listed.support.upper, listed.widths, 0)
        rows, columns = np.nonzero(~np.isnan(listed.table))
        places = 3 + (listed.table[rows, columns] - listed.low[columns]).astype(int)
        np.add.at(states.transpose(1, 2, 0), (columns, places), sums.shares.T[rows])
        return states, sums.total

    def rule(self, f: Integrand, x: np.ndarray) -> Rule:
        if (whole := self.listed.split()).count * len(x) > MOST_CONFIGURATIONS * 16:
            raise TooLarge("there are too many values of the discrete parameters to average over")
        stage, sums = Enumeration(whole).covering(f, x)
        rows, used = np.nonzero(sums.shares * np.isfinite(sums.total.value)[:, None])
        weights, edge = np.tile(sums.shares[rows, used], (4, 1)), stage.listed.edge[used]
        return Rule(
            rows, stage.listed.table[used], weights, edge, float(np.median(sums.total.error))
        )
