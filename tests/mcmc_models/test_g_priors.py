"""The twins of Zellner and Siow's prior, held to SciPy's densities on correlated columns."""

import numpy as np
import pymc as pm
import pytest
from scipy import stats

import mcmc_models


@pytest.mark.parametrize("intercept", [True, False])
def test_log_density_is_scipys(intercept):
    rng = np.random.default_rng(0)
    X, y = rng.normal(1, 1, (6, 2)) @ [[1, 0.5], [0, 2]], rng.normal(size=6)
    alpha, beta, g, sigma2 = 0.3 * intercept, np.array([0.5, -1.0]), 4.0, 1.7
    with pm.Model() as model:
        (mcmc_models.zellner_siow if intercept else mcmc_models.zellner_siow_through_origin)(X, y)
    point = {"beta": beta, "g_log__": np.log(g), "log_sigma2": np.log(sigma2)}
    logp = model.compile_logp(jacobian=False, mode="FAST_COMPILE")
    Z = X - intercept * X.mean(axis=0)
    expected = (
        stats.invgamma.logpdf(g, 0.5, scale=3)
        + stats.multivariate_normal.logpdf(beta, cov=g * sigma2 * np.linalg.inv(Z.T @ Z))
        + stats.norm.logpdf(y, alpha + Z @ beta, np.sqrt(sigma2)).sum()
    )
    assert logp(point | ({"alpha": alpha} if intercept else {})) == pytest.approx(expected)
