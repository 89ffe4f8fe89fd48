"""The statistical route: start at exact draws, and see whether a test function's mean drifts.

Starts come from the posterior on a covered region C. For a valid step and any f ≥ 0, the mean of
f(end) 1(end in C) - f(start) is at most 0: mass may leave C, and none that is counted comes in. So
the test is one-sided, and a poor envelope costs power, but cannot raise a false alarm.

A first look chooses a few test functions. Each is then tested on fresh steps, for as long as it
keeps standing out (after Gandy and Scott, "Unit testing for MCMC and other Monte Carlo methods").
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from validation.errors import Unavailable
from validation.estimators.averages import REPLICATES, Draws
from validation.estimators.diagnostics import diagnose
from validation.estimators.thresholds import FALSE_ALARM_RATE
from validation.samplers.features import Features
from validation.samplers.program import Program
from validation.samplers.starts import Starts

STEPS = 2500  # On each example, in the first look.
SUSPECTS = 6  # That one run may follow up. They share half of its false alarms.
GLARING = 8.0  # Standard errors. Such a suspect does not wait for the other examples.

_LOOKS = (1, 2, 4, 8, 16)  # Fresh steps so far, in units of half the first look.
_WORTH_GOING_ON = (0.7, 1.5, 2.5, 3.7)  # Standard errors, after each look but the last.
_SUSPECT = 2.5  # Standard errors, in the first look.
_SURELY_SEEN = 4.5  # Standard errors in the first look, which the others all but always confirm.
_MOST_LEAK = 0.05  # The share of steps that may leave the covered region on a settled example.
_CHAINS = 2
_LONGEST_CHAIN = 16  # Times its first length, in search of enough effective draws.
_PILOT = 1000


class Pairs(NamedTuple):
    """Test functions before and after, with a row for each step. A chain has its own ``ess``."""

    before: np.ndarray
    after: np.ndarray
    covered: np.ndarray
    ess: float | None = None


class Experiment:
    """A program on one example, with its first look taken."""

    def __init__(self, program: Program, steps: int = STEPS) -> None:
        self.program, self.steps, self._rng = program, steps, program.model.rng("drift")
        self._starts = Starts(program.target, self._rng)
        self.features = Features(program.target, self._starts.draw(_PILOT, self._rng))
        self._stretch = 1
        self.first = self.run(steps)

    def run(self, count: int) -> Pairs:
        self.is_running = True  # It stays so if the program breaks.
        if self.program.name == "chain":
            ends, ess = self._chains(count)
            before = self._starts.draw(len(ends), self._rng)
        else:
            before, ess = self._starts.draw(count, self._rng), None
            ends = self.program.advance(before.states, self._rng)
        after, self.is_running = self._starts.place(ends), False
        return Pairs(self.features(before), self.features(after), after.covered, ess)

    def _chains(self, count: int) -> tuple[np.ndarray, float]:
        """Thinned, if they had to be made longer."""
        while True:
            size = count * self._stretch // _CHAINS
            chains = np.array([self.program.chain(size, self._rng) for _ in range(_CHAINS)])
            chains = chains[:, :: self._stretch]
            # A label that the posterior all but fixes need never move.
            varies = np.ptp(chains, axis=(0, 1)) != 0
            judged = varies | ~self.program.target.chart.discrete | ~varies.any()
            found = diagnose(np.nan_to_num(chains[..., judged]))
            if not found.problems:
                return np.vstack(list(chains)), found.ess
            if self._stretch >= _LONGEST_CHAIN or np.isnan(found.rhat):
                raise Unavailable(found.problems[0])
            self._stretch *= 4

    @property
    def resolution(self) -> float:
        """The change in a test function's mean that would have been seen."""
        pairs = self.first
        if (leak := 1 - pairs.covered.mean()) > _MOST_LEAK:
            raise Unavailable(f"{leak:.0%} of its results were where no start could be drawn")
        errors = _errors((pairs.after - pairs.before).T, pairs.ess)
        return float(leak + _SURELY_SEEN * max(errors.max(), 1 / len(pairs.after)))


