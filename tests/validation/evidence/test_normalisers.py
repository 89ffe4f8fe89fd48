"""A model with no data has evidence 1, so long as its prior is conditioned on its transforms."""

import numpy as np
import pymc as pm
import pymc.dims as pmd
import pytensor.tensor as pt
import pytest
from pymc.distributions import transforms
from scipy import special, stats

from validation import InputError, bridge_sampling
from validation.evidence.estimate import UnreliableEvidenceWarning
from validation.model.backend.normalisation import doubts

N = 4000
ORDERED = {"transform": transforms.ordered}


def in_order(x):
    return x[(np.diff(x[:, -3:]) > 0).all(axis=1)][:N]


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_exchangeable_elements_in_each_row(rng, as_chains, assert_near):
    with pm.Model() as model:
        pm.Gamma(
            "x", 3, pm.LogNormal("rate", 0, 0.3), initval=[[1, 2, 3]] * 2, shape=(2, 3), **ORDERED
        )
    rate = rng.lognormal(0, 0.3, N)
    x = np.sort(np.log(rng.gamma(3, 1 / rate[:, None, None], (N, 2, 3))))
    idata = as_chains(rate=rate, x=np.exp(x))
    assert_near(bridge_sampling(model, idata, seed=0), 0)
    assert_near(bridge_sampling(model, idata, seed=0, normalised=True), -2 * np.log(6))


def test_unequal_elements_that_depend_on_a_parent(rng, as_chains, assert_near):
    means = np.array([0.5, 0.0, 1.0])
    with pm.Model() as model:
        pm.Normal("x", means, pm.LogNormal("s", 0, 0.4), initval=[0, 1, 2], **ORDERED)
    s = rng.lognormal(0, 0.4, (20 * N, 1))
    kept = in_order(np.c_[s, rng.normal(means, s)])
    assert_near(bridge_sampling(model, as_chains(s=kept[:, 0], x=kept[:, 1:]), seed=0), 0)


def test_priors_that_differ_only_far_from_the_posterior(rng, as_chains, assert_near):
    with pm.Model() as model:
        x = pm.Uniform("x", [0, 2], [10, 12], initval=[4, 6], default_transform=transforms.ordered)
        pm.Normal("y", x, 0.1, observed=[4.0, 7.0])
    found = bridge_sampling(model, as_chains(x=rng.normal([4, 7], 0.1, (N, 2))), seed=0)
    assert_near(found, -np.log(100 - 32))


def test_a_logarithm_keeps_the_positive_part(rng, as_chains, assert_near):
    with pm.Model() as model:
        pm.Normal("x", -1, 2, transform=transforms.log, initval=1)
    x = stats.truncnorm(0.5, np.inf, -1, 2).rvs(N, rng)
    assert_near(bridge_sampling(model, as_chains(x=x), seed=0), 0)


@pytest.mark.parametrize("concentration", [0.2, 30])
def test_an_angle_that_straddles_the_cut(concentration, rng, as_chains, assert_near):
    with pm.Model() as model:
        pm.VonMises("y", pm.VonMises("x", 3.1, concentration), 1, observed=3.1)
    x = rng.vonmises(3.1, concentration + 1, N)
    truth = special.i0(concentration + 1) / special.i0(concentration) / special.i0(1) / (2 * np.pi)
    assert_near(bridge_sampling(model, as_chains(x=x), seed=0), np.log(truth))


@pytest.mark.parametrize(
    "scales",
    [
        lambda: pm.Uniform.dist(0, 5),
        lambda: pm.TruncatedNormal.dist(1, 1, lower=0),
        lambda: pm.Truncated.dist(pm.Gamma.dist(2, 1), upper=4),
        lambda: pm.Pareto.dist(3, 1),
        lambda: pm.Beta.dist(2, 2),
    ],
)
def test_any_positive_scales_of_a_covariance_raise_no_doubt(scales):
    with pm.Model() as model:
        pm.LKJCholeskyCov("L", n=2, eta=2, sd_dist=scales())
    assert doubts(model) == []


def test_bounded_scales_of_a_covariance(rng, as_chains, assert_near):
    with pm.Model() as model:
        pm.LKJCholeskyCov("L", n=2, eta=2, sd_dist=pm.Uniform.dist(0, 5))
    (a, b), r = rng.uniform(0, 5, (2, N)), 2 * rng.beta(2, 2, N) - 1
    idata = as_chains(L=np.c_[a, b * r, b * np.sqrt(1 - r**2)])
    assert_near(bridge_sampling(model, idata, seed=0), 0)


def derived(function):
    return pm.CustomDist("x", dist=lambda size: function(pm.Normal.dist(size=size), size))


