"""From unconstrained chains and a log density to an estimate that says how far to trust it."""

import warnings
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from functools import cache
from hashlib import sha256
from math import hypot
from typing import Any, NamedTuple

import numpy as np
from scipy.special import stdtrit
from threadpoolctl import ThreadpoolController

from validation.errors import InputError
from validation.estimators.adaptive import LARGEST_ERROR, adaptive_bridge
from validation.estimators.averages import REPLICATES
from validation.estimators.bridge import FOREIGN, Bridge, LogDensity
from validation.estimators.diagnostics import SMALLEST_ESS, Diagnostics, diagnose
from validation.estimators.modes import missed_mass
from validation.evidence.budget import affordable

MOST_COORDINATES = 2000
SMALL_SHARE = 0.02  # Mass that is unaccounted for widens the error up to here, and then voids it.
_MOST_ON_BOUNDARY = 0.01
_FEW_DIVERGENCES = 0.005  # As a share of the draws. With more, the chains avoid a whole region.
# Chains that overlap have an R-hat of about 1 + 4 / ESS. With a smaller ESS, the draws that are
# held out are worth fewer than ten.
_INFORMATIVE_RHAT, _INFORMATIVE_ESS = 1.1, 40
_SEPARATE_MODES_RHAT = 1.5  # One chain of four in a mode of its own gives more than this.

_threads = cache(ThreadpoolController)


class UnreliableEvidenceWarning(UserWarning):
    """An estimate has problems, which its ``problems`` lists."""


class Fingerprint(NamedTuple):
    """Digests of the observations. Models may split the same ones among different variables."""

    ordered: str
    unordered: str
    variables: int

    @classmethod
    def of(cls, arrays: list[Any]) -> "Fingerprint | None":
        if not arrays:
            return None
        values = np.concatenate([np.ravel(array).astype(float) for array in arrays]) + 0.0
        return cls(sha256(values).hexdigest(), sha256(np.sort(values)).hexdigest(), len(arrays))

    def matches(self, other: "Fingerprint") -> bool:
        if self.variables == other.variables == 1:
            return self.ordered == other.ordered
        return self.unordered == other.unordered


@dataclass(frozen=True)
class Estimate:
    """An estimate of log p(data).

    When it is not ``reliable``, ``problems`` says why. The standard error is then infinite,
    unless the only problems are slow mixing, a few divergences or a target that was missed.
    """

    log_evidence: float
    standard_error: float
    problems: tuple[str, ...]
    diagnostics: Diagnostics
    weight_ess: float
    points: int
    data: Fingerprint | None = field(repr=False)

    @property
    def reliable(self) -> bool:
        return not self.problems

    def interval(self, level: float = 0.95) -> tuple[float, float]:
        half = float(stdtrit(REPLICATES - 1, (1 + level) / 2)) * self.standard_error
        return self.log_evidence - half, self.log_evidence + half

    def __str__(self) -> str:
        text = f"log evidence {self.log_evidence:.5f} ± {self.standard_error:.2g}"
        return text if self.reliable else f"{text}; UNRELIABLE: {'; '.join(self.problems)}"


@dataclass(frozen=True)
class Correction:
    """What is known of the evidence beside the integral over the draws' own mode."""

    log_value: float = 0.0
    standard_error: float = 0.0
    problems: tuple[str, ...] = ()


