"""Discrete, collapsed and improper models: right derivations, and small edits that are wrong."""

import tomllib
from pathlib import Path

import pytest

import validation
from validation import runner

FOLDER = Path(__file__).parent / "derivations" / "latent"
FAULTS = tomllib.loads((FOLDER / "faults.toml").read_text())
FEW = 12


@pytest.fixture
def _verdict_only(monkeypatch):
    """Shrinking and hints come after the verdict, and take ten times as long."""
    monkeypatch.setattr(runner, "minimise", lambda trial, _, __, failure: (trial, failure))
    monkeypatch.setattr(runner, "hint", lambda *_: None)


@pytest.mark.parametrize("path", sorted(FOLDER.glob("*.py")), ids=lambda p: p.stem)
def test_the_exact_route_settles_every_claim(path):
    result = validation.verify(path, seed=0, examples=FEW, sampled=0)
    assert result
    for claim in result.derivations[0].claims:
        assert claim.routes["exact"].resolution <= 1e-7
        assert claim.routes["exact"].parts == ()


@pytest.mark.usefixtures("_verdict_only")
@pytest.mark.parametrize("name", FAULTS)
def test_fault_fails_on_its_claim(name, check, faulty):
    fault = FAULTS[name]
    (claim,) = check(faulty(fault), claims=fault["claim"], examples=FEW, sampled=0).claims
    assert (claim.verdict, claim.reason) == ("fail", "wrong")
    assert claim.counterexample.route == "exact"


@pytest.mark.parametrize("name", ["change_point", "binomial_unknown_n"], ids=["finite", "endless"])
def test_a_sum_goes_through_mcmc_and_the_bridge(name):
    result = validation.verify(FOLDER / f"{name}.py", seed=0, examples=6)
    assert result
    routes = {claim.name: set(claim.routes) for claim in result.derivations[0].claims}
    assert {"exact", "bridge"} <= routes["log_evidence"]
    assert {"exact", "mcmc"} <= routes["posterior" if name == "change_point" else "posterior_mean"]
