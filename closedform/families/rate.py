"""The gamma belief about a rate."""

from dataclasses import dataclass
from functools import partial

from scipy import stats
from scipy.special import digamma

from closedform import checks
from closedform.checks import Array
from closedform.distributions import Distribution, freeze
from closedform.families import large_shapes
from closedform.families.base import Family
from closedform.special import is_large, log_growth, log_rising


@dataclass(frozen=True, kw_only=True, eq=False)
class GammaBelief(Family):
    """rate ~ Gamma(a, b), with density ∝ rate^(a-1) exp(-b rate)."""

    a: float
    b: float

    def __post_init__(self) -> None:
        self._require_shapes("a")
        self._require_positive("b")

    def marginals(self) -> dict[str, Distribution]:
        """Return rate ~ Gamma(a, b), whose SciPy ``scale`` is 1 / b."""
        return {"rate": gamma(self.a, self.b)}

    def logpdf(self, *, rate: float) -> float:
        """Return the log density."""
        return float(gamma(self.a, self.b).logpdf(checks.real("rate", rate)))

    def mode(self) -> dict[str, float]:
        """Return (a - 1) / b. It needs a ≥ 1."""
        if self.a < 1:
            raise ValueError(f"rate has no mode: the density is unbounded at a = {self.a}")
        return {"rate": (self.a - 1) / self.b}


def gamma(a: float, b: float) -> Distribution:
    """Return Gamma(a, rate b)."""
    density = partial(large_shapes.gamma_logpdf, a=a, b=b)
    return freeze(stats.gamma, a, scale=1 / b, log_density=density)


def gamma_divergence(a: float, b: float, shapes: Array, rates: Array) -> float:
    """Return KL(posterior ‖ Gamma(a, rate b)), where each row adds a shape and a rate."""
    da, db = float(shapes.sum()), float(rates.sum())
    if is_large(a + da, len(shapes)):
        return float(large_shapes.gamma_divergence(a, b, shapes, rates))
    gammas = da * digamma(a + da) - log_rising(a, da)
    return gammas + a * log_growth(b, db) - (a + da) * (db / (b + db))
