"""Counts and hyperparameters up to 1e15, against the textbook formulas in mpmath at 80 digits.

Each case yields (what, got, expected). Its data follow the prior, stray from it, or ignore it.
"""

from functools import partial

import mpmath
import numpy as np
import pytest

import closedform as cf

mp = mpmath.mp.clone()
mp.dps = 80
mpf, log, lgamma = mp.mpf, mp.log, mp.loggamma

NATS = 1e-6
RELATIVE = 1e-12  # A float cannot hold 1e-6 nats of a result beyond 1e10.
RELATIVE_IN_A_DENSITY = 1e-9  # Far in a tail, one rounding of the point itself costs this much.


def size(rng, *shape):
    return 10 ** np.minimum(rng.uniform(-3, 18, shape), 15)[()]


def stray(rng, centre, information):
    """Move positive values by some multiple of their spread, which is 1 / √information."""
    if rng.random() < 0.2:
        return size(rng, *np.shape(centre))
    score = rng.normal(size=np.shape(centre)) * rng.choice([1, 10 ** rng.uniform(0, 6)])
    return centre * np.exp(np.clip(score / np.sqrt(information + 1), -5, 5))


def whole(values):
    return np.floor(np.minimum(values, 1e15))


def exact(values):
    return np.vectorize(mpf, otypes=[object])(np.asarray(values, dtype=float))[()]


def log_beta(alpha):
    return sum(map(lgamma, alpha)) - lgamma(sum(alpha))


def log_z(a, b):
    return lgamma(a) - a * log(b)


def gamma_kl(a, b, a0, b0):
    return (a - a0) * (mp.digamma(a) - log(b)) - (b - b0) * a / b - log_z(a, b) + log_z(a0, b0)


def dirichlet_kl(alpha, alpha0):
    total = mp.digamma(sum(alpha))
    moved = sum((a - a0) * (mp.digamma(a) - total) for a, a0 in zip(alpha, alpha0, strict=True))
    return moved - log_beta(alpha) + log_beta(alpha0)


def multinomial_evidence(alpha, rows):
    orderings = sum(lgamma(sum(row) + 1) - sum(lgamma(y + 1) for y in row) for row in rows)
    return orderings + log_beta(alpha + rows.sum(axis=0)) - log_beta(alpha)


def multinomial_rows(rng, alpha):
    means = np.outer(size(rng, 3), alpha / alpha.sum())
    return whole(stray(rng, means, np.minimum(means, alpha)))


def beta_binomial(rng):
    alpha = size(rng, 2)
    prior, Y = cf.BetaBinomial(a=alpha[0], b=alpha[1]), multinomial_rows(rng, alpha)
    y, trials, alpha, Y = Y[:, 0], Y.sum(axis=1), exact(alpha), exact(Y)
    yield "evidence", prior.log_evidence(y, trials), multinomial_evidence(alpha, Y)
    yield "surprise", prior.surprise(y, trials), dirichlet_kl(alpha + Y.sum(axis=0), alpha)
    yield "predictive", prior.predictive(trials).logpmf(y)[0], multinomial_evidence(alpha, Y[:1])
    p = float(np.clip(stray(rng, prior.a / (prior.a + prior.b), prior.a), 1e-30, 1 - 1e-15))
    density = (alpha[0] - 1) * log(p) + (alpha[1] - 1) * log(1 - mpf(p)) - log_beta(alpha)
    yield "density", prior.logpdf(p=p), density


def dirichlet_multinomial(rng):
    alpha = size(rng, 3)
    prior, Y = cf.DirichletMultinomial(alpha=alpha), multinomial_rows(rng, alpha)
    p = stray(rng, alpha, alpha)
    p, alpha, rows = p / p.sum(), exact(alpha), exact(Y)
    yield "evidence", prior.log_evidence(Y), multinomial_evidence(alpha, rows)
    yield "surprise", prior.surprise(Y), dirichlet_kl(alpha + rows.sum(axis=0), alpha)
    predictive = prior.predictive(Y.sum(axis=1))
    yield "predictive", predictive.logpmf(Y)[0], multinomial_evidence(alpha, rows[:1])
    density = (alpha - 1) @ [log(x / sum(exact(p))) for x in exact(p)] - log_beta(alpha)
    yield "density", prior.logpdf(p=p), density
    yield "density", prior.marginals()["p"].logpdf(p), density


