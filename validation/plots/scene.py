"""What the plots draw, in plain arrays, whichever kind of result it came from."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from validation.datasets.bands import Band
from validation.plots.style import NothingToPlot
from validation.results import Marginal, Measured


@dataclass(frozen=True)
class Evidence:
    """``log_ratios`` are the bridge's, by replicate and point."""

    bridge: Measured
    log_ratios: np.ndarray
    exact: float | None = None
    claimed: float | None = None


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
