"""Every distribution that PyMC exports, free and observed, against PyMC's own log density.

`benchmarks/gradients.py` takes the same models through the compiler, which is too slow for here.
"""

# ruff: noqa: C408

import ctypes
from functools import partial

import numpy as np
import pymc as pm
import pymc.dims as pmd
import pytensor
import pytensor.tensor as pt
import pytest
from pytensor.conditional.op import ifelse
from pytensor.graph import Apply, Op

from validation.model.backend.compiler import CompiledDensity
from validation.model.backend.graphs import Graphs, double_precision
from validation.model.density import Density

pytestmark = pytest.mark.filterwarnings("ignore")

V, PATH = np.array([0.3, -0.5, 0.2]), np.array([[0.1, 0.4], [-0.3, 0.2], [0.5, 0.9]])
S, RING = np.eye(2) + 0.4, 1 - np.eye(3, dtype=int)
REAL, UNIT, COUNTS = [0.4, -1.1], [0.3, 0.8], [0, 2]
normal = pm.Normal.dist


def simplex(p):
    return pt.stack([p / 2, p / 2, 1 - p])


# An observation, and the arguments given a real m, a positive s, and a p between 0 and 1.
ARGUMENTS = {
    "AR": (V, lambda m, s, p: dict(rho=[p], sigma=s, init_dist=normal(m), shape=3)),
    "AsymmetricLaplace": (REAL, lambda m, s, p: dict(kappa=s, mu=m, b=p)),
    "Bernoulli": ([0, 1], lambda m, s, p: dict(p=p)),
    "Beta": (UNIT, lambda m, s, p: dict(alpha=s, beta=p)),
    "BetaBinomial": (COUNTS, lambda m, s, p: dict(n=4, alpha=s, beta=p)),
    "Binomial": (COUNTS, lambda m, s, p: dict(n=4, p=p)),
    "CAR": (V, lambda m, s, p: dict(mu=m * V, W=RING, alpha=p, tau=s)),
    "Categorical": (COUNTS, lambda m, s, p: dict(p=simplex(p))),
    "Cauchy": (REAL, lambda m, s, p: dict(alpha=m, beta=s)),
    "Censored": ([-3, 1], lambda m, s, p: dict(dist=pm.StudentT.dist(4, mu=m), lower=-3, upper=3)),
    "ChiSquared": (UNIT, lambda m, s, p: dict(nu=s)),
    "DiracDelta": ([2, 2], lambda m, s, p: dict(c=2)),
    "Dirichlet": ([0.2, 0.3, 0.5], lambda m, s, p: dict(a=s * simplex(p))),
    "DirichletMultinomial": ([1, 0, 3], lambda m, s, p: dict(n=4, a=s * simplex(p))),
    "DiscreteUniform": (COUNTS, lambda m, s, p: dict(lower=0, upper=3)),
    "DiscreteWeibull": (COUNTS, lambda m, s, p: dict(q=p, beta=s)),
    "EulerMaruyama": (
        V,
        lambda m, s, p: dict(
            dt=0.1, sde_fn=lambda x, a, b: (a * x, b), sde_pars=(m, s), init_dist=normal(), shape=3
        ),
    ),
    "ExGaussian": (REAL, lambda m, s, p: dict(mu=m, sigma=s, nu=p)),
    "Exponential": (UNIT, lambda m, s, p: dict(lam=s)),
    "Flat": (REAL, lambda m, s, p: {}),
    "GARCH11": (V, lambda m, s, p: dict(omega=s, alpha_1=p, beta_1=0.2, initial_vol=s, shape=3)),
    "Gamma": (UNIT, lambda m, s, p: dict(alpha=s, beta=p)),
    "GaussianRandomWalk": (V, lambda m, s, p: dict(mu=m, sigma=s, init_dist=normal(), shape=3)),
    "Geometric": ([1, 3], lambda m, s, p: dict(p=p)),
    "Gumbel": (REAL, lambda m, s, p: dict(mu=m, beta=s)),
    "HalfCauchy": (UNIT, lambda m, s, p: dict(beta=s)),
    "HalfFlat": (UNIT, lambda m, s, p: {}),
    "HalfNormal": (UNIT, lambda m, s, p: dict(sigma=s)),
    "HalfStudentT": (UNIT, lambda m, s, p: dict(nu=s, sigma=p)),
    "HurdleGamma": ([0, 1.5], lambda m, s, p: dict(psi=p, alpha=s, beta=p)),
    "HurdleLogNormal": ([0, 1.5], lambda m, s, p: dict(psi=p, mu=m, sigma=s)),
    "HurdleNegativeBinomial": (COUNTS, lambda m, s, p: dict(psi=p, mu=s, alpha=2 * p)),
    "HurdlePoisson": (COUNTS, lambda m, s, p: dict(psi=p, mu=s)),
    "HyperGeometric": (COUNTS, lambda m, s, p: dict(N=9, k=4, n=3)),
    "ICAR": (V, lambda m, s, p: dict(W=RING, sigma=s)),
    "Interpolated": (UNIT, lambda m, s, p: dict(x_points=np.arange(3.0), pdf_points=V + 1)),
    "InverseGamma": (UNIT, lambda m, s, p: dict(alpha=s, beta=p)),
    "KroneckerNormal": (
        PATH[:2].ravel(),
        lambda m, s, p: dict(mu=m * np.ones(4), covs=[s * S, S + p], sigma=p),
    ),
    "Kumaraswamy": (UNIT, lambda m, s, p: dict(a=s, b=p)),
    "LKJCholeskyCov": (None, lambda m, s, p: dict(n=3, eta=2, sd_dist=pm.Exponential.dist(s))),
    "LKJCorr": (None, lambda m, s, p: dict(n=3, eta=2)),
    "Laplace": (REAL, lambda m, s, p: dict(mu=m, b=s)),
    "LogNormal": (UNIT, lambda m, s, p: dict(mu=m, sigma=s)),
    "Logistic": (REAL, lambda m, s, p: dict(mu=m, s=s)),
    "LogitNormal": (UNIT, lambda m, s, p: dict(mu=m, sigma=s)),
    "MatrixNormal": (PATH, lambda m, s, p: dict(mu=m * PATH, rowcov=np.eye(3) + p, colcov=s * S)),
    "Mixture": (REAL, lambda m, s, p: dict(w=[p, 1 - p], comp_dists=[normal(m), normal(0, s)])),
    "Moyal": (REAL, lambda m, s, p: dict(mu=m, sigma=s)),
    "Multinomial": ([1, 0, 3], lambda m, s, p: dict(n=4, p=simplex(p))),
    "MvGaussianRandomWalk": (
        PATH,
        lambda m, s, p: dict(mu=[m, p], cov=s * S, init_dist=pm.MvNormal.dist(0, S), steps=2),
    ),
    "MvNormal": (PATH, lambda m, s, p: dict(mu=[m, p], cov=s * S)),
    "MvStudentT": (PATH, lambda m, s, p: dict(nu=s, mu=[m, p], scale=s * S)),
    "MvStudentTRandomWalk": (
        PATH,
        lambda m, s, p: dict(nu=s, mu=[m, p], scale=S, init_dist=pm.MvNormal.dist(0, S), steps=2),
    ),
    "NegativeBinomial": (COUNTS, lambda m, s, p: dict(mu=s, alpha=p)),
    "Normal": (REAL, lambda m, s, p: dict(mu=m, sigma=s)),
    "NormalMixture": (REAL, lambda m, s, p: dict(w=simplex(p), mu=m * V, sigma=s)),
    "OrderedLogistic": (COUNTS, lambda m, s, p: dict(eta=m, cutpoints=[-s, p])),
    "OrderedMultinomial": ([1, 0, 3], lambda m, s, p: dict(eta=m, cutpoints=[-s, p], n=4)),
    "OrderedProbit": (COUNTS, lambda m, s, p: dict(eta=m, cutpoints=[-s, p])),
    "Pareto": ([1.5, 3.0], lambda m, s, p: dict(alpha=s, m=p)),
    "Poisson": (COUNTS, lambda m, s, p: dict(mu=s)),
    "RandomWalk": (
        V,
        lambda m, s, p: dict(init_dist=normal(m), innovation_dist=pm.Laplace.dist(0, s), steps=2),
    ),
    "Rice": (UNIT, lambda m, s, p: dict(nu=s, sigma=p)),
    "SkewNormal": (REAL, lambda m, s, p: dict(mu=m, sigma=s, alpha=p)),
    "SkewStudentT": (REAL, lambda m, s, p: dict(a=s, b=p, mu=m, sigma=s)),
    "StickBreakingWeights": ([0.2, 0.3, 0.5], lambda m, s, p: dict(alpha=s, K=2)),
    "StudentT": (REAL, lambda m, s, p: dict(nu=s, mu=m, sigma=p)),
    "Triangular": (UNIT, lambda m, s, p: dict(lower=-s, c=p, upper=2)),
    "Truncated": (REAL, lambda m, s, p: dict(dist=pm.StudentT.dist(3 + s, mu=m), lower=-2)),
    "TruncatedNormal": (REAL, lambda m, s, p: dict(mu=m, sigma=s, lower=-2, upper=1 + p)),
    "Uniform": (UNIT, lambda m, s, p: dict(lower=-s, upper=1 + p)),
    "VonMises": (REAL, lambda m, s, p: dict(mu=m, kappa=s)),
    "Wald": (UNIT, lambda m, s, p: dict(mu=s, lam=p)),
    "Weibull": (UNIT, lambda m, s, p: dict(alpha=s, beta=p)),
    "Wishart": (S, lambda m, s, p: dict(nu=3 + s, V=S)),
    "WishartBartlett": (None, lambda m, s, p: dict(S=S, nu=4)),
    "ZeroInflatedBinomial": (COUNTS, lambda m, s, p: dict(psi=p, n=4, p=p)),
    "ZeroInflatedNegativeBinomial": (COUNTS, lambda m, s, p: dict(psi=p, mu=s, alpha=p)),
    "ZeroInflatedPoisson": (COUNTS, lambda m, s, p: dict(psi=p, mu=s)),
    "ZeroSumNormal": (V, lambda m, s, p: dict(sigma=s, shape=3)),
}
ABSTRACT = {"Continuous", "Discrete", "Distribution", "SymbolicRandomVariable"}
ALIASES = {"Lognormal", "DensityDist"}
NO_DENSITY = {"Simulator", "PolyaGamma"}  # One is random, and the other needs a package of its own.


