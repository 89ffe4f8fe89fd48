"""`closedform` through the harness, right and with errors planted."""

from dataclasses import replace

import numpy as np
import pytest

import validation
from validation.catalogue import FAMILIES
from validation.derivation.builtin import closedform_derivation
from validation.distributions import distribution
from validation.results import ROUTES
from validation.runner import run
from validation.search.examples import generate
from validation.search.options import Options

CLAIMS = ("posterior", "log_evidence", "predictive")


def spoilt(name, size):
    """The family's claims, with the evidence shifted and the rest computed under another prior."""
    right = closedform_derivation(FAMILIES[name])
    scale = next(
        key for key in ("b", "v", "Lambda", "V", "alpha", "a") if key in right.family.fixed
    )

    def other_prior(claim):
        return lambda **values: right.claims[claim](**values | {scale: values[scale] * (1 + size)})

    claims = {claim: other_prior(claim) for claim in ("posterior", "predictive")}
    claims["log_evidence"] = lambda **values: right.claims["log_evidence"](**values) + size
    return replace(right, claims=claims, is_closedform=False)


@pytest.mark.parametrize("name", FAMILIES)
def test_family_passes_by_every_route_and_under_stress(name):
    result = validation.verify(
        f"closedform:{name}", seed=0, examples=30, sampled=10, profile="stress"
    )
    assert result
    (found,) = result.derivations
    assert (found.sampled, found.unresolved <= 1) == (10, True)
    routes = {claim.name: claim.routes for claim in found.claims}
    assert tuple(routes["posterior"]) == tuple(routes["predictive"]) == ROUTES
    assert tuple(routes["log_evidence"]) == ("exact", "bridge")
    for claim in CLAIMS:
        assert (routes[claim]["exact"].resolution, routes[claim]["exact"].examples) == (1e-8, 30)


@pytest.mark.parametrize("name", FAMILIES)
def test_planted_errors_are_caught(name):
    found = run(spoilt(name, 1e-6), Options(examples=20, sampled=0))
    assert [claim.verdict for claim in found.claims] == ["fail"] * 3


@pytest.mark.parametrize("claim", CLAIMS)
def test_closedform_is_not_its_own_reference(claim):
    right = closedform_derivation(FAMILIES["linear_regression"])
    wrong = replace(
        right, claims=right.claims | {claim: spoilt("linear_regression", 1e-6).claims[claim]}
    )
    assert run(wrong, Options(examples=20, sampled=0, claims=(claim,))).verdict == "fail"


@pytest.mark.parametrize(
    ("route", "claim"),
    [("mcmc", "posterior"), ("mcmc", "predictive"), *(("bridge", claim) for claim in CLAIMS)],
)
def test_each_sampling_route_can_fail_alone(route, claim):
    options = Options(examples=20, claims=(claim,), routes=(route,))
    assert run(spoilt("linear_regression", 0), options).verdict == "pass"
    (found,) = run(spoilt("linear_regression", 3 if route == "mcmc" else 0.1), options).claims
    assert (found.verdict, found.counterexample.route) == ("fail", route)


@pytest.mark.parametrize("name", [name for name, f in FAMILIES.items() if f.is_conjugate])
def test_a_posteriors_fields_describe_the_density_that_was_certified(name):
    family = FAMILIES[name]
    for example in generate(closedform_derivation(family), family.inputs, 0, 20)[0]:
        posterior = family.update(example.inputs)[0]
        point = {key: value[0] for key, value in posterior.sample(1, seed=0).items()}
        rebuilt = family.prior({key: getattr(posterior, key) for key in family.fixed})
        assert rebuilt.logpdf(**point) == pytest.approx(posterior.logpdf(**point), abs=1e-8)


@pytest.mark.parametrize("name", ["multivariate_regression", "dirichlet_multinomial"])
def test_margins_and_moments_of_joint_distributions_match_their_draws(name):
    family, levels = FAMILIES[name], np.array([0.1, 0.5, 0.9])
    examples = generate(closedform_derivation(family), family.inputs, 0, 60)[0]
    posterior = family.update(max(examples, key=lambda e: e.inputs["Y"].size).inputs)[0]
    for key, raw in posterior.marginals().items():
        joint = distribution(raw, key)
        draws = joint.draw(40_000, np.random.default_rng(0))
        for margin in joint.margins(levels):
            np.testing.assert_allclose(
                (margin.of(draws)[:, None] <= margin.quantiles).mean(0), levels, atol=0.012
            )
        mean, variance = joint.moments()
        np.testing.assert_allclose((draws.mean(0) - mean) / np.sqrt(variance), 0, atol=0.03)
        np.testing.assert_allclose(draws.var(0), variance, rtol=0.15)
