"""Bridge sampling (Meng and Wong 1996) between posterior draws and quasi-random proposal points.

With w = p̃/q the ratio of the unnormalised posterior to the proposal, the evidence Z solves

    mean over proposal points of  w / (s w + (1 - s) Z)
      = mean over posterior draws of  Z / (s w + (1 - s) Z),

for any share s in (0, 1). The best s is the draws' part of the total effective sample size.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from scipy.special import ndtri
from scipy.stats import qmc

from validation.estimators import proposal
from validation.estimators.averages import REPLICATES, Draws, Weighted

FOREIGN = "the draws do not follow the density"
HEAVY_TAIL = "the weights have a heavy tail, so mass may be missing"

SMALLEST_WEIGHT_ESS = 400  # With fewer, a replicate rests on a dozen points.
_MOST_OUTSIDE = 0.05  # The share of draws whose weight may exceed that of every point.
# Weights are relative to their mean. Past a Pareto shape of 1/2 they have no variance, and past
# about 0.3 no third moment, so that their standard error is slow to settle.
_RAGGED_WEIGHT, _RAGGED_SHAPE = 30, 0.3
_HEAVY_WEIGHT, _HEAVY_SHAPE = 100, 0.6
_REFIT_ESS = 100  # For each coordinate. A refit on fewer points would add more noise than shape.
_MOST_REFITS = 3
_KEPT = 2**22  # The most coordinates of proposal points that are kept for a refit.
_BITS = 30
_BATCH = 2**16  # Coordinates of proposal points handled at a time.

type LogDensity = Callable[[np.ndarray], np.ndarray]


class Sampler(Protocol):
    """A proposal. Its arrays of points have one coordinate to a row."""

    def draw(self, z: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Map standard normals to points, and return them with their log density."""

    def logpdf(self, x: np.ndarray) -> np.ndarray: ...


@dataclass(frozen=True)
class Bridge:
    log_evidence: float
    standard_error: float
    weight_ess: float  # How many equally weighted points the proposal's points are worth.
    problems: tuple[str, ...]
    log_ratios: np.ndarray  # log w at the proposal's points: replicate, point.
    sample: Weighted | None  # Those points and the draws, weighted to stand for the posterior.
    proposal: Sampler
    at_draws: np.ndarray  # log w at the draws that were held out.


@dataclass(frozen=True)
class Split:
    """Draws that shaped the proposal would flatter it, so the end of each chain is held out."""

    training: np.ndarray  # One coordinate to a row.
    held: np.ndarray  # One draw to a row.
    at_held: np.ndarray
    held_ess: float

    @classmethod
    def of(cls, chains: np.ndarray, logp: LogDensity, ess: float) -> "Split":
        dimension, split = chains.shape[2], chains.shape[1] * 3 // 4
        training = np.ascontiguousarray(chains[:, :split].reshape(-1, dimension).T)
        held = chains[:, split:].reshape(-1, dimension)
        return cls(training, held, logp(held), min(ess / 4, len(held)))


def bridge(
    chains: np.ndarray,
    logp: LogDensity,
    rng: np.random.Generator,
    *,
    ess: float,
    points: int,
    target: float = np.inf,
    most_points: int = 0,
    keep_sample: bool = False,
) -> Bridge:
    """Estimate log ∫ exp(logp) from ``chains``, indexed by chain, draw and coordinate.

    With a ``target`` for the standard error, a first run on ``points`` only sizes the next, up to
    ``most_points``: stopping as soon as the error looked small would favour errors that look too
    small. Both counts are powers of two. ``ess`` is the effective size of the chains.
    """
    split = Split.of(chains, logp, ess)
    return bridge_from(
        proposal.fit(split.training),
        split,
        logp,
        rng,
        points=points,
        target=target,
        most_points=most_points,
        keep_sample=keep_sample,
    )


def bridge_from(
    fitted: Sampler,
    split: Split,
    logp: LogDensity,
    rng: np.random.Generator,
    *,
    points: int,
    target: float = np.inf,
    most_points: int = 0,
    keep_sample: bool = False,
    refits: int = _MOST_REFITS,
    lean_on_draws: bool = False,
) -> Bridge:
    """`bridge`, from a proposal that is already fitted.

    A poor proposal has very large weights, in places that the draws do cover. To
    ``lean_on_draws`` is to look for unseen mass only in the weights as the bridge has capped them.
    """
    held, dimension = split.held, len(split.training)
    pilot = target < np.inf
    earlier: list[float] = []  # The estimates before each refit.
    while True:
        keep = keep_sample or (refits > 0 and points * dimension <= _KEPT)
        at_points, x = _propose(fitted, dimension, logp, rng, points, keep)
        at_draws = split.at_held - fitted.logpdf(held.T)
        log_evidence, on_points, on_draws = _solve(at_points, at_draws, split.held_ess)
        weighted = Weighted(np.hstack([*x, held.T]).T, on_points, on_draws, split.held_ess)
        largest, shape = _tail(at_points - log_evidence)
        with np.errstate(all="ignore"):
            weight_ess = float(on_points.sum() ** 2 / (on_points**2).sum())
            reach = _tail(np.log(on_points))[1] if lean_on_draws else shape
        unseen = np.max(on_points) * reach / (1 - reach)  # The likely mass beyond the largest.
        # A refit closes most of the gap that it reveals, but the last of it stays hidden.
        unseen += abs(log_evidence - earlier[0]) / 4 if earlier else 0
        error = float(np.hypot(weighted.evidence_error(), unseen))
        ragged = largest > _RAGGED_WEIGHT and shape > _RAGGED_SHAPE
        if ragged and x and weight_ess > _REFIT_ESS * dimension and len(earlier) < refits:
            # Some points found mass that the chains barely visited, such as a funnel's neck.
            fitted = proposal.fit(np.hstack([split.training, _resample(x[0], on_points, rng)]))
            earlier.append(log_evidence)
        elif pilot or (error > target and points < most_points):
            doublings = np.clip(np.nan_to_num(np.ceil(1.2 * np.log2(1.2 * error / target))), 1, 30)
            pilot, points = False, min(points * 2 ** int(doublings), most_points)
        else:
            break
    outside = float(np.mean(at_draws > at_points.max()))
    problems = {
        f"the proposal fits the posterior badly (weight ESS {weight_ess:.0f})": (
            not weight_ess >= SMALLEST_WEIGHT_ESS
        ),
        f"the proposal misses {outside:.0%} of the draws": outside > _MOST_OUTSIDE,
        HEAVY_TAIL: largest > _HEAVY_WEIGHT and shape > _HEAVY_SHAPE,
        FOREIGN: _foreign(weighted, at_points, at_draws),
    }
    return Bridge(
        log_evidence=log_evidence,
        standard_error=error,
        weight_ess=weight_ess,
        problems=tuple(problem for problem, present in problems.items() if present),
        log_ratios=at_points,
        sample=weighted if keep_sample else None,
        proposal=fitted,
        at_draws=at_draws,
    )


