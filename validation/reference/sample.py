"""Points that stand for the posterior."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from validation.estimators.averages import Draws, Weighted
from validation.model.density import Density, Points


@dataclass(frozen=True)
class Sample:
    """NUTS's draws, or the bridge's weighted points."""

    estimator: Draws | Weighted
    density: Density

    @cached_property
    def points(self) -> Points:
        """The free and the derived parameters."""
        free = self.density.constrain(self.estimator.x)
        return free | self.density.derive(free)

    @cached_property
    def joint(self) -> np.ndarray:
        return self.density.joint(self.points)

    def average(self, values: np.ndarray, variance: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The mean of each row of bounded values, which should have ``variance``, and its error."""
        mean, error, _ = self.estimator.average(values)
        if isinstance(self.estimator, Draws):  # What few draws reach shows too little spread.
            error = np.maximum(error, np.sqrt(variance / self.estimator.ess))
        return mean, np.maximum(error, self.grain(variance))

    def grain(self, variance: np.ndarray) -> np.ndarray | float:
        """Discrete parameters are drawn at each point, so a rare value may not have come up."""
        if not self.density.graphs.discrete:
            return 0.0
        share = (self.estimator.weights**2).sum()
        return np.sqrt(variance * share) + share
