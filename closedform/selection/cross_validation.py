"""Exact predictive scores of held-out rows: log p(yᵢ | the training rows)."""

from math import pi

import numpy as np
from numpy.typing import ArrayLike

from closedform import checks
from closedform.checks import Array
from closedform.families import coefficients
from closedform.families.linear_regression import LinearRegression
from closedform.special import log_rising

_CANCELLED = 1e-5
"""A row is refitted if removing it by subtraction would leave less than this share."""


def leave_one_out(prior: LinearRegression, X: ArrayLike, y: ArrayLike) -> Array:
    """Return log p(yᵢ | y without i) for each row, from one fit.

    With leverage h = x'V*x and residual e = y - x'm*, the fit without a row has
    b = b* - e² / (2(1 - h)), and the row's score is the ratio of the two evidences.
    """
    design, column = coefficients.checked_data(X, y, len(prior.m))
    response = column[:, 0]
    posterior = prior.update(design, response)
    fitted, W = posterior._belief.project(design)
    slack = 1 - np.einsum("ij,ij->j", W, W)
    with np.errstate(all="ignore"):
        share = (response - fitted[:, 0]) ** 2 / (2 * slack * posterior.b)
        a = posterior.a - 0.5
        scores = np.log(slack / (2 * pi * posterior.b)) / 2 + a * np.log1p(-share)
        cancelled = np.flatnonzero(~(slack * (1 - share) > _CANCELLED) | (slack <= 0))
    scores += log_rising(a, 0.5) if len(scores) else 0
    if len(cancelled):
        rest = prior.update(np.delete(design, cancelled, 0), np.delete(response, cancelled))
        scores[cancelled] = _refit(rest, design[cancelled], response[cancelled], cancelled)
    return scores


def k_fold(
    prior: LinearRegression, X: ArrayLike, y: ArrayLike, folds: int | ArrayLike = 5
) -> Array:
    """Return log p(yᵢ | the rows outside i's fold) for each row.

    ``folds`` labels each row's fold, or is their number K, which deals the rows out in turn.
    Each fit then trains on (K - 1)/K of the data.
    """
    design, column = coefficients.checked_data(X, y, len(prior.m))
    if np.ma.is_masked(folds):
        raise ValueError("folds must have no missing value")
    labels = np.asarray(folds)
    if labels.ndim == 0:
        count = checks.natural("folds", labels.item())
        if not 2 <= count <= len(design):
            raise ValueError(f"folds must be from 2 to the {len(design)} rows, got {count}")
        labels = np.arange(len(design)) % count
    if labels.shape != (len(design),):
        raise ValueError(f"folds must label each of the {len(design)} rows, got {labels.shape}")
    checks.aligned(len(design), X=X, y=y, folds=folds)
    return _refit(prior, design, column[:, 0], labels)


def _refit(prior: LinearRegression, X: Array, y: Array, labels: np.ndarray) -> Array:
    scores = np.empty(len(y))
    names, folds = np.unique(labels, return_inverse=True)
    for fold in range(len(names)):
        held = folds == fold
        scores[held] = prior.update(X[~held], y[~held]).predictive(X[held]).logpdf(y[held])
    return scores