def beta_negative_binomial(rng):
    a, b, r = size(rng, 3)
    prior = cf.BetaNegativeBinomial(a=a, b=b, r=r)
    y = whole(stray(rng, np.full(3, r * b / a), min(a, b, r, r * b / a)))
    alpha, r = exact([a, b]), mpf(r)

    def after(y):
        return alpha + np.array([len(y) * r, sum(exact(y))])

    def evidence(y):
        orderings = sum(lgamma(k + r) - lgamma(r) - lgamma(k + 1) for k in exact(y))
        return orderings + log_beta(after(y)) - log_beta(alpha)

    yield "evidence", prior.log_evidence(y), evidence(y)
    yield "surprise", prior.surprise(y), dirichlet_kl(after(y), alpha)
    yield "predictive", prior.predictive().logpmf(y[0]), evidence(y[:1])


def gamma_poisson(rng):
    (a, b), exposure = size(rng, 2), size(rng, 3)
    prior, means = cf.GammaPoisson(a=a, b=b), exposure * a / b
    y, rate = whole(stray(rng, means, np.minimum(means, a))), float(stray(rng, a / b, a))
    a, b = mpf(a), mpf(b)

    def evidence(y, exposure):
        constant = sum(k * log(e) - lgamma(k + 1) for k, e in zip(y, exposure, strict=True))
        return constant + log_z(a + sum(y), b + sum(exposure)) - log_z(a, b)

    k, e = exact(y), exact(exposure)
    yield "evidence", prior.log_evidence(y, exposure), evidence(k, e)
    yield "surprise", prior.surprise(y, exposure), gamma_kl(a + sum(k), b + sum(e), a, b)
    yield "predictive", prior.predictive(exposure).logpmf(y)[0], evidence(k[:1], e[:1])
    yield "density", prior.logpdf(rate=rate), (a - 1) * log(rate) - b * rate - log_z(a, b)


def gamma_gamma(rng):
    a, b, shape = *size(rng, 2), rng.choice([1, size(rng), size(rng)])
    prior = cf.GammaGamma(a=a, b=b, shape=shape)
    y = stray(rng, np.full(3, shape * b / a), min(a, shape))
    a, b, shape, times = mpf(a), mpf(b), mpf(shape), exact(y)

    def evidence(y):
        constant = (shape - 1) * sum(map(log, y)) - len(y) * lgamma(shape)
        return constant + log_z(a + len(y) * shape, b + sum(y)) - log_z(a, b)

    yield "evidence", prior.log_evidence(y), evidence(times)
    yield "surprise", prior.surprise(y), gamma_kl(a + 3 * shape, b + sum(times), a, b)
    yield "predictive", prior.predictive().logpdf(y[0]), evidence(times[:1])


def pareto_uniform(rng):
    a, m = size(rng, 2)
    prior, y = cf.ParetoUniform(a=a, m=m), stray(rng, np.full(3, m), a * a)
    a, m, top, first = mpf(a), mpf(m), mpf(max(m, *y)), mpf(max(m, y[0]))
    yield "evidence", prior.log_evidence(y), log(a * m**a / (a + 3) / top ** (a + 3))
    yield "surprise", prior.surprise(y), log(1 + 3 / a) + a * log(top / m) + a / (a + 3) - 1
    density = log(a * m**a / first ** (a + 1))
    yield "predictive", prior.predictive().logpdf(y[0]), density - log(a + 1)
    yield "density", prior.logpdf(theta=float(first)), density


def errors(rng, variance, *shape):
    scale = rng.choice([np.sqrt(variance), np.sqrt(variance * size(rng)), size(rng)])
    return scale * rng.normal(size=shape)


def matrix(values):
    return mp.matrix(np.atleast_2d(values).astype(float).tolist())


def trace(A):
    return sum(A[i, i] for i in range(A.rows))


