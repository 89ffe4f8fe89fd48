"""Each kind of block against an integral that is known."""

from itertools import pairwise

import numpy as np
import pymc as pm
import pytensor.tensor as pt
import pytest
from scipy import integrate, special, stats

from validation.errors import Unavailable, Undefined
from validation.model.example import Model
from validation.reference.base import Term
from validation.reference.elimination import Elimination

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

Y = np.array([0.3, -0.8, 2.5, 0.1, -0.4])
S = np.array([[2.0, 0.7], [0.7, 1.0]])


def reference(declare, seed=0):
    return Elimination(Model(lambda: declare, {}, seed))


def stages(found):
    """The kinds of stage in the plan for the evidence, from the innermost."""
    plan = found._planner.plan(np.arange(found.model.layout.size))
    return " ".join(type(getattr(stage, "form", stage)).__name__ for stage in plan.stages)


def quad(f, *edges):
    pieces = pairwise(edges)
    return np.log(sum(integrate.quad(f, a, b, epsabs=0, epsrel=1e-12)[0] for a, b in pieces))


def likelihood(mean):
    return stats.norm.pdf(Y, mean).prod()


def walk():
    pm.Normal("y", pt.cumsum(pm.Normal("x", shape=5)) + pm.Flat("level"), 1e-4, observed=Y)
    pm.Potential("prior", pm.logp(pm.Normal.dist(1e3, 1e3), pm.modelcontext(None)["level"]))


def gammas():
    pm.Poisson("y", pm.Gamma("rate", 0.1, 2, shape=3), observed=[0, 4, 900])
    pm.Normal("z", 0, pm.InverseGamma("v", 0.3, 2) ** 0.5, observed=1.0)
    pm.HalfNormal("s", 3)


def beta():
    pm.Binomial("y", 9, pm.Beta("p", 0.2, 0.4, shape=2), observed=[0, 9])


def dirichlet():
    pm.Multinomial("y", 4, pm.Dirichlet("p", np.array([[0.3, 1, 2]] * 2)), observed=[[0, 1, 3]] * 2)


def wishart():
    P = pm.Wishart("P", nu=7, V=S)
    pm.Deterministic("Sigma", pt.linalg.inv(P))
    pm.MvNormal("y", pm.MvNormal("mu", np.zeros(2), tau=P), tau=P, observed=Y[:2])


def heavy_tails():
    a = pm.Cauchy("a", 0, 1)
    pm.Cauchy("y", a, 2, observed=0.5)


def three_scalars():
    a = pm.Logistic("a", 0, 1)
    pm.Logistic("c", pm.Logistic("b", a, 2), 1.5)


def many_scalars():
    pm.StudentT("y", 3, mu=pm.Laplace("x", 0, 1, shape=5), observed=Y)


def hidden_wall():
    pm.Potential("wall", pt.where(pm.Normal("a") < 5.5, 0, -np.inf))


def slanted_wall():
    pm.Potential("wall", pt.where(pm.Normal("a") - pm.Normal("b") < 0.7, 0, -np.inf))


def kink():
    pm.Normal("y", pm.Laplace("a", 0.2, 0.3), 1, observed=Y)


def spike():
    pm.Normal("y", pm.NormalMixture("a", [1e-3, 0.999], [1.5, 0], [1e-4, 5]), 1, observed=Y)


def mirror():
    pm.Normal("y", abs(pm.Normal("a", 1, 20)), 0.01, observed=7.0)


def schools():
    theta = pm.Normal("theta", pm.Normal("mu", 0, 5), pm.HalfCauchy("tau", 1), shape=5)
    pm.Deterministic("contrast", theta[0] - 2 * theta[2])
    pm.Normal("y", theta, 1, observed=Y)


def given_tau(tau):
    density = stats.multivariate_normal.pdf(Y, cov=(1 + tau**2) * np.eye(5) + 25)
    return density * stats.halfcauchy.pdf(tau)


