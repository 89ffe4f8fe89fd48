"""Noise that acts only through comparisons: its thresholds, and so each outcome's chance."""

from collections.abc import Callable, Hashable
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.special import log_ndtr, ndtr, ndtri, ndtri_exp

from validation.samplers.kernel import Kernel
from validation.samplers.laws import RAREST
from validation.samplers.survey import FAR
from validation.samplers.tape import Site, Tape, Unsteerable

SHARPNESS = 1e-10  # To which a threshold is found, in the noise. It takes 38 halvings.

_MOST_OUTCOMES = 64  # Of one uniform number. With more, it does not act by comparisons.
_MOST_RUNS = 5000  # For one block's outcomes.
_AGREE = 1e-7  # Chances that should be equal, each from thresholds of that sharpness.
_NOT_APART = "a discrete value depends on several random numbers at once"

type Outcome = tuple[float, ...]
type Ways = dict[Outcome, list[tuple[float, Tape]]]  # Each way to an outcome, with its chance.


class Cell(NamedTuple):
    """An interval of noise on which the result stays the same."""

    low: float
    high: float

    @property
    def chance(self) -> float:
        low, high = (-self.high, -self.low) if self.low > 0 else self
        return float(ndtr(high) - ndtr(low))

    def inner(self, share: float = 0.5) -> float:
        if self.low > 0:
            return float(-ndtri(ndtr(-self.low) - share * self.chance))
        return float(ndtri(ndtr(self.low) + share * self.chance))


def chance_error(chance: float) -> float:
    """Of its logarithm. A uniform number near 1 has only so many digits."""
    return 4 * SHARPNESS + RAREST / max(chance, RAREST)


def cells(result: Callable[[float], Hashable]) -> list[Cell]:
    """A result is taken to stay the same between any two points at which it is the same."""
    edges: list[float] = []

    def split(low: float, at_low: Hashable, high: float, at_high: Hashable) -> None:
        if at_low == at_high:
            return
        if len(edges) > _MOST_OUTCOMES:
            raise Unsteerable("a discrete value has too many thresholds")
        if high - low < SHARPNESS:
            edges.append((low + high) / 2)
        else:
            at_middle = result(middle := (low + high) / 2)
            split(low, at_low, middle, at_middle)
            split(middle, at_middle, high, at_high)

    for low, high in pairwise([(z, result(z)) for z in (-FAR, -0.5, 0.5, FAR)]):
        split(*low, *high)
    return [Cell(*ends) for ends in pairwise([-np.inf, *edges, np.inf])]


def shown_cells(kernel: Kernel, site: Site) -> list[Cell] | None:
    """Those of a discrete call in the last run, which need no search."""
    if site[0] not in kernel.calls:
        return [Cell(-np.inf, np.inf)]
    if (edges := kernel.calls[site[0]].edges) is None:
        return None
    ends = np.append(0, edges(site[1]))
    if not ends[-1] > 1 - 10 * RAREST:
        raise Unsteerable("a discrete call has too many values")
    ends = np.unique(np.where(ends < RAREST, 0, np.where(ends > 1 - RAREST, 1, ends)))
    return [Cell(*pair) for pair in pairwise(ndtri(ends))]


class Enumeration:
    """The law of some discrete ``outputs``, over the noise that decides them."""

    def __init__(self, kernel: Kernel, start: np.ndarray, outputs: np.ndarray) -> None:
        self._kernel, self._start, self._outputs = kernel, start, outputs
        self._last_run = kernel.runs + _MOST_RUNS

    def outcome(self, tape: Tape) -> Outcome:
        if self._kernel.runs > self._last_run:
            raise Unsteerable("a discrete move has too many ways to go")
        found = self._kernel(self._start, tape)[self._outputs]
        return () if np.isnan(found).any() else tuple(found.tolist())

    def ways(self, tape: Tape, sites: tuple[Site, ...]) -> Ways:
        here = self.outcome(tape)
        if not sites:
            return {here: [(1.0, tape)]}
        site, rest = sites[0], sites[1:]
        if (found := shown_cells(self._kernel, site)) is None:
            if len(rest) > 1 or (rest and rest[0][0].place == site[0].place):
                return self._race(tape, sites)
            found = self._searched(tape, site, rest)
        ways: Ways = {}
        for cell in (cell for cell in found if cell.chance > RAREST):
            for outcome, each in self.ways(tape.put(site, cell.inner()), rest).items():
                ways.setdefault(outcome, []).extend((cell.chance * p, t) for p, t in each)
        return ways

    def _searched(self, tape: Tape, site: Site, rest: tuple[Site, ...]) -> list[Cell]:
        """A proposal's cells are seen with its accept step at both extremes."""
        if not rest:
            return cells(lambda z: self.outcome(tape.put(site, z)))
        extremes = [tape.put(rest[0], z) for z in (-FAR, FAR)]
        found = cells(lambda z: tuple(self.outcome(each.put(site, z)) for each in extremes))
        for cell in (cell for cell in found if cell.chance > _AGREE):
            a, b = (chances(self.ways(tape.put(site, cell.inner(s)), rest)) for s in (0.3, 0.8))
            if any(abs(a.get(key, 0) - b.get(key, 0)) > _AGREE for key in {*a, *b}):
                raise Unsteerable(_NOT_APART)
        return found

    def _race(self, tape: Tape, sites: tuple[Site, ...]) -> Ways:
        """The largest of Gumbel noise plus log weights, or the least of exponentials over weights.

        With the rest out of the running, one entrant overtakes the favourite where the logarithms
        of their noise's tails are in the ratio of their weights, whatever the favourite's noise.
        """
        level = tape.set(sites, [0.0] * len(sites))
        favoured = self.outcome(level)
        for sign in (1, -1):
            behind = tape.set(sites, [-sign * FAR / 2] * len(sites))
            first = [site for site in sites if self.outcome(behind.put(site, 0.0)) == favoured]
            for favourite in first:
                try:
                    return self._entrants(behind, sites, favourite, favoured, sign)
                except _NoRace:
                    continue
        raise Unsteerable(_NOT_APART)

    def _entrants(
        self, behind: Tape, sites: tuple[Site, ...], favourite: Site, favoured: Outcome, sign: int
    ) -> Ways:
        odds = {favoured: (1.0, behind.put(favourite, 0.0))}
        for site in (site for site in sites if site != favourite):

            def winner(z: float, lead: float = 0.0, site: Site = site) -> Outcome:
                return self.outcome(behind.set([favourite, site], [sign * lead, sign * z]))

            found, outcome = cells(winner), winner(FAR)
            if len(found) > 2 or winner(-FAR) != favoured or (len(found) > 1 and outcome in odds):
                raise _NoRace
            if len(found) > 1:
                ratio = float(log_ndtr(found[0].high) / log_ndtr(0))
                level = float(ndtri_exp(ratio * log_ndtr(-1)))
                slack = 10 * SHARPNESS + RAREST / ratio
                if [winner(level + each, -1) for each in (-slack, slack)] != [favoured, outcome]:
                    raise _NoRace
                odds[outcome] = ratio, behind.set([favourite, site], [0.0, sign * FAR])
        if len(odds) < 2:
            raise _NoRace
        total = sum(weight for weight, _ in odds.values())
        return {outcome: [(weight / total, tape)] for outcome, (weight, tape) in odds.items()}


class _NoRace(Exception):
    """The noise does not act as the entrants of a race do."""


def chances(ways: Ways) -> dict[Outcome, float]:
    return {outcome: sum(chance for chance, _ in each) for outcome, each in ways.items()}
