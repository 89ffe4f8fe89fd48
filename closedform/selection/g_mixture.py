"""The integral over g that Zellner and Siow's evidence and its held-out scores share.

With the coefficients and sigma2 integrated out, the data depend on g only through
delta = 1 / (1 + g): the share of the least-squares fit that the prior shrinks away.
"""

from math import lgamma, log, pi

import numpy as np
from scipy.special import expit, log_expit

from closedform.checks import Array
from closedform.quadrature import Function, Grid

DEPTH = 40.0
"""Nodes more than this many nats below the peak are left out: they hold under 1e-17 of it."""

_LARGEST_LOG_G = 300.0
"""g is about n times the ratio of explained to residual squares, which rounding keeps below
e^100. Beyond that the integrand falls at least as fast as g^-½."""


def over_log_g(log_fit: Function, n: int, p: int) -> Grid:
    """Integrate delta^(p/2) exp(``log_fit``(delta)) over g ~ IG(1/2, n/2), with nodes in log g."""

    def log_integrand(log_g: Array) -> Array:
        log_prior = (log(n / (2 * pi)) - log_g - n * np.exp(-log_g)) / 2
        return log_prior + p / 2 * log_expit(-log_g) + log_fit(expit(-log_g))

    # Below this g, the prior's exp(-n / 2g) costs 200 nats for each coefficient. At a peak, the
    # terms that rise with g balance a slope of (p + 1) / 2, which bounds their curvature too.
    lowest = log(n / (400 * (p + 1)))
    return Grid(log_integrand, lowest, _LARGEST_LOG_G, curvature=p + 1, depth=DEPTH)


def log_noise_integral(degrees: int, squares: float) -> float:
    """Return the log density of so many normal errors, integrated over p(sigma2) = 1 / sigma2."""
    return lgamma(degrees / 2) - degrees / 2 * log(pi * squares)
