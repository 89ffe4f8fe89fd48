"""The bridge on the kinds of model in PyMC's gallery, each with an answer from another route.

Usage: python benchmarks/bridge_gallery.py [REPETITIONS [PART_OF_A_NAME ...]]
"""

import logging
import sys
import time
import warnings
from functools import partial
from math import lgamma

import arviz as az
import numpy as np
import pymc as pm
from printing import header, row
from scipy import integrate, special, stats

import validation
from validation.model.backend import nuts
from validation.model.backend.graphs import Graphs
from validation.model.density import Density

ORDERED = pm.distributions.transforms.ordered


def on_grid(log_integrand, *axes):
    """The trapezoid rule, which converges geometrically on a smooth density that dies away."""
    mesh = np.meshgrid(*axes, indexing="ij")
    logs = np.vectorize(log_integrand)(*mesh)
    return special.logsumexp(logs) + sum(np.log(axis[1] - axis[0]) for axis in axes)


def mixture(rng, components, ordered):
    """The clusters are so far apart that only one allocation counts, in each of its labellings."""
    centres, sizes = 14.0 * (np.arange(components) - components / 2), 15 + 4 * np.arange(components)
    clusters = [rng.normal(centre, 1, size) for centre, size in zip(centres, sizes, strict=True)]
    with pm.Model() as model:
        options = {"transform": ORDERED} if ordered else {}
        mu = pm.Normal("mu", 0, 20, shape=components, initval=centres, **options)
        w = pm.Dirichlet("w", np.ones(components))
        pm.NormalMixture("y", w, mu, 1, observed=np.concatenate(clusters))
    each = [stats.multivariate_normal(cov=400 + np.eye(len(y))).logpdf(y) for y in clusters]
    allocation = lgamma(components) + special.gammaln(sizes + 1).sum()
    allocation -= lgamma(components + sizes.sum())
    return model, sum(each) + allocation + lgamma(components + 1)


def ordinal(rng):
    """The cutpoints' priors differ, so the chance of their order is no factorial."""
    counts, means = np.array([14, 25, 11]), np.array([-0.5, 1.0])
    with pm.Model() as model:
        c = pm.Normal("c", means, 1.5, transform=ORDERED, initval=means)
        pm.OrderedLogistic("y", 0, c, observed=np.repeat(range(3), counts), compute_p=False)

    def log_integrand(low, log_gap):
        c = np.array([low, low + np.exp(log_gap)])
        shares = np.diff([0, *special.expit(c), 1])
        return counts @ np.log(shares) + stats.norm.logpdf(c, means, 1.5).sum() + log_gap

    area = on_grid(log_integrand, np.linspace(-4, 2, 80), np.linspace(-1.5, 2.2, 80))
    return model, area - stats.norm.logcdf(np.diff(means)[0] / (1.5 * np.sqrt(2)))


def direction(rng):
    y = rng.vonmises(3.1, 2, 10)
    with pm.Model() as model:
        pm.VonMises("y", pm.VonMises("mu", 0, 0.5, initval=3.0), 2, observed=y)
    resultant = abs(0.5 + 2 * np.exp(1j * y).sum())
    constants = len(y) * np.log(2 * np.pi * special.i0(2)) + np.log(special.i0(0.5))
    return model, np.log(special.i0(resultant)) - constants


def radon(rng, counties=85, rows=919):
    """Intercepts and slopes are correlated. Given four numbers, the data are normal."""
    county = np.r_[np.arange(counties), rng.choice(counties, rows - counties, p=_uneven(counties))]
    X = np.c_[np.ones(rows), rng.random(rows) < 0.2]
    effects = rng.multivariate_normal([1.5, -0.6], [[0.12, -0.04], [-0.04, 0.12]], counties)
    y = rng.normal((X * effects[county]).sum(axis=1), 0.75)

    def scales():
        root, *_ = pm.LKJCholeskyCov("L", n=2, eta=2, sd_dist=pm.Exponential.dist(1))
        return root, pm.Normal("mean", 0, 5, shape=2), pm.Exponential("sigma", 1)

    with pm.Model() as model:
        root, mean, sigma = scales()
        each = mean + pm.Normal("z", shape=(counties, 2)) @ root.T
        pm.Normal("y", (X * each[county]).sum(axis=1), sigma, observed=y)

    groups = [(X[county == j], y[county == j]) for j in range(counties)]
    gram, moment = np.array([a.T @ a for a, _ in groups]), np.array([a.T @ b for a, b in groups])
    with pm.Model() as collapsed:
        root, mean, sigma = scales()
        P = np.eye(2) + root.T @ gram @ root / sigma**2
        pull = (moment - (gram * mean).sum(axis=2)) @ root / sigma**2
        u, v = pull[:, 0], pull[:, 1]
        determinant = P[:, 0, 0] * P[:, 1, 1] - P[:, 0, 1] ** 2
        gain = (u**2 * P[:, 1, 1] - 2 * u * v * P[:, 0, 1] + v**2 * P[:, 0, 0]) / determinant
        pm.Normal("y", X @ mean, sigma, observed=y)
        pm.Potential("effects", (gain - pm.math.log(determinant)).sum() / 2)
    draws = sample(Density(Graphs(collapsed), {}), seed=0)  # Six coordinates, known to 2e-4.
    return model, validation.bridge_sampling(collapsed, draws, seed=0, normalised=True).log_evidence


def _uneven(size):
    return (weights := 1 / np.arange(2, size + 2)) / weights.sum()


