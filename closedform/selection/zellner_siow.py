"""The evidence of a regression under Zellner and Siow's prior, which needs nothing chosen."""

from math import exp, frexp, lgamma, log, log1p, pi, sqrt

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import brentq

from closedform.checks import Array
from closedform.families import coefficients
from closedform.families.base import improper, require_observations
from closedform.selection.approximations import OccamSplit
from closedform.selection.g_held_out import held_out_scores
from closedform.selection.g_mixture import log_noise_integral, over_log_g
from closedform.selection.projection import (
    Projection,
    intercept_column,
    is_rounding,
    orthonormal_basis,
)
from closedform.special import LOG_2PI


class ZellnerSiow:
    """A regression under Zellner and Siow's mixture of g-priors.

        p(alpha, sigma2) = 1 / sigma2
        g ~ IG(1/2, n/2)
        beta | g, sigma2 ~ N(0, g sigma2 (Z'Z)^-1)
        y | alpha, beta, sigma2 ~ N(alpha + Z beta, sigma2 I)

    ``X`` has shape (n, k), and holds its own column of ones. Z is its other p = k - 1 columns,
    centred. Only the span matters, so a full set of dummies is an intercept too. If X spans no
    constant, or ``flat_intercept`` is false, there is no alpha and Z is X.

    The priors of alpha and sigma2 are improper, so evidences can be compared only between models
    that agree in ``has_intercept``.

    >>> X = [[1, 0], [1, 1], [1, 2], [1, 3], [1, 4]]
    >>> round(ZellnerSiow(X, [0.1, 1.2, 1.9, 3.2, 3.9]).log_bayes_factor, 4)
    4.653
    """

    def __init__(self, X: ArrayLike, y: ArrayLike, *, flat_intercept: bool = True) -> None:
        design, column = coefficients.checked_data(X, y)
        require_observations(len(design), design.shape[1] + 1)
        intercept = intercept_column(design)
        self.has_intercept = flat_intercept and intercept is not None
        basis = orthonormal_basis(design, intercept if self.has_intercept else None)
        self._n, self._p = basis.shape
        # A power of two changes no digit, and keeps products of sums of squares in range.
        exponent = frexp(np.abs(column).max())[1]
        self._y, self._log_unit = np.ldexp(column[:, 0], -exponent), exponent * log(2)
        self._fit = fit = Projection.of(basis, self._y, centred=self.has_intercept)
        if is_rounding(fit.unexplained, self._y):
            raise improper("the model fits y exactly")
        self._signal = fit.explained / fit.unexplained
        self._posterior = over_log_g(self._log_fit, self._n, self._p)

    @property
    def log_bayes_factor(self) -> float:
        """The log Bayes factor over beta = 0. With an intercept, that is the log of

        ∫ (1 + g)^((n - 1 - p)/2) (1 + g (1 - R²))^(-(n - 1)/2) p(g) dg.
        """
        return self._posterior.log_integral - float(self._log_fit(np.ones(())))

    @property
    def log_evidence(self) -> float:
        """log p(y), with the improper prior's density taken as exactly 1 / sigma2."""
        intercept = -log(self._n) / 2 if self.has_intercept else 0.0
        return self._log_integral + intercept - self._fit.degrees * self._log_unit

    @property
    def median_g(self) -> float:
        """The posterior median of g. Given g, the fit shrinks by g / (1 + g) towards beta = 0."""
        return exp(self._posterior.ppf(np.array([0.5])).item())

    def leave_one_out(self) -> Array:
        """Return log p(yᵢ | y without i) for each row, with g and sigma2 learnt without it.

        The score is -inf where the other rows are fitted exactly, and so allow no noise.
        """
        return held_out_scores(self._fit, self._y, self._posterior, self._log_integral) - (
            self._log_unit
        )

    def occam_split(self) -> OccamSplit:
        """Expand the joint density about its mode in (alpha, beta, log sigma2).

        With g integrated out, Z beta has a Cauchy prior of scale² n sigma2 in p dimensions.
        """
        n, p, fit = self._n, self._p, self._fit
        weight = self._prior_weight()
        length = sqrt(fit.explained) / (1 + weight)  # Of Z beta.
        squares = fit.unexplained + (weight * length) ** 2
        sigma2 = (squares + weight * length**2) / (n + p)
        distance = length**2 / (n * sigma2)  # Squared, in units of the prior's scale.
        half = (p + 1) / 2
        log_prior = lgamma(half) - half * (log(pi) + log1p(distance)) - p / 2 * log(n * sigma2)

        # Minus the Hessian is diagonal, except between Z beta's length and log sigma2.
        curvatures = [n / sigma2] if self.has_intercept else []
        of_noise = squares / (2 * sigma2) + half * distance / (1 + distance) ** 2
        if p:
            of_length = (1 + weight * (1 - distance) / (1 + distance)) / sigma2
            between = weight * length * distance / (1 + distance) / sigma2
            of_noise -= between**2 / of_length
            curvatures += [of_length, *[(1 + weight) / sigma2] * (p - 1)]
        log_volume = sum(LOG_2PI - log(each) for each in [of_noise, *curvatures]) / 2

        best = coefficients.log_likelihood(n, squares, sigma2)
        laplace = best + log_prior + log_volume - fit.degrees * self._log_unit
        best -= n * self._log_unit
        return OccamSplit(self.log_evidence, best, self.log_evidence - best, laplace)

    @property
    def _log_integral(self) -> float:
        noise = log_noise_integral(self._fit.degrees, self._fit.unexplained)
        return noise + self._posterior.log_integral

    def _log_fit(self, delta: Array) -> Array:
        return -self._fit.degrees / 2 * np.log1p(delta * self._signal)

    def _prior_weight(self) -> float:
        """Return the w for which the mode of beta is the least-squares one over 1 + w.

        It solves a cubic whose coefficients change sign once, so there is one mode.
        """
        n, p, signal = self._n, self._p, self._signal

        def excess(log_weight: float) -> float:
            w = exp(log_weight)
            return w * (n + (n + p) * signal / ((1 + w) * (1 + w + signal * w))) - (p + 1)

        lowest, highest = (p + 1) / (n + (n + p) * signal), (p + 1) / n
        return exp(brentq(excess, log(lowest / 2), log(2 * highest)))
