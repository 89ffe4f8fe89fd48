"""Independent draws of the posterior, by rejection, to start single steps from."""

from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp

from validation.samplers.envelope import Envelope
from validation.samplers.target import Target

_PILOT = 8000
_MOST_WASTE = 40  # Candidates for each draw. They then cost about as much as the step does.
_HEADROOM = 0.3  # Nats above the highest ratio that the pilot met.
_BATCH = 20_000


class States(NamedTuple):
    states: np.ndarray
    heights: np.ndarray  # The target's log density.
    covered: np.ndarray


class Starts:
    """Where the posterior rises above the envelope, rejection would be biased. Such states are not
    *covered*, and are never drawn. So the draws are exact, for the posterior on the rest."""

    def __init__(self, target: Target, rng: np.random.Generator) -> None:
        self._target, self._envelope = target, Envelope(target, rng)
        ratios = self._envelope.log_ratios(self._envelope.draw(_PILOT, rng))
        ratios = ratios[np.isfinite(ratios)]
        mean = logsumexp(ratios) - np.log(_PILOT)
        self._ceiling = min(ratios.max() + _HEADROOM, mean + np.log(_MOST_WASTE))
        self._kept = np.exp(ratios[ratios <= self._ceiling] - self._ceiling).sum() / _PILOT

    def draw(self, count: int, rng: np.random.Generator) -> States:
        states, heights = list[np.ndarray](), list[np.ndarray]()
        while (left := count - sum(map(len, states))) > 0:
            tried = self._envelope.draw(min(_BATCH, int(1.1 * left / self._kept) + 10), rng)
            found = self._target.log_density(tried).value
            excess = self._envelope.log_ratios(tried, found) - self._ceiling
            kept = (excess <= 0) & (excess > -rng.exponential(size=len(tried)))
            states.append(tried[kept])
            heights.append(found[kept])
        return States(np.vstack(states)[:count], np.hstack(heights)[:count], np.ones(count, bool))

    def place(self, states: np.ndarray) -> States:
        """Those that a sampler has returned."""
        finite = np.isfinite(states).all(axis=1)
        states = np.where(finite[:, None], states, self._target.probes[0])
        heights = self._target.log_density(states).value
        ratios = np.where(heights == -np.inf, -np.inf, self._envelope.log_ratios(states, heights))
        return States(states, heights, finite & (ratios <= self._ceiling))
