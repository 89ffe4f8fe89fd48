"""Sums over discrete parameters, against brute force."""

from itertools import product

import numpy as np
import pymc as pm
import pytensor.tensor as pt
import pytest
from scipy import integrate, special, stats

from validation.errors import TooLarge
from validation.model.example import Model
from validation.reference.base import Term
from validation.reference.elimination import Elimination
from validation.reference.inference import infer
from validation.reference.summed import sampling_density

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

Y = np.array([0.3, -0.8, 2.5, 0.1, -0.4, 1.9])
LONG = np.sin(np.arange(60)) * 2
MEANS = np.array([-1.0, 0.5, 2.0])


def reference(declare, **details):
    return Elimination(Model(lambda: declare, {}, **details))


def summed(log_term, *ranges):
    return special.logsumexp([log_term(*each) for each in product(*ranges)])


def labels_given_a_weight():
    pm.Normal("y", pm.Bernoulli("z", pm.Beta("w", 2, 3), shape=60), 1, observed=LONG)


def _over_the_weight():
    def density(w):
        rows = w * stats.norm.pdf(LONG, 1) + (1 - w) * stats.norm.pdf(LONG)
        return stats.beta.pdf(w, 2, 3) * rows.prod()

    return np.log(integrate.quad(density, 0, 1, epsabs=0, epsrel=1e-12)[0])


def one_pair_interacts():
    z = pm.Categorical("z", np.ones(3) / 3, shape=60)
    pm.Potential("tie", 0.3 * pt.eq(z[4], 2) * pt.eq(z[41], 1))
    pm.Normal("y", pt.as_tensor(MEANS)[z], 1, observed=LONG)


def _with_the_pair():
    rows = stats.norm.pdf(LONG[:, None], MEANS) / 3
    shares = rows / rows.sum(axis=1, keepdims=True)
    return np.log(rows.sum(axis=1)).sum() + np.log1p(np.expm1(0.3) * shares[4, 2] * shares[41, 1])


def fixed_total():
    pm.Poisson("y", pm.Multinomial("x", 5, [0.2, 0.3, 0.5]) + 1, observed=[0, 4, 2])


def ordered_changes():
    first = pm.DiscreteUniform("first", 1, 4)
    second = pm.DiscreteUniform("second", first + 1, 5)
    rows = pt.arange(6)
    pm.Normal("y", 1.0 * (rows >= first) + 1.0 * (rows >= second), 1, observed=Y)


def _two_changes(first, second):
    means = 1.0 * (np.arange(6) >= first) + (np.arange(6) >= second)
    return (
        stats.norm.logpdf(Y, means).sum() - np.log(4 * (5 - first)) if second > first else -np.inf
    )


def far_second_mode():
    count = pm.Geometric("count", 1e-3)
    pm.Normal("y", pt.abs(count - 900), 60, observed=800.0)


def many_counts():
    pm.Binomial("y", pm.Poisson("N", 30, shape=25), 0.4, observed=np.arange(25))


def mixture():
    z = pm.Categorical("z", pm.Dirichlet("w", np.array([1.0, 2])), shape=6)
    pm.Normal("y", pm.Normal("mu", [-1, 1], 1)[z], 1, observed=Y)


def _mixture_term(*z):
    same = np.equal.outer(z, z)
    fit = stats.multivariate_normal.logpdf(Y, 2 * np.array(z) - 1, same + np.eye(6))
    return fit + special.betaln(7 - sum(z), 2 + sum(z)) - special.betaln(1, 2)


EVIDENCES = {
    labels_given_a_weight: _over_the_weight,
    one_pair_interacts: _with_the_pair,
    fixed_total: lambda: summed(
        lambda a, b: (
            stats.multinomial.logpmf([a, b, 5 - a - b], 5, [0.2, 0.3, 0.5])
            + stats.poisson.logpmf([0, 4, 2], [a + 1, b + 1, 6 - a - b]).sum()
            if a + b <= 5
            else -np.inf
        ),
        range(6),
        range(6),
    ),
    ordered_changes: lambda: summed(_two_changes, range(1, 5), range(2, 6)),
    far_second_mode: lambda: special.logsumexp(
        stats.geom.logpmf(k := np.arange(1, 9000), 1e-3) + stats.norm.logpdf(800, abs(k - 900), 60)
    ),
    many_counts: lambda: stats.poisson.logpmf(np.arange(25), 12).sum(),
    mixture: lambda: summed(_mixture_term, *[(0, 1)] * 6),
}


@pytest.mark.parametrize("declare", EVIDENCES)
def test_evidence(declare):
    found = reference(declare).log_evidence()
    assert found.value[0] == pytest.approx(EVIDENCES[declare](), abs=1e-8)
    assert found.error[0] < 1e-8


def test_marginals_and_moments_of_labels_and_of_what_is_inside_their_sum():
    found, every = reference(mixture), np.array(list(product((0, 1), repeat=6)))
    shares = special.softmax([_mixture_term(*z) for z in every])
    ones = found.log_density(Term(("z",), pieces=6), {"z": np.ones((1, 6), int)})
    np.testing.assert_allclose(np.exp(ones.value[0]), shares @ every, rtol=1e-9)
    second = shares @ ((1 + every @ Y) / (1 + every.sum(axis=1)))
    assert found.moment("mu", 1).estimate.value[1] == pytest.approx(second, abs=1e-9)
    weight = (2 + every.sum(axis=1)) / 9
    variance = shares @ (weight * (1 - weight) / 10 + weight**2) - (shares @ weight) ** 2
    covariance = found.moment("w", 2, pairs=True).estimate.value
    np.testing.assert_allclose(covariance, variance * np.array([1, -1, -1, 1]), rtol=1e-8)


def test_collapsed_density_of_the_labels():
    z = np.array([[0, 0, 0, 0, 0, 0], [1, 0, 1, 1, 0, 1], [0, 2, 0, 0, 0, 0]])
    found = reference(mixture, collapsed=("w", "mu")).log_joint({"z": z})
    expected = [_mixture_term(*z[0]), _mixture_term(*z[1]), -np.inf]
    np.testing.assert_allclose(found.value, expected, atol=1e-9)


def test_a_sum_that_cannot_be_split_is_too_large():
    def chain():
        z = pm.Bernoulli("z", 0.5, shape=60)
        pm.Potential("smooth", pt.eq(z[1:], z[:-1]).sum())
        pm.Normal("y", z, 1, observed=LONG)

    with pytest.raises(TooLarge, match="too many values"):
        reference(chain).log_evidence()


def test_nuts_and_the_bridge_sample_the_summed_model():
    def declare():
        pm.Normal("y", pm.Bernoulli("z", pm.Beta("w", 2, 3), shape=6), 1, observed=Y)

    exact = reference(declare)
    found = infer(sampling_density(exact.model), seed=0)
    assert abs(found.bridge.log_evidence - exact.log_evidence().value[0]) < 0.01
    for name in ("w", "z"):
        mean, sd = exact.moment(name, 1)
        gaps = found.mcmc.points[name].mean(axis=0) - mean.value
        assert (np.abs(gaps) < 5 * sd / np.sqrt(found.mcmc.estimator.ess)).all()