def estimate(
    chains: np.ndarray,
    logp: LogDensity,
    *,
    seed: int | None,
    points: int,
    target: float | None,
    divergences: int,
    data: Fingerprint | None,
    operations: int = 0,
    logits: np.ndarray | None = None,
    corrections: Sequence[Correction] = (),
    starts: np.ndarray | None = None,
) -> Estimate:
    """``chains`` is indexed by chain, draw and coordinate, and is infinite on a boundary.

    ``operations`` is the work that ``logp`` does for a point. ``logits`` marks the coordinates
    that stand for a parameter with two bounds. Other modes are looked for from ``starts``.
    """
    count, length, _ = chains.shape
    if target is not None and not target > 0:
        raise InputError(f"target_standard_error must be positive, got {target!r}")
    chains, on_boundary = usable(chains)
    diagnostics = diagnose(chains, divergences)
    draws = chains.reshape(count * length, -1)
    with one_thread():
        budget = affordable(logp, draws, operations)
        found, rehearsal = adaptive_bridge(
            chains,
            logp,
            np.random.default_rng(seed),
            ess=diagnostics.ess,
            points=points,
            budget=budget,
            target=target,
            logits=logits,
        )
        if FOREIGN in found.problems and not diagnostics.problems:
            raise InputError(
                "the draws do not follow this density: are they of other data, or priors?"
            )
        if starts is not None and not found.problems:
            missed = missed_mass(logp, starts, draws, rehearsal, budget // 4)
            corrections = [*corrections, _for_other_modes(missed)]
    others = [*found.problems, *(p for correction in corrections for p in correction.problems)]
    if on_boundary > _MOST_ON_BOUNDARY:
        others.append(f"{on_boundary:.0%} of the draws were rounded onto a boundary")
    error = hypot(found.standard_error, on_boundary, *(c.standard_error for c in corrections))
    problems = [*diagnostics.problems, *others]
    if others or not _still_informative(diagnostics, count * length):
        error = np.inf
    elif target and error > target:
        problems.append(f"the standard error did not reach {target:g}; it needs more draws")
    if (factor := _shortfall(diagnostics, rehearsal)) > 1:
        wanted = int(np.ceil(factor * length / 1000)) * 1000
        unless = ", unless they are in separate modes" * (diagnostics.rhat > _SEPARATE_MODES_RHAT)
        problems.append(f"take about {wanted:,} draws in each chain{unless}")
    result = Estimate(
        log_evidence=found.log_evidence + sum(c.log_value for c in corrections),
        standard_error=error,
        problems=tuple(problems),
        diagnostics=diagnostics,
        weight_ess=found.weight_ess,
        points=found.log_ratios.size,
        data=data,
    )
    if problems:
        warnings.warn(str(result), UnreliableEvidenceWarning, stacklevel=3)
    return result


def one_thread() -> AbstractContextManager[Any]:
    """On these thin matrices, BLAS's threads only get in the way."""
    return _threads().limit(limits=1)


def usable(chains: np.ndarray) -> tuple[np.ndarray, float]:
    """Refuse chains that cannot serve. Return the rest, and the share that lay on a boundary."""
    count, length, dimension = chains.shape
    if dimension > MOST_COORDINATES:
        raise InputError(f"{dimension} coordinates are past the limit of {MOST_COORDINATES}")
    if length < 20 or count * length < max(200, 4 * dimension):
        raise InputError(
            f"too few draws: {count} chains of {length}. Bridge sampling needs at least "
            f"{max(200, 4 * dimension)} here, with 20 in each chain, and works best with thousands"
        )
    chains, on_boundary = _off_boundary(chains)
    if np.ptp(chains[:, : length // 2], axis=(0, 1)).min() == 0:
        raise InputError("a parameter has the same value in every draw, so the sampler was stuck")
    return chains, on_boundary


def _for_other_modes(missed: float) -> Correction:
    if missed <= SMALL_SHARE:
        return Correction(standard_error=missed)
    share = 1 - 1 / (1 + missed)
    return Correction(
        problems=(f"the chains missed a mode, which holds roughly {share:.0%} of the posterior",)
    )


def _still_informative(diagnostics: Diagnostics, draws: int) -> bool:
    """Whether the chains' faults leave the standard error its meaning. It counts a small ESS."""
    return (
        diagnostics.rhat <= _INFORMATIVE_RHAT
        and diagnostics.ess >= _INFORMATIVE_ESS
        and diagnostics.divergences < _FEW_DIVERGENCES * draws
    )


def _shortfall(diagnostics: Diagnostics, rehearsal: Bridge) -> float:
    """How many times longer the chains must be, where length is what they lack."""
    short = diagnostics.disagree or diagnostics.ess < SMALLEST_ESS
    for_chains = max(2, 4 * SMALLEST_ESS / diagnostics.ess) if short else 1
    # More draws also improve the proposal, so its error falls at least as fast as 1 / draws.
    error = float(np.fmin(rehearsal.standard_error, 1))
    return max(for_chains, 3 * error / LARGEST_ERROR if error > LARGEST_ERROR else 1)


def _off_boundary(chains: np.ndarray) -> tuple[np.ndarray, float]:
    """Replace each draw that lies on a boundary by an earlier one, and return their share."""
    flat = chains.reshape(-1, chains.shape[2])
    inside = np.isfinite(flat).all(axis=1)
    if inside.mean() < 0.5:
        raise InputError("most of the draws lie on a boundary of the parameters, or beyond it")
    latest = np.maximum.accumulate(np.where(inside, np.arange(len(flat)), inside.argmax()))
    return flat[latest].reshape(chains.shape), float(1 - inside.mean())
