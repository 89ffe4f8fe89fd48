"""Own models at the edges of the method. Each file states its verdict on its first line."""

import tomllib
from pathlib import Path

import pytest

import validation

FOLDER = Path(__file__).parent / "derivations"
FAULTS = tomllib.loads((FOLDER / "traps/faults.toml").read_text())
HARD_EVIDENCES = ["kalman", "gaussian_process", "mixed_model", "g_prior"]


@pytest.mark.parametrize("path", sorted((FOLDER / "traps").glob("*.py")), ids=lambda p: p.stem)
def test_the_exact_route_alone_gets_the_verdict(path):
    expected = path.read_text().partition("\n")[0].removeprefix("# expected: ")
    (found,) = validation.verify(path, seed=0, sampled=0).derivations
    if expected.startswith("error"):
        assert expected.removeprefix("error").strip() in found.error
        return
    verdicts = {claim.name: claim.verdict for claim in found.claims}
    verdicts |= dict.fromkeys(found.unchecked, "unchecked")
    for verdict, *names in map(str.split, expected.split(";")):
        assert {name: verdicts.get(name) for name in names} == dict.fromkeys(names, verdict)
    assert all("whole number" not in (claim.hint or "") for claim in found.claims)


@pytest.mark.parametrize("name", FAULTS)
def test_the_exact_route_alone_fails_a_fault_and_no_other_claim(name, check, faulty):
    claims = check(faulty(FAULTS[name]), sampled=0).claims
    others = {claim.name: claim.verdict for claim in claims if claim.verdict != "pass"}
    assert others == {FAULTS[name]["claim"]: "fail"}
    assert all("whole number" not in (claim.hint or "") for claim in claims)


@pytest.mark.parametrize("name", ["missed_mode_fails_right_evidence", "eight_schools_gibbs"])
def test_samples_that_miss_a_mode_or_diverge_do_not_undo_an_exact_pass(name):
    assert validation.verify(FOLDER / "traps" / f"{name}.py", seed=0, examples=30)


@pytest.mark.parametrize(
    "path",
    [*(f"right/own_{name}.py" for name in HARD_EVIDENCES), "traps/autoregression.py"],
    ids=lambda path: Path(path).stem,
)
@pytest.mark.parametrize("error", [0, 1e-6])
def test_an_evidence_alone_is_settled_exactly(path, error, check):
    source = f"""{(FOLDER / path).read_text()}
import functools
_right = log_evidence
log_evidence = functools.wraps(_right)(lambda **values: _right(**values) + {error})
"""
    (claim,) = check(source, claims="log_evidence", examples=30, sampled=0).claims
    assert claim.verdict == ("fail" if error else "pass")
    if not error:
        assert claim.routes["exact"].examples >= 27
        assert claim.routes["exact"].resolution < 1e-7


def test_a_failure_names_the_part_that_is_wrong(check, faulty):
    found = check(faulty(FAULTS["global_scale_forgets_its_prior"]), sampled=0)
    row = found.claims[0].counterexample.rows[0]
    assert row.quantity.startswith("log density at tau2 = ")