def spike_evidence():
    parts = [
        stats.multivariate_normal.pdf(Y - m, cov=np.eye(5) + v) for m, v in ((1.5, 1e-8), (0, 25))
    ]
    return np.log(np.dot([1e-3, 0.999], parts))


STEPS = np.minimum.outer(np.arange(1, 6), np.arange(1, 6))
KNOWN = [
    (
        walk,
        "Gaussian",
        stats.multivariate_normal.logpdf(Y - 1e3, cov=STEPS + 1e6 + 1e-8 * np.eye(5)),
    ),
    (
        gammas,
        "Gamma",
        stats.nbinom.logpmf([0, 4, 900], 0.1, 2 / 3).sum()
        + stats.t.logpdf(1, 0.6, 0, (2 / 0.3) ** 0.5),
    ),
    (beta, "Beta", stats.betabinom.logpmf([0, 9], 9, 0.2, 0.4).sum()),
    (dirichlet, "Dirichlet", 2 * stats.dirichlet_multinomial.logpmf([0, 1, 3], [0.3, 1, 2], 4)),
    (
        wishart,
        "Gaussian Wishart",
        stats.multivariate_t.logpdf(Y[:2], shape=np.linalg.inv(S) / 3, df=6),
    ),
    (heavy_tails, "Grid", stats.cauchy.logpdf(0.5, 0, 3)),
    (three_scalars, "Grid", 0),
    (
        many_scalars,
        "Separately",
        sum(
            quad(lambda x, y=y: stats.t.pdf(y - x, 3) * stats.laplace.pdf(x), -60, 0, 60) for y in Y
        ),
    ),
    (hidden_wall, "Panels", special.log_ndtr(5.5)),
    (slanted_wall, "Panels Panels", special.log_ndtr(0.7 / 2**0.5)),
    (kink, "Panels", quad(lambda a: likelihood(a) * stats.laplace.pdf(a, 0.2, 0.3), -9, 0.2, 9)),
    (spike, "Panels", spike_evidence()),
    (mirror, "Panels", np.log(stats.norm.pdf([7, -7], 1, np.hypot(20, 0.01)).sum())),
    (schools, "Gaussian Grid", quad(given_tau, 0, 1, 10, 1e3)),
]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("declare", "plan", "expected"), KNOWN, ids=[k[0].__name__ for k in KNOWN])
def test_evidence(declare, plan, expected, seed):
    found = reference(declare, seed)
    estimate = found.log_evidence()
    assert stages(found) == plan
    assert estimate.value.item() == pytest.approx(expected, abs=1e-8)
    assert estimate.error.item() < 1e-8


def test_an_improper_posterior_and_too_many_scalars_have_no_evidence():
    def improper():
        pm.Normal("y", pm.Flat("a") + pm.Flat("b"), observed=Y)

    def logistic():
        pm.Bernoulli("y", logit_p=np.vander(Y, 4) @ pm.Normal("b", shape=4), observed=Y > 0)

    for declare in (improper, logistic):
        with pytest.raises(Unavailable):
            reference(declare).log_evidence()


def test_a_marginal_ignores_an_unrelated_block_that_cannot_be_integrated():
    def declare():
        pm.Normal("mu", 1, 2)
        pm.Bernoulli("y", logit_p=np.vander(Y, 4) @ pm.Normal("b", shape=4), observed=Y > 0)

    found = reference(declare).log_density(Term(("mu",)), {"mu": Y})
    np.testing.assert_allclose(found.value[:, 0], stats.norm.logpdf(Y, 1, 2), atol=1e-9)


def average_over_tau(f):
    def mass(g):
        return integrate.quad_vec(
            lambda u: g(np.exp(u)) * given_tau(np.exp(u)) * np.exp(u),
            -40,
            9,
            epsrel=1e-11,
            epsabs=0,
        )[0]

    return mass(f) / mass(lambda _: 1.0)


