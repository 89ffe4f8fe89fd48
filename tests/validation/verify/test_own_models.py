"""What people's own models bring: other names for a parameter, functions of the data, long data."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

import validation
from validation import supervision
from validation.catalogue import FAMILIES
from validation.derivation.builtin import closedform_derivation
from validation.derivation.loader import load
from validation.inputs import ranges
from validation.report.document import as_document
from validation.runner import run
from validation.search.examples import generate
from validation.search.options import Options

HEADER = """
import numpy as np, pymc as pm, pytensor.tensor as pt
from hypothesis import strategies as st
from scipy import special, stats
from validation.strategies import *
"""


@pytest.fixture
def exactly(check):
    def verify(source, **options):
        indented = HEADER.replace("\n", "\n    ")
        return check(indented + source, **{"sampled": 0, "examples": 20} | options)

    return verify


@pytest.mark.parametrize(("shape", "verdict"), [("n / 2", "pass"), ("(n + 1e-5) / 2", "fail")])
def test_a_one_to_one_deterministic_is_an_argument_and_a_key(shape, verdict, exactly):
    source = f"""
    inputs = datasets({{"y": reals()}})
    def model(y):
        sd = pm.HalfNormal("sd")
        pm.Deterministic("precision", 1 / sd**2)
        pm.Normal("y", pm.Normal("mu"), sd, observed=y)
    def conditionals(y, n, mu, precision):
        squares, p = ((y - mu) ** 2).sum(), 1 + n * precision
        return {{
            "mu": stats.norm(y.sum() * precision / p, p**-0.5),
            "precision": stats.geninvgauss({shape} - 0.5, squares**0.5, scale=squares**-0.5),
        }}
    """
    assert exactly(source).verdict == verdict


def test_any_other_deterministic_has_no_conditional(exactly):
    source = """
    inputs = datasets({"y": reals()})
    def model(y): pm.Normal("y", pm.Deterministic("square", pm.Normal("a") ** 2), observed=y)
    def conditionals(): return {"square": stats.chi2(1)}
    """
    assert "not a one-to-one function of a" in exactly(source).error


@pytest.mark.parametrize(
    ("observed", "message"),
    [("y**2", "not one-to-one"), ("y - y.mean()", "would change the density of 'y'")],
)
def test_a_predictive_that_the_model_does_not_define_is_refused(observed, message, exactly):
    source = f"""
    inputs = datasets({{"y": reals()}})
    def model(y): pm.Normal("y", pm.Normal("mu"), observed={observed})
    def predictive(): return stats.norm()
    """
    assert message in exactly(source).error


@pytest.mark.parametrize(("claimed", "verdict"), [("group == 1", "pass"), ("False", "fail")])
def test_equality_on_an_argument_means_what_it_does_in_numpy(claimed, verdict, exactly):
    source = f"""
    inputs = datasets({{"y": reals(), "group": counts(2)}})
    def model(y, group):
        pm.Normal("y", pm.Normal("mu"), pt.where(group == 1, 2, 1), observed=y)
    def posterior_variance(y, group):
        return {{"mu": 1 / (1 + (np.where({claimed}, 0.25, 1) + 0 * y).sum())}}
    """
    assert exactly(source).verdict == verdict


@pytest.mark.parametrize(
    "sd",
    [
        "2 if kind == 37 else 1",
        "2 if kind in (37, 38) else 1",
        "{37: 2}.get(kind, 1)",
        "2 if y.shape[0] != 37 else 1",
        "2 if kind else 1",
        "2 if isinstance(kind, int) else 1",
    ],
)
def test_a_branch_on_an_argument_is_caught_whichever_example_takes_it(sd, exactly):
    source = f"""
    inputs = datasets({{"y": reals()}}, kind=counts(99))
    def model(y, kind): pm.Normal("y", pm.Normal("mu"), {sd}, observed=y)
    def posterior_variance(n): return {{"mu": 1 / (1 + n)}}
    """
    assert "PyTensor cannot see" in exactly(source).error


@pytest.mark.parametrize(("extra", "verdict"), [("1", "pass"), ("0", "fail")])
def test_collapsed_parameters_are_integrated_out(extra, verdict, exactly):
    source = f"""
    inputs = datasets({{"y": reals()}})
    collapsed = ["theta"]
    def model(y): pm.Normal("y", pm.Normal("theta", pm.Normal("mu"), shape=y.shape), observed=y)
    def conditionals(y, n):
        precision = 1 + n / (1 + {extra})
        return {{"mu": stats.norm(y.sum() / (1 + {extra}) / precision, precision**-0.5)}}
    def posterior_logpdf(y, n, mu): return conditionals(y, n)["mu"].logpdf(mu)
    def posterior_mode(y, n): return {{"mu": conditionals(y, n)["mu"].mean()}}
    """
    assert [claim.verdict for claim in exactly(source).claims] == [verdict] * 3


BAYES_FACTOR = """
    inputs = datasets({"y": reals(3)}, v=positives())
    def model(y, v): pm.Normal("y", pm.Normal("mu", 0, v**0.5), observed=y)
    def null_model(y): pm.Normal("y", observed=y)
    def _log(y, n, v): return (y.sum() ** 2 / (n + 1 / v) - np.log1p(n * v)) / 2
    def log_bayes_factor(y, n, v): return _log(y, n, v)
    """


def test_stress_catches_a_bayes_factor_that_overflows_on_long_data(exactly):
    overflows = BAYES_FACTOR.replace("return _log(y, n, v)", "return np.log(np.exp(_log(y, n, v)))")
    assert exactly(overflows).verdict == "pass"
    found = exactly(BAYES_FACTOR, profile="stress")
    assert (found.verdict, found.ranges["n"]) == ("pass", (1, 10_000))
    only_long = overflows.replace(
        "return np.log(", "return _log(y, n, v) if n <= 1000 else np.log("
    )
    (claim,) = exactly(only_long, profile="stress").claims
    assert (claim.reason, len(claim.counterexample.inputs["y"])) == ("precision", 10_000)


@pytest.mark.parametrize(
    ("null", "message"),
    [
        ('pm.Normal("y", 0, pm.HalfNormal("s"), observed=y)', "in only one of the two"),
        (
            's = pm.HalfFlat("s"); pm.Potential("j", -s); pm.Normal("y", 0, s, observed=y)',
            "another density",
        ),
    ],
)
def test_an_unknown_constant_must_cancel_from_a_bayes_factor(null, message, exactly):
    source = f"""
    inputs = datasets({{"y": reals()}})
    def model(y):
        s = pm.HalfFlat("s")
        pm.Potential("j", -pt.log(s))
        pm.Normal("y", pm.Normal("mu"), s, observed=y)
    def null_model(y): {null}
    def log_bayes_factor(): return 0
    """
    assert message in exactly(source).error


def test_a_sampled_covariance_is_tested_in_its_worst_direction(write, monkeypatch):
    """The claim has every variance right, and every pair nearly so."""
    source = (
        HEADER
        + """
