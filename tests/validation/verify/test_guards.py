"""Each way to a wrong verdict, and its guard."""

from dataclasses import replace

import numpy as np
import pytest

from validation.catalogue import FAMILIES
from validation.derivation.builtin import closedform_derivation
from validation.errors import Unavailable
from validation.estimators import thresholds
from validation.reference import inference
from validation.search import sampled_trial
from validation.search.examples import generate, least_symmetric_first

INFER = inference.infer


def verdicts(found):
    return {claim.name: claim.verdict for claim in found.claims}


@pytest.mark.usefixtures("no_elimination")
def test_a_wrong_normaliser_and_the_evidence_derived_from_it_do_not_vouch_for_each_other(check):
    source = """
    def posterior_logpdf(rate, y, a, b):
        return _right(y, a, b).logpdf(rate) + 0.01
    def log_evidence(y, a, b):
        return _evidence(y, a, b) - 0.01
    """
    assert set(verdicts(check(source, "counts", sampled=0)).values()) == {"inconclusive"}
    assert set(verdicts(check(source, "counts")).values()) == {"fail"}


@pytest.mark.usefixtures("no_elimination")
def test_of_two_claims_that_contradict_each_other_only_the_wrong_one_fails(check):
    source = """
    def posterior_logpdf(rate, y, a, b):
        return _right(y, a, b).logpdf(rate) + 0.1
    log_evidence = _evidence
    """
    found = check(source, "counts", examples=20)
    assert verdicts(found) == {"posterior_logpdf": "fail", "log_evidence": "pass"}


@pytest.mark.parametrize("factor", [1 - 1e-6, 1 + 1e-6])
def test_a_wrong_support_fails_and_misleads_no_other_claim(factor, check, root):
    source = (root / "tests/validation/verify/derivations/right/own_uniform_bound.py").read_text()
    found = check(source.replace("scale=max(", f"scale={factor} * max("), sampled=0)
    assert verdicts(found) == {"posterior": "fail", "log_evidence": "pass"}


TWO_MODES = """
import numpy as np, closedform, mcmc_models
from hypothesis import strategies as st
inputs = st.just({"y": 13 + np.linspace(-0.3, 0.3, 20), "m": 0.0, "v": 1.0, "a": 2.0, "b": 0.1})
model = mcmc_models.normal_semi_conjugate
def posterior_mean(y, m, v, a, b):
    post = closedform.NormalSemiConjugate(m=m, v=v, a=a, b=b).update(y)
    return {"mu": post.marginals()["mu"].mean()}
"""


@pytest.mark.usefixtures("no_elimination")
def test_a_mode_that_the_sampler_misses_does_not_fail_a_right_claim(check, monkeypatch):
    def near_the_lesser_mode(density, rng, walkers):
        return np.array([4.7, 2.0]) + 0.1 * rng.normal(size=(walkers, 2))

    assert check(TWO_MODES).verdict != "fail"
    monkeypatch.setattr(inference, "explore", near_the_lesser_mode)
    assert check(TWO_MODES).verdict == "inconclusive"
    monkeypatch.setattr(sampled_trial, "restarts", lambda *_: None)
    assert check(TWO_MODES).verdict == "fail"


@pytest.mark.usefixtures("no_elimination")
def test_a_fluke_vanishes_on_the_rerun(check, monkeypatch):
    def infer(density, seed, effort=1, starts=None, patient=True):
        found = INFER(density, seed, effort, starts)
        fluke = 10 * found.bridge.standard_error + 1e-3 if effort == 1 else 0
        return replace(
            found, bridge=replace(found.bridge, log_evidence=found.bridge.log_evidence + fluke)
        )

    monkeypatch.setattr(inference, "infer", infer)
    assert check("log_evidence = _evidence", "counts", examples=4).verdict == "pass"
    monkeypatch.setattr(thresholds, "EFFORTS", (1,))
    assert check("log_evidence = _evidence", "counts", examples=4).verdict == "fail"


@pytest.mark.usefixtures("no_elimination")
def test_divergent_chains_leave_an_example_unresolved(check):
    source = """
    import pymc as pm
    from hypothesis import strategies as st
    inputs = st.just({"y": 0.0})
    def model(y):
        pm.Normal("x", 0, pm.math.exp(pm.Normal("log_scale", 0, 8)), shape=6)
        pm.Normal("y", observed=y)
    def log_evidence():
        return -0.9189385332046727
    """
    found = check(source)
    assert (found.verdict, found.unresolved, found.sampled) == ("inconclusive", 1, 0)


NAIVE = """
import numpy as np
from validation.strategies import datasets, reals, vectors
family = "regression_known_noise"
inputs = datasets({"y": reals(), "X": vectors(2)}).map(
    lambda e: dict(X=e["X"] + 100, y=e["y"] + 100, m=[0, 0], V=np.eye(2), sigma2=0.01)
)
def log_evidence(X, y, n, sigma2):
    A = np.eye(2) + X.T @ X / sigma2
    m = np.linalg.inv(A) @ X.T @ y / sigma2
    squares = y @ y / sigma2 - m @ A @ m
    return ERROR - (squares + np.log(np.linalg.det(A)) + n * np.log(2 * np.pi * sigma2)) / 2
"""


