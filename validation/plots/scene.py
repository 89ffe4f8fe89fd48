"""What the plots draw, in plain arrays, whichever kind of result it came from."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from validation.plots.style import NothingToPlot
from validation.results import Marginal, Measured


@dataclass(frozen=True)
class Evidence:
    """``log_ratios`` are the bridge's, by replicate and point."""

    bridge: Measured
    log_ratios: np.ndarray
    exact: float | None = None
    claimed: float | None = None


@dataclass(frozen=True)
class Band:
    """The data, and predictive quantiles: a row for each of `BAND_LEVELS`, along ``grid``."""

    x_label: str
    y_label: str
    x: np.ndarray
    y: np.ndarray
    grid: np.ndarray
    exact: np.ndarray | None
    sampled: np.ndarray | None
    claimed: np.ndarray | None = None


class Scene:
    """One data set, answered both ways. Each part is computed when a plot asks for it."""

    @property
    def marginals(self) -> Mapping[str, Marginal]:
        raise NotImplementedError

    def evidence(self) -> Evidence:
        raise NotImplementedError

    def band(self, x: Any = None) -> Band:
        raise NothingToPlot("a predictive band needs the model: see `plots.beside`")

    def marginal(self, label: str | None) -> Marginal:
        if label is None:
            return next(iter(self.marginals.values()))
        if label not in self.marginals:
            raise NothingToPlot(f"{label!r} is not one of {', '.join(self.marginals)}")
        return self.marginals[label]