def exported(name):
    observed, arguments = ARGUMENTS[name]
    parameters = pm.Normal("m"), pm.LogNormal("s"), pm.Beta("p", 2, 2)
    declare = getattr(pm, name)
    if (
        observed is None
        or "float" in declare("y", **arguments(*parameters), observed=observed).dtype
    ):
        declare("x", **arguments(*parameters))


def custom():
    m = pm.CustomDist("m", dist=lambda size: pt.exp(normal(size=size)), initval=5.0)
    pm.CustomDist("y", m, logp=lambda y, m: -pt.abs(y - m), observed=REAL)


def branch():
    a = pm.Normal("a", shape=2)
    mean, scale = ifelse(a.sum() > 0, [a, a.sum()], [2 * a, a.sum() ** 2])
    pm.Normal("y", mean, 1 + scale, observed=REAL)


def guarded_branch():
    """The branch that is not taken would raise."""
    a = pm.Normal("a")
    pm.Normal("y", ifelse(a < 0.2, pt.as_tensor(V)[pt.cast(a > 0.2, "int64") * 9], a), observed=0.3)


def named_dimensions():
    pm.modelcontext(None).add_coords({"row": range(3), "column": range(2)})
    effects = pmd.ZeroSumNormal("a", core_dims="row", dims=("column", "row"))
    weights = pmd.Dirichlet("w", pmd.as_xtensor(np.ones(2), dims=("column",)), core_dims="column")
    mean = pmd.Normal("b", pmd.Uniform("u", -1, 2), dims="row") + effects * weights
    pmd.Normal("y", mean, pmd.HalfNormal("s"), observed=pmd.Data("d", PATH, dims=("row", "column")))


