"""Zellner and Siow's prior against R's BayesFactor, and against its definition."""

import mpmath
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, stats

from closedform.selection import ZellnerSiow, g_held_out

mp = mpmath.mp.clone()
mp.dps = 80

# BayesFactor 0.9.12-4.4: linearReg.R2stat(n, p, R2, rscale = 1)$bf.
BAYES_FACTOR = [
    (5, 1, 0.9, 1.9309909),
    (5, 3, 0.5, -1.8288061),
    (5, 3, 1 - 1e-12, 3.1174723),
    (10, 1, 0, -1.4596125),
    (75, 24, 0.76, 10.8091449),
    (100, 40, 0.8, 11.2808027),
    (100, 1, 1 - 1e-12, 1337.6076798),
    (10_000, 8, 0.001, -27.1934896),
    (1_000_000, 1, 0, -7.1335476),
    (1_000_000, 2, 1 - 1e-12, 13815452.5413549),
]


@pytest.mark.parametrize(("n", "p", "r_squared", "expected"), BAYES_FACTOR)
def test_log_bayes_factors_are_those_of_bayesfactor(n, p, r_squared, expected):
    columns = np.c_[np.ones(n), np.random.default_rng(0).normal(size=(n, p + 1))]
    signal, noise = np.linalg.qr(columns)[0][:, -2:].T
    X, y = columns[:, :-1], np.sqrt(r_squared) * signal + np.sqrt(1 - r_squared) * noise
    fit = ZellnerSiow(X, y)
    assert fit.log_bayes_factor == pytest.approx(expected, abs=1e-5)
    null = ZellnerSiow(X[:, :1], y).log_evidence
    assert fit.log_evidence - null == pytest.approx(expected, abs=1e-5)


def log_marginal(Z, y, kept, intercept):
    """The density of the kept rows of y ~ N(alpha, sigma2 (I + g Z (Z'Z)⁻¹ Z')), at 80 digits."""
    n, size = len(y), len(kept)
    covariance = mp.zeros(n)
    if Z.size:
        Z = mp.matrix(Z.tolist())
        Z -= mp.ones(n) * Z * intercept / n
        covariance = Z * (Z.T * Z) ** -1 * Z.T
    values, axes = mp.eigsy(mp.matrix([[covariance[i, j] for j in kept] for i in kept]))
    y, ones = axes.T * mp.matrix(y[kept].tolist()), axes.T * mp.ones(size, 1)
    degrees = mp.mpf(size - intercept)

    def integrand(log_g):
        g = mp.exp(log_g)
        weights = [1 / (1 + g * value) for value in values]
        yy, y1, total = (
            mp.fdot(weights, [a * b for a, b in zip(u, v, strict=True)])
            for u, v in ((y, y), (y, ones), (ones, ones))
        )
        squares, volume = (yy - y1**2 / total, 1 / total) if intercept else (yy, 1)
        prior = mp.sqrt(n / (2 * mp.pi * g)) * mp.exp(-n / (2 * g))
        return prior * mp.sqrt(mp.fprod(weights) * volume / (mp.pi * squares) ** degrees)

    return mp.loggamma(degrees / 2) + mp.log(mp.fsum(map(integrand, mp.arange(-6, 110, 0.4))) * 0.4)


x, z, noise = np.random.default_rng(0).normal(size=(3, 7))
first = np.eye(7)[0]
CASES = {
    "ordinary": (np.c_[x, z], 1 + x + noise),
    "no predictor": (np.empty((7, 0)), noise),
    "precise": (np.c_[x], 3 * x + 1e-6 * noise),
    "offset": (np.c_[1e9 + x], 1e9 + x + noise),
    "an outlier": (np.c_[x, z], x + noise + 1e9 * first),
    "a mild outlier": (np.c_[x], 30 * x + noise + 40 * first),
    "a far row": (np.c_[x + 1e5 * first], x + 1e5 * first + noise),
    "a level with one row": (np.c_[first, x], x + noise),
    "a lone level, far out": (np.c_[first, x], 1e3 * x + noise + 1e9 * first),
    "one spare row": (np.c_[x, z, x * z, x**2, z**2], x + noise),
}


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("case", CASES)
def test_evidence_and_held_out_scores_follow_from_the_definition(case, intercept):
    Z, y = CASES[case]
    Z = Z if intercept or Z.size else np.c_[x]
    fit = ZellnerSiow(np.c_[np.ones(7), Z] if intercept else Z, y)
    whole, *without = (
        log_marginal(Z, y, [i for i in range(7) if i != row], intercept) for row in (None, 0, 1)
    )
    assert fit.has_intercept == intercept
    # At an offset of 1e9 that no intercept removes, y itself has only seven digits.
    tolerance = 1e-5 if (case, intercept) == ("offset", False) else 1e-6
    assert fit.log_evidence == pytest.approx(float(whole), abs=tolerance)
    expected = [float(whole - rest) for rest in without]
    assert_allclose(fit.leave_one_out()[:2], expected, rtol=0, atol=tolerance)


