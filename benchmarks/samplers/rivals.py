"""Two joint-distribution tests, each given so many seconds of the processor.

They test both parameters, their squares and the log likelihood, at crosscheck's false-alarm rate.
"""

from time import process_time

import numpy as np
from scipy import stats

from benchmarks.samplers.planted import FIXED, data, prior
from validation.estimators.thresholds import FALSE_ALARM_RATE

BATCHES = 200
STEPS = 5  # From each start of the two-sample test.
INDEPENDENT = 1_000_000  # Draws of the joint distribution, which are not charged for.


def _functions(mu, spread, y):
    log_spread = np.log(spread)
    likelihood = -((y - mu[:, None]) ** 2).sum(axis=1) / spread - FIXED["n"] * log_spread
    return np.array([mu, mu**2, log_spread, log_spread**2, likelihood])


def _of_joint(rng):
    mu, spread = rng.normal(size=INDEPENDENT), FIXED["b"] / rng.gamma(FIXED["a"], size=INDEPENDENT)
    noise = rng.normal(size=(INDEPENDENT, FIXED["n"]))
    return _functions(mu, spread, mu[:, None] + spread[:, None] ** 0.5 * noise)


def _collect(advance, seconds):
    rows, end = [], process_time() + seconds
    while process_time() < end:
        rows += [advance() for _ in range(BATCHES)]
    return _functions(*map(np.array, zip(*rows, strict=True)))


def geweke(step, seconds, rng):
    """One chain that alternates the step with fresh data. Returns whether it finds an error."""
    state = prior(rng)

    def advance():
        y = data(state, rng)
        state.update(step(**state, y=y, rng=rng, **FIXED))
        return state["mu"], state["spread"], y

    found, right = _collect(advance, seconds), _of_joint(rng)
    batches = found.reshape(len(found), BATCHES, -1).mean(axis=2)
    error = np.sqrt(batches.var(axis=1, ddof=1) / BATCHES + right.var(axis=1) / INDEPENDENT)
    z = abs(batches.mean(axis=1) - right.mean(axis=1)) / error
    return 2 * stats.t.sf(z.max(), BATCHES - 1) < FALSE_ALARM_RATE / len(z)


def two_sample(step, seconds, rng):
    """Gandy and Scott's: a few steps from each draw of the joint, and Kolmogorov-Smirnov tests."""

    def advance():
        y = data(state := prior(rng), rng)
        for _ in range(STEPS):
            state.update(step(**state, y=y, rng=rng, **FIXED))
        return state["mu"], state["spread"], y

    pairs = zip(_collect(advance, seconds), _of_joint(rng), strict=True)
    chances = [stats.ks_2samp(*pair, method="asymp").pvalue for pair in pairs]
    return min(chances) < FALSE_ALARM_RATE / len(chances)
