"""A normal mean and variance, under independent priors."""

from dataclasses import dataclass
from math import exp, inf, log, sqrt
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

from closedform import checks
from closedform.checks import Array
from closedform.distributions import Distribution, freeze
from closedform.families import semi_conjugate_integrals as integrals
from closedform.families.base import Family
from closedform.families.normal_inverse_gamma import NormalInverseGamma
from closedform.families.semi_conjugate_integrals import Integrals, Summary
from closedform.families.variance import InverseGammaNoise, Variance


class _SemiConjugate(Family):
    """The methods that the prior and the posterior share. The prior has seen no data."""

    _integrals: Integrals

    def update(self, y: ArrayLike) -> "NormalSemiConjugate | SemiConjugatePosterior":
        """Return the posterior: the prior, with the sufficient statistics of all data so far."""
        after = self._integrals.extend(checks.vector("y", y))
        prior = NormalSemiConjugate(m=after.m, v=after.v, a=after.prior.a, b=after.prior.b)
        n, origin, shift, scatter = after.data
        if not n:
            return prior
        return SemiConjugatePosterior._assemble(
            prior=prior, n=n, mean=origin + shift, scatter=scatter, _integrals=after
        )

    def log_evidence(self, y: ArrayLike) -> float:
        """Return log p(y), given any earlier data, by quadrature over log sigma2."""
        return self._integrals.log_predictive(checks.vector("y", y))

    def logpdf(self, *, mu: float, sigma2: float) -> float:
        """Return the joint log density."""
        mu, sigma2 = checks.real("mu", mu), checks.real("sigma2", sigma2)
        if sigma2 <= 0:
            return -inf
        return float(self._integrals.mu_logpdf(mu)) + self._noise_given(mu).logpdf(sigma2)

    def conditionals(self, *, mu: float, sigma2: float) -> dict[str, Distribution]:
        """Return the exact steps of a Gibbs sampler.

        mu ~ N(v*(m / v + nȳ / sigma2), v*), where 1 / v* = 1 / v + n / sigma2, and
        sigma2 ~ IG(a + n / 2, b + Σ(yᵢ - mu)² / 2).
        """
        t = log(checks.positive("sigma2", sigma2)) - self._integrals.log_unit
        mean, log_sd = self._integrals.mu_given(t)
        return {
            "mu": freeze(stats.norm, loc=float(mean), scale=exp(log_sd)),
            "sigma2": self._noise_given(checks.real("mu", mu)).sigma2(),
        }

    def mode(self) -> dict[str, float]:
        """Return the joint mode: the higher one, when prior and data conflict and there are two."""
        points = [{"mu": mu, "sigma2": s} for mu, s in self._integrals.stationary_points()]
        return max(points, key=lambda point: self.logpdf(**point))

    def predictive(self) -> Distribution:
        """Return the distribution of a new observation, a mixture of normals over sigma2."""
        return freeze(integrals.Observation(self._integrals, name="y"))

    def _surprise(self, y: ArrayLike) -> float:
        return self._integrals.surprise(checks.vector("y", y))

    def _noise_given(self, mu: float) -> Variance:
        data = self._integrals.data
        return self._integrals.prior.update(data.n, data.squares(mu))


@dataclass(frozen=True, kw_only=True, eq=False)
class NormalSemiConjugate(InverseGammaNoise, _SemiConjugate):
    """Normal data with independent beliefs about their mean and variance.

        mu ~ N(m, v)
        sigma2 ~ IG(a, b), independently, with density ∝ sigma2^-(a+1) exp(-b / sigma2)
        yᵢ | mu, sigma2 ~ N(mu, sigma2), independently

    Only the conditionals are conjugate, so ``update`` returns a ``SemiConjugatePosterior``.

    >>> prior = NormalSemiConjugate(m=0.0, v=1.0, a=2.0, b=0.1)
    >>> posterior = prior.update(13 + np.linspace(-0.3, 0.3, 20))
    >>> print(posterior.marginals()["mu"].mean().round(2))
    12.97
    """

    m: float
    v: float
    a: float
    b: float

    def __post_init__(self) -> None:
        self._require_real("m")
        self._require_positive("v", "a", "b")
        checks.at_most("a", self.a, integrals.LARGEST_SHAPE)
        self._set(_integrals=Integrals(self.m, self.v, self._noise, Summary()))

    @classmethod
    def from_precision(cls, *, m: float, precision: float, a: float, b: float) -> Self:
        """Return the prior with v = 1 / ``precision``, and tau ~ Gamma(a, rate b)."""
        return cls(m=m, v=1 / checks.positive("precision", precision), a=a, b=b)

    @staticmethod
    def reference_posterior(y: ArrayLike) -> NormalInverseGamma:
        """Return the limit v → ∞ and a, b → 0, which is conjugate again."""
        return NormalInverseGamma.reference_posterior(y)

    def marginals(self) -> dict[str, Distribution]:
        """Return mu ~ N(m, v) and sigma2 ~ IG(a, b)."""
        mu = freeze(stats.norm, loc=self.m, scale=sqrt(self.v))
        return {"mu": mu, "sigma2": self._noise.sigma2()}


@dataclass(frozen=True, kw_only=True, eq=False)
class SemiConjugatePosterior(_SemiConjugate):
    """``prior`` after ``n`` observations with this ``mean`` and ``scatter`` = Σ(yᵢ - ȳ)².

    It has the prior's methods. The conditionals are exact, and the rest is quadrature.
    """

    prior: NormalSemiConjugate
    n: int
    mean: float
    scatter: float

    def __post_init__(self) -> None:
        self._require_real("mean", "scatter")
        checks.positive("n", checks.natural("n", self.n))
        checks.at_most("n", self.n, integrals.LARGEST_SHAPE)
        checks.nonnegative("scatter", np.array(self.scatter))
        data = Summary(self.n, self.mean, 0.0, self.scatter)
        self._set(_integrals=Integrals(self.prior.m, self.prior.v, self.prior._noise, data))

    def marginals(self) -> dict[str, Distribution]:
        """Return the distributions of mu and sigma2, either of which may have two modes."""
        return {
            "mu": freeze(integrals.Mean(self._integrals, name="mu")),
            "sigma2": freeze(integrals.Noise(self._integrals, a=0.0, name="sigma2")),
        }

    def tau_marginal(self) -> Distribution:
        """Return the distribution of tau = 1 / sigma2."""
        return freeze(integrals.Precision(self._integrals, a=0.0, name="tau"))

    def _draw(self, size: int, rng: np.random.Generator) -> dict[str, Array]:
        t = self._integrals.grid.ppf(rng.uniform(size=size))
        means, log_sds = self._integrals.mu_given(t)
        sigma2 = np.exp(t + self._integrals.log_unit)
        return {"mu": rng.normal(means, np.exp(log_sds)), "sigma2": sigma2}
