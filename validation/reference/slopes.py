"""Derivatives of a log density that is known only by its values."""

import numpy as np

from validation.reference.estimate import Estimate

STEPS = np.array([1.0, -1, 2, -2, 3, -3])
SHARE = 3e-3  # Of the function's own scale. Rounding and truncation then each leave about 1e-10.

_FOURTH = np.array([8, -8, -1, 1, 0, 0]) / 12
_SIXTH = np.array([45, -45, -9, 9, 1, -1]) / 60


def slope(heights: Estimate, step: np.ndarray | float) -> Estimate:
    """``heights`` are at `STEPS` times the step, along the last axis. The error includes that of
    a rule of lower order, which is large wherever a kink or a wall is within reach."""
    rises = heights.value - heights.value[..., :1]
    value = rises @ _SIXTH / step
    error = np.abs(value - rises @ _FOURTH / step) + heights.error @ np.abs(_SIXTH) / step
    known = np.isfinite(value)
    return Estimate(np.where(known, value, np.nan), np.where(known, error, 0))
