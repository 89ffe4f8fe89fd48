"""What the audits find in the pinned versions of other libraries."""

import pytest

import validation

FINDINGS = {  # The reason for which each claim fails under stress, which includes ordinary data.
    "bayesml_multivariate_normal": [None],
    "bayesml_normal": [None, None],
    "bayesml_regression": ["precision"] * 3,
    "conjugate_exponential": ["wrong", "wrong"],
    "conjugate_geometric": [None, "wrong"],
    "conjugate_multivariate_normal": [None],
    "conjugate_normal": ["precision"] * 2,
    "conjugate_regression": ["precision"] * 2,
    "conjugate_regression_indexed": ["wrong"],
    "sklearn_bayesian_ridge": ["precision"] * 2,
}


@pytest.mark.parametrize("name", FINDINGS)
def test_audit(name, root):
    pytest.importorskip(name.partition("_")[0], reason="needs the `audits` dependency group")
    path = root / "examples" / "audits" / f"{name}.py"
    ordinary, stressed = (
        validation.verify(path, seed=0, sampled=0, profile=profile).derivations[0].claims
        for profile in ("default", "stress")
    )
    assert [claim.verdict == "pass" for claim in ordinary] == [r != "wrong" for r in FINDINGS[name]]
    assert [claim.reason for claim in stressed] == FINDINGS[name]


@pytest.mark.parametrize(
    ("name", "route"),
    [("mici_hamiltonian", "exact"), ("pints_langevin", "exact"), ("pints_slice", "statistical")],
)
def test_audit_of_a_sampler(name, route, root):
    pytest.importorskip(name.partition("_")[0], reason="needs the `audits` dependency group")
    path = root / "examples" / "audits" / f"{name}.py"
    result = validation.verify(path, seed=0, examples=4, sampled=2)
    assert result
    assert route in result.derivations[0].claims[0].routes