def theta_given(tau):
    prior = tau**2 * np.eye(5) + 25
    covariance = np.linalg.solve(prior + np.eye(5), prior)
    return covariance @ Y, covariance


def test_marginals_and_moments_of_a_block_inside_a_quadrature():
    found, contrast = reference(schools), np.array([1, 0, -2, 0, 0])
    mean = average_over_tau(lambda tau: theta_given(tau)[0])
    second = average_over_tau(lambda t: theta_given(t)[1] + np.outer(*[theta_given(t)[0]] * 2))
    covariance = second - np.outer(mean, mean)
    for name, order, expected in [
        ("theta", 1, mean),
        ("theta", 2, covariance.diagonal()),
        ("contrast", 1, contrast @ mean),
        ("contrast", 2, contrast @ covariance @ contrast),
        ("tau", 1, average_over_tau(lambda tau: tau)),
    ]:
        np.testing.assert_allclose(found.moment(name, order).estimate.value, expected, atol=1e-7)
    density = average_over_tau(
        lambda tau: stats.norm.pdf(Y, theta_given(tau)[0], theta_given(tau)[1].diagonal() ** 0.5)
    )
    margins = found.log_density(Term(("theta",), pieces=len(Y)), {"theta": Y[None]})
    np.testing.assert_allclose(margins.value[0], np.log(density), atol=1e-7)


def test_moments_under_a_wishart_and_the_density_of_its_inverse():
    found, scale = reference(wishart), np.linalg.inv(S) + np.outer(Y[:2], Y[:2]) / 2
    Sigma = stats.invwishart(8, scale)
    for name, order, expected in [
        ("mu", 1, Y[:2] / 2),
        ("mu", 2, Sigma.mean().diagonal() / 2),
        ("P", 2, stats.wishart(8, np.linalg.inv(scale)).var()),
        ("Sigma", 1, Sigma.mean()),
        ("Sigma", 2, Sigma.var()),
    ]:
        np.testing.assert_allclose(found.moment(name, order).estimate.value, expected.ravel(), 1e-8)
    density = found.log_density(Term(("Sigma",)), {"Sigma": S[None]})
    assert density.value.item() == pytest.approx(Sigma.logpdf(S), abs=1e-8)


@pytest.mark.parametrize(("df", "order"), [(1, 1), (2, 2), (1.5, 2)])
def test_a_moment_that_does_not_exist_is_undefined(df, order):
    for declare in (lambda: pm.StudentT("x", df), lambda: pm.InverseGamma("x", df, 1)):
        with pytest.raises(Undefined):
            reference(declare).moment("x", order)


def test_only_a_one_to_one_function_is_an_alias():
    def declare():
        a, s = pm.Normal("a", 5, 1), pm.HalfNormal("s", shape=2)
        functions = {
            "precision": 1 / s**2,
            "mixed": pt.stack([s[0] + s[1], s[0] - 2 * s[1]]),
            "square": a**2,
            "clipped": pt.maximum(a, 0),
            "total": s.sum(),
            "both": a * s,
        }
        for name, value in functions.items():
            pm.Deterministic(name, value)

    found = reference(declare)
    assert [n for n in found.model.shapes if found.model.alias(n)] == ["precision", "mixed"]
    values = np.array([[0.01, 30.0], [-1.0, 2.0]])
    density = found.log_density(Term(("precision",), pieces=2), {"precision": values})
    np.testing.assert_allclose(density.value, stats.invgamma.logpdf(values, 0.5, scale=0.5))


def test_data_that_are_zero_but_for_rounding_make_no_second_peak():
    def declare(y):
        pm.Normal("y", pm.Normal("mu", 0.3, 1), 1, observed=y)

    y = np.array([0, 1e-17, -3e-17, 2e-16, 5e-16, -1e-15])
    assert stages(Elimination(Model(lambda: declare, {"y": y}))) == "Gaussian"
