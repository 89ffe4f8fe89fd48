import numpy as np
import pytest

from validation.judge.rounding import STRESS, by_rounding


def never(_):
    raise AssertionError("a repeat was not needed")


def jitter(index):
    return np.random.default_rng(index).normal()


def test_agreement_settles_at_the_tolerance_without_a_repeat(examined):
    assert by_rounding(examined(9e-9), never).resolutions == (("exact", "p", 1e-8, "nats"),)


def test_a_gap_that_stays_put_fails_however_small(examined):
    failure = by_rounding(examined(2e-8), lambda _: examined(2e-8)).failure
    assert (failure.reason, failure.part, failure.route) == ("wrong", "p", "exact")
    assert failure.row.claimed - failure.row.exact == pytest.approx(2e-8, rel=1e-6)


def test_a_gap_that_jumps_about_widens_the_resolution(examined):
    (found,) = by_rounding(examined(1e-7), lambda i: examined(1e-7 * jitter(i))).resolutions
    assert 1e-7 < found.size < 1e-5


def test_a_real_error_shows_through_rounding(examined):
    assert by_rounding(examined(1e-5), lambda i: examined(1e-5 + 1e-7 * jitter(i))).failure


def test_rounding_that_leaves_few_digits_settles_nothing(examined):
    found = by_rounding(examined(1e-3), lambda i: examined(1e-3 * jitter(i)))
    assert (found.failure, found.open, str(found.doubt)) == (None, True, "too few digits were left")


def test_one_unlucky_quadrature_is_outvoted_by_its_repeats(examined):
    assert by_rounding(examined(6e-6), lambda _: examined(0)).resolutions[0].size == 1e-8


def test_the_references_own_error_is_part_of_the_resolution(examined):
    assert by_rounding(examined(1e-7, error=1e-7), never).resolutions[0].size == 4e-7


def test_a_point_without_digits_can_neither_fail_nor_settle(examined):
    column = np.array([[1.0], [np.nan], [np.nan]])
    assert by_rounding(examined([[0], [5]], column[:2]), never).settled == {"p"}
    found = by_rounding(examined([[0], [5], [5]], column), never)
    assert (found.failure, found.open) == (None, True)


def test_every_quantity_needs_its_own_digits(examined):
    assert by_rounding(examined([[0, 0]], [[1, np.nan]]), never).open


def test_far_points_show_only_gross_faults_and_settle_nothing(examined):
    remote = np.array([[False], [True]])
    assert by_rounding(examined([[0], [1e-5]], remote=remote), never).resolutions[0].size == 1e-8
    wall = examined([[0], [0]], [[1], [-np.inf]], remote=remote)
    assert by_rounding(wall, lambda _: wall).failure.row.exact == -np.inf
    assert by_rounding(examined(0, remote=True), never).open


def test_a_reference_that_comes_and_goes_convicts_nobody(examined):
    found = by_rounding(examined(0, -np.inf), lambda i: examined(0, -np.inf if i % 2 else 1))
    assert (found.failure, found.open) == (None, True)


def test_a_shape_alone_can_fail_but_cannot_pass(examined):
    assert by_rounding(examined(0, settles=False), never).open
    assert by_rounding(examined(1, settles=False), lambda _: examined(1)).failure


def test_nan_is_its_own_reason(examined):
    assert by_rounding(examined(np.nan), lambda _: examined(np.nan)).failure.reason == "nan"


def test_stress_excuses_the_problems_conditioning_and_not_the_formulas(examined):
    lost = by_rounding(examined(1e-2), lambda i: examined(1e-2 * jitter(i)), STRESS).failure
    assert (lost.reason, lost.digits_lost) == ("precision", 14)
    shaky = by_rounding(examined(1e-4), lambda i: examined(1e-4, 1 + 1e-4 * jitter(i)), STRESS)
    assert shaky.settled == {"p"}
    assert by_rounding(examined(1e-2), lambda _: examined(1e-2), STRESS).failure.reason == "wrong"
