"""Whether a set of chains can be trusted, by ArviZ's diagnostics."""

from dataclasses import dataclass

import numpy as np
from arviz_stats.base import array_stats

LARGEST_RHAT = 1.05
SMALLEST_ESS = 100


@dataclass(frozen=True)
class Diagnostics:
    """The worst rank-normalised R-hat and bulk effective sample size over the coordinates."""

    rhat: float
    ess: float
    divergences: int

    @property
    def disagree(self) -> bool:
        return self.rhat > LARGEST_RHAT

    @property
    def problems(self) -> tuple[str, ...]:
        found = {
            "a parameter never moved": np.isnan(self.rhat),
            f"the chains disagree (R-hat {self.rhat:.3f})": self.disagree,
            f"too few effective draws ({self.ess:.0f})": not self.ess >= SMALLEST_ESS,
            f"divergent transitions ({self.divergences})": self.divergences > 0,
        }
        return tuple(problem for problem, present in found.items() if present)


def diagnose(chains: np.ndarray, divergences: int = 0) -> Diagnostics:
    """``chains`` is indexed by chain, draw and coordinate."""
    if len(chains) == 1:  # R-hat needs two chains, and the halves of one will do.
        chains = chains[:, chains.shape[1] % 2 :].reshape(2, -1, chains.shape[2])
    by_coordinate = np.ascontiguousarray(np.moveaxis(chains, -1, 0))
    with np.errstate(all="ignore"):
        rhat, ess = array_stats.rhat(by_coordinate), array_stats.ess(by_coordinate)
    return Diagnostics(float(np.max(rhat)), float(np.min(ess)), divergences)