@dataclass(frozen=True)
class Suspect:
    """A weighted sum of test functions, on one example or pooled over several."""

    experiments: Sequence[Experiment]
    weights: np.ndarray
    promise: float  # In standard errors.

    @property
    def label(self) -> str:
        spread = self.experiments[0].first.before[:, : len(self.weights)].std(axis=0)
        label = self.experiments[0].features.labels[abs(self.weights * spread).argmax()]
        return label if np.count_nonzero(self.weights) == 1 else f"a sum led by {label}"

    def values(self, experiment: Experiment, pairs: Pairs) -> tuple[np.ndarray, np.ndarray]:
        """Before and after, scaled to lie between 0 and 1."""
        used = len(self.weights)
        usual = experiment.first.before[:, :used] @ self.weights
        low, width = usual.min(), np.ptp(usual) or 1.0
        before, after = (
            np.clip((each[:, :used] @ self.weights - low) / width, 0, 1) for each in pairs[:2]
        )
        return before, after * pairs.covered


class Drift(NamedTuple):
    """A confirmed one. The means are those of the example that showed it most."""

    suspect: Suspect
    experiment: Experiment
    before: float
    after: float
    error: float
    z: float
    steps: int


def suspects(experiments: Sequence[Experiment]) -> Iterator[Suspect]:
    """The best single test function and the best sum, pooled over these examples."""
    used = experiments[0].features.shared if len(experiments) > 1 else None
    if len({each.features.shared for each in experiments}) > 1:
        return
    looks = [each.first for each in experiments]
    changes = np.vstack([((p.after - p.before) * p.covered[:, None])[:, :used] for p in looks])
    ess = sum(p.ess for p in looks if p.ess) or None
    z = np.nan_to_num(
        changes.mean(axis=0) / _errors(changes.T, ess), posinf=GLARING, neginf=-GLARING
    )
    best = abs(z).argmax()
    single = np.sign(z[best]) * np.eye(len(z))[best]
    # A sum is fitted on one half and judged on the other, or it would always look good.
    halves = np.array_split(changes, 2) if ess and used is None else (changes[::2], changes[1::2])
    crossed = np.hstack([halves[i] @ _direction(halves[1 - i]) for i in range(2)])
    joint = np.nan_to_num(crossed.mean() / _errors(crossed[None], ess)[0])
    for weights, promise in ((single, abs(z[best])), (_direction(changes), 1 + float(joint))):
        if promise > _SUSPECT:
            yield Suspect(experiments, weights, promise)


def confirm(suspect: Suspect) -> Drift | None:
    """Its own steps chose it, so only fresh ones count."""
    experiments = suspect.experiments
    found: list[list[tuple[float, float, float, int]]] = [[] for _ in experiments]
    is_chain = experiments[0].program.name == "chain"
    chance = FALSE_ALARM_RATE / 2 / SUSPECTS / len(_LOOKS)
    limit = -stdtrit(REPLICATES - 1 if is_chain else experiments[0].steps // 2, chance)
    for more, worth in zip(np.diff([0, *_LOOKS]), (*_WORTH_GOING_ON, np.inf), strict=True):
        for experiment, looks in zip(experiments, found, strict=True):
            pairs = experiment.run(int(more) * experiment.steps // 2)
            before, after = suspect.values(experiment, pairs)
            error = _errors((after - before)[None], pairs.ess)[0]
            looks.append((before.sum(), after.sum(), (error * len(after)) ** 2, len(after)))
        befores, afters, variances, steps = np.sum(found, axis=1).T
        variances += 1  # One more step, of the largest change, for when few have moved.
        z = float((afters - befores).sum() / np.sqrt(variances.sum()))
        if z > limit:
            i = ((afters - befores) / np.sqrt(variances)).argmax()
            means = np.array([befores[i], afters[i], np.sqrt(variances[i])]) / steps[i]
            return Drift(suspect, experiments[i], means[0], means[1], means[2], z, int(steps.sum()))
        if z < worth:
            break
    return None


def _errors(changes: np.ndarray, ess: float | None) -> np.ndarray:
    """Of the mean of each row."""
    if ess is None:
        return changes.std(axis=1) / np.sqrt(changes.shape[1])
    return Draws(changes.T, ess).average(changes).error


def _direction(changes: np.ndarray) -> np.ndarray:
    """The weights whose sum stands out most, with a ridge, since the functions overlap."""
    squares = changes.T @ changes / len(changes)
    ridge = np.diag(0.05 * np.diag(squares) + 1 / len(changes))
    weights = np.linalg.solve(squares + ridge, changes.mean(axis=0))
    return weights / (np.sqrt(weights @ squares @ weights) or 1.0)
