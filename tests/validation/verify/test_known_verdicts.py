"""Right derivations in many styles, and small edits of them that are wrong."""

import tomllib
from pathlib import Path

import pytest

import validation

FOLDER = Path(__file__).parent / "derivations"
FAULTS = tomllib.loads((FOLDER / "faults.toml").read_text())
HINTS = {
    "evidence_pi_for_two_pi": "claimed - reference = (n/2) log 2",
    "thin_svd_loses_null_space": "only when n < k",
    "t_scale_not_rooted": "the scale is a variance, and needs a square root",
    "lomax_arguments_swapped": "the shape and the scale are swapped",
    "floor_division": "only when n is odd",
    "prior_mean_dropped": "only when m is not 0",
    "inverse_cholesky_order": "only when Lambda is not diagonal",
    "nu_truncated": "only when nu is not a whole number",
    "own_scale_off_by_a_thousandth": "the scale of rate is 1.001 times the right one",
    "normaliser_off_by_a_millionth": "claimed - reference = 2e-06",
    "marginal_scale_off_by_a_millionth": "the scale of tau is 1.000001 times the right one",
    "support_ignores_data": None,
    "normal_for_student": None,
    "factorials_missing": None,
}


@pytest.mark.parametrize("path", sorted((FOLDER / "right").glob("*.py")), ids=lambda p: p.stem)
def test_right_derivation_passes(path):
    result = validation.verify(path, seed=0, sampled=20)
    assert result
    assert all({"mcmc", "bridge"} & set(claim.routes) for claim in result.derivations[0].claims)


@pytest.mark.parametrize("name", FAULTS)
def test_fault_fails_on_its_claim(name, check, faulty):
    fault = FAULTS[name]
    (claim,) = check(faulty(fault), claims=fault["claim"]).claims
    assert claim.verdict == "fail"
    assert claim.hint == HINTS.get(name, claim.hint)


@pytest.mark.parametrize("name", ["misprint_evidence", "misprint_predictive"])
def test_misprint_shrinks_to_an_example_for_pencil_and_paper(name, root):
    (claim,) = validation.verify(root / "examples" / f"{name}.py", seed=0).derivations[0].claims
    found = claim.counterexample
    assert found.inputs["X"].shape == (1, 1)
    assert all(
        set(map(float, str(value).strip("[]").split())) <= {0, 1} for value in found.inputs.values()
    )
    row = found.rows[0]
    assert (
        abs(row.exact - row.bridge.value)
        < 5 * row.bridge.standard_error
        < abs(row.exact - row.claimed)
    )


def test_textbook_regression_loses_digits_under_stress(root):
    result = validation.verify(root / "examples/regression.py", seed=0, sampled=0, profile="stress")
    for claim in result.derivations[0].claims:
        assert (claim.verdict, claim.reason) == ("fail", "precision")
        assert claim.counterexample.digits_lost > 10


def test_wrong_algebra_that_needs_many_rows_is_not_called_lost_digits(check):
    source = """
    def posterior_mean(y, m, v, sigma2):
        return {"mu": _right(y[:60], m, v, sigma2)[0]}
    """
    assert check(source, "mean", sampled=0).verdict == "pass"
    assert check(source, "mean", sampled=0, profile="stress").claims[0].reason == "wrong"


@pytest.mark.parametrize("name", ["own_poisson_exposure", "own_hierarchical_gibbs"])
def test_stress_repeats_an_own_models_covariates_with_its_rows(name):
    path = FOLDER / "right" / f"{name}.py"
    assert validation.verify(path, seed=0, examples=20, sampled=0, profile="stress")


def test_a_mode_that_the_optimiser_cannot_find_fails_no_claim():
    path = FOLDER / "right" / "own_normal_inverse_gamma.py"
    assert validation.verify(path, seed=0, sampled=0, profile="stress", claims="posterior_mode")
