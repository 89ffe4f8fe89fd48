# expected: fail posterior_mode; pass conditionals
"""The mode is 5e-5 sd out. The verdict must not depend on the order of the claims."""

from scipy import stats

family = "normal_known_variance"


def _r(y, m, v, sigma2):
    var = 1 / (1 / v + len(y) / sigma2)
    return var * (m / v + y.sum() / sigma2), var


def posterior_mode(y, m, v, sigma2):
    mean, var = _r(y, m, v, sigma2)
    return {"mu": mean + 5e-5 * var**0.5}


def conditionals(y, m, v, sigma2):
    mean, var = _r(y, m, v, sigma2)
    return {"mu": stats.norm(mean, var**0.5)}
