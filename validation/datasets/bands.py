"""Where a new observation should fall, by the closed form and by the draws."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from validation.claims.predictive import BAND_LEVELS, band, band_rows
from validation.model.example import Model
from validation.reference.closed_form import Formulas
from validation.supervision import quietly

_MOST_DRAWS = 4000  # Enough to place a 2.5% quantile within the width of its line.


@dataclass(frozen=True, slots=True, eq=False)
class Band:
    """Predictive quantiles, with a row for each of `BAND_LEVELS` and a column for each point of
    ``grid``. The data are ``x`` and ``y``, and ``covariate`` and ``response`` name those axes."""

    covariate: str
    response: str
    x: np.ndarray
    y: np.ndarray
    grid: np.ndarray
    closed_form: np.ndarray | None
    mcmc: np.ndarray | None
    claimed: np.ndarray | None = None


def exact_quantiles(model: Model, family: Formulas, posterior: Any) -> np.ndarray | None:
    """For the first column of a new observation like each of the model's `band_rows`."""
    return band(model, lambda each: family.predictive(posterior, each.inputs))


def sampled_quantiles(
    model: Model, draws: Mapping[str, np.ndarray], seed: int = 0
) -> np.ndarray | None:
    """The same, from what the model simulates at each draw."""
    if draws and model.template.observes_directly:
        data, density = np.array(model.inputs[model.data_names[0]], ndmin=1), model.density
        names = density.graphs.parameters
        points = {name: np.concatenate(draws[name])[:_MOST_DRAWS] for name in names}
        with quietly(), suppress(ValueError, NotImplementedError):
            simulated = density.simulate(points, seed)
            first = simulated.reshape(len(simulated), -1, data[0].size)[:, :, 0]
            by_row = np.broadcast_to(first, (len(first), len(data)))  # Like rows share a column.
            return np.quantile(by_row[:, band_rows(model)], BAND_LEVELS, axis=0)
    return None