inputs = st.fixed_dictionaries({"y": vectors(12)})
def model(y): pm.Normal("y", pm.Normal("x", shape=12), observed=y)
def posterior(y):
    signs = np.array([1, 1, -1, 1, -1, -1, 1, -1, 1, 1, -1, -1])
    far = abs(np.subtract.outer(np.arange(12), np.arange(12))) > 1
    correlation = np.eye(12) + 0.01 * far * np.outer(signs, signs)
    return {"x": stats.multivariate_normal(y / 2, correlation / 2)}
"""
    )
    derivation, options = load(write(source)), Options(examples=4, routes=("mcmc", "bridge"))
    assert run(derivation, options).verdict == "fail"
    monkeypatch.setattr("validation.distributions.joint.Joint.worst_margins", lambda *_: ())
    assert run(derivation, options).verdict == "pass"


@pytest.mark.parametrize("in_thread", [False, True])
def test_a_claim_that_hangs_is_stopped_and_named(in_thread, check, monkeypatch):
    monkeypatch.setattr(supervision, "TIME_LIMIT", 0.5)
    source = """
    def posterior_mean(y, n, m, v, sigma2):
        while n == 3:
            try: n += 0
            except Exception: pass
        return {"mu": _right(y, m, v, sigma2)[0]}
    def posterior_variance(y, m, v, sigma2):
        return {"mu": _right(y, m, v, sigma2)[1]}
    """
    with ThreadPoolExecutor() as pool:
        call = (lambda *a, **k: pool.submit(check, *a, **k).result()) if in_thread else check
        hung, fine = call(source, "mean", sampled=0).claims
    assert (hung.reason, len(hung.counterexample.inputs["y"]), fine.verdict) == ("hung", 3, "pass")
    assert "posterior_mean was still running" in hung.message


@pytest.mark.parametrize("workers", [1, 2])
def test_functions_that_never_ran_are_listed(workers, write):
    source = """
    from validation.catalogue import FAMILIES
    def strategy(): return FAMILIES[family].inputs
    inputs = strategy()
    def for_long_data(x): return x
    def for_endless_data(x): return x
    def my_answer(y): return 0
    def _private(): ...
    def posterior_mean(y, n, m, v, sigma2):
        finish = for_endless_data if n > 99 else for_long_data if n > 30 else float
        return {"mu": finish(_right(y, m, v, sigma2)[0])}
    """
    result = validation.verify(write(source, "mean"), seed=0, sampled=0, workers=workers)
    document = json.loads(json.dumps(as_document(result)))["derivations"][0]
    assert document["unchecked"] == ["for_endless_data", "my_answer"]
    assert "unchecked: for_endless_data, my_answer" in repr(result)
    assert (document["ranges"]["n"], "n 1 to 40" in repr(result)) == ([1, 40], True)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("name", FAMILIES)
def test_every_run_reaches_the_stated_sizes(name, seed):
    derivation = closedform_derivation(FAMILIES[name])
    examples = generate(derivation, derivation.inputs, seed, 100)[0]
    values = [derivation.model(example.inputs).values for example in examples]
    reached = ranges(values)
    assert reached["n"] == (1, 40)
    assert all(reached[size][1] >= 3 for size in {"k", "d"} & set(reached))
    largest = {size: reached[size][1] for size in {"n", "k", "d"} & set(reached)}
    assert any(largest == {size: each[size] for size in largest} for each in values)


def test_a_users_own_strategy_reaches_its_ends_too(exactly):
    source = """
    family = "normal_known_variance"
    inputs = st.integers(2, 150).flatmap(lambda n: st.fixed_dictionaries({
        "y": vectors(n), "m": st.floats(-3, 7), "v": positives(0.3, 9), "sigma2": st.just(1.0)}))
    def posterior_variance(n, v): return {"mu": 1 / (n + 1 / v)}
    """
    found = exactly(source, examples=100).ranges
    assert (found["n"], found["m"], found["v"]) == ((2, 150), (-3, 7), (0.3, 9))


def test_stress_leaves_out_rows_that_a_model_of_fixed_size_cannot_take(exactly):
    source = """
    inputs = st.fixed_dictionaries({"y": vectors(3)})
    def model(y): pm.Normal("y", pm.Normal("mu", shape=3), observed=y)
    def posterior_mean(y): return {"mu": y / 2}
    """
    found = exactly(source, profile="stress", examples=30)
    assert (found.verdict, found.ranges["n"]) == ("pass", (3, 3))
