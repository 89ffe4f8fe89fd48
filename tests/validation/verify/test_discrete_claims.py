"""What claims about discrete, collapsed and improper models may return, and what they are told."""

import pytest

pytestmark = pytest.mark.usefixtures("_verdict_only")

IMPORTS = """
import numpy as np, pymc as pm, pytensor.tensor as pt
from hypothesis import strategies as st
from scipy import stats
from scipy.special import expit, softmax
from validation.strategies import counts, datasets, matrices, positives, reals, vectors
"""
LABELS = """
inputs = st.fixed_dictionaries({"y": vectors(3, reals(2)), "gap": positives(0.5, 40)})
def model(y, gap):
    z = pm.Bernoulli("z", 0.5, shape=3)
    pm.Deterministic("sign", 2 * z - 1)
    pm.Deterministic("total", z.sum())
    pm.Normal("y", gap * z + pm.Normal("level", 0, 1e-9), 1, observed=y)
def _ones(y, gap, level=0):
    return expit(gap * (y - level - gap / 2))
def _table(ones):
    return np.column_stack([1 - ones, ones])
"""
ROWS = """
inputs = st.fixed_dictionaries({"Y": matrices(2, 3, counts(6, 1)), "a": positives(0.5, 4)})
def model(Y, a):
    P = pm.Dirichlet("P", a * np.ones(3), shape=(2, 3))
    pm.Multinomial("Y", Y.sum(axis=1), P, observed=Y)
"""
RING = """
normalised = True
rows = st.sampled_from(SIZES).flatmap(vectors)
inputs = st.fixed_dictionaries({"y": rows, "J": positives(0.2, 2)})
def model(y, J):
    z = pm.Bernoulli("z", 0.5, shape=y.shape[0])
    pm.Potential("smooth", J * pt.eq(z, pt.roll(z, 1)).sum())
    pm.Normal("y", z, 1, observed=y)
def log_evidence(y, J):
    product = np.eye(2)
    for each in y:
        product = product * stats.norm.pdf(each, [0, 1]) / 2 @ np.exp(J * np.eye(2))
    return np.log(product.trace())
"""


@pytest.fixture
def quick(check):
    return lambda *parts, **options: check(
        "".join([IMPORTS, *parts]), **{"examples": 12, "sampled": 0} | options
    )


def conditional(returned):
    return (
        f"def conditionals(y, gap, level):\n    p = _ones(y, gap, level)\n    return {returned}\n"
    )


@pytest.mark.parametrize(
    "returned",
    [
        "{'z': _table(p)}",  # With a large gap, this rounds to exact zeros and ones.
        "{'z': _table(p).tolist()}",
        "{'z': [stats.bernoulli(each) for each in p]}",
        "{'sign': [stats.rv_discrete(values=([-1, 1], [1 - e, e]))() for e in p]}",
    ],
)
def test_ways_to_give_probabilities(returned, quick):
    assert quick(LABELS, conditional(returned)).verdict == "pass"


@pytest.mark.parametrize(
    ("returned", "message"),
    [
        ("{'z': 0.9 * _table(p)}", "sum to 0.9, not 1"),
        ("{'z': p}", "need shape (3, values), and the claim gives (3,)"),
        ("{'z': [stats.bernoulli(p[0])] * 2}", "z has 3 slices, and the claim's list has 2"),
    ],
)
def test_malformed_probabilities_are_named(returned, message, quick):
    (claim,) = quick(LABELS, conditional(returned)).claims
    assert claim.verdict == "fail"
    assert message in claim.message


def test_mass_on_a_value_that_the_model_lacks_fails(quick):
    returned = "{'z': np.column_stack([(1 - 1e-6) * _table(p), np.full(3, 1e-6)])}"
    assert quick(LABELS, conditional(returned)).verdict == "fail"


@pytest.mark.parametrize(("extra", "verdict"), [(0, "pass"), (1e-5, "fail")])
def test_the_marginal_of_a_function_of_labels(extra, verdict, quick):
    claim = f"""
def posterior(y, gap):
    found = [1.0]
    for row in _table(_ones(y + {extra}, gap)):
        found = np.convolve(found, row)
    return {{"total": found}}
"""
    assert quick(LABELS.replace('pm.Normal("level", 0, 1e-9)', "0"), claim).verdict == verdict


