"""Jia and Seljak's four hard targets, with exact draws. Each prior is uniform on a box.

Usage: python benchmarks/bridge_targets.py [REPETITIONS [NAME ...]]
"""

import sys
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from printing import header, row
from scipy import integrate, special, stats

import validation

DRAWS = 8, 1500


@dataclass
class Target:
    log_likelihood: Callable
    draw: Callable  # From the likelihood, before the box cuts it.
    half_widths: np.ndarray
    log_integral: float  # Of the likelihood over the box.
    bayesfast: float  # Its stated error.

    @property
    def log_volume(self):
        return np.log(2 * self.half_widths).sum()

    def draws(self, rng):
        x = self.draw(rng, 8 * np.prod(DRAWS))
        return x[(np.abs(x) < self.half_widths).all(axis=1)][: np.prod(DRAWS)].reshape(*DRAWS, -1)


def funnel():
    def log_likelihood(x):
        squares = (x[:, 1:] ** 2).sum(axis=1) * np.exp(-x[:, 0])
        return -(x[:, 0] ** 2 + squares + 15 * x[:, 0]) / 2 - 8 * np.log(2 * np.pi)

    def draw(rng, n):
        x = rng.normal(size=(n, 16))
        return np.c_[x[:, 0], x[:, 1:] * np.exp(x[:, :1] / 2)]

    def inside(t):
        return stats.norm.pdf(t) * special.erf(30 / np.sqrt(2 * np.exp(t))) ** 15

    mass = integrate.quad(inside, -4, 4)[0]
    return Target(log_likelihood, draw, np.r_[4.0, [30] * 15], np.log(mass), 0.017)


def banana():
    rotation = stats.special_ortho_group.rvs(32, random_state=0)

    def log_likelihood(x):
        u = x @ rotation.T
        return -((u[:, ::2] ** 2 - u[:, 1::2]) ** 2 / 0.01 + (u[:, ::2] - 1) ** 2).sum(axis=1)

    def draw(rng, n):
        u = rng.normal(size=(n, 32)) * np.sqrt(np.tile([0.5, 0.005], 16))
        u[:, ::2] += 1
        u[:, 1::2] += u[:, ::2] ** 2
        return u @ rotation

    # The box cuts off less than 1e-5.
    return Target(log_likelihood, draw, np.full(32, 15.0), 16 * np.log(np.pi / 10), 0.053)


def cauchy():
    def log_likelihood(x):
        return np.log((1 / (1 + (x - 5) ** 2) + 1 / (1 + (x + 5) ** 2)) / (2 * np.pi)).sum(axis=1)

    def draw(rng, n):
        return rng.standard_cauchy((n, 48)) + rng.choice([-5, 5], (n, 48))

    mass = (np.arctan(95) + np.arctan(105)) / np.pi
    return Target(log_likelihood, draw, np.full(48, 100.0), 48 * np.log(mass), 0.093)


def ring():
    """A transfer matrix gives the integral, and draws that are exact on a grid of step 0.01."""
    step, size = 0.01, 64
    grid = np.arange(step / 2, 2.6, step)
    link = np.exp(-((grid[:, None] ** 2 + grid**2 - 2) ** 2)) * 2 * step
    powers = [np.eye(len(grid))]
    for _ in range(size):
        powers.append(powers[-1] @ link)

    def log_likelihood(x):
        return -((x**2 + np.roll(x, 1, axis=1) ** 2 - 2) ** 2).sum(axis=1)

    def draw(rng, n):
        n //= 8  # The box cuts off nothing.
        cells = [rng.choice(len(grid), n, p=powers[size].diagonal() / powers[size].trace())]
        for left in range(size - 1, 0, -1):
            totals = np.cumsum(link[cells[-1]] * powers[left][cells[0]], axis=1)
            cells.append((totals > rng.random((n, 1)) * totals[:, -1:]).argmax(axis=1))
        sizes = grid[np.transpose(cells)] + step * rng.uniform(-0.5, 0.5, (n, size))
        return sizes * rng.choice([-1, 1], (n, size))

    return Target(log_likelihood, draw, np.full(size, 5.0), np.log(powers[size].trace()), 0.065)


TARGETS = {"funnel": funnel, "banana": banana, "Cauchy": cauchy, "ring": ring}


def measure(name, target, repetitions):
    truth, estimates, seconds = target.log_integral - target.log_volume, [], []
    for seed in range(repetitions):
        draws, start = target.draws(np.random.default_rng(seed)), time.process_time()
        estimates.append(
            validation.bridge_sampling_from_draws(
                draws,
                lambda x: target.log_likelihood(x) - target.log_volume,
                lower=-target.half_widths,
                upper=target.half_widths,
                vectorised=True,
                seed=seed,
                progressbar=False,
            )
        )
        seconds.append(time.process_time() - start)
    rmse = np.sqrt(np.mean([(each.log_evidence - truth) ** 2 for each in estimates]))
    intervals = [each.interval() for each in estimates if each.reliable]
    covered = sum(low < truth < high for low, high in intervals)
    row(
        f"{name}, {len(target.half_widths)}",
        f"{truth:.3f}",
        f"{target.bayesfast}",
        f"{rmse:.4f}",
        f"{np.median([each.standard_error for each in estimates]):.4f}",
        f"{covered} of {len(intervals)}",
        f"{max(seconds):.1f}",
    )


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    header("target", "log evidence", "BayesFast", "RMSE", "standard error", "covered", "CPU s")
    for name in sys.argv[2:] or TARGETS:
        measure(name, TARGETS[name](), int(sys.argv[1]) if sys.argv[1:] else 20)
