"""The evidence from plain draws, a log density and bounds, as Stan or NumPyro users have them."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from validation.errors import InputError
from validation.evidence.box import Box
from validation.evidence.estimate import Estimate, Fingerprint, estimate
from validation.evidence.progress import Progress

# The function's own cost is unknown, so these are the least that a point can take.
_OPERATIONS = 40  # For each coordinate.
_PYTHON_CALL = 10_000


def bridge_sampling_from_draws(
    draws: ArrayLike,
    log_density: Callable[[np.ndarray], Any],
    *,
    lower: ArrayLike = -np.inf,
    upper: ArrayLike = np.inf,
    vectorised: bool = False,
    data: ArrayLike | None = None,
    seed: int | None = None,
    target_standard_error: float | None = None,
    progressbar: bool = True,
) -> Estimate:
    """Estimate log ∫ exp(log_density) over the box from ``lower`` to ``upper``.

    ``draws`` is indexed by chain, draw and parameter, or by draw and parameter for one chain.
    ``log_density`` is log p(data, parameters) with every constant kept and no Jacobian. It takes
    one point, or a point to a row if ``vectorised``. ``data`` are the observations: they are kept
    as a digest, so that a Bayes factor across different data can be refused.
    """
    values = np.asarray(draws, dtype=float)
    if values.ndim not in (2, 3) or not values.size or not np.isfinite(values).all():
        raise InputError(
            "draws must be finite, of shape (chain, draw, parameter) or (draw, parameter)"
        )
    values = values.reshape(-1, *values.shape[-2:])
    box = Box(lower, upper, values.shape[2])
    if (outside := ((values < box.lower) | (values > box.upper)).any(axis=(0, 1))).any():
        raise InputError(f"parameter {outside.argmax()} has draws outside its bounds")

    def logp(x: np.ndarray) -> np.ndarray:
        points, log_jacobian = box.constrain(x)
        inside = ((points > box.lower) & (points < box.upper)).all(axis=1)
        result, points = np.full(len(x), -np.inf), points[inside]
        if vectorised:  # In parts, because the function may hold a row of data for each point.
            found = [log_density(points[i : i + 256]) for i in range(0, len(points), 256)]
        else:
            found = [log_density(point) for point in points]
        flat = np.concatenate([*map(np.ravel, found), []])
        if flat.shape != (len(points),):
            raise InputError("log_density must return one number for each point")
        result[inside] = np.where(np.isnan(flat), -np.inf, flat) + log_jacobian[inside]
        return result

    with Progress(progressbar) as progress:
        return estimate(
            box.unconstrain(values),
            progress.counting(logp),
            seed=seed,
            points=2**16 if vectorised else 2**14,
            target=target_standard_error,
            divergences=0,
            data=Fingerprint.of([] if data is None else [data]),
            operations=_OPERATIONS * values.shape[2] + (0 if vectorised else _PYTHON_CALL),
            logits=box.two_sided,
        )
