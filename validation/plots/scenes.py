"""From each kind of result to a scene."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from validation.claims.predictive import BAND_LEVELS, band, band_rows
from validation.claims.quantiles import PLOT_LEVELS, quantiles
from validation.derivation.builtin import closedform_derivation
from validation.derivation.definition import Derivation
from validation.derivation.loader import find_family
from validation.distributions import element
from validation.model.example import Model
from validation.plots.scene import Band, Evidence, Scene
from validation.plots.style import NothingToPlot
from validation.reference.closed_form import ClosedForm
from validation.results import DerivationResult, Exhibit, Marginal, Overlay, Result
from validation.supervision import quietly

if TYPE_CHECKING:
    from validation.datasets.comparison import Comparison

type Plottable = Result | DerivationResult | Exhibit | Comparison | Scene


def beside(sampled: Exhibit, family: str) -> Scene:
    """Pair what `validation.sample` returned with that family's closed form, for any plot."""
    return Verified(sampled, closedform_derivation(find_family(family)), Overlay())


def scene(result: Plottable) -> Scene:
    if isinstance(result, Scene):
        return result
    if isinstance(result, Exhibit):
        return Drawn(result)
    if not isinstance(result, Result | DerivationResult):
        return Compared(result)
    found = only(result)
    if found.exhibit is None:
        raise NothingToPlot(f"no example of {found.source} was sampled")
    return Verified(found.exhibit, found.derivation, found.overlay)


def only(result: Result | DerivationResult) -> DerivationResult:
    if isinstance(result, DerivationResult):
        return result
    if len(result.derivations) > 1:
        raise NothingToPlot("the result has several derivations: pass one of its `derivations`")
    return result.derivations[0]


@dataclass(frozen=True)
class Drawn(Scene):
    """Draws, with nothing analytic beside them."""

    exhibit: Exhibit

    @cached_property
    def marginals(self) -> Mapping[str, Marginal]:
        found = {}
        for name, draws in self.exhibit.draws.items():
            exact, claimed = self._analytic(name)
            for index, values in enumerate(np.moveaxis(draws.reshape(*draws.shape[:2], -1), 2, 0)):
                label = element(name, draws.shape[2:], index)
                if np.isfinite(values).all() and np.ptp(values):
                    found[label] = Marginal(label, values, exact.get(label), claimed.get(label))
        return found

    def evidence(self) -> Evidence:
        return Evidence(self.exhibit.log_evidence, self.exhibit.log_ratios, *self._log_evidences())

    def _analytic(self, name: str) -> tuple[Mapping[str, np.ndarray], Mapping[str, np.ndarray]]:
        return {}, {}

    def _log_evidences(self) -> tuple[float | None, float | None]:
        return None, None


