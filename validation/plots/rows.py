"""Lay a data set's rows along an axis, each with the band for its own covariates."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from validation.datasets.bands import Band
from validation.plots.style import NothingToPlot


def band_over_rows(
    data: Mapping[str, Any],
    rows: np.ndarray,
    *,
    exact: np.ndarray | None,
    sampled: np.ndarray | None,
    claimed: np.ndarray | None = None,
    x: Any = None,
    response: str | None = None,
    by_prediction: bool = False,
) -> Band:
    """``data`` has the observations and then the covariates. The quantiles are for its ``rows``.

    The axis is ``x``, or the one column that varies. With several, or if the columns would mean
    nothing to the reader, the rows go ``by_prediction``.
    """
    known = [each for each in (exact, sampled, claimed) if each is not None]
    if not known:
        raise NothingToPlot("the model cannot simulate its observations")
    (name, observed), *others = ((name, np.array(each, ndmin=1)) for name, each in data.items())
    y, count = observed.reshape(len(observed), -1)[:, 0], len(observed)
    response = response or name + ", first column" * (observed.ndim > 1)
    varying = _varying_columns(dict(others))
    if x is not None:
        if np.shape(x) != (count,):
            raise ValueError(f"x must have one value for each of the {count} rows")
        label, along = "x", np.asarray(x, dtype=float)
    elif len(varying) == 1 and not by_prediction:
        ((label, along),) = varying.items()
    elif varying:  # A row whose band was not computed has no place in this order.
        label = "row" if len(rows) == count else f"{len(rows)} of {count:,} rows"
        ranks = 1.0 + known[0][1].argsort(kind="stable").argsort()
        label += ", in order of prediction"
        return Band(label, response, ranks, y[rows], ranks, exact, sampled, claimed)
    else:
        label, along = "row", np.arange(1.0, count + 1)
    return Band(label, response, along, y, along[rows], exact, sampled, claimed)


def _varying_columns(covariates: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    return {
        name if values.ndim == 1 else f"{name}[:, {index}]": column
        for name, values in covariates.items()
        for index, column in enumerate(values.reshape(len(values), -1).T)
        if np.ptp(column)
    }
