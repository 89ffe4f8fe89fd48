"""collapsed_mixture.py with a common slip: each label counts itself in its own prior weight."""

import mixture
import numpy as np
from scipy import stats
from scipy.special import softmax

K, model, inputs = mixture.K, mixture.model, mixture.inputs
collapsed = ["weights", "mu"]


def site_conditionals(z, y, alpha, m, v, sigma2):
    member = np.eye(K)[z]
    sizes = member.sum(axis=0) - member  # Row i leaves observation i out.
    totals = y @ member - y[:, None] * member
    variance = 1 / (1 / v + sizes / sigma2)
    mean = variance * (m / v + totals / sigma2)
    fit = stats.norm.logpdf(y[:, None], mean, np.sqrt(variance + sigma2))
    return {"z": softmax(np.log(alpha + member.sum(axis=0)) + fit, axis=1)}
