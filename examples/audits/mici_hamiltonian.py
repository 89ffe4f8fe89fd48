"""One step of Mici's Hamiltonian Monte Carlo: fresh momentum, two leapfrog steps, Metropolis."""

import mici
import numpy as np

family = "regression_known_noise"


def step(beta, y, X, m, V, sigma2, rng):
    precision = np.linalg.inv(V) + X.T @ X / sigma2
    pull = np.linalg.solve(V, m) + X.T @ y / sigma2
    system = mici.systems.EuclideanMetricSystem(
        lambda b: b @ precision @ b / 2 - pull @ b, grad_neg_log_dens=lambda b: precision @ b - pull
    )
    leapfrog = mici.integrators.LeapfrogIntegrator(system, np.trace(precision) ** -0.5 / 2)
    state = mici.states.ChainState(pos=beta, mom=None, dir=1)
    for transition in (
        mici.transitions.IndependentMomentumTransition(system),
        mici.transitions.MetropolisStaticIntegrationTransition(system, leapfrog, n_step=2),
    ):
        state, _ = transition.sample(state, rng)
    return {"beta": state.pos}
