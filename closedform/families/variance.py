"""The inverse-gamma belief about a noise variance."""

from functools import partial
from math import inf, isfinite, lgamma, log
from typing import NamedTuple, Self

import numpy as np
from scipy import stats

from closedform.checks import Array
from closedform.distributions import Distribution, freeze
from closedform.families import large_shapes
from closedform.families.rate import gamma, gamma_divergence
from closedform.special import LARGE, LOG_2PI, log_gamma_ratio


class Variance(NamedTuple):
    """sigma2 ~ IG(a, b), so that tau = 1 / sigma2 ~ Gamma(a, rate b)."""

    a: float
    b: float

    def update(self, n: int, squares: float) -> Self:
        """Return the belief after n errors from N(0, sigma2) with this sum of squares."""
        if not isfinite(squares):
            raise ValueError("y is too large: its sum of squares overflows")
        return type(self)(self.a + n / 2, self.b + squares / 2)

    def log_evidence(self, n: int, squares: float) -> float:
        """Return the log density of those errors, with sigma2 integrated out."""
        return log_gamma_ratio(self.a, self.b, n / 2, squares / 2) - n * LOG_2PI / 2

    def surprise(self, n: int, squares: float) -> float:
        """Return KL(posterior ‖ self), which is the same for sigma2 as for its reciprocal."""
        self.update(n, squares)  # It refuses squares that overflow.
        return gamma_divergence(self.a, self.b, np.array([n / 2]), np.array([squares / 2]))

    def logpdf(self, sigma2: float) -> float:
        """Return the log density, which is -inf unless sigma2 is positive."""
        if sigma2 <= 0:
            return -inf
        if self.a > LARGE:
            return float(self.sigma2().logpdf(sigma2))
        log_rate = log(self.b) - log(sigma2)
        return self.a * log_rate - self.b / sigma2 - lgamma(self.a) - log(sigma2)

    def mode(self, k: int = 0) -> float:
        """Return the mode jointly with k Gaussian coefficients whose variance sigma2 scales."""
        return self.b / (self.a + 1 + k / 2)

    def sigma2(self) -> Distribution:
        """Return the distribution of the variance."""
        density = partial(large_shapes.inverse_gamma_logpdf, a=self.a, b=self.b)
        return freeze(stats.invgamma, self.a, scale=self.b, log_density=density)

    def draw(self, size: int, rng: np.random.Generator) -> Array:
        """Return draws of the variance."""
        return self.b / rng.standard_gamma(self.a, size)


class InverseGammaNoise:
    """A family whose fields ``a`` and ``b`` are the shape and scale of sigma2's marginal."""

    a: float
    b: float

    def tau_marginal(self) -> Distribution:
        """Return the distribution of tau = 1 / sigma2, Gamma(a, rate b)."""
        return gamma(self.a, self.b)

    @property
    def _noise(self) -> Variance:
        return Variance(self.a, self.b)
