"""Posteriors that the first proposal cannot follow, and the bounds on what is spent on them."""

import re
from itertools import count

import numpy as np
import pytest
from scipy import stats

from validation import bridge_sampling_from_draws
from validation.estimators import proposal, sparse_map
from validation.estimators.sharpening import sharpen
from validation.evidence import budget, progress
from validation.evidence.estimate import UnreliableEvidenceWarning

ROTATION = stats.special_ortho_group.rvs(8, random_state=0)


def ridges(rng):
    u = rng.normal(size=(4000, 8)) * np.tile([1, 0.05], 4)
    u[:, 1::2] += u[:, ::2] ** 2
    return u @ ROTATION


def ridges_logp(x):
    u = x @ ROTATION.T
    across = stats.norm.logpdf(u[:, 1::2], u[:, ::2] ** 2, 0.05)
    return (stats.norm.logpdf(u[:, ::2]) + across).sum(axis=1)


def humps(rng):
    return rng.normal(size=(4000, 16)) + rng.choice([-3, 3], (4000, 16))


def humps_logp(x):
    return (np.logaddexp(-((x - 3) ** 2) / 2, -((x + 3) ** 2) / 2) - np.log(8 * np.pi) / 2).sum(1)


def estimate(draws, logp, seed=0, **options):
    chains = draws.reshape(4, -1, draws.shape[-1])
    return bridge_sampling_from_draws(chains, logp, vectorised=True, seed=seed, **options)


@pytest.mark.parametrize(
    ("draw", "logp", "bound"),
    [(ridges, ridges_logp, np.inf), (ridges, ridges_logp, 30), (humps, humps_logp, np.inf)],
)
def test_hard_shapes_are_learnt(draw, logp, bound, assert_near):
    assert_near(estimate(draw(np.random.default_rng(0)), logp, lower=-bound, upper=bound), 0)


def test_the_sparse_map_reports_the_density_of_its_own_draws():
    rng = np.random.default_rng(0)
    a = rng.normal(size=4000)
    b = rng.choice([-1, 1], 4000) * a**2 + rng.normal(0, 0.3, 4000)
    fitted = sparse_map.fit(np.array([a, b, np.sin(a) + rng.normal(0, 0.1, 4000)]), in_order=True)
    assert len(fitted.conditionals[1].curves) > 1
    z = rng.normal(size=(3, 1))
    x, logq = fitted.draw(z)
    up, down = (fitted.draw(z + h * np.eye(3))[0] for h in (1e-6, -1e-6))
    expected = stats.norm.logpdf(z).sum() - np.linalg.slogdet((up - down) / 2e-6)[1]
    assert logq[0] == pytest.approx(expected, abs=1e-5)
    assert fitted.logpdf(x)[0] == pytest.approx(logq[0], abs=1e-8)


def test_the_density_s_values_take_the_noise_out_of_a_covariance():
    rng = np.random.default_rng(0)
    root = rng.normal(size=(40, 40))  # Near the identity, shrinkage alone would remove the noise.

    def logp(x):
        return -(np.linalg.solve(root, x.T) ** 2).sum(axis=0) / 2

    rough = proposal.fit(root @ rng.normal(size=(40, 3000)))
    sharp, z = sharpen(rough, logp, rng), rng.normal(size=(40, 2000))
    before, after = (np.var(logp(x.T) - logq) for x, logq in (rough.draw(z), sharp.draw(z)))
    assert after < before / 2
    x, logq = sharp.draw(z)
    np.testing.assert_allclose(sharp.logpdf(x), logq, atol=1e-8)


def test_a_shape_that_cannot_be_learnt_gets_one_verdict_and_a_number_of_draws(monkeypatch):
    def shell(x):
        return -(((x**2).sum(axis=1) ** 0.5 - 1) ** 2) / 2e-12

    monkeypatch.setattr(budget, "_SECONDS", 0.01)
    rng = np.random.default_rng(0)
    x = rng.normal(size=(400, 3))
    x *= rng.normal(1, 1e-6, (400, 1)) / np.linalg.norm(x, axis=1, keepdims=True)
    for seed in range(3):
        with pytest.warns(UnreliableEvidenceWarning, match="fits the posterior badly.*take about"):
            assert estimate(x, shell, seed).standard_error == np.inf


def test_slow_chains_keep_a_finite_error_and_are_told_how_long_to_run():
    draws = np.repeat(np.random.default_rng(0).normal(size=(80, 1)), 50, axis=0)
    with pytest.warns(UnreliableEvidenceWarning, match=r"take about [4-9],000 draws in each chain"):
        found = estimate(draws, lambda x: stats.norm.logpdf(x[:, 0]))
    assert abs(found.log_evidence) < 4.5 * found.standard_error < 0.05


def test_the_budget_follows_the_count_of_operations_unless_the_clock_is_far_slower(monkeypatch):
    def affordable(operations, seconds_a_call):
        monkeypatch.setattr(budget.time, "thread_time", count(0, seconds_a_call).__next__)
        return budget.affordable(humps_logp, np.zeros((256, 1)), operations)

    assert affordable(10**4, 1e-4) == affordable(10**4, 1e-3) == pytest.approx(1e6, rel=0.5)
    assert affordable(10**5, 1e-3) == pytest.approx(1e5, rel=0.5)
    assert affordable(10**4, 1e-2) == pytest.approx(12 / (1e-2 / 4), rel=0.5)


@pytest.mark.parametrize(("quiet", "wanted"), [(0, True), (0, False), (1e6, True)])
def test_only_a_long_call_shows_progress(quiet, wanted, monkeypatch, capsys):
    monkeypatch.setattr(progress, "_QUIET_SECONDS", quiet)
    draws = np.random.default_rng(0).normal(size=(400, 1))
    estimate(draws, lambda x: -(x[:, 0] ** 2) / 2, progressbar=wanted)
    shown = re.search(r"[\d,]+ evaluations in \d+ s", capsys.readouterr().err)
    assert bool(shown) == (wanted and not quiet)
