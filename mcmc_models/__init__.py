"""The built-in models in PyMC, each written from its definition alone.

A twin is a function to call inside a ``pm.Model``, as a derivation's own ``model`` is. Its
arguments may be symbolic, so that one compiled model serves every data set and every size.
"""

from mcmc_models.counts import (
    beta_binomial,
    beta_negative_binomial,
    dirichlet_multinomial,
    gamma_poisson,
)
from mcmc_models.g_priors import zellner_siow, zellner_siow_null, zellner_siow_through_origin
from mcmc_models.multivariate import mvn_known_covariance, mvn_known_mean, normal_inverse_wishart
from mcmc_models.normal import (
    normal_inverse_gamma,
    normal_known_mean,
    normal_known_variance,
    normal_semi_conjugate,
)
from mcmc_models.positive import gamma_gamma, pareto_uniform
from mcmc_models.regression import (
    linear_regression,
    multivariate_regression,
    regression_known_noise,
)

__all__ = [
    "beta_binomial",
    "beta_negative_binomial",
    "dirichlet_multinomial",
    "gamma_gamma",
    "gamma_poisson",
    "linear_regression",
    "multivariate_regression",
    "mvn_known_covariance",
    "mvn_known_mean",
    "normal_inverse_gamma",
    "normal_inverse_wishart",
    "normal_known_mean",
    "normal_known_variance",
    "normal_semi_conjugate",
    "pareto_uniform",
    "regression_known_noise",
    "zellner_siow",
    "zellner_siow_null",
    "zellner_siow_through_origin",
]
