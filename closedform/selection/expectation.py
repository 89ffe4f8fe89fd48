"""What the evidence does before any real data are seen."""

from math import log

import numpy as np
from numpy.typing import ArrayLike

from closedform import checks
from closedform.families.regression_known_noise import RegressionKnownNoise
from closedform.gaussian import Gaussian


def expected_log_bayes_factor(
    true: RegressionKnownNoise, X_true: ArrayLike, other: RegressionKnownNoise, X_other: ArrayLike
) -> float:
    """Return the mean log Bayes factor for ``true`` over ``other``, on data drawn from ``true``.

    It is the KL divergence between their marginals, N(Xm, sigma2 I + XVX'), so it is never
    negative. The cost is O(n³).
    """
    first = checks.matrix("X_true", X_true, None, len(true.m))
    second = checks.matrix("X_other", X_other, len(first), len(other.m))
    checks.aligned(len(first), X_true=X_true, X_other=X_other)
    p, q = (
        Gaussian(mean=X @ prior.m, covariance=prior.sigma2 * np.eye(len(X)) + X @ prior.V @ X.T)
        for prior, X in ((true, first), (other, second))
    )
    return p.kl_divergence(q)


def boxes_behind_tree(sizes: int = 20, colours: int = 16, hidden: int = 10) -> tuple[float, float]:
    """Return the log evidences of one box and of two, when like ends show either side of a tree.

    A box has two edges and a height, each one of ``sizes`` values, and one of ``colours``. With
    two boxes, each inner edge must take one of the ``hidden`` positions behind the trunk, and
    the second height and colour must match the first by coincidence.

    >>> one, two = boxes_behind_tree()
    >>> round(np.exp(one - two))
    1280
    """
    one = -3 * log(sizes) - log(colours)
    return one, 2 * (one + log(hidden))
