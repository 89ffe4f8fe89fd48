"""Labellings are counted, and other modes are found. All the draws here are exact."""

from math import lgamma

import numpy as np
import pymc as pm
import pytest
from scipy import integrate, special, stats

from validation import bridge_sampling
from validation.evidence.estimate import UnreliableEvidenceWarning

N = 4000


def clusters(components, means=0.0):
    """Data so far apart that the allocation is certain: draws and evidence in one labelling."""
    rng, sizes = np.random.default_rng(0), 8 + 3 * np.arange(components)
    groups = [rng.normal(15 * k - 7 * components, 1, size) for k, size in enumerate(sizes)]
    means, precisions = np.broadcast_to(means, components), sizes + 1 / 400
    centres = (np.array([y.sum() for y in groups]) + means / 400) / precisions
    mu, w = rng.normal(centres, precisions**-0.5, (N, components)), rng.dirichlet(sizes + 1, N)
    evidence = lgamma(components) + special.gammaln(sizes + 1).sum()
    evidence -= lgamma(components + sizes.sum())
    for y, mean in zip(groups, means, strict=True):
        evidence += stats.multivariate_normal(cov=400 + np.eye(len(y))).logpdf(y - mean)
    return np.concatenate(groups), mu, w, evidence


def mixture(y, components, means=0.0, **options):
    with pm.Model() as model:
        mu = pm.Normal("mu", means, 20, shape=components, **options)
        pm.NormalMixture("y", pm.Dirichlet("w", np.ones(components)), mu, 1, observed=y)
    return model


@pytest.mark.parametrize("components", [2, 3, 5])
@pytest.mark.parametrize("seen", ["one", "one for each chain", "all", "ordered"])
def test_every_labelling_is_counted_once(components, seen, as_chains, assert_near):
    y, mu, w, evidence = clusters(components)
    options = {}
    if seen == "ordered":
        options = {"transform": pm.distributions.transforms.ordered, "initval": mu[0]}
    elif seen != "one":
        orders = np.random.default_rng(1).random((N, components)).argsort(axis=1)
        orders = orders if seen == "all" else np.repeat(orders[:4], N // 4, axis=0)
        mu, w = (np.take_along_axis(each, orders, axis=1) for each in (mu, w))
    found = bridge_sampling(mixture(y, components, **options), as_chains(mu=mu, w=w), seed=0)
    assert_near(found, evidence + lgamma(components + 1))


def test_components_that_are_declared_one_by_one(as_chains, assert_near):
    y, mu, w, evidence = clusters(2)
    with pm.Model() as model:
        share = pm.Beta("share", 1, 1)
        parts = [pm.Normal.dist(pm.Normal(name, 0, 20)) for name in ("left", "right")]
        pm.Mixture("y", [share, 1 - share], parts, observed=y)
    idata = as_chains(share=w[:, 0], left=mu[:, 0], right=mu[:, 1])
    assert_near(bridge_sampling(model, idata, seed=0), evidence + np.log(2))


def test_labellings_whose_priors_differ_are_each_weighed(as_chains, assert_near):
    means = np.array([-6.0, 9.0])
    y, mu, w, evidence = clusters(2, means)
    found = bridge_sampling(mixture(y, 2, means), as_chains(mu=mu, w=w), seed=0)
    assert_near(found, np.logaddexp(evidence, clusters(2, means[::-1])[3]))


def test_a_sign_that_the_data_cannot_tell(as_chains, assert_near):
    with pm.Model() as model:
        pm.Normal("y", abs(pm.Normal("a", 0, 3)), 0.4, observed=4.0)
    variance = 1 / (1 / 9 + 1 / 0.16)
    a = np.random.default_rng(0).normal(variance * 4 / 0.16, variance**0.5, N)
    truth = np.log(2) + stats.norm.logpdf(4, 0, np.hypot(3, 0.4))
    assert_near(bridge_sampling(model, as_chains(a=a), seed=0), truth)


def test_components_that_overlap(as_chains, assert_near):
    """The chains cross between the labellings, so no wall could part them."""
    y, grid = np.array([-1.9, -1.2, -0.4, 0.7, 1.1, 2.0]), np.linspace(-9, 9, 901)
    with pm.Model() as model:
        pm.NormalMixture("y", [0.5, 0.5], pm.Normal("mu", 0, 2, shape=2), 1, observed=y)
    each, prior = stats.norm.pdf(y, grid[:, None]), stats.norm.pdf(grid, 0, 2)
    mass = ((each[:, None] + each) / 2).prod(axis=2) * np.outer(prior, prior) * 0.02**2
    rng = np.random.default_rng(0)
    cells = np.unravel_index(rng.choice(mass.size, N, p=mass.ravel() / mass.sum()), mass.shape)
    mu = grid[np.transpose(cells)] + rng.uniform(-0.01, 0.01, (N, 2))
    assert_near(bridge_sampling(model, as_chains(mu=mu), seed=0), np.log(mass.sum()))


@pytest.mark.parametrize("bystanders", [1, 30])
@pytest.mark.parametrize("share", [0.5, 0.005])
def test_a_mode_that_every_chain_missed_is_found(share, bystanders, as_chains, recwarn):
    with pm.Model() as model:
        a = pm.NormalMixture("a", [1 - share, share], [-4, 7], [0.1, 0.03])
        pm.Normal("others", a, shape=bystanders)
    rng = np.random.default_rng(0)
    a = rng.normal(-4, 0.1, N)
    idata = as_chains(a=a, others=rng.normal(a[:, None], 1, (N, bystanders)))
    found = bridge_sampling(model, idata, seed=0)
    if share == 0.5:
        assert "missed a mode" in str(recwarn.pop(UnreliableEvidenceWarning).message)
        assert found.standard_error == np.inf
    else:
        assert found.reliable
        assert abs(found.log_evidence) < 2 * found.standard_error < 4 * share


def test_a_mode_of_the_likelihood_under_a_wide_prior_is_found(as_chains):
    def density(a):
        return stats.norm.pdf(a, 1, 10) * stats.norm.pdf(6, a**2 + a, 0.2)

    with pm.Model() as model:
        a = pm.Normal("a", 1, 10)
        pm.Normal("y", a**2 + a, 0.2, observed=6.0)
    grid = np.linspace(1.6, 2.4, 20001)
    a = np.random.default_rng(0).choice(grid, N, p=density(grid) / density(grid).sum())
    with pytest.warns(
        UnreliableEvidenceWarning, match=r"roughly (4[3-9]|5[0-3])% of the posterior"
    ):
        found = bridge_sampling(model, as_chains(a=a), seed=0)
    assert found.log_evidence == pytest.approx(np.log(integrate.quad(density, 1, 3)[0]), abs=0.01)