def regression(X, Y, V, nu, Lambda):
    """Return the log evidence and surprise for M = 0. An empty X means a known mean of 0."""
    (n, d), k, nu = Y.shape, X.shape[1], mpf(nu)
    Y, Lambda = matrix(Y), matrix(Lambda)
    scale, shrinkage, moved = Lambda + Y.T * Y, 0, 0
    if k:
        X, precision = matrix(X), V**-1
        after = precision + X.T * X
        mean = after**-1 * X.T * Y
        scale -= mean.T * after * mean
        shrinkage = d * log(mp.det(precision) / mp.det(after)) / 2
        shift = (nu + n) * trace(scale**-1 * mean.T * precision * mean)
        moved = (d * (trace(precision * after**-1) - k) + shift) / 2 - shrinkage
    halves = [(nu + n - j) / 2 for j in range(d)]
    gammas = sum(lgamma(half) - lgamma(half - mpf(n) / 2) for half in halves)
    growth = log(mp.det(scale) / mp.det(Lambda))
    evidence = shrinkage + gammas - (nu * growth + n * log(mp.det(scale) * mp.pi**d)) / 2
    noise = nu * growth + (nu + n) * (trace(Lambda * scale**-1) - d)
    return evidence, moved + (noise + n * sum(map(mp.digamma, halves))) / 2 - gammas


def unknown_noise(family, rng):
    a, b, kappa, n = *size(rng, 3), rng.integers(1, 5)
    d = 1 if "a" in family.__dataclass_fields__ else 2
    nu, Lambda = 2 * a + (d - 1), 2 * b * np.array([[1, 0.6], [0.6, 2]])[:d, :d]
    noise = {"a": a, "b": b} if d == 1 else {"nu": nu, "Lambda": Lambda}
    Y, X, V = errors(rng, b / a, n, d), rng.normal(size=(n, 2)), np.diag(size(rng, 2))
    y, design = Y[:, 0] if d == 1 else Y, []
    if family in (cf.NormalKnownMean, cf.MvnKnownMean):
        prior, X = family(mu=np.zeros(d), **noise), X[:, :0]
    elif family in (cf.NormalInverseGamma, cf.NormalInverseWishart):
        prior, X, V = family(m=np.zeros(d), kappa=kappa, **noise), np.ones((n, 1)), 1 / kappa
    else:
        mean = {"m": np.zeros(2)} if d == 1 else {"M": np.zeros((2, 2))}
        prior, design = family(**mean, V=V, **noise), [X]
    evidence, surprise = regression(X, Y, matrix(V), nu, Lambda)
    yield "evidence", prior.log_evidence(*design, y), evidence
    yield "surprise", prior.surprise(*design, y), surprise
    predictive = prior.predictive(*(X[0] for X in design))
    yield "predictive", predictive.logpdf(y[0]), regression(X[:1], Y[:1], matrix(V), nu, Lambda)[0]
    if family in (cf.NormalKnownMean, cf.MvnKnownMean):
        Sigma = Lambda / nu * stray(rng, 1.0, nu)
        name, A, half = next(iter(prior.mode())), matrix(Lambda) * matrix(Sigma) ** -1, mpf(nu) / 2
        constant = sum(lgamma(half - mpf(j) / 2) + j * log(mp.pi) / 2 for j in range(d))
        density = half * log(mp.det(A / 2)) - trace(A) / 2 - constant
        density -= (d + 1) * log(mp.det(matrix(Sigma))) / 2
        yield "density", prior.logpdf(**{name: Sigma.squeeze()}), density
        yield "density", prior.marginals()[name].logpdf(Sigma.squeeze()), density


def known_noise(family, rng):
    v, sigma2 = size(rng, 2)
    y, design = errors(rng, v) + errors(rng, sigma2, 3), []
    if family is cf.RegressionKnownNoise:
        prior, design = family(m=0, V=v, sigma2=sigma2), [np.ones(3)]
    else:
        prior = family(**dict(zip(family.__dataclass_fields__, (0, v, sigma2), strict=True)))
    v, sigma2, values = mpf(v), mpf(sigma2), exact(y)
    yield "evidence", prior.log_evidence(*design, y), normal_evidence(values, v, sigma2)
    yield "surprise", prior.surprise(*design, y), normal_kl(values, values[:0], v, sigma2)
    predictive = prior.predictive(*(X[0] for X in design))
    yield "predictive", predictive.logpdf(y[0]), normal_evidence(values[:1], v, sigma2)


def normal_evidence(y, v, sigma2):
    n = len(y)
    squares = (sum(y * y) - v * sum(y) ** 2 / (sigma2 + n * v)) / sigma2
    return -(n * log(2 * mp.pi * sigma2) + log(1 + n * v / sigma2) + squares) / 2


