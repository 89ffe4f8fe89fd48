"""A mixture that is fitted to lie over a target, and that is cheap to draw from."""

from dataclasses import dataclass

import numpy as np
from scipy.special import gammaln, logsumexp, softmax

from validation.errors import TooLarge, Unavailable
from validation.samplers.target import Target

_DEGREES = 6  # Of each component's Student's t, whose tails are heavier than most posteriors'.
_COMPONENTS = 4
_WALKERS, _SWEEPS = 192, 40
_ROUNDS, _POINTS = 4, 2500  # Of importance sampling and refitting.
_SMOOTHING = 0.03  # The share of a discrete value's chance that is spread over all of them.
_MOST_VALUES = 2000
_MOST_COORDINATES = 60  # With more, no fitted mixture is near enough to be of use.


@dataclass(frozen=True)
class _Component:
    """Student's t in the continuous coordinates, times a table for each discrete one."""

    centre: np.ndarray
    root: np.ndarray
    tables: list[np.ndarray]

    def log_density(self, x: np.ndarray, k: np.ndarray) -> np.ndarray:
        size, white = len(self.centre), (x - self.centre) @ np.linalg.inv(self.root).T
        power = (_DEGREES + size) / 2
        log = gammaln(power) - gammaln(_DEGREES / 2) - size / 2 * np.log(_DEGREES * np.pi)
        log -= np.log(np.diag(self.root)).sum()
        found = log - power * np.log1p(np.einsum("ij,ij->i", white, white) / _DEGREES)
        return found + sum(np.log(t)[each] for t, each in zip(self.tables, k.T, strict=True))

    def draw(self, count: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        white = rng.standard_normal((count, len(self.centre)))
        white *= np.sqrt(_DEGREES / rng.chisquare(_DEGREES, (count, 1)))
        k = [rng.choice(len(table), count, p=table) for table in self.tables]
        return self.centre + white @ self.root.T, np.reshape(k, (len(k), count)).T


class Envelope:
    """How well it fits decides only how many draws are wasted, and never what they are of."""

    def __init__(self, target: Target, rng: np.random.Generator) -> None:
        if target.chart.size > _MOST_COORDINATES:
            raise TooLarge(f"a state has more than {_MOST_COORDINATES} numbers")
        self._target, self._discrete = target, target.chart.discrete
        states = _walk(target, rng)
        self._fit(states, np.ones(len(states)), _clusters(states, rng))
        for _ in range(_ROUNDS):
            states = self.draw(_POINTS, rng)
            logs = np.nan_to_num(self.log_ratios(states), nan=-np.inf, neginf=-np.inf)
            if np.isfinite(logs).sum() < _WALKERS:
                raise Unavailable("no mixture was found that fits the posterior")
            # The largest weights are cut, or one point would draw the whole mixture to itself.
            weights = np.exp(np.minimum(logs - np.sort(logs)[-int(_POINTS**0.5)], 0))
            for _ in range(2):
                self._fit(states, weights, softmax(self._by_component(states), axis=0))

    def draw(self, count: int, rng: np.random.Generator) -> np.ndarray:
        states, picked = (
            np.empty((count, len(self._discrete))),
            rng.multinomial(count, self._shares),
        )
        drawn = [each.draw(n, rng) for each, n in zip(self._components, picked, strict=True)]
        states[:, ~self._discrete] = np.vstack([x for x, _ in drawn])
        states[:, self._discrete] = np.vstack([k for _, k in drawn]) + self._lowest
        return states[rng.permutation(count)]

    def log_ratios(self, states: np.ndarray, heights: np.ndarray | None = None) -> np.ndarray:
        """The target's log density, which is ``heights`` if known, less the envelope's."""
        heights = self._target.log_density(states).value if heights is None else heights
        return heights - logsumexp(self._by_component(states), axis=0)

    def _by_component(self, states: np.ndarray) -> np.ndarray:
        x, k = states[:, ~self._discrete], states[:, self._discrete].astype(int) - self._lowest
        covered = ((k >= 0) & (k < self._widths)).all(axis=1)
        logs = [each.log_density(x, k.clip(0, self._widths - 1)) for each in self._components]
        return np.where(covered, logs + np.log(self._shares)[:, None], -np.inf)

    def _fit(self, states: np.ndarray, weights: np.ndarray, belonging: np.ndarray) -> None:
        x, k = states[:, ~self._discrete], states[:, self._discrete].astype(int)
        if not hasattr(self, "_lowest"):
            self._frame(k)
        shares = np.nan_to_num(belonging) * weights + weights / len(weights)
        whole = _covariance(x, weights)
        self._components = []
        for own in shares:
            pull = (x.shape[1] + 2) / (x.shape[1] + 2 + own.sum() ** 2 / (own @ own))
            spread = (1 - pull) * _covariance(x, own) + pull * np.diag(np.diag(whole))
            tables = [
                _table(each, own, n)
                for each, n in zip((k - self._lowest).T, self._widths, strict=True)
            ]
            try:
                root = np.linalg.cholesky(spread)
            except np.linalg.LinAlgError:
                raise Unavailable("no mixture was found that fits the posterior") from None
            self._components.append(_Component(own @ x / own.sum(), root, tables))
        self._shares = shares.sum(axis=1) / shares.sum() + _SMOOTHING
        self._shares /= self._shares.sum()

    def _frame(self, k: np.ndarray) -> None:
        """The values that each discrete coordinate may take: well beyond those that were seen."""
        layout, names = self._target.model.layout, self._target.chart.names
        columns = layout.columns(n for n in names if layout.parameters[n].kind == "integers")
        support, margin = layout.support[columns], 8 + np.ptp(k, axis=0)
        self._lowest = np.maximum(k.min(axis=0) - margin, support.lower).astype(int)
        self._widths = np.minimum(k.max(axis=0) + margin, support.upper).astype(int) + 1
        self._widths -= self._lowest
        if self._widths.max(initial=0) > _MOST_VALUES:
            raise TooLarge("a discrete parameter has too many likely values")


def _covariance(x: np.ndarray, weights: np.ndarray) -> np.ndarray:
    centred = x - weights @ x / weights.sum()
    return centred.T * weights @ centred / weights.sum()


def _table(values: np.ndarray, weights: np.ndarray, width: int) -> np.ndarray:
    counts = np.bincount(values, weights, width) / weights.sum()
    return (1 - _SMOOTHING) * counts + _SMOOTHING / width


def _clusters(states: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Each state belongs to the nearest of a few of them."""
    white = states / (states.std(axis=0) + np.finfo(float).tiny)
    centres = white[rng.choice(len(white), _COMPONENTS, replace=False)]
    nearest = ((white - centres[:, None]) ** 2).sum(axis=2).argmin(axis=0)
    return np.eye(_COMPONENTS)[nearest].T


def _walk(target: Target, rng: np.random.Generator) -> np.ndarray:
    """Spread the probes over the bulk, by Metropolis moves along differences between walkers."""
    discrete, probes = target.chart.discrete, target.probes
    states = np.resize(probes, (_WALKERS, len(discrete)))
    heights = target.log_density(states).value
    for _ in range(_SWEEPS):
        apart = states[rng.permutation(_WALKERS)] - states[rng.permutation(_WALKERS)]
        steps = (
            apart + rng.standard_normal(states.shape) * np.maximum(states.std(axis=0), discrete) / 2
        )
        steps *= np.where(discrete, 1, 2.0 ** rng.uniform(-3, 1, (_WALKERS, 1)))
        steps *= rng.random(states.shape) < np.maximum(rng.random((_WALKERS, 1)), 1 / len(discrete))
        proposed = states + np.where(discrete, np.rint(steps), steps)
        found = target.log_density(proposed).value
        taken = np.isfinite(found) & ~(found - heights < -rng.exponential(size=_WALKERS))
        states[taken], heights[taken] = proposed[taken], found[taken]
    return states