@dataclass(frozen=True)
class Verified(Drawn):
    """Draws beside a derivation's claims, and beside `closedform` if it knows the family."""

    derivation: Derivation
    overlay: Overlay

    @cached_property
    def _model(self) -> Model:
        return self.derivation.model(self.exhibit.inputs)

    @cached_property
    def _closed(self) -> ClosedForm | None:
        family = self.derivation.family
        return ClosedForm(self._model, family) if family else None

    def _analytic(self, name: str) -> tuple[Mapping[str, np.ndarray], Mapping[str, np.ndarray]]:
        with quietly():
            exact = quantiles(self._closed.marginal(name)) if self._closed else {}
        return exact, self.overlay.quantiles

    def _log_evidences(self) -> tuple[float | None, float | None]:
        closed, overlay = self._closed, self.overlay
        exact = closed.log_evidence().value.item() if closed else overlay.exact_log_evidence
        return exact, overlay.log_evidence

    def band(self, x: Any = None) -> Band:
        """Each row's predictive is that of a new observation with the same covariates."""
        model, closed, exact, claimed = self._model, self._closed, None, self.overlay.band
        if not (names := model.data_names):
            raise NothingToPlot("the model takes no observations from its inputs")
        data, rows = np.array(model.inputs[names[0]], ndmin=1), band_rows(model)
        y = data.reshape(len(data), -1)[:, 0]
        covariates = {name: np.array(model.inputs[name], ndmin=1) for name in names[1:]}
        if closed:
            exact = band(
                model, lambda each: closed.family.predictive(closed.posterior, each.inputs)
            )
        sampled = None
        if model.template.observes_directly:
            with quietly(), suppress(ValueError, NotImplementedError):
                sampled = np.quantile(self._replicates(data)[:, rows], BAND_LEVELS, 0)
        known = [each for each in (exact, sampled, claimed) if each is not None]
        if not known:
            raise NothingToPlot("the model cannot simulate its observations")
        x_label, along = _abscissa(x, covariates, len(y))
        if along is None:
            x_label, along = "row", np.arange(1.0, len(y) + 1)
            if len(rows) == len(y) and np.ptp(known[0][1]):
                x_label = "row, in order of its predicted value"
                along = 1.0 + known[0][1].argsort(kind="stable").argsort()
        y_label = names[0] + ", first column" * (data.ndim > 1)
        return Band(x_label, y_label, along, y, along[rows], exact, sampled, claimed)

    def _replicates(self, data: np.ndarray) -> np.ndarray:
        """The first column of the data, as the model simulates it at each draw."""
        density, draws = self._model.density, self.exhibit.draws
        points = {name: np.concatenate(draws[name])[:4000] for name in density.graphs.parameters}
        found = density.simulate(points, 0)
        first = found.reshape(len(found), -1, data[0].size)[:, :, 0]
        return np.broadcast_to(first, (len(found), len(data)))  # Like rows share one column.


@dataclass(frozen=True)
class Compared(Scene):
    """What `crosscheck compare` found on a user's data."""

    result: "Comparison"

    @cached_property
    def marginals(self) -> Mapping[str, Marginal]:
        return {
            each.name: Marginal(
                each.name, each.draws, each.marginal and each.marginal.ppf(PLOT_LEVELS)
            )
            for each in self.result.parameters
            if each.marginal or each.draws is not None
        }

    def evidence(self) -> Evidence:
        bridge, standardised = self.result.bridge, self.result.checks.exhibit
        if bridge is None or standardised is None:
            raise NothingToPlot("the draws could not be trusted")
        ratios = standardised.log_ratios + (bridge.value - standardised.log_evidence.value)
        return Evidence(bridge, ratios, self.result.log_evidence)

    def band(self, x: Any = None) -> Band:
        if found := self.result.band:
            labels = found.covariate, found.response
            return Band(*labels, found.x, found.y, found.grid, found.closed_form, found.mcmc)
        at = ", ".join(
            f"{name} = {value if isinstance(value, str) else format(value, '.4g')}"
            for name, value in self.result.predictive_at.items()
        )
        new, data = self.result.predictive[0], self.result.observations
        exact, sampled = (
            np.repeat([[each.lower], [each.median], [each.upper]], 2, axis=1) if each else None
            for each in (new.closed_form, new.mcmc)
        )
        rows, y = np.arange(1.0, len(data) + 1), data.reshape(len(data), -1)[:, 0]
        label = new.name.removeprefix("new").strip().removeprefix("[").removesuffix("]")
        return Band(
            f"row, with the band at {at}" if at else "row",
            label,
            rows,
            y,
            rows[[0, -1]],
            exact,
            sampled,
        )


def _abscissa(
    x: Any, covariates: dict[str, np.ndarray], rows: int
) -> tuple[str, np.ndarray | None]:
    """What the caller gave, or else the one column of the covariates that varies."""
    if x is not None:
        if np.shape(x) != (rows,):
            raise ValueError(f"x must have one value for each of the {rows} rows")
        return "x", np.asarray(x, dtype=float)
    varying = [
        (name if values.ndim == 1 else f"{name}[:, {index}]", column)
        for name, values in covariates.items()
        for index, column in enumerate(values.reshape(rows, -1).T)
        if np.ptp(column)
    ]
    return varying[0] if len(varying) == 1 else ("", None)
