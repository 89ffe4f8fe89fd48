"""Confirm the evidences of `select` by bridge sampling on their PyMC twins."""

from collections.abc import Callable
from dataclasses import dataclass
from math import copysign, log

import numpy as np

import mcmc_models
import validation
from closedform import LinearRegression
from validation.catalogue import FAMILIES
from validation.datasets.formulas import Design
from validation.datasets.sampling import check
from validation.datasets.scoring import Scores
from validation.errors import InputError
from validation.estimators.thresholds import EFFORTS, SMALLEST_ERROR, critical_value
from validation.results import Inputs, Measured, Verdict

_DRAWS = 1000  # In each chain, at the first stage: enough for the 50 parameters that are allowed.


@dataclass(frozen=True, slots=True)
class Confirmation:
    """`bridge` is absent if it cannot be trusted, and `message` explains any verdict but a pass."""

    bridge: Measured | None
    verdict: Verdict
    message: str | None = None


def confirm_conjugate(design: Design, prior: LinearRegression, seed: int) -> Confirmation:
    family = FAMILIES["linear_regression"]
    inputs = {name: getattr(prior, name) for name in family.fixed} | {"X": design.X, "y": design.y}
    sampled = check(family, inputs, seed, lambda message: None, claims=("log_evidence",))
    (claim,) = sampled.checks.claims
    return Confirmation(sampled.log_evidence, claim.verdict, claim.message)


def confirm_default(design: Design, scores: Scores, seed: int) -> Confirmation:
    """Fail only a gap that stands out in the same direction in longer and longer runs."""
    twin, inputs, log_jacobian = _standardised(design, has_intercept=scores.flat_intercept)
    directions = set()
    for stage, effort in enumerate(EFFORTS):
        try:
            value, error = validation.sample(
                twin,
                draws=_DRAWS * effort,
                seed=seed * len(EFFORTS) + stage,
                normalised=True,
                **inputs,
            ).log_evidence
        except InputError as doubt:
            return Confirmation(None, "inconclusive", str(doubt))
        bridge = Measured(value + log_jacobian + scores.log_intercept_density, error)
        gap = scores.split.log_evidence - bridge.value
        if abs(gap) <= critical_value(1) * max(error, SMALLEST_ERROR):
            return Confirmation(bridge, "pass")
        directions.add(copysign(1, gap))
    if len(directions) > 1:
        return Confirmation(None, "inconclusive", "runs of the bridge disagree with each other")
    return Confirmation(bridge, "fail", f"the log evidence is {gap:+.3g} from the bridge's")


def _standardised(
    design: Design, *, has_intercept: bool
) -> tuple[Callable[..., None], Inputs, float]:
    """Return the twin, its inputs in units that suit the sampler, and the change in log evidence.

    The prior depends on X only through its span, so any axes of that will do.
    """
    X, y, (n, k) = design.X, design.y, design.X.shape
    if has_intercept:
        X, y = X - X[0], y - y.mean()  # A constant column becomes exactly zero.
        X = X - X.mean(axis=0)
    sizes = np.abs(X).max(axis=0)
    axes = np.linalg.svd(X / np.where(sizes > 0, sizes, 1), full_matrices=False)[0]
    scale = float(np.sqrt(np.mean(y**2)))
    inputs = {"X": axes[:, : k - has_intercept] * np.sqrt(n), "y": y / scale}
    log_jacobian = -(n - has_intercept) * log(scale)
    if not has_intercept:
        return mcmc_models.zellner_siow_through_origin, inputs, log_jacobian
    if k == 1:
        return mcmc_models.zellner_siow_null, {"y": inputs["y"]}, log_jacobian
    return mcmc_models.zellner_siow, inputs, log_jacobian
