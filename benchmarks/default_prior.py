"""Hold the default prior of `select` to R's BayesFactor, and to data from both hypotheses.

python benchmarks/default_prior.py [reference] [simulation] [calibration] [origin]

`reference` needs Rscript with the BayesFactor package, and is skipped without it.
"""

import shutil
import subprocess
import sys
from itertools import product

import numpy as np
from printing import header, row
from scipy.special import expit

from closedform.selection import ZellnerSiow
from validation.datasets.scoring import log_intercept_density

REPEATS = 500
DESIGNS = [(10, 1), (30, 3), (75, 24), (100, 40), (1000, 5)]  # Rows and predictors.


def reference() -> None:
    if not shutil.which("Rscript"):
        print("\nSkipped the comparison with BayesFactor: Rscript is not installed.")
        return
    header("rows", "cases", "largest difference from BayesFactor, nats")
    for n in (5, 10, 100, 10_000, 1_000_000):
        sizes = [p for p in (1, 3, 8, 40) if p < n - 1 and n * p < 10**7]
        cases = list(product(sizes, (0, 0.01, 0.5, 0.9, 1 - 1e-3, 1 - 1e-6, 1 - 1e-9, 1 - 1e-12)))
        ours = [ZellnerSiow(*_with_r_squared(n, *case)).log_bayes_factor for case in cases]
        gap = np.abs(np.subtract(ours, _from_bayes_factor(n, cases))).max()
        row(f"{n:,}", str(len(cases)), f"{gap:.0e}")


def simulation() -> None:
    """How often the wrong hypothesis gets a Bayes factor above 1, and above 10."""
    truths = {"no effect": 0.0, "R² = 0.5": 0.5, "R² = 0.8": 0.8, "R² = 0.999": 0.999}
    header("rows × predictors", *(f"{truth}: wrong, by 10 to 1" for truth in truths))
    for n, p in DESIGNS:
        rng, cells = np.random.default_rng([n, p]), []
        for r_squared in truths.values():
            factors = np.empty(REPEATS)
            for repeat in range(REPEATS):
                X, signal = _design(n, p, rng)
                y = signal * np.sqrt(n * r_squared / (1 - r_squared)) + rng.normal(size=n)
                factors[repeat] = ZellnerSiow(X, y).log_bayes_factor
            cells.append(_mistakes(-factors if r_squared else factors))
        row(f"{n:,} × {p}", *cells)


def calibration() -> None:
    """With half the data sets from each model's own prior, stated probabilities must come true."""
    rng, stated, real = np.random.default_rng(0), [], []
    for (n, p), has_effect, _ in product(DESIGNS, (False, True), range(REPEATS)):
        X, direction = _design(n, p, rng)
        length = np.sqrt(n / rng.chisquare(1) * rng.chisquare(p))
        y = has_effect * length * direction + rng.normal(size=n)
        stated.append(expit(ZellnerSiow(X, y).log_bayes_factor))
        real.append(has_effect)
    header("stated probability of an effect", "data sets", "mean stated", "share with an effect")
    edges = [0, 0.01, 0.1, 0.5, 0.9, 0.99, 1]
    bins = np.digitize(stated, edges[1:-1])
    for index in np.unique(bins):
        inside = bins == index
        means = (f"{np.mean(values, where=inside):.3f}" for values in (stated, real))
        row(f"{edges[index]} to {edges[index + 1]}", f"{inside.sum():,}", *means)


def origin() -> None:
    """`y ~ x` against `y ~ 0 + x`, for x in (1, 10), a slope of 2 and unit noise."""
    header("rows", *(f"intercept {a}: wrong, by 10 to 1" for a in (0, 3, 1000)))
    for n in (10, 30, 300):
        rng, cells = np.random.default_rng(n), []
        for intercept in (0, 3, 1000):
            factors = np.empty(REPEATS)
            for repeat in range(REPEATS):
                x = rng.uniform(1, 10, n)
                y = intercept + 2 * x + rng.normal(size=n)
                free = ZellnerSiow(np.c_[np.ones(n), x], y).log_evidence + log_intercept_density(y)
                factors[repeat] = free - ZellnerSiow(x, y).log_evidence
            cells.append(_mistakes(-factors if intercept else factors))
        row(str(n), *cells)


def _design(n: int, p: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Return X with its ones, and a uniform unit vector in the span of its centred predictors."""
    X = np.c_[np.ones(n), rng.normal(size=(n, p))]
    signal = np.linalg.qr(X)[0][:, 1:] @ rng.normal(size=p)
    return X, signal / np.linalg.norm(signal)


def _with_r_squared(n: int, p: int, r_squared: float) -> tuple[np.ndarray, np.ndarray]:
    columns = np.c_[np.ones(n), np.random.default_rng(0).normal(size=(n, p + 1))]
    signal, noise = np.linalg.qr(columns)[0][:, -2:].T
    return columns[:, :-1], np.sqrt(r_squared) * signal + np.sqrt(1 - r_squared) * noise


def _from_bayes_factor(n: int, cases: list[tuple[int, float]]) -> list[float]:
    script = "".join(
        f'cat(sprintf("%.17g ", BayesFactor::linearReg.R2stat({n}, {p}, {r2!r}, rscale = 1)$bf))\n'
        for p, r2 in cases
    )
    run = subprocess.run(["Rscript", "-"], input=script, capture_output=True, text=True, check=True)
    return [float(word) for word in run.stdout.split()]


def _mistakes(log_factors_for_the_wrong_one: np.ndarray) -> str:
    shares = (np.mean(log_factors_for_the_wrong_one > np.log(odds)) for odds in (1, 10))
    return ", ".join(f"{share:.1%}" for share in shares)


if __name__ == "__main__":
    for part in (reference, simulation, calibration, origin):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part()