def normal_kl(y, earlier, v, sigma2):
    after, before = (1 / v + len(rows) / sigma2 for rows in (y, earlier))
    shift = (sum(y) / after - sum(earlier) / before) / sigma2
    return (before / after - 1 - log(before / after) + before * shift**2) / 2


def semi_conjugate(rng):
    a, b, v = 10 ** rng.uniform(3, 15), *size(rng, 2)
    y = errors(rng, v) + errors(rng, b / a, 4)
    prior = cf.NormalSemiConjugate(m=0, v=v, a=a, b=b)
    a, b, v, values = mpf(a), mpf(b), mpf(v), exact(y)

    def joint(t, n):
        return normal_evidence(values[:n], v, mp.exp(t)) - a * t - b / mp.exp(t) - log_z(a, b)

    def integrate(n):
        """Return the log evidence of n rows, and nodes about the peaks with their weights."""
        rows = values[:n]
        B, gap = b + (sum(rows * rows) - sum(rows) ** 2 / n) / 2, sum(rows) ** 2 / n
        # The slope in sigma2 = s, times 2 s² (s + nv)².
        s, w = np.polynomial.Polynomial(exact([0, 1])), n * v
        slope = (2 * B - (2 * a + n - 1) * s) * (s + w) ** 2 + (gap - s - w) * s**2
        roots = mp.polyroots(list(slope.coef), 500, extraprec=800, asc=True)
        peaks = [log(root.real) for root in roots if abs(root.imag) < 1e-40 * root.real]
        peak, step = max(peaks, key=lambda t: joint(t, n)), 0.6 / mp.sqrt(a)
        nodes = [peak + step * i for i in range(-30, 31)]
        heights = np.array([mp.exp(joint(t, n)) for t in nodes])
        return log(sum(heights) * step), zip(nodes, heights / sum(heights), strict=True)

    (three, _), (four, nodes) = integrate(3), integrate(4)
    kl = {0: 0, 3: 0}
    for t, weight in nodes:
        for n, before in ((0, 0), (3, three)):
            noise = joint(t, 4) - four - joint(t, n) + before
            kl[n] += weight * (noise + normal_kl(values, values[:n], v, mp.exp(t)))
    yield "evidence", prior.log_evidence(y), four
    yield "surprise", prior.surprise(y), kl[0]
    yield "predictive", prior.predictive().logpdf(y[0]), integrate(1)[0]
    posterior = prior.update(y[:3])
    yield "later evidence", posterior.log_evidence(y[3]), four - three
    yield "later surprise", posterior.surprise(y[3]), kl[3]
    yield "later predictive", posterior.predictive().logpdf(y[3]), four - three


CASES = {
    "BetaBinomial": beta_binomial,
    "BetaNegativeBinomial": beta_negative_binomial,
    "DirichletMultinomial": dirichlet_multinomial,
    "GammaPoisson": gamma_poisson,
    "GammaGamma": gamma_gamma,
    "ParetoUniform": pareto_uniform,
    "NormalSemiConjugate": semi_conjugate,
}
for name in ("NormalKnownVariance", "MvnKnownCovariance", "RegressionKnownNoise"):
    CASES[name] = partial(known_noise, getattr(cf, name))
for name in ("NormalKnownMean", "NormalInverseGamma", "LinearRegression"):
    CASES[name] = partial(unknown_noise, getattr(cf, name))
for name in ("MvnKnownMean", "NormalInverseWishart", "MultivariateRegression"):
    CASES[name] = partial(unknown_noise, getattr(cf, name))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("family", CASES)
def test_every_family_keeps_a_millionth_of_a_nat(family):
    for seed in range(40):
        for what, got, expected in CASES[family](np.random.default_rng(seed)):
            relative = RELATIVE_IN_A_DENSITY if what == "density" else RELATIVE
            assert got == pytest.approx(float(expected), abs=NATS, rel=relative), (what, seed)


@pytest.mark.parametrize("mean", [15, 1e4, 1e12])
def test_many_rows_keep_a_millionth_of_a_nat(mean):
    values, repeats = np.random.default_rng(0).poisson(mean, 10), 30_000
    y, counts, n = np.repeat(values, repeats), exact(values), 10 * repeats
    orderings = -repeats * sum(lgamma(k + 1) for k in counts)
    expected = orderings + log_z(2 + repeats * sum(counts), mpf(1) / 2**40 + n) - log_z(2, 2.0**-40)
    got = cf.GammaPoisson(a=2, b=2.0**-40).log_evidence(y)
    assert got == pytest.approx(float(expected), abs=NATS, rel=0)


