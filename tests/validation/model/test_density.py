import numpy as np
import pymc as pm
import pytensor
import pytensor.tensor as pt
import pytest

from validation.model.backend import nuts
from validation.model.backend.graphs import Graphs
from validation.model.backend.normalisation import doubts
from validation.model.density import Density
from validation.model.starts import explore

rng = np.random.default_rng(0)
ROWS, GROUP, X = rng.normal(size=(5, 3)), np.array([0, 2, 2, 1, 0]), rng.normal(size=(12, 1))


def covariance():
    root, *_ = pm.LKJCholeskyCov("L", n=3, eta=2, sd_dist=pm.HalfNormal.dist(2.0))
    pm.MvNormal("y", pm.ZeroSumNormal("mu", shape=3), chol=root, observed=ROWS)


def precision():
    pm.MvStudentT("y", 4, mu=np.zeros(3), tau=pm.Wishart("P", 5, np.eye(3)), observed=ROWS)


def mixture():
    weights = pm.Dirichlet("w", np.array([1.5, 2.0]))
    pm.NormalMixture("y", weights, pm.Normal("mu", shape=2), 1.0, observed=ROWS[:, 0])


def logistic():
    effects = pm.Normal("a", 0, pm.HalfCauchy("s", 1), shape=3)
    pm.Bernoulli(
        "y", logit_p=effects[GROUP] + ROWS @ pm.Laplace("b", 0, 1, shape=3), observed=GROUP > 0
    )


def process():
    kernel = pm.gp.cov.ExpQuad(1, pm.Gamma("length", 3, 2))
    pm.gp.Marginal(cov_func=kernel).marginal_likelihood("y", X, np.sin(X[:, 0]), sigma=0.5)


def wide():
    pm.MvNormal("b", np.zeros(12), np.eye(12) + X @ X.T)
    pm.Truncated("t", pm.Normal.dist(), -1, 2)


def recursion():
    path = pytensor.scan(
        lambda x, r: r * x,
        outputs_info=pt.ones(()),
        non_sequences=pm.Beta("r", 2, 2),
        n_steps=5,
        return_updates=False,
    )
    pm.Normal("y", path, observed=ROWS[:, 0])


@pytest.mark.parametrize(
    "build", [covariance, precision, mixture, logistic, process, wide, recursion]
)
def test_batches_agree_with_pytensor(build):
    with pm.Model() as model:
        build()
    density = Density(Graphs(model), {})
    x = density.centre + np.random.default_rng(1).normal(size=(700, len(density.centre))) / 2
    function = model.compile_logp(mode="FAST_COMPILE")
    names = [variable.name for variable in density.graphs.unconstrained]
    points = zip(*density._split(x[::100]), strict=True)
    expected = [function(dict(zip(names, point, strict=True))) for point in points]
    np.testing.assert_allclose(density.logp(x)[::100], expected, rtol=1e-6)
    np.testing.assert_allclose(density.unconstrain(density.constrain(x)), x, atol=1e-8)


def test_one_singular_point_does_not_spoil_its_batch():
    with pm.Model() as model:
        pm.Potential("trace", -pt.linalg.inv(pm.Normal("A", shape=(2, 2))).trace())
    x = np.array([[1.0, 0, 0, 1], [1, 1, 1, 1], [2, 0, 0, 2]])
    assert np.isfinite(Density(Graphs(model), {}).logp(x)).tolist() == [True, False, True]


def test_a_transform_that_confines_a_parameter_confines_its_natural_density():
    with pm.Model() as model:
        pm.Normal("x", shape=2, transform=pm.distributions.transforms.ordered, initval=[0, 1])
    joint = Density(Graphs(model), {}).joint({"x": np.array([[0.0, 1], [1, 0]])})
    assert np.isfinite(joint).tolist() == [True, False]


def test_a_discrete_parameter_is_rounded_only_in_a_search():
    with pm.Model() as model:
        pm.Bernoulli("switch", 0.25)
    density, values = Density(Graphs(model), {}), np.array([1, 0.8, 2])
    assert np.exp(density.logp(values[:, None])) == pytest.approx([0.25, 0.25, 0])
    assert np.exp(density.joint({"switch": values})) == pytest.approx([0.25, 0, 0])


@pytest.mark.parametrize(
    "declare",
    [
        lambda: pm.Flat("x"),
        lambda: pm.Potential("x", -(pm.Normal("z") ** 2)),
        lambda: pm.Normal("x", shape=3, transform=pm.distributions.transforms.ordered),
        lambda: pm.Normal("x", transform=pm.distributions.transforms.log),
        lambda: pm.Uniform("x", 0, 2, default_transform=pm.distributions.transforms.Interval(0, 1)),
        lambda: pm.LKJCholeskyCov("x", n=2, eta=1, sd_dist=pm.Normal.dist()),
        lambda: pm.CAR("x", np.zeros(2), np.array([[0, 1], [1, 0]]), 0.5, 1),
        lambda: pm.VonMises("x", 0, 1),
        lambda: pm.Censored("x", pm.Normal.dist(), lower=0, upper=None),
        lambda: pm.GaussianRandomWalk("x", init_dist=pm.Flat.dist(), steps=3),
        lambda: pm.CustomDist("x", pm.Normal("z"), logp=lambda y, z: -((y - z) ** 2), observed=1.0),
        lambda: pm.CustomDist(
            "x", dist=lambda size: pm.Normal.dist(size=size), logp=lambda y: -(y**2)
        ),
    ],
)
def test_doubtful_normalisation_is_named(declare):
    with pm.Model() as model:
        declare()
    assert ["'x'" in doubt for doubt in doubts(model)] == [True]


@pytest.mark.parametrize("build", [covariance, precision, mixture, logistic, process, wide])
def test_ordinary_models_raise_no_doubt(build):
    with pm.Model() as model:
        build()
        pm.VonMises("angle", 0, 1, observed=0.5)
    assert doubts(model) == []


@pytest.fixture(scope="module")
def graphs():
    with pm.Model() as model:
        pm.Normal("x", pytensor.shared(np.zeros(1), "centre"))
    return Graphs(model)


def draw(graphs, centre, seed=0, draws=300, timeout=60):
    density = Density(graphs, {"centre": np.array(centre)})
    starts = explore(density, np.random.default_rng(0), 4)
    return nuts.sample(
        density, starts, seed, draws=draws, tune=200, target_accept=0.8, timeout=timeout
    ).x


def test_one_compilation_serves_every_size(graphs):
    compiled = nuts.compile_once(graphs)
    for centre in ([5.0], [1.0, -20.0, 300.0]):
        np.testing.assert_allclose(draw(graphs, centre).mean(axis=(0, 1)), centre, atol=0.25)
    assert nuts.compile_once(graphs) is compiled


def test_a_seed_fixes_the_draws(graphs):
    assert np.array_equal(draw(graphs, [1.0]), draw(graphs, [1.0]))
    assert not np.array_equal(draw(graphs, [1.0]), draw(graphs, [1.0], seed=1))


def test_a_sampler_that_stalls_is_stopped(graphs):
    with pytest.raises(nuts.SamplingError, match="stalled"):
        draw(graphs, [1.0], draws=10**7, timeout=0.05)
