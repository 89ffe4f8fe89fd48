"""All three routes share a twin's log density, so each is held to SciPy's."""

import numpy as np
import pymc as pm
import pytest
from scipy import stats
from scipy.stats import invgamma, invwishart, multivariate_normal, norm

import mcmc_models
from validation.catalogue import FAMILIES
from validation.derivation.builtin import closedform_derivation
from validation.inputs import arguments
from validation.model.density import take
from validation.search.examples import generate


def normal(y, mean, variance):
    return norm.logpdf(y, mean, np.sqrt(variance)).sum()


def rows(Y, mean, covariance):
    return multivariate_normal.logpdf(Y - mean, cov=covariance).sum()


def noise(sigma2, a, b):
    return invgamma.logpdf(sigma2, a, scale=b)


JOINTS = {
    "normal_known_variance": lambda y, mu, m, v, sigma2: normal(mu, m, v) + normal(y, mu, sigma2),
    "normal_known_mean": lambda y, mu, sigma2, a, b: noise(sigma2, a, b) + normal(y, mu, sigma2),
    "normal_inverse_gamma": lambda y, mu, sigma2, m, kappa, a, b: (
        noise(sigma2, a, b) + normal(mu, m, sigma2 / kappa) + normal(y, mu, sigma2)
    ),
    "normal_semi_conjugate": lambda y, mu, sigma2, m, v, a, b: (
        noise(sigma2, a, b) + normal(mu, m, v) + normal(y, mu, sigma2)
    ),
    "mvn_known_covariance": lambda Y, mu, m, V, Sigma: rows(mu, m, V) + rows(Y, mu, Sigma),
    "normal_inverse_wishart": lambda Y, mu, Sigma, m, kappa, nu, Lambda: (
        invwishart.logpdf(Sigma, nu, Lambda) + rows(mu, m, Sigma / kappa) + rows(Y, mu, Sigma)
    ),
    "regression_known_noise": lambda X, y, beta, m, V, sigma2: (
        rows(beta, m, V) + normal(y, X @ beta, sigma2)
    ),
    "linear_regression": lambda X, y, beta, sigma2, m, V, a, b: (
        noise(sigma2, a, b) + rows(beta, m, sigma2 * V) + normal(y, X @ beta, sigma2)
    ),
    "beta_binomial": lambda y, trials, p, a, b: (
        stats.beta.logpdf(p, a, b) + stats.binom.logpmf(y, trials, p).sum()
    ),
    "beta_negative_binomial": lambda y, p, a, b, r: (
        stats.beta.logpdf(p, a, b) + stats.nbinom.logpmf(y, r, p).sum()
    ),
    "dirichlet_multinomial": lambda Y, trials, p, alpha: (
        stats.dirichlet.logpdf(p, alpha) + stats.multinomial.logpmf(Y, trials, p).sum()
    ),
    "gamma_poisson": lambda y, exposure, rate, a, b: (
        stats.gamma.logpdf(rate, a, scale=1 / b) + stats.poisson.logpmf(y, rate * exposure).sum()
    ),
    "gamma_gamma": lambda y, rate, a, b, shape: (
        stats.gamma.logpdf(rate, a, scale=1 / b) + stats.gamma.logpdf(y, shape, 0, 1 / rate).sum()
    ),
    "pareto_uniform": lambda y, theta, a, m: (
        stats.pareto.logpdf(theta, a, scale=m) + stats.uniform.logpdf(y, 0, theta).sum()
    ),
    "mvn_known_mean": lambda Y, Sigma, mu, nu, Lambda: (
        invwishart.logpdf(Sigma, nu, Lambda) + rows(Y, mu, Sigma)
    ),
    "multivariate_regression": lambda X, Y, B, Sigma, M, V, nu, Lambda: (
        invwishart.logpdf(Sigma, nu, Lambda)
        + stats.matrix_normal.logpdf(B, M, V, Sigma)
        + rows(Y, X @ B, Sigma)
    ),
}


@pytest.fixture(params=FAMILIES)
def models(request):
    derivation = closedform_derivation(FAMILIES[request.param])
    examples, _ = generate(derivation, derivation.inputs, seed=0, wanted=25)
    return [derivation.model(example.inputs) for example in examples]


def test_log_density_is_scipys(models):
    joint = JOINTS[models[0].outline.name]
    for model in models:
        expected = [
            joint(**arguments(joint, "", model.inputs | take(model.probes, i))) for i in range(4)
        ]
        np.testing.assert_allclose(model.density.joint(model.probes), expected, 1e-10, 1e-10)


def test_sampler_sees_the_same_density_with_its_jacobian(models):
    def free(name, values):
        if name == "Sigma":
            return values[:, *np.tril_indices(values.shape[-1])]
        return (
            values[:, :-1] if name == "p" and values.ndim == 2 else values.reshape(len(values), -1)
        )

    for model in models:
        density = model.density
        x = density.unconstrain(model.probes)[:1]
        up, down = (
            np.hstack([free(*item) for item in density.constrain(x + h * np.eye(x.size)).items()])
            for h in (1e-5, -1e-5)
        )
        expected = density.joint(model.probes)[0] + np.linalg.slogdet((up - down) / 2e-5)[1]
        assert density.logp(x)[0] == pytest.approx(expected, abs=1e-6)


def test_custom_priors_can_be_drawn_from():
    V = np.array([[2.0, 0.5], [0.5, 1.0]])
    with pm.Model() as regression:
        mcmc_models.linear_regression(np.eye(2), np.ones(2), np.ones(2), V, 11.0, 30.0)
    with pm.Model() as rows:
        mcmc_models.mvn_known_mean(np.eye(2), np.ones(2), 13.0, V)
    beta, Sigma = pm.draw([regression["beta"], rows["Sigma"]], 4000, 0, mode="FAST_COMPILE")
    np.testing.assert_allclose(np.cov(beta.T), 3 * V, rtol=0.2)
    np.testing.assert_allclose(Sigma.mean(axis=0), V / 10, rtol=0.1)