def own_density():
    return pm.CustomDist.dist(
        logp=lambda v: -(v**2), logcdf=lambda v: pm.logcdf(pm.Normal.dist(), v)
    )


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("declare", "doubt"),
    [
        (
            lambda: pm.Mixture("x", [0.5, 0.5], [pm.DiracDelta.dist(0.0), pm.Normal.dist()]),
            "masses",
        ),
        (lambda: derived(lambda z, _: pt.clip(z, 0, np.inf)), "point masses"),
        (lambda: derived(lambda z, _: pt.maximum(z, 0)), "point masses"),
        (lambda: derived(lambda z, s: pt.where(pm.Bernoulli.dist(0.5, size=s), z, 0)), "masses"),
        (lambda: derived(lambda _, size: 2 * pm.Flat.dist(size=size)), "improper"),
        (lambda: pm.Truncated("x", own_density(), lower=-5, observed=0.5), "author's making"),
        (lambda: pm.Censored("x", own_density(), -5, 5, observed=0.5), "author's making"),
        (lambda: pmd.Flat("x"), "improper"),
        (lambda: pmd.Censored("x", pmd.Normal.dist(), lower=0, upper=None), "point masses"),
    ],
)
def test_what_hides_inside_a_distribution_is_named(declare, doubt):
    with pm.Model() as model:
        declare()
    (found,) = doubts(model, computed=True)
    assert found.startswith("'x'")
    assert doubt in found


@pytest.mark.parametrize(
    "declare",
    [
        lambda: derived(lambda z, _: pt.exp(z)),
        lambda: pm.Normal("x", pt.clip(pm.Normal("a"), 0, 1)),
        lambda: pm.CustomDist(
            "x", pm.Normal("a"), dist=lambda a, size: pm.Normal.dist(pt.maximum(a, 0), size=size)
        ),
        lambda: pm.ZeroInflatedPoisson("x", 0.5, pm.Exponential("a", 1), observed=[0, 2]),
        lambda: pm.Truncated("x", pm.Gamma.dist(2, 1), upper=3),
        lambda: pm.AR("x", [0.5], init_dist=pm.Normal.dist(), shape=4),
        lambda: pmd.Normal("x", pmd.Uniform("a", 0, 2), pmd.HalfNormal("b") * pmd.Beta("c", 1, 2)),
    ],
)
def test_sound_composites_raise_no_doubt(declare):
    with pm.Model() as model:
        declare()
    assert doubts(model) == []


def test_a_refusal_says_that_vouching_would_drop_the_order_s_constant(as_chains):
    with pm.Model() as model:
        pm.Normal("x", pm.Flat("a"), shape=2, **ORDERED)
    with pytest.raises(InputError, match=r"'a' is improper.*although 'x' has the transform"):
        bridge_sampling(model, as_chains(a=np.zeros(4)))


@pytest.mark.parametrize(
    "observe",
    [
        lambda a: pm.Normal("y", 0, a, observed=0.5),
        lambda a: pm.Normal("y", pt.log(a), observed=0.5),
        lambda a: pm.OrderedLogistic("y", 0, pt.stack([0, a]), observed=1, compute_p=False),
        lambda a: pm.MvNormal("y", 0, np.ones((2, 2)) + a * np.eye(2), observed=[0.5, 0.1]),
    ],
)
def test_prior_mass_with_no_likelihood_is_a_problem(observe, rng, as_chains):
    with pm.Model() as model:
        observe(pm.Normal("a"))
    grid = np.linspace(0.001, 6, 6000)
    logp = model.compile_logp(mode="FAST_COMPILE")
    mass = np.exp(np.interp(grid, grid[::20], [logp({"a": a}) for a in grid[::20]]))
    idata = as_chains(a=rng.choice(grid, N, p=mass / mass.sum()))
    with pytest.warns(
        UnreliableEvidenceWarning, match=r"'y' has no distribution on about (4|5)\d%"
    ):
        assert bridge_sampling(model, idata, seed=0).standard_error == np.inf
    assert bridge_sampling(model, idata, seed=0, normalised=True).reliable


def test_data_that_are_merely_impossible_are_no_problem(rng, as_chains, assert_near):
    with pm.Model() as model:
        pm.Uniform("y", 0, pm.Pareto("top", 2, 1), observed=3.0)
    found = bridge_sampling(model, as_chains(top=3 * (1 + rng.pareto(3, N))), seed=0)
    assert_near(found, np.log(2 / 81))


def test_a_prior_so_vague_that_it_underflows_is_no_problem(rng, as_chains, assert_near):
    y = rng.normal(size=12)
    with pm.Model() as model:
        pm.Normal("y", 0, tau=pm.Gamma("tau", 0.001, 0.001), observed=y)
    idata = as_chains(tau=rng.gamma(6.001, 1 / (0.001 + y @ y / 2), N))
    truth = stats.multivariate_t(shape=np.eye(12), df=0.002).logpdf(y)
    assert_near(bridge_sampling(model, idata, seed=0), truth)
