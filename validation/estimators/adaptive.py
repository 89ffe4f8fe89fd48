"""The bridge with as much work as its posterior needs, and a verdict that no seed can change.

A rehearsal on a fixed random stream chooses the proposal and judges it. The caller's stream then
gives the estimate, from fresh points.
"""

from dataclasses import replace

import numpy as np

from validation.estimators import proposal
from validation.estimators.bridge import (
    FOREIGN,
    HEAVY_TAIL,
    Bridge,
    LogDensity,
    Sampler,
    Split,
    bridge_from,
)
from validation.estimators.charts import learnt_proposals
from validation.estimators.sharpening import points_needed, sharpen

# The error is about 1 / √(effective draws that the proposal reaches), so this asks for 45 of them.
LARGEST_ERROR = 0.15
_GOOD_FIT = 0.25  # The rehearsal's weight ESS, as a share of its points, that needs no better.
_NOISY_COVARIANCE = 32  # Coordinates from which the covariance's noise is most of the error.
_FIRST_POINTS, _SECOND_POINTS, _MOST_POINTS = 2**11, 2**15, 2**22
_ENOUGH = 0.003  # The error beyond which a hard posterior is not pursued unasked.
_MOST_COORDINATES = 2**25  # Of the points of one run. Drawing these takes a few seconds.
# A point that stands for this many times the whole evidence has found what the chains did not. By
# Markov's inequality, chance gives one in fewer than 1% of runs, and in practice in none.
_IMPOSSIBLE_SHARE = 100


def fixed_stream() -> np.random.Generator:
    """Random numbers for whatever bears on a verdict. No seed of a caller's gives the same."""
    return np.random.default_rng(np.random.SeedSequence(0, spawn_key=(1,)))


def adaptive_bridge(
    chains: np.ndarray,
    logp: LogDensity,
    rng: np.random.Generator,
    *,
    ess: float,
    points: int,
    budget: int,
    target: float | None = None,
    logits: np.ndarray | None = None,
) -> tuple[Bridge, Bridge]:
    """Return the estimate, and the rehearsal that judged it.

    ``points`` is what an easy posterior gets. ``budget`` bounds the evaluations, unless there is a
    ``target`` for the standard error. ``logits`` marks the coordinates that are logits.
    """
    split, fixed = Split.of(chains, logp, ess), fixed_stream()

    def rehearse(fitted: Sampler, size: int) -> Bridge:
        size = _power_of_two(min(size, budget / 8))
        return bridge_from(fitted, split, logp, fixed, points=size, refits=0, lean_on_draws=True)

    dimension, first = chains.shape[2], proposal.fit(split.training)
    candidates: list[Sampler] = [first]
    if dimension >= _NOISY_COVARIANCE and points_needed(dimension) <= budget / 8:
        candidates.append(sharpen(first, logp, fixed))
    rehearsal = rehearse(_best(candidates, split), _FIRST_POINTS)
    easy = rehearsal.weight_ess > _GOOD_FIT * rehearsal.log_ratios.size
    most = _power_of_two(min(budget / 2, _MOST_COORDINATES / max(dimension, 32)))
    points = min(points, most)
    if not easy and FOREIGN not in rehearsal.problems:
        rivals = learnt_proposals(split.training, logp, logits, budget // 8, fixed)
        rehearsal = rehearse(_best([rehearsal.proposal, *rivals], split), _SECOND_POINTS)
        wanted = rehearsal.log_ratios.size * (rehearsal.standard_error / _ENOUGH) ** 2
        points = _power_of_two(np.clip(np.nan_to_num(2 * wanted), points, most))
    found = bridge_from(
        rehearsal.proposal,
        split,
        logp,
        rng,
        points=min(points, 2**14) if target else points,
        target=target or np.inf,
        most_points=_MOST_POINTS,
        refits=3 * (easy and 8 * points <= budget),
        lean_on_draws=not easy,
    )
    return replace(found, problems=_problems(rehearsal, found)), rehearsal


def _problems(rehearsal: Bridge, found: Bridge) -> tuple[str, ...]:
    """The estimate itself has a say only where it shows something far beyond chance."""
    share = found.log_ratios.max() - found.log_evidence - np.log(found.log_ratios.size)
    problems = {
        f"the proposal fits the posterior badly (weight ESS {found.weight_ess:.0f})": not (
            rehearsal.standard_error <= LARGEST_ERROR and found.standard_error <= 3 * LARGEST_ERROR
        ),
        HEAVY_TAIL: share > np.log(_IMPOSSIBLE_SHARE),
        FOREIGN: FOREIGN in (*rehearsal.problems, *found.problems),
    }
    return tuple(problem for problem, present in problems.items() if present)


def _best(candidates: list[Sampler], split: Split) -> Sampler:
    return max(candidates, key=lambda each: _fit(each, split)) if candidates[1:] else candidates[0]


def _fit(fitted: Sampler, split: Split) -> float:
    """Minus the KL divergence, but for a constant. A few stray draws must not decide it."""
    gaps = np.nan_to_num(fitted.logpdf(split.held.T) - split.at_held, nan=-np.inf)
    return float(np.maximum(gaps, np.quantile(gaps, 0.02, method="lower")).mean())


def _power_of_two(most: float) -> int:
    return 2 ** max(8, int(np.log2(most)))