def _tail(log_weights: np.ndarray) -> tuple[float, float]:
    """The largest weight, and Hill's estimate of the Pareto shape of the largest few."""
    count = int(np.sqrt(log_weights.size))
    with np.errstate(all="ignore"):
        top = np.partition(log_weights.ravel(), -count)[-count:]
        return float(np.exp(top.max())), float(np.fmin(np.mean(top - top.min()), 0.9))


def _resample(x: np.ndarray, weights: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    count = int(min(8000, 2 * weights.sum() ** 2 / (weights**2).sum()))
    return x[:, rng.choice(weights.size, count, p=weights.ravel() / weights.sum())]


def _propose(
    fitted: Sampler,
    dimension: int,
    logp: LogDensity,
    rng: np.random.Generator,
    points: int,
    keep: bool,
) -> tuple[np.ndarray, list[np.ndarray]]:
    """Return log w by replicate and point, and if asked the points, one coordinate to a row."""
    normals = _Normals(dimension, rng)
    size = min(points // REPLICATES, 2 ** int(np.log2(max(1, _BATCH // (REPLICATES * dimension)))))
    ratios, kept = [], []
    for _ in range(points // REPLICATES // size):
        with np.errstate(all="ignore"):
            x, logq = fitted.draw(normals.next(size))
            ratio = logp(x.T) - logq
        ratios.append(np.where(ratio < np.inf, ratio, -np.inf).reshape(REPLICATES, size))
        if keep:
            kept.append(x.reshape(dimension, REPLICATES, size))
    return np.hstack(ratios), [np.concatenate(kept, axis=2).reshape(dimension, -1)] if keep else []


def _foreign(weighted: Weighted, at_points: np.ndarray, at_draws: np.ndarray) -> bool:
    """Both sides estimate the posterior mean of log w. They differ, by a sum of two KL
    divergences, when the draws and so the proposal come from some other distribution."""
    if not np.isfinite(at_draws).all():
        return True
    ours = weighted.average(np.concatenate([at_points.ravel(), at_draws])[None])
    theirs = Draws(at_draws, weighted.ess).average(at_draws[None])
    gap = abs(ours.mean - theirs.mean).item()
    return gap > 0.01 + 7 * np.hypot(ours.error, theirs.error).item()


def _solve(
    at_points: np.ndarray, at_draws: np.ndarray, ess: float
) -> tuple[float, np.ndarray, np.ndarray]:
    """Return log Z, and the weights of the points and of the draws, which sum to 1 together."""
    start = float(np.median(at_draws))
    with np.errstate(all="ignore"):
        w = np.exp(np.minimum(at_points - start, 300))
        w_draws = np.exp(np.minimum(at_draws - start, 300))
        # A Sobol point is worth several independent ones, and the replicates show how many.
        worth = w.var() / w.shape[1] / w.mean(axis=1).var(ddof=1)
        s = ess / (ess + w.size * np.clip(np.nan_to_num(worth), 1, 64))
        z = w.mean()
        for _ in range(200):
            on_points, on_draws = w / (s * w + (1 - s) * z), z / (s * w_draws + (1 - s) * z)
            change = on_points.mean() / on_draws.mean()
            z *= change
            if not abs(change - 1) > 1e-10:
                break
        weights = (1 - s) * on_points / w.size, (1 - (1 - s) * on_draws) / len(w_draws)
        return start + float(np.log(z)), *weights


class _Normals:
    """Standard normals from one scrambled Sobol sequence, shifted afresh for each replicate."""

    def __init__(self, dimension: int, rng: np.random.Generator) -> None:
        self._sobol = qmc.Sobol(dimension, bits=_BITS, rng=rng)
        self._shifts = rng.integers(2**_BITS, size=(dimension, REPLICATES, 1), dtype=np.int32)

    def next(self, size: int) -> np.ndarray:
        """Return the next points of each replicate, one coordinate to a row."""
        cells = (self._sobol.random(size).T * 2**_BITS).astype(np.int32)
        uniform = ((cells[:, None] ^ self._shifts) + 0.5) / 2**_BITS
        return ndtri(uniform.reshape(len(cells), -1))