def test_the_shortcut_for_tall_data_changes_no_score(monkeypatch):
    rng = np.random.default_rng(0)
    X = np.c_[np.ones(20_000), rng.normal(size=(20_000, 2))]
    fit = ZellnerSiow(X, X.sum(axis=1) + rng.standard_t(2, size=20_000))
    quick = fit.leave_one_out()
    monkeypatch.setattr(g_held_out, "_LEVEL", 0)
    assert 0 < np.abs(quick - fit.leave_one_out()).max() < 1e-8


def test_a_row_has_no_density_if_the_others_allow_no_noise():
    scores = ZellnerSiow(np.c_[np.ones(7), x], 2 * x + first).leave_one_out()
    assert scores[0] == -np.inf
    assert np.isfinite(scores[1:]).all()


def test_only_the_span_of_the_columns_matters():
    group = np.eye(2)[np.arange(7) % 2]
    coded, dummies = np.c_[np.ones(7), group[:, 1], x], np.c_[1e6 * x + 5, group]
    expected, got = (ZellnerSiow(X, noise).occam_split() for X in (coded, dummies))
    assert (got.log_evidence, got.laplace) == pytest.approx(
        (expected.log_evidence, expected.laplace)
    )


@pytest.mark.parametrize(("intercept", "p"), [(1, 0), (1, 1), (1, 3), (0, 2)])
def test_laplace_matches_a_numerical_mode_and_hessian(intercept, p):
    rng = np.random.default_rng(p)
    Z = rng.normal(size=(12, p))
    Z -= intercept * Z.mean(axis=0)
    X = np.c_[np.ones((12, intercept)), Z]
    y = 3 * (X.sum(axis=1) + rng.normal(size=12))

    def fit(point):
        return stats.norm.logpdf(y, X @ point[:-1], np.exp(point[-1] / 2)).sum()

    def loss(point):
        if not p:
            return -fit(point)
        shape = 12 * np.exp(point[-1]) * np.linalg.inv(Z.T @ Z)
        return -fit(point) - stats.multivariate_t.logpdf(point[intercept:-1], shape=shape, df=1)

    mode = optimize.minimize(loss, np.ones(X.shape[1] + 1), jac="3-point", tol=1e-9).x
    steps = 1e-3 * np.eye(len(mode))
    hessian = [
        [sum(s * t * loss(mode + s * u + t * v) for s in (1, -1) for t in (1, -1)) for u in steps]
        for v in steps
    ]
    volume = -np.linalg.slogdet(np.array(hessian) / 4e-6 / (2 * np.pi))[1] / 2
    split = ZellnerSiow(X, y).occam_split()
    assert split.log_best_fit == pytest.approx(fit(mode), abs=1e-5)
    assert split.laplace == pytest.approx(volume - loss(mode), abs=1e-5)


@pytest.mark.parametrize(
    ("X", "y", "reason"),
    [
        (np.c_[x, 2 * x], noise, "linearly dependent"),
        (np.c_[x**0, x], 1 + 3 * x, "fits y exactly"),
        (np.c_[x**0], 0 * x, "fits y exactly"),
        (np.eye(7), noise, "needs 8 or more"),
    ],
)
def test_an_improper_posterior_is_refused(X, y, reason):
    with pytest.raises(ValueError, match=reason):
        ZellnerSiow(X, y)
