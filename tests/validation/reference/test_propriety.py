"""Each improper posterior is beside a proper one that differs as little as it can."""

import numpy as np
import pymc as pm
import pytensor.tensor as pt
import pytest

from validation.model.example import Model
from validation.reference.elimination import Elimination

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

Y = np.array([0.3, -0.8, 2.5, 0.1, -0.4, 1.9])
X = np.column_stack([np.ones(6), np.arange(6.0)])


def variance_of_groups(proper):
    tau = pm.HalfFlat("tau")
    pm.Potential("prior", -(0.5 if proper else 1) * pt.log(tau))
    pm.Normal("y", pm.Normal("theta", pm.Flat("mu"), tau, shape=6), 1, observed=Y)


def too_few_groups(proper):
    size = 3 if proper else 2
    theta = pm.Normal("theta", pm.Flat("mu"), pm.HalfFlat("tau"), shape=size)
    pm.Normal("y", theta, 1, observed=Y[:size])


def shapes_of_a_beta(proper):
    a, b = pm.HalfFlat("a"), pm.HalfFlat("b")
    pm.Potential("prior", -(2.5 if proper else 2) * pt.log(a + b))
    pm.Binomial("y", 9, pm.Beta("p", a, b, shape=3), observed=[2, 5, 4])


def collinear(proper):
    design = np.column_stack([X, X @ [0.37, 1.1] + proper * Y**2])
    pm.Poisson("y", pt.exp(design @ pm.Flat("b", shape=3)), observed=[1, 2, 1, 4, 3, 6])


def vague_but_proper(proper):
    b = pm.Flat("b", shape=2)
    pm.Potential("prior", -proper * (b**2).sum() / 2e8)
    pm.Normal("y", b.sum(), 1, observed=Y)


def separated(proper):
    pm.Bernoulli("y", logit_p=X @ pm.Flat("b", shape=2), observed=[0, proper, 0, 1, 1, 1])


def unseen_category(proper):
    p = pm.Dirichlet("p", np.ones(3))
    pm.Potential("haldane", -pt.log(p).sum())
    pm.Multinomial("y", 5, p, observed=[3, 2 - proper, proper])


def empty_component(proper):
    mu = pm.Flat("mu", shape=2)
    pm.Normal("anchors", mu[: 1 + proper], 1, observed=Y[: 1 + proper])
    pm.Normal("y", mu[pm.Bernoulli("z", 0.5, shape=6)], 1, observed=Y)


WHERE = {
    variance_of_groups: "tau goes to 0",
    too_few_groups: "tau goes to infinity",
    shapes_of_a_beta: "a goes to infinity and b goes to infinity",
    collinear: "b[0] and b[1] and b[2] move out together",
    vague_but_proper: "b[0] and b[1] move out together",
    separated: "b[0] and b[1] move out together",
    unseen_category: "p[2] goes to 0",
    empty_component: "mu[1] goes to",
}


@pytest.mark.parametrize("declare", WHERE)
def test_infinite_mass_is_found_and_only_where_it_is(declare):
    def search(proper):
        def model():
            declare(proper)

        return Elimination(Model(lambda: model, {})).infinite_mass()

    assert WHERE[declare] in (search(proper=0) or "")
    assert search(proper=1) is None
