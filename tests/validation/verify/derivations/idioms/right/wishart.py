"""SciPy's inverse Wishart."""

import numpy as np
from scipy import stats

family = "mvn_known_mean"


def draw(Y, n, mu, nu, Lambda, rng):
    found = stats.invwishart.rvs(nu + n, Lambda + (Y - mu).T @ (Y - mu), random_state=rng)
    return {"Sigma": np.atleast_2d(found)}