@pytest.mark.parametrize("claim", ["posterior", "conditionals", "site_conditionals"])
@pytest.mark.parametrize(("extra", "verdict"), [(0, "pass"), (1e-5, "fail")])
def test_a_list_has_a_distribution_for_each_slice(claim, extra, verdict, quick):
    rows = f"[stats.dirichlet(a + Y[0]), stats.dirichlet(a + Y[1] + {extra})]"
    assert quick(ROWS, f"def {claim}(Y, a):\n    return {{'P': {rows}}}").verdict == verdict


def test_single_site_conditionals_are_no_block(quick):
    claim = """
def NAME(z, y, J):
    near = np.roll(z, 1) + np.roll(z, -1)
    return {"z": stats.bernoulli(expit(2 * J * (near - 1) + y - 0.5))}
"""
    for name, verdict in (("site_conditionals", "pass"), ("conditionals", "fail")):
        found = quick("SIZES = [4]", RING, claim.replace("NAME", name), claims=[name])
        assert found.verdict == verdict


def test_the_mode_of_labels_is_not_each_at_its_best(quick):
    claim = "def posterior_mode(y):\n    return {'z': 1 * (y > 0.5)}"
    assert quick("SIZES = [6]", RING, claim, claims=["posterior_mode"]).verdict == "fail"


def test_small_examples_settle_what_large_ones_cannot(quick):
    (claim,) = quick("SIZES = [3, 5, 40]", RING, examples=24, sampled=None).claims
    assert claim.verdict == "pass"
    assert claim.too_large + claim.routes["exact"].examples == 24
    assert f"{claim.too_large} examples were too large" in claim.notes[0]
    assert "stands alone" in claim.notes[1]


def test_a_model_too_large_for_every_route_says_what_to_shrink(quick):
    (claim,) = quick("SIZES = [40]", RING, sampled=None).claims
    assert claim.verdict == "inconclusive"
    assert "too many values to sum over" in claim.message
    assert "fewer rows" in claim.message


JEFFREYS = """
def model(y):
    variance = pm.HalfFlat("variance")
    pm.Potential("jeffreys", -pt.log(variance))
    pm.Normal("y", pm.Flat("mu"), variance**0.5, observed=y)
def conditionals(variance, y, n):
    return {"mu": stats.norm(y.mean(), np.sqrt(variance / n))}
"""


def test_conditionals_of_an_improper_posterior_do_not_pass(quick):
    found = quick("inputs = st.fixed_dictionaries({'y': vectors(1)})", JEFFREYS)
    assert found.verdict == "error"
    assert "the posterior is improper" in found.error


def test_an_example_that_only_a_tie_makes_improper_is_left_out(quick):
    inputs = "inputs = st.fixed_dictionaries({'y': vectors(3)})\npinned = [{'y': [2.0] * 3}]"
    (claim,) = quick(inputs, JEFFREYS).claims
    assert claim.verdict == "pass"
    assert "a tie makes their posterior improper" in claim.notes[0]


@pytest.mark.parametrize(
    ("collapsed", "message"),
    [("['levl']", "Did you mean 'level'?"), ("['level']", "which `collapsed` integrates out")],
)
def test_mistakes_in_collapsed_are_named(collapsed, message, quick):
    assert message in quick(LABELS, f"collapsed = {collapsed}\n", conditional("{}")).error


def test_a_probability_that_the_model_rounds_convicts_nobody(quick):
    source = """
inputs = st.fixed_dictionaries({"x": positives(1, 3)})
def model(x):
    pm.Bernoulli("y", pm.math.invprobit(x * pm.Normal("b", 0, 3)), observed=0)
def log_joint(b, x):
    return stats.norm.logpdf(b, 0, 3) + stats.norm.logcdf(-x * b)
"""
    assert quick(source, examples=60).verdict == "pass"


def test_an_unlikely_binomial_count_costs_no_digits(quick):
    source = """
inputs = st.fixed_dictionaries({"y": counts(60, 40)})
def model(y):
    pm.Binomial("y", 60, pm.Beta("p", 200, 600), observed=y)
def conditionals(y):
    return {"p": stats.beta(200 + y, 660 - y)}
"""
    (claim,) = quick(source).claims
    assert (claim.routes["exact"].resolution, claim.routes["exact"].examples) == (1e-8, 12)