def test_rounding_widens_the_resolution_and_hides_no_real_error(check):
    (claim,) = check(NAIVE.replace("ERROR", "0")).claims
    assert claim.verdict == "pass"
    assert 1e-8 < claim.routes["exact"].resolution <= 1e-4
    assert check(NAIVE.replace("ERROR", "1e-5"), sampled=0).verdict == "fail"


@pytest.mark.parametrize(
    "where", ["family = 'normal_known_mean'", "from mcmc_models import normal_known_mean as model"]
)
def test_a_moment_that_does_not_exist_is_skipped_and_counted(where, check):
    source = f"""
    from validation.catalogue import FAMILIES
    inputs = FAMILIES["normal_known_mean"].inputs
    {where}
    def posterior_variance(y, mu, a, b):
        a, b = a + len(y) / 2, b + float(((y - mu) ** 2).sum()) / 2
        return {{"sigma2": b**2 / (a - 1) ** 2 / (a - 2)}}
    """
    (claim,) = check(source).claims
    assert (claim.verdict, claim.skipped > 0) == ("pass", True)


def test_inputs_break_every_symmetry():
    def examples(name):
        family = FAMILIES[name]
        return generate(closedform_derivation(family), family.inputs, 0, 100)[0]

    regressions = examples("linear_regression")
    conditions = [
        lambda X, y, m, V, **_: m.all() and V.all() and len(m) > 1,
        lambda a, b, **_: len({a, b, 1}) == 3,
        lambda X, **_: len(X) < X.shape[1],
        lambda X, **_: len(X) == 1,
        lambda X, **_: len(X) % 2 == 1 < len(X),
        lambda X, **_: len(X) > 2 and (X > 0).all(),
        lambda X, **_: min(X.shape) > 1 and X.any() and (X[:, 0] == X[:, -1]).all(),
        lambda y, **_: 1 < len(set(y)) < len(y),
        lambda X, y, m, **_: abs((y - X @ m).mean()) > 10,
    ]
    for condition in conditions:
        assert any(condition(**example.inputs) for example in regressions)
    assert any(example.inputs["nu"] % 1 for example in examples("normal_inverse_wishart"))
    assert len({example.inputs["a"] for example in regressions}) > 40
    first = least_symmetric_first(regressions)[:20]
    assert sum(e.inputs["m"].all() and e.inputs["V"].all() for e in first) >= 12


@pytest.mark.parametrize(
    "claim",
    ["log_evidence = _evidence", "def posterior(y, a, b): return {'rate': _right(y, a, b)}"],
)
def test_an_evidence_needs_a_model_known_to_be_normalised(claim, check):
    source = f"""
    def model(y, a, b):
        pm.Potential("likelihood", pm.logp(pm.Poisson.dist(pm.Gamma("rate", a, b)), y))
    {claim}
    """
    found = check(source, "counts", examples=4)
    assert "'likelihood'" in found.error if "evidence" in claim else found.verdict == "pass"
    assert check(source + "normalised = True", "counts", examples=4).verdict == "pass"


@pytest.mark.parametrize("shape", ["2.0 if a == 1.0 else a", "a + y.eval().sum()"])
def test_python_that_looks_at_a_symbolic_argument_is_caught(shape, check):
    source = f"""
    def model(y, a, b):
        pm.Poisson("y", pm.Gamma("rate", {shape}, b), observed=y)
    log_evidence = _evidence
    """
    assert "PyTensor cannot see" in check(source, "counts").error


def test_data_that_the_model_rules_out_settle_nothing(check):
    source = """
    inputs = inputs.map(lambda e: e | {"y": -1 - e["y"]})
    def conditionals(y, a, b):
        return {"rate": stats.gamma(a)}
    log_evidence = _evidence
    """
    assert check(source, "counts", examples=4).verdict == "inconclusive"


def test_literals_in_a_model_keep_double_precision(check):
    source = """
    def model(y):
        pm.Poisson("y", pm.Gamma("rate", 3, 2.5), observed=y)
    def posterior(y):
        return {"rate": _right(y, 3, 2.5)}
    def log_evidence(y):
        return _evidence(y, 3, 2.5)
    """
    assert [c.routes["exact"].resolution for c in check(source, "counts", sampled=0).claims] == [
        1e-8
    ] * 2


@pytest.mark.parametrize(("error", "verdict"), [(0, "pass"), (1e-6, "fail")])
def test_one_scalar_parameter_needs_no_posterior_for_an_exact_evidence(error, verdict, check):
    source = f"def log_evidence(y, a, b): return _evidence(y, a, b) + {error}"
    assert check(source, "counts", sampled=0).verdict == verdict


@pytest.mark.usefixtures("no_elimination")
def test_a_glaring_gap_that_no_rerun_can_confirm_is_not_a_pass(check, monkeypatch):
    def infer(density, seed, effort=1, starts=None, patient=True):
        if effort > 1:
            raise Unavailable("divergent transitions (1)")
        return INFER(density, seed)

    monkeypatch.setattr(inference, "infer", infer)
    source = "def log_evidence(y, a, b): return _evidence(y, a, b) + (len(y) == 2)"
    assert check(source, "counts", examples=40).verdict == "inconclusive"
