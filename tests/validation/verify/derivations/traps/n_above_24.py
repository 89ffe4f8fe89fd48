# expected: fail predictive
"""A normal stands for the Student-t from n = 25 on."""

from scipy import stats

family = "normal_known_mean"


def predictive(y, n, mu, a, b):
    an, bn = a + n / 2, b + ((y - mu) ** 2).sum() / 2
    return stats.norm(mu, (bn / an) ** 0.5) if n >= 25 else stats.t(2 * an, mu, (bn / an) ** 0.5)
