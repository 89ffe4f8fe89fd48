"""`step`, `draw` and `chain`: right samplers, small edits that are wrong, and broken code."""

import tomllib
from pathlib import Path

import numpy as np
import pytest

import validation
from validation import supervision
from validation.search import sampler_failure

FOLDERS = [Path(__file__).parent / "derivations" / name for name in ("samplers", "idioms")]
RIGHT = {path.stem: path for folder in FOLDERS for path in sorted(folder.glob("right/*.py"))}
FAULTS = {k: v for f in FOLDERS for k, v in tomllib.loads((f / "faults.toml").read_text()).items()}
NOT_EXACT = {"chain_metropolis", "count_cycle", "hit_and_run", "hmc", "latent_probit"}
NOT_EXACT |= {"own_generator", "rotation", "slice_sampler", "slight_rotation"}
EXPLAINED = {  # What the report must say.
    "stale_mean_in_squares": ["line 36: the draw of spread", "a stale value", "the old mu"],
    "marginal_draw_comes_second": ["wrong order", "theta must be drawn after"],
    "hastings_omitted": ["line 15: the accept step for rate", "Hastings"],
    "shape_slightly_large": ["line 16: the draw of sigma2", "it would be right"],
    "floor_under_probabilities": ["line 40: the draw of z[", "P(z["],
    "thinned_count_mean_slightly_large": ["poisson(lam="],
    "two_gammas_prior_slightly_large": ["gamma(shape="],
    "truncated_tails_cut": ["uniform(low=0.001", "stops short"],
}


@pytest.fixture
def fault(check, monkeypatch):
    """Shrinking comes after the verdict, and takes longer."""
    monkeypatch.setattr(sampler_failure, "shrink", lambda *_, **__: None)

    def run(name):
        source = RIGHT[FAULTS[name]["base"]].read_text()
        (claim,) = check(
            source.replace(FAULTS[name]["old"], FAULTS[name]["new"]), examples=8
        ).claims
        assert (claim.verdict, claim.reason) == ("fail", "wrong")
        return claim

    return run


@pytest.mark.parametrize("name", sorted(RIGHT.keys() - NOT_EXACT))
def test_certified_exactly(name):
    result = validation.verify(RIGHT[name], seed=0, examples=3, sampled=0)
    assert result
    route = result.derivations[0].claims[0].routes["exact"]
    assert route.examples == 3
    assert route.finest < 1e-6


@pytest.mark.parametrize("name", sorted(NOT_EXACT))
def test_an_unusual_sampler_passes_statistically(name):
    result = validation.verify(RIGHT[name], seed=0, examples=4, sampled=2)
    assert result
    assert result.derivations[0].claims[0].routes["statistical"].examples == 2
    assert "statistical" in repr(result)


@pytest.mark.parametrize("name", EXPLAINED)
def test_a_failure_points_at_its_line(name, fault):
    claim = fault(name)
    assert claim.counterexample.route == "exact"
    text = " ".join(
        [claim.message, claim.hint or "", *(r.quantity for r in claim.counterexample.rows)]
    )
    assert [words for words in EXPLAINED[name] if words not in text] == []


@pytest.mark.parametrize(
    "name", ["slice_level_not_logged", "rejections_not_recorded", "own_generator_no_jacobian"]
)
def test_what_cannot_be_steered_fails_statistically(name, fault):
    assert fault(name).counterexample.route == "statistical"


def test_the_counterexample_is_shrunk_and_the_right_call_is_given(check):
    source = """
    def draw(y, m, v, sigma2, rng):
        mean, variance = _right(y, m, v, sigma2)
        return {"mu": rng.normal(mean, (1 + 1e-6) * variance**0.5)}
    """
    (claim,) = check(source, on="mean", examples=10).claims
    inputs = claim.counterexample.inputs
    assert len(inputs["y"]) == 1
    right = float(claim.message.rpartition("scale=")[2].partition(")")[0])
    assert right == pytest.approx((1 / inputs["v"] + 1 / inputs["sigma2"]) ** -0.5, rel=1e-7)


@pytest.mark.parametrize(
    ("body", "reason", "words"),
    [
        ("return {'rate': 1 / 0}", "raised", "ZeroDivisionError on line"),
        ("return {'rate': np.nan}", "nan", "returned NaN in rate"),
        ("return {'rate': np.ones(2)}", "wrong", "shape"),
        ("return {'rate': -rate}", "wrong", "outside the support"),
        ("return {'rate': np.inf}", "wrong", "outside the support"),
        ("while True: pass", "hung", "still running"),
    ],
)
def test_broken_code_gets_a_verdict_with_its_input(body, reason, words, check, monkeypatch):
    monkeypatch.setattr(supervision, "TIME_LIMIT", 0.5)
    (claim,) = check(f"def step(rate, rng):\n    {body}", on="counts", examples=3).claims
    assert (claim.verdict, claim.reason) == ("fail", reason)
    assert words in claim.message
    assert "from rate = " in claim.message
    assert "y" in claim.counterexample.inputs


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("def step(rate, rng): return rate", "must return a dict"),
        ("def step(rate, rng): return {'rte': rate}", "Did you mean 'rate'"),
        ("def step(rate, rng): return {'rate': None}", "must be a number"),
        ("def step(state, width): return state", "_step"),
        ("def chain(rng): return {'rate': [1.0]}", "must ask for `size`"),
    ],
)
def test_misuse_is_an_error(source, words, check):
    found = check(source, on="counts", examples=3)
    assert found.verdict == "error"
    assert words in found.error


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("def step(rate, rng): return {'rate': rate}", "never moved rate"),
        ("def step(rate, rng): return {}", "never moved anything"),
        ("def chain(rng, size): return {'rate': np.ones(size)}", "never moved"),
    ],
)
def test_standing_still_does_not_pass(source, words, check):
    (claim,) = check(source, on="counts", examples=2).claims
    assert claim.verdict == "inconclusive"
    assert words in claim.message


def test_without_sampling_an_unsteerable_step_is_inconclusive():
    result = validation.verify(RIGHT["slice_sampler"], seed=0, examples=3, sampled=0)
    assert result.verdict == "inconclusive"


def test_a_run_repeats_and_leaves_the_global_state():
    def routes():
        result = validation.verify(RIGHT["hierarchical_legacy"], seed=0, examples=2, sampled=1)
        return result.derivations[0].claims[0].routes

    np.random.seed(3)
    first = routes()
    assert np.random.random() == np.random.RandomState(3).random()
    assert routes() == first