@pytest.mark.parametrize("offset", [1e11, 1e15])
def test_a_far_location_changes_no_predictive(offset):
    def densities(m):
        y, Y, I2 = m + np.array([1.0, 4, 3]), m + np.array([[1.0, 2], [0, 5], [3, 3]]), np.eye(2)
        for prior, data in [
            (cf.NormalKnownVariance(m=m, v=0.7, sigma2=1), y),
            (cf.NormalInverseGamma(m=m, kappa=0.7, a=2, b=1), y),
            (cf.NormalSemiConjugate(m=m, v=0.7, a=2, b=1), y),
            (cf.MvnKnownCovariance(m=[m, m], V=0.7 * I2, Sigma=I2), Y),
            (cf.NormalInverseWishart(m=[m, m], kappa=0.7, nu=3, Lambda=I2), Y),
        ]:
            predictive = prior.update(data[:2]).predictive()
            yield from (*predictive.logpdf(data), predictive.pdf(data[2]), prior.surprise(data))
        X = np.array([[1, 0.3], [1, -1], [1, 2]])
        line = cf.LinearRegression(m=[m, 0], V=I2, a=2, b=1)
        several = cf.MultivariateRegression(M=[[m, m], [0, 0]], V=I2, nu=3, Lambda=I2)
        yield from line.update(X, y).predictive(X).logpdf(y)
        yield several.update(X, Y).predictive(X).logpdf(Y)

    assert list(densities(offset)) == pytest.approx(list(densities(0.0)), abs=NATS, rel=0)


def test_a_vanishing_prior_keeps_its_evidence():
    prior = cf.BetaBinomial(a=1e-300, b=1e-300)
    assert prior.log_evidence(0, 1e15) == pytest.approx(np.log(0.5))
    assert prior.surprise(0, 1e15) == pytest.approx(np.log(2))


def test_a_rare_counts_predictive_keeps_its_mean_and_its_tail():
    predictive = cf.GammaPoisson(a=3e15, b=1e15).predictive(0.01)
    assert (predictive.mean(), predictive.var()) == pytest.approx((0.03, 0.03), rel=1e-12)
    assert predictive.cdf(0) == pytest.approx(np.exp(-0.03), rel=1e-12)


def test_masses_outside_the_support_are_zero():
    counts = cf.GammaPoisson(a=2, b=1).predictive([0, 1, 1, 1, 0]).pmf([1, -1, 0.5, np.inf, 0])
    np.testing.assert_allclose(counts, [0, 0, 0, 0, 1])
    assert cf.DirichletMultinomial(alpha=[1e15, 1]).predictive(3).pmf([1, 1]) == 0
    assert cf.GammaGamma(a=1e15, b=1e15).predictive().pdf([-1, 0]) == pytest.approx([0, 1])


@pytest.mark.parametrize(
    ("call", "name"),
    [
        (lambda: cf.BetaBinomial(a=1, b=1).log_evidence(1, 2**53 + 1), "trials"),
        (lambda: cf.GammaPoisson(a=1, b=1).surprise(1e17), "y"),
        (lambda: cf.DirichletMultinomial(alpha=[1, 1]).predictive(1e19), "trials_new"),
        (lambda: cf.DirichletMultinomial(alpha=[1, 1e21]), "alpha"),
        (lambda: cf.BetaNegativeBinomial(a=1, b=1, r=1e21), "r"),
        (lambda: cf.GammaGamma(a=1, b=1, shape=1e21), "shape"),
        (lambda: cf.NormalSemiConjugate(m=0, v=1, a=1e18, b=1), "a"),
    ],
)
def test_what_floats_cannot_resolve_is_refused(call, name):
    with pytest.raises(ValueError, match=f"^{name} must be at most"):
        call()


def test_a_surprise_that_would_be_rounding_is_refused():
    prior = cf.NormalInverseWishart(m=[0, 0], kappa=1, nu=3, Lambda=np.eye(2))
    with pytest.raises(ValueError, match=r"^Y is too large"):
        prior.surprise([1e15, 3e14])
