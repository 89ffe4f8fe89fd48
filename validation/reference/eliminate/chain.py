"""Sum over labels of which each interacts only with the next, as a hidden Markov model's do.

The density is then known from its values at one base, with each pair of neighbours changed in turn:
nK² values in place of Kⁿ. As with any form, that is a guess until it holds at witnesses.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from validation.errors import TooLarge
from validation.model.parameters import Support
from validation.reference.eliminate.enumeration import WITNESSES, Enumeration, Tables
from validation.reference.eliminate.integrand import MOST_NUMBERS, Integrand, Rule, evaluate
from validation.reference.eliminate.listing import MANY_WITNESSES, SAME, TOO_MANY, enumeration
from validation.reference.estimate import Estimate

_MOST_STATES = 12


@dataclass(frozen=True, eq=False)
class Chain:
    """Each column takes so many ``states``, counting from ``low``."""

    columns: np.ndarray
    low: float
    states: int
    witnesses: int = WITNESSES
    form = Tables()

    @property
    def evaluations(self) -> float:
        return len(self.columns) * self.states**2 + self.witnesses

    def integrate(self, f: Integrand, x: np.ndarray) -> Estimate:
        return self.fit(f, x)[1]

    def fit(self, f: Integrand, x: np.ndarray) -> tuple[np.ndarray, Estimate]:
        """Each column's probabilities given each row of ``x``, as `Tables`, and the log sum."""
        step = max(1, MOST_NUMBERS // int(self.evaluations * len(self.columns)))
        each = [self._links(f, x[start : start + step]) for start in range(0, len(x), step)]
        links, error = map(np.concatenate, zip(*each, strict=True))
        ahead = _messages(links, np.logaddexp)
        logs = ahead + _messages(links[:, ::-1].mT, np.logaddexp)[:, ::-1]
        total = np.logaddexp.reduce(ahead[:, -1], axis=1)
        total = np.where(error < 0.3, total, np.nan)
        found = Estimate(total, np.where(np.isnan(total), 0, error))
        return self.form.states(np.exp(logs - total[:, None, None]), self.low, False, 0), found

    def best(self, f: Integrand, x: np.ndarray) -> np.ndarray:
        """The most probable labels given one point."""
        links = self._links(f, x)[0]
        ahead = _messages(links, np.maximum)[0]
        path = [ahead[-1].argmax()]
        for place in reversed(range(len(self.columns) - 1)):
            path.append((ahead[place] + links[0, place, :, path[-1]]).argmax())
        return self.low + np.array(path[::-1])

    def rule(self, f: Integrand, x: np.ndarray) -> Rule:
        raise TooLarge(TOO_MANY)

    def _links(self, f: Integrand, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Terms that add up to ``f``, by row of ``x``, pair of neighbours and their two states; and
        each row's error."""
        size, base = len(self.columns), x[:, self.columns]
        places, states = np.arange(size - 1), self.low + np.arange(self.states)
        values = np.tile(base[:, None, None, None], (1, size - 1, self.states, self.states, 1))
        values[:, places, :, :, places] = states[:, None]
        values[:, places, :, :, places + 1] = states
        pairs = evaluate(f, x, self.columns, values)
        # A pair counts its first label's own effect, which the pair before has counted already.
        second = (base[:, 1:, None, None] - self.low).astype(int)
        alone = np.take_along_axis(pairs.value, second, axis=3)
        links = pairs.value - np.where(places[:, None, None] > 0, alone, 0)
        paths = np.random.default_rng(0).integers(self.states, size=(self.witnesses, size))
        paths[:2] = [[0], [self.states - 1]]
        seen = evaluate(f, x, self.columns, np.tile(self.low + paths, (len(x), 1, 1)))
        expected = links[:, places, paths[:, :-1], paths[:, 1:]].sum(axis=2)
        error = np.abs(seen.value - expected).max(axis=1) + seen.error.max(axis=1)
        return links, np.where(np.isfinite(links).all(axis=(1, 2, 3)), error, np.inf)


def summation(
    f: Integrand,
    probes: np.ndarray,
    columns: np.ndarray,
    support: Support,
    affords: Callable[[float], bool],
) -> Enumeration | Chain:
    """An `enumeration`, or where that is too long, a chain in the columns' own order."""
    with suppress(TooLarge):
        return enumeration(f, probes, columns, support, affords)
    low, states = support.lower[0], support.upper[0] - support.lower[0] + 1
    alike = (support.lower == low).all() and (support.upper == support.upper[0]).all()
    if len(columns) > 2 and alike and states <= _MOST_STATES:
        tested = Chain(columns, low, int(states), MANY_WITNESSES)
        small = tested.evaluations * len(columns) < 8 * MOST_NUMBERS
        if small and affords(2 * tested.evaluations):
            found = tested.integrate(f, probes[:2])
            if (np.isfinite(found.value) & (found.error < SAME)).all():
                return Chain(columns, low, int(states))
    raise TooLarge(TOO_MANY)


def _messages(links: np.ndarray, combine: np.ufunc) -> np.ndarray:
    """For each column and state, the links before it, combined over the earlier labels."""
    found = [np.zeros(links[:, 0, 0].shape)]
    for link in links.swapaxes(0, 1):
        found.append(combine.reduce(found[-1][..., None] + link, axis=1))
    return np.stack(found, axis=1)