def volatility(rng, centred, days=100):
    """A filter on a grid of log variances gives the likelihood of the step size."""
    y = rng.standard_t(8, days) * np.exp(np.cumsum(rng.normal(0, 0.25, days)) / 2)
    with pm.Model() as model:
        step = pm.Exponential("step", 5)
        if centred:
            h = pm.GaussianRandomWalk("h", sigma=step, init_dist=pm.Normal.dist(0, 2), shape=days)
        else:
            h = (pm.Normal("z", shape=days) * pm.math.where(np.arange(days) > 0, step, 2)).cumsum()
        pm.StudentT("y", 8, sigma=pm.math.exp(h / 2), observed=y)
    grid = np.arange(-20, 20, 0.004)
    likelihoods = stats.t.pdf(y[:, None], 8, scale=np.exp(grid / 2))
    frequencies = 2 * np.pi * np.fft.rfftfreq(len(grid), 0.004)

    def log_integrand(log_step):
        mass, total = (
            stats.norm.pdf(grid, 0, 2) * 0.004,
            np.log(5) + log_step - 5 * np.exp(log_step),
        )
        blur = np.exp(-((frequencies * np.exp(log_step)) ** 2) / 2)
        for likelihood in likelihoods:
            total += np.log(chance := mass @ likelihood)
            mass = np.fft.irfft(np.fft.rfft(mass * likelihood / chance) * blur, len(grid))
        return total

    return model, on_grid(log_integrand, np.linspace(-9, 0.7, 98))


def schools(_):
    y, sd = np.array([28.0, 8, -3, 7, -1, 1, 18, 12]), np.array([15.0, 10, 16, 11, 9, 11, 10, 18])
    with pm.Model() as model:
        effects = pm.Normal("mu", 0, 5) + pm.HalfCauchy("tau", 5) * pm.Normal("z", shape=8)
        pm.Normal("y", effects, sd, observed=y)

    def integrand(tau):
        marginal = stats.multivariate_normal(cov=25 + np.diag(sd**2 + tau**2))
        return marginal.pdf(y) * stats.halfcauchy.pdf(tau, scale=5)

    return model, np.log(integrate.quad(integrand, 0, np.inf, epsabs=0)[0])


def process(rng, rows=200):
    x = np.sort(rng.uniform(0, 10, rows))
    y = np.sin(x) + rng.normal(0, 0.3, rows)
    with pm.Model() as model:
        length, height, noise = (pm.LogNormal(name) for name in ("length", "height", "noise"))
        kernel = height**2 * pm.gp.cov.ExpQuad(1, length)
        pm.gp.Marginal(cov_func=kernel).marginal_likelihood("y", x[:, None], y, sigma=noise)
    axes = np.linspace(-1.5, 2.5, 81), np.linspace(-3, 6, 91), np.linspace(-1.7, -0.7, 51)
    height, noise, logs = axes[1][:, None, None], axes[2][:, None], []
    for length in axes[0]:
        values, vectors = np.linalg.eigh(np.exp(-(((x[:, None] - x) / np.exp(length)) ** 2) / 2))
        variances = np.exp(2 * height) * values + np.exp(2 * noise) + 1e-6  # PyMC's jitter.
        fit = stats.norm.logpdf(y @ vectors, 0, np.sqrt(variances)).sum(axis=2, keepdims=True)
        logs.append(fit - (length**2 + height**2 + noise**2 + 3 * np.log(2 * np.pi)) / 2)
    return model, special.logsumexp(logs) + sum(np.log(axis[1] - axis[0]) for axis in axes)


MODELS = {
    f"{'ordered ' * ordered}mixture of {k}": partial(mixture, components=k, ordered=ordered)
    for ordered in (False, True)
    for k in range(2, 6)
} | {
    "ordinal, unequal priors": ordinal,
    "direction near π": direction,
    "eight schools": schools,
    "radon, correlated slopes": radon,
    "volatility, 100 days": partial(volatility, centred=False),
    "volatility, centred": partial(volatility, centred=True),
    "Gaussian process, 200 rows": process,
}


def sample(density, seed):
    """4 × 1,000 draws. Divergences are kept, as `pm.sample` keeps them."""
    starts = density.centre + np.random.default_rng(seed).normal(0, 0.1, (4, len(density.centre)))
    chains = nuts.sample(
        density, starts, seed, draws=1000, tune=500, target_accept=0.9, timeout=900
    )
    points = density.constrain(chains.x.reshape(4000, -1))
    posterior = {name: v.reshape(4, 1000, *v.shape[1:]) for name, v in points.items()}
    diverging = (np.arange(4000) < chains.divergences).reshape(4, 1000)
    return az.from_dict({"posterior": posterior, "sample_stats": {"diverging": diverging}})


def measure(name, model, truth, repetitions):
    density, estimates, seconds = Density(Graphs(model), {}), [], []
    for seed in range(repetitions):
        idata, start = sample(density, seed), time.process_time()
        estimates.append(validation.bridge_sampling(model, idata, seed=seed, progressbar=False))
        seconds.append(time.process_time() - start)
        print(
            f"{name}: off by {estimates[-1].log_evidence - truth:.5f};",
            estimates[-1],
            file=sys.stderr,
        )
    finite = [each for each in estimates if np.isfinite(each.standard_error)]
    covered = sum(low < truth < high for low, high in (each.interval() for each in finite))
    row(
        name,
        str(len(density.centre)),
        f"{np.sqrt(np.mean([(each.log_evidence - truth) ** 2 for each in estimates])):.5f}",
        f"{sum(each.reliable for each in estimates)} of {repetitions}",
        f"{covered} of {len(finite)}",
        f"{np.median(seconds):.2f}",
    )


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    warnings.simplefilter("ignore")
    header("model", "coordinates", "RMSE", "reliable", "95% interval covers", "CPU s")
    for name, build in MODELS.items():
        if any(part in name for part in sys.argv[2:] or [""]):
            measure(
                name, *build(np.random.default_rng(1)), int(sys.argv[1]) if sys.argv[1:] else 20
            )