def special_functions():
    a, p = pm.LogNormal("a", shape=2), pm.Beta("p", 2, 2)
    mean = pt.betainc(a, 2.0, p) + pt.hyp2f1(0.5, 1.5, 2.5, p / 2) + pt.gammainc(a, p)
    pm.Normal("y", mean + pt.sort(a) + pt.cumprod(a) + pt.maximum(a, p), observed=REAL)


def uneven_shapes():
    """What is selected has a length that depends on the point."""
    a = pm.Normal("a", shape=3)
    pm.Normal("y", a[a > 0].sum() + a[pt.argmax(a)], observed=REAL)


class Sine(Op):
    """An author's own operation."""

    __props__ = ()

    def make_node(self, x):
        return Apply(self, [x], [x.type()])

    def perform(self, node, inputs, outputs):
        outputs[0][0] = np.asarray(np.sin(inputs[0]))


def large_matrices():
    kernel = pm.gp.cov.Matern52(1, pm.Gamma("length", 3, 2))
    x = np.linspace(0, 9, 30)
    pm.gp.Marginal(cov_func=kernel).marginal_likelihood("y", x[:, None], np.sin(x), sigma=0.5)


def own_operation():
    pm.Normal("y", Sine()(pm.Normal("a")), observed=REAL)


MODELS = {name: partial(exported, name) for name in ARGUMENTS} | {
    "CustomDist": custom,
    "ifelse": branch,
    "guarded ifelse": guarded_branch,
    "dims": named_dimensions,
    "special functions": special_functions,
    "uneven shapes": uneven_shapes,
    "large matrices": large_matrices,
    "own operation": own_operation,
}


