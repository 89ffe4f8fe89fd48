# expected: fail log_evidence
"""d - 1 stands for d(d - 1)/2, which differs from d = 3 on."""

import numpy as np
from scipy import special

family = "multivariate_regression"


def _mg(a, d):
    return (d - 1) / 2 * np.log(np.pi) + sum(special.gammaln(a - j / 2) for j in range(d))


def log_evidence(Y, X, n, d, M, V, nu, Lambda):
    K = np.eye(n) + X @ V @ X.T
    R = Y - X @ M

    def ld(A):
        return np.linalg.slogdet(A)[1]

    return (
        -n * d / 2 * np.log(np.pi)
        - d / 2 * ld(K)
        + nu / 2 * ld(Lambda)
        - (nu + n) / 2 * ld(Lambda + R.T @ np.linalg.solve(K, R))
        + _mg((nu + n) / 2, d)
        - special.multigammaln(nu / 2, d)
    )
