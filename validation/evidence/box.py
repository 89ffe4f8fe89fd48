"""Unconstrained coordinates for parameters that lie between bounds."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit, log_expit

from validation.errors import InputError


class Box:
    """Logarithms for parameters with one bound, and logits for those with two."""

    def __init__(self, lower: ArrayLike, upper: ArrayLike, size: int) -> None:
        try:
            self.lower, self.upper = (
                np.broadcast_to(np.asarray(b, float), size) for b in (lower, upper)
            )
        except ValueError:
            raise InputError(f"lower and upper must be numbers, or have {size} entries") from None
        if not (self.lower < self.upper).all():
            raise InputError("each lower bound must be below its upper bound; use ±inf for none")
        below, above = np.isfinite(self.lower), np.isfinite(self.upper)
        self.two_sided = below & above
        self._kinds = [self.two_sided, below, above]

    @np.errstate(all="ignore")
    def unconstrain(self, values: np.ndarray) -> np.ndarray:
        up, down = np.log(values - self.lower), np.log(self.upper - values)
        return np.select(self._kinds, [up - down, up, down], values)

    @np.errstate(all="ignore")
    def constrain(self, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        width, grown = self.upper - self.lower, np.exp(x)
        values = [self.lower + width * expit(x), self.lower + grown, self.upper - grown]
        slopes = [np.log(width) + log_expit(x) + log_expit(-x), x, x]
        return np.select(self._kinds, values, x), np.select(self._kinds, slopes, 0).sum(axis=1)
