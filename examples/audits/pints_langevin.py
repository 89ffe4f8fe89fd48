"""One step of PINTS's Metropolis-adjusted Langevin sampler, which draws from `np.random`."""

import numpy as np
import pints

family = "regression_known_noise"


def step(beta, y, X, m, V, sigma2):
    prior = np.linalg.inv(V)

    def value_and_gradient(b):
        residual = y - X @ b
        value = -(residual @ residual / sigma2 + (b - m) @ prior @ (b - m)) / 2
        return value, X.T @ residual / sigma2 - prior @ (b - m)

    sampler = pints.MALAMCMC(beta)
    # Its default step size depends on the start, which would make each step a different kernel.
    sampler.set_epsilon(np.full(len(beta), np.trace(prior + X.T @ X / sigma2) ** -0.5))
    for _ in range(2):  # The first round only evaluates the start.
        beta, *_ = sampler.tell(value_and_gradient(sampler.ask()))
    return {"beta": beta}
