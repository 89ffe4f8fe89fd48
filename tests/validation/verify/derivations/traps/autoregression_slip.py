# expected: fail log_evidence; pass posterior
"""A vector autoregression whose evidence lacks a factor d on two determinants."""

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from scipy import stats
from scipy.special import multigammaln

from validation.strategies import (
    datasets,
    degrees_of_freedom,
    matrices,
    positive_definite,
    reals,
    vectors,
)

inputs = datasets(
    {"Y": vectors(2, reals(3))},
    B0=matrices(2, 2, reals(1)),
    V0=positive_definite(2),
    S0=positive_definite(2),
    nu=degrees_of_freedom(2),
)


def applies(Y):
    return len(Y) >= 2


def model(Y, B0, V0, S0, nu):
    Omega = pm.Wishart("Omega", nu=nu, V=pt.linalg.inv(S0))  # PyMC has no InverseWishart
    Sigma = pm.Deterministic("Sigma", pt.linalg.inv(Omega))
    B = pm.MatrixNormal("B", B0, rowcov=V0, colcov=Sigma)
    pm.MvNormal("Y", Y[:-1] @ B, Sigma, observed=Y[1:])


def _update(Y, B0, V0, S0, nu):
    X, Z = Y[:-1], Y[1:]
    P0 = np.linalg.inv(V0)
    V = np.linalg.inv(P0 + X.T @ X)
    B = V @ (P0 @ B0 + X.T @ Z)
    S = S0 + (Z - X @ B).T @ (Z - X @ B) + (B - B0).T @ P0 @ (B - B0)
    return B, V, S, nu + len(Z)


def posterior(Y, B0, V0, S0, nu):
    _B, _V, S, df = _update(Y, B0, V0, S0, nu)
    return {"Sigma": stats.invwishart(df, S)}


def log_evidence(Y, B0, V0, S0, nu):
    _B, V, S, df = _update(Y, B0, V0, S0, nu)

    def ld(A):
        return np.linalg.slogdet(A)[1]

    T, d = len(Y) - 1, 2
    return (
        -T * d / 2 * np.log(np.pi)
        + (ld(V) - ld(V0)) / 2
        + nu / 2 * ld(S0)
        - df / 2 * ld(S)
        + multigammaln(df / 2, d)
        - multigammaln(nu / 2, d)
    )
