"""Numbers from a reference, with their errors."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np


@dataclass(frozen=True)
class Estimate:
    """``value`` is NaN where the route has none. ``error`` is a standard error if the route
    samples, and otherwise the size of what rounding and quadrature leave."""

    value: np.ndarray
    error: np.ndarray

    def __getitem__(self, index: Any) -> "Estimate":
        return Estimate(self.value[index], self.error[index])

    def less(self, other: "Estimate") -> "Estimate":
        return Estimate(self.value - other.value, np.hypot(self.error, other.error))

    @classmethod
    def exactly(cls, value: object) -> "Estimate":
        array = np.asarray(value, dtype=float)
        return cls(array, np.zeros(array.shape))


class Moment(NamedTuple):
    """A mean or a variance for each element, and the sd that is its yardstick."""

    estimate: Estimate
    sd: np.ndarray
