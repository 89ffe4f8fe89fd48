"""A steered generator has NumPy's laws, and NumPy's global state is left as it was found."""

import numpy as np
import pytest
from scipy import stats

from validation.samplers import global_state, laws
from validation.samplers.generator import Steered
from validation.samplers.tape import Tape

P = [0.2, 0.5, 0.3]
CALLS = {
    "beta": (2, 0.7),
    "binomial": (7, 0.3),
    "chisquare": (3,),
    "choice": ([4, 1, 9],),
    "dirichlet": ([1, 2, 0.5],),
    "exponential": (2,),
    "f": (4, 7),
    "gamma": (1.5, 2),
    "geometric": (0.3,),
    "gumbel": (1, 2),
    "hypergeometric": (5, 8, 4),
    "integers": (2, 7),
    "laplace": (1, 2),
    "logistic": (1, 2),
    "lognormal": (1, 0.5),
    "logseries": (0.6,),
    "multinomial": (5, P),
    "multivariate_hypergeometric": ([3, 4, 5], 4),
    "multivariate_normal": ([1, 2], [[2, 1], [1, 3]]),
    "negative_binomial": (2.5, 0.4),
    "noncentral_chisquare": (3, 2),
    "noncentral_f": (4, 7, 2),
    "normal": (1, 2),
    "pareto": (3,),
    "poisson": (3,),
    "power": (3,),
    "random": (),
    "rayleigh": (2,),
    "standard_cauchy": (),
    "standard_exponential": (),
    "standard_gamma": (0.7,),
    "standard_normal": (),
    "standard_t": (3,),
    "triangular": (1, 2, 5),
    "uniform": (1, 3),
    "vonmises": (2.5, 1.5),
    "wald": (2, 3),
    "weibull": (1.5,),
    "zipf": (4,),
}
OTHERS = {
    "permutation": lambda rng: rng.permutation(4),
    "permuted": lambda rng: rng.permuted([[0, 1, 2], [3, 4, 5]], axis=1).ravel(),
    "shuffle": lambda rng: (rng.shuffle(items := [0, 1, 2, 3]), items)[1],
    "bytes": lambda rng: list(rng.bytes(2)),
    "spawn": lambda rng: [child.random() for child in rng.spawn(2)],
    "weighted": lambda rng: rng.choice(3, 2, replace=False, p=P),
    "one hot": lambda rng: rng.multinomial(1, P),
    "coins": lambda rng: rng.binomial(1, P),
    "gammas": lambda rng: rng.gamma([0.5, 2, 4], [1, 2, 3]),
}


def steered(function, seed=0):
    generator = Steered()
    found = generator.play(Tape(np.random.default_rng(seed)), function, {"rng": generator})
    assert generator.calls
    return found


def assert_same_law(ours, theirs):
    ours, theirs = (np.reshape(each, (len(each), -1)) for each in (ours, theirs))
    weights = np.vstack([np.eye(ours.shape[1]), np.cos(np.arange(ours.shape[1]))])
    for each in weights:
        assert stats.ks_2samp((ours @ each).round(9), (theirs @ each).round(9)).pvalue > 1e-5


def test_every_method_is_covered():
    public = {name for name in dir(np.random.Generator) if not name.startswith("_")}
    assert public - {*CALLS, *OTHERS} == {"bit_generator"}


@pytest.mark.parametrize("name", CALLS)
def test_law_and_types(name):
    def many(rng, size=100):
        return getattr(rng, name)(*CALLS[name], size=size)

    real = np.random.default_rng(1)
    seeds = range(3 if name == "vonmises" else 20)  # SciPy finds its quantiles by a search.
    assert_same_law(np.concatenate([steered(many, seed) for seed in seeds]), many(real, 20_000))
    for size in (None, (2, 1)):
        ours, theirs = steered(lambda rng, size=size: many(rng, size)), many(real, size)
        assert (type(ours), np.shape(ours)) == (type(theirs), np.shape(theirs))
        assert np.asarray(ours).dtype == np.asarray(theirs).dtype


@pytest.mark.parametrize("name", OTHERS)
def test_other_calls(name):
    real = np.random.default_rng(1)
    ours = [steered(OTHERS[name], seed) for seed in range(600)]
    assert_same_law(ours, [OTHERS[name](real) for _ in range(3000)])


def test_shares_are_one_to_one_with_separate_gammas():
    z, shapes = np.array([0.3, -2.0, 4.0]), np.array([0.7, 3.0, 1.5])
    assert laws.from_shares(laws.to_shares(z, shapes), shapes) == pytest.approx(z, abs=1e-11)


@pytest.mark.parametrize(
    "draw",
    [
        lambda: np.random.randn(2),
        lambda: np.random.randint(1000, size=2),
        lambda: stats.gamma.rvs(2),
        lambda: stats.truncnorm(0, 1).rvs(),
        lambda: stats.wishart.rvs(4, np.eye(2)),
        lambda frozen=stats.multivariate_normal([0, 1]): frozen.rvs(),  # noqa: B008
    ],
)
def test_global_draws_are_steered_and_then_restored(draw):
    """This fails if SciPy moves the generator that its distributions store."""
    generator, normal = Steered(), np.random.normal
    np.random.seed(5)
    expected = draw()
    np.random.seed(5)
    with global_state.seeded(np.random.default_rng(0)), global_state.redirected(generator, {}):
        a, b, c = (generator.play(Tape(np.random.default_rng(s)), draw, {}) for s in (1, 1, 2))
    assert np.array_equal(a, b)
    assert not np.array_equal(a, c)
    assert np.random.normal is normal
    assert np.array_equal(draw(), expected)
