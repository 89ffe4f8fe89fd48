"""Derivatives of a log density from its values, along the columns of a matrix of axes."""

import numpy as np

from validation.estimators.bridge import LogDensity

_STEP = 1e-3  # In units of the axes. Rounding in a log density of 1e6 then costs 1e-4 in curvature.


@np.errstate(all="ignore")
def slopes(
    logp: LogDensity, x: np.ndarray, heights: np.ndarray, axes: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The gradient and the second derivatives at each point. Beside a wall, they are 0."""
    around = x[:, None, None] + _STEP * np.array([axes.T, -axes.T])
    up, down = logp(around.reshape(-1, x.shape[1])).reshape(len(x), 2, -1).transpose(1, 0, 2)
    first, second = (up - down) / (2 * _STEP), (up + down - 2 * heights[:, None]) / _STEP**2
    return np.where(np.isfinite(first), first, 0), np.where(np.isfinite(second), second, 0)


@np.errstate(all="ignore")
def hessian(logp: LogDensity, x: np.ndarray, axes: np.ndarray) -> np.ndarray:
    """At one point, from about as many evaluations as the matrix has entries."""
    rows, columns = np.triu_indices(len(x))
    along = slopes(logp, x[None], logp(x[None]), axes[:, rows] + axes[:, columns])[1][0]
    alone = along[rows == columns] / 4
    matrix = np.empty((len(x), len(x)))
    matrix[rows, columns] = matrix[columns, rows] = (along - alone[rows] - alone[columns]) / 2
    return matrix
