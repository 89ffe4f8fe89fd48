import numpy as np
import pytest
from scipy import stats

from validation import InputError, bayes_factor, bridge_sampling_from_draws, model_probabilities
from validation.evidence.estimate import UnreliableEvidenceWarning

NORMAL = np.random.default_rng(0).normal(size=(4, 1000, 2))


def normal(x, constant=0.0):
    return constant - (x**2).sum(axis=-1) / 2 - np.log(2 * np.pi)


def estimate(draws=NORMAL, log_density=normal, **options):
    return bridge_sampling_from_draws(
        draws, log_density, **{"seed": 0, "vectorised": True} | options
    )


def assert_near(found, truth, largest_error=2e-3):
    assert found.reliable
    assert abs(found.log_evidence - truth) < 4.5 * found.standard_error < 4.5 * largest_error


def test_each_kind_of_bound_one_point_at_a_time():
    rng, parts = np.random.default_rng(0), [stats.beta(2, 3, 1, 4), stats.gamma(2, 5), stats.norm()]
    draws = np.column_stack([part.rvs(4000, rng) for part in parts] + [-rng.exponential(size=4000)])

    def log_density(x):
        return (
            3
            + np.log((x[0] - 1) * (5 - x[0]) ** 2 * 3 / 64 * (x[1] - 5))
            - (x[1] - 5)
            - x[2] ** 2 / 2
            + x[3]
        )

    bounds = {"lower": [1, 5, -np.inf, -np.inf], "upper": [5, np.inf, np.inf, 0]}
    assert_near(estimate(draws, log_density, vectorised=False, **bounds), 3 + np.log(2 * np.pi) / 2)


def test_a_log_evidence_near_minus_a_million():
    assert_near(estimate(log_density=lambda x: normal(x, -1e6)), -1e6)


def test_zero_density_on_part_of_the_proposal():
    draws = NORMAL * np.sign(NORMAL[..., :1] + NORMAL[..., 1:])
    assert_near(estimate(draws, lambda x: np.where(x.sum(1) > 0, normal(x), -np.inf)), np.log(0.5))


def test_draws_on_a_boundary():
    draws = np.random.default_rng(0).exponential(size=(4000, 1))
    draws[[0, 100]] = 0
    assert_near(estimate(draws, lambda x: -x[:, 0], lower=0), 0)
    draws[::10] = 0
    with pytest.warns(UnreliableEvidenceWarning, match="10% of the draws were rounded"):
        assert estimate(draws, lambda x: -x[:, 0], lower=0).standard_error == np.inf


def test_unconverged_chains_give_no_confident_number():
    with pytest.warns(UnreliableEvidenceWarning, match="chains disagree"):
        found = estimate(NORMAL + np.arange(4)[:, None, None])
    assert not found.reliable
    assert found.interval() == (-np.inf, np.inf)
    assert not bayes_factor(found, estimate(), same_data=True).reliable


def test_a_target_standard_error_is_met():
    assert (
        estimate(target_standard_error=1e-5).standard_error
        <= 1e-5
        < estimate(target_standard_error=1e-2).standard_error * 10
    )


def test_a_seed_fixes_the_estimate():
    assert estimate() == estimate() != estimate(seed=1)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"draws": NORMAL[:, :10]}, "too few draws"),
        ({"draws": NORMAL * 1.5 + 0.5}, "do not follow this density"),
        ({"draws": NORMAL * [1, 0]}, "stuck"),
        ({"draws": NORMAL * np.nan}, "must be finite"),
        ({"lower": 0}, "parameter 0 has draws outside"),
        ({"lower": [0, 0, 0]}, "have 2 entries"),
        ({"log_density": lambda x: x}, "one number for each point"),
        ({"target_standard_error": 0}, "must be positive"),
    ],
)
def test_bad_input_is_refused(arguments, message):
    with pytest.raises(InputError, match=message):
        estimate(**arguments)


def test_comparisons_stay_on_the_log_scale_with_errors():
    found = [
        estimate(log_density=lambda x, c=c: normal(x, c), data=[1, 2], seed=i)
        for i, c in enumerate([0, -1, -2000])
    ]
    factor = bayes_factor(found[0], found[2])
    assert factor.log_value == pytest.approx(2000, abs=4.5 * factor.standard_error)
    first, second, third = model_probabilities(found, prior=[1, np.e, 1])
    assert (first.value, second.value) == pytest.approx((0.5, 0.5), abs=1e-3)
    assert third.log_value == pytest.approx(-2000 - np.log(2), abs=1e-3)
    assert first.standard_error == pytest.approx(bayes_factor(*found[:2]).standard_error / 2, 0.01)


def test_comparisons_are_refused_across_different_or_unknown_data():
    with pytest.raises(InputError, match="different data"):
        bayes_factor(estimate(data=[0, 1]), estimate(data=[1, 2]), same_data=True)
    with pytest.raises(InputError, match="in another order"):
        bayes_factor(estimate(data=[0, 1]), estimate(data=[1, 0]))
    assert bayes_factor(estimate(data=[0, 1]), estimate(data=[1, 0]), same_data=True).value == 1
    with pytest.raises(InputError, match="model 2 were not recorded"):
        model_probabilities([estimate(data=[0, 1]), estimate()])