def build(name):
    """Return the density, some points, and each point as PyMC takes it."""
    with double_precision, pm.Model() as model:
        MODELS[name]()
    density = Density(Graphs(model), {})
    x = density.centre + np.random.default_rng(1).normal(size=(5, len(density.centre))) / 2
    return density, x, list(zip(*density._split(x), strict=True))


def by_pymc(density, points, gradient=False):
    model = density.graphs.model
    with double_precision:
        output = model.dlogp() if gradient else model.logp()
        function = pytensor.function(
            density.graphs.unconstrained, output, mode="FAST_COMPILE", on_unused_input="ignore"
        )
    return np.array([function(*point) for point in points])


def by_compiler(density, x):
    """The log density and gradient from the machine code that NUTS calls."""
    graphs = density.graphs
    compiled = CompiledDensity(graphs.sampling_logp, graphs.unconstrained)
    model = compiled.for_nutpie({}, density.shapes, lambda _: x[0])
    values, gradients = np.zeros((len(x), 1)), np.zeros(x.shape)
    for point, gradient, value in zip(x, gradients, values, strict=True):
        model.compiled_logp_func.ctypes(
            len(point),
            point.ctypes.data,
            gradient.ctypes.data_as(ctypes.POINTER(ctypes.c_double)),
            value.ctypes.data_as(ctypes.POINTER(ctypes.c_double)),
            model.user_data.ctypes.data_as(ctypes.POINTER(ctypes.c_int64)),
        )
    return values[:, 0], gradients


def test_no_distribution_is_left_out():
    assert set(pm.distributions.__all__) - set(MODELS) == ABSTRACT | ALIASES | NO_DENSITY


@pytest.mark.parametrize("name", MODELS)
def test_the_interpreter_agrees_with_pymc(name):
    density, x, points = build(name)
    expected = by_pymc(density, points)
    assert np.isfinite(expected).any()
    np.testing.assert_allclose(density.logp(x), expected, rtol=1e-12)
    np.testing.assert_allclose(density.unconstrain(density.constrain(x)), x, atol=1e-9)


@pytest.mark.parametrize("name", ["ifelse", "dims"])
def test_the_compiled_gradient_agrees_with_pymc(name):
    density, x, points = build(name)
    values, gradients = by_compiler(density, x)
    assert np.isfinite(gradients).all()
    np.testing.assert_allclose(values, by_pymc(density, points), rtol=1e-12)
    np.testing.assert_allclose(gradients, by_pymc(density, points, gradient=True), rtol=1e-10)
