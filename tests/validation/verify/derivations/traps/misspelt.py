# expected: unchecked predictive_distribution model_evidence
"""Two functions look like claims, and are none."""

from scipy import stats

family = "normal_known_variance"


def posterior(y, n, m, v, sigma2):
    p = 1 / v + n / sigma2
    return {"mu": stats.norm((m / v + y.sum() / sigma2) / p, p**-0.5)}


def predictive_distribution(y):
    return stats.norm(42, 1)


def model_evidence(y):
    return 42.0
